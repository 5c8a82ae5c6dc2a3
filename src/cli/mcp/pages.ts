import { printable } from '../../core/text/printable';

/*
 * Codex cuts the middle out of a tool's result past 10,000 bytes, and Korean takes three bytes a character. So results
 * are measured in bytes, as they will be sent. What an agent must be able to read whole is paged; the rest is shortened.
 */

export const RESULT_BYTES = 9_800;
/** Leaves room for the rest of a result. */
export const PAGE_BYTES = 7_000;
/** IDs, paths and Waybill's own sentences are shorter than this, and are never cut. */
const LEAST_TEXT_BYTES = 400;

/** Compact JSON, with the control characters in its strings spelled out. */
export const resultText = (value: unknown) =>
  JSON.stringify(value, (_, part: unknown) => (typeof part === 'string' ? printable(part) : part));

const sizeOf = (value: unknown) => Buffer.byteLength(resultText([value])) - '[]'.length;

/** As much of `text` from `offset` as fits in `bytes`. Offsets are positions in the string. */
export function pageOfText(text: string, offset: number, bytes = PAGE_BYTES): { text: string; nextOffset?: number } {
  let end = offset;
  let room = bytes - '""'.length;
  // A CRLF is shown as one line end, so it must stay on one page.
  for (const [character] of text.slice(offset, offset + 2 * bytes).matchAll(/\r\n|./gsu)) {
    room -= sizeOf(character) - '""'.length;
    if (room < 0) break;
    end += character.length;
  }
  return { text: text.slice(offset, end), nextOffset: end < text.length ? end : undefined };
}

/** As many items from `offset` as fit in `bytes`, and at least one. */
export function pageOfItems<T>(items: T[], offset: number, bytes = PAGE_BYTES): { items: T[]; nextOffset?: number } {
  let end = offset;
  for (let room = bytes - '[]'.length; end < items.length; end++) {
    room -= sizeOf(items[end]) + ','.length;
    if (room < 0 && end > offset) break;
  }
  return { items: items.slice(offset, end), nextOffset: end < items.length ? end : undefined };
}

/** A list or a text within a result, which could be shorter. */
interface Part {
  path: string;
  value: string | unknown[];
  /** Its bytes, less those of the parts within it. */
  weight: number;
  replace: (shorter: string | unknown[]) => void;
}

function partsIn(holder: object, prefix: string, leastTextBytes: number): Part[] {
  return Object.entries(holder).flatMap(([key, value]: [string, unknown]): Part[] => {
    const path = prefix + key;
    const replace = (shorter: unknown) => void Object.assign(holder, { [key]: shorter });
    if (typeof value === 'string') {
      return sizeOf(value) > leastTextBytes ? [{ path, value, weight: sizeOf(value), replace }] : [];
    }
    if (typeof value !== 'object' || value === null) return [];
    const inner = partsIn(value, `${path}.`, leastTextBytes);
    if (!Array.isArray(value) || value.length <= 1) return inner;
    const weight = inner.reduce((rest, part) => rest - part.weight, sizeOf(value));
    return [...inner, { path, value, weight, replace }];
  });
}

const heaviestOf = (parts: Part[]) => parts.sort((a, b) => b.weight - a.weight)[0];

/**
 * `value` as JSON of at most `bytes`. Its heaviest lists and texts lose their ends, a page of text last of all, and
 * `shortened` says how much is left of each.
 */
export function fitted(value: object, bytes = RESULT_BYTES): string {
  let text = resultText(value);
  const result = JSON.parse(text) as { shortened?: Record<string, string> };
  const fullLengths = new Map<string, number>();
  const shortened: Record<string, string> = {};

  while (Buffer.byteLength(text) > bytes) {
    const part = heaviestOf(partsIn(result, '', PAGE_BYTES)) ?? heaviestOf(partsIn(result, '', LEAST_TEXT_BYTES));
    if (!part) break;
    const { path, value: long } = part;
    // By half at most, so that parts of like weight share the loss. No result has room for more than `bytes` of one.
    const size = sizeOf(long);
    const room = Math.min(bytes, Math.max(size / 2, size - (Buffer.byteLength(text) - bytes)));
    const shorter = typeof long === 'string' ? pageOfText(long, 0, room).text : pageOfItems(long, 0, room).items;
    part.replace(shorter);

    const fullLength = fullLengths.get(path) ?? long.length;
    fullLengths.set(path, fullLength);
    shortened[path] = `the first ${shorter.length} of ${fullLength}${typeof long === 'string' ? ' characters' : ''}`;
    // What was said of an item that has since been dropped would only take room.
    for (const said of Object.keys(shortened)) {
      if (said.startsWith(`${path}.`) && parseInt(said.slice(path.length + 1)) >= shorter.length)
        Reflect.deleteProperty(shortened, said);
    }
    text = resultText({ ...result, shortened });
  }
  return text;
}
