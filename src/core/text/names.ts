const UTF8 = new TextEncoder();

interface Rules {
  /** The number of the first copy. Tailscale and browsers start at 1. */
  first?: number;
  /** The most that a name may have. Its stem is cut to fit. */
  maxBytes?: number;
}

/** `name (1).zip`, as Tailscale and browsers name a second copy. Copy 0 has no number. */
export function copyName(name: string, copy: number, maxBytes = 255): string {
  const extension = /.(\.[^. ]{1,16})$/u.exec(name)?.[1] ?? '';
  const tail = (copy > 0 ? ` (${copy})` : '') + extension;
  const stem = name.slice(0, name.length - extension.length);
  const { read } = UTF8.encodeInto(stem, new Uint8Array(maxBytes - UTF8.encode(tail).length));
  return stem.slice(0, read) + tail;
}

/** The name itself and then each numbered copy of it, for a caller to take the first that is free. */
export function* candidateNames(name: string, { first = 1, maxBytes }: Rules = {}): Generator<string, never> {
  yield copyName(name, 0, maxBytes);
  for (let copy = first; ; copy++) yield copyName(name, copy, maxBytes);
}

/** Takes candidates until one is free. */
export function firstFree(candidates: Iterator<string, never>, isFree: (name: string) => boolean): string {
  for (;;) {
    const { value } = candidates.next();
    if (isFree(value)) return value;
  }
}
