import type { KeyboardEvent } from 'react';

/** When one of `elements` has the focus, the up and down arrows move it to the next. */
export function focusNeighbour(event: KeyboardEvent, elements: Iterable<HTMLElement> = []): void {
  const all = [...elements];
  const index = all.findIndex((element) => element === event.target);
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (index < 0 || !step) return;
  event.preventDefault();
  all[index + step]?.focus();
}

/** The row that a key moves to from row `index`, which is -1 before any, or nothing for a key that doesn't move. */
export function indexAfter(key: string, index: number, count: number, page: number): number | undefined {
  const steps: Partial<Record<string, number>> = {
    ArrowDown: 1,
    ArrowUp: -1,
    PageDown: page,
    PageUp: -page,
    End: Infinity,
    Home: -Infinity,
  };
  const step = steps[key];
  return step === undefined ? undefined : Math.max(0, Math.min(count - 1, index + step));
}
