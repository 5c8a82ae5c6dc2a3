import { setImmediate } from 'node:timers/promises';

/** An upload that shares the thread moves one socket buffer a turn, so a gigabit link needs a turn this often. */
const SLICE_MS = 1;
const REPORT_EVERY_MS = 200;
/** Work that ends sooner is not worth a progress bar. */
const QUIET_MS = 200;

/** Awaited at each step of a long loop. It throws once the work is aborted. */
export type Pause = () => Promise<void> | undefined;

/** Synchronous I/O is several times as fast as streams here, so loops use it and hand over the thread now and then. */
export function pacer(signal?: AbortSignal): Pause {
  let due = performance.now() + SLICE_MS;
  return () => {
    signal?.throwIfAborted();
    if (performance.now() < due) return undefined;
    return setImmediate().then(() => {
      due = performance.now() + SLICE_MS;
    });
  };
}

export interface Progress {
  done: number;
  total: number;
}

/** Adds up the work done, and reports each new sum. Whoever shows it thins that out with {@link throttled}. */
export function meter(total: number, report?: (progress: Progress) => void): (amount: number) => void {
  let done = 0;
  const advance = (amount: number) => {
    done += amount;
    report?.({ done, total });
  };
  advance(0);
  return advance;
}

/**
 * Passes on the first report of each phase, its last, and a few a second between. With `quietAtFirst`, work that ends
 * at once is not reported at all.
 */
export function throttled<P extends Progress & { phase?: string }>(
  report: (progress: P) => void,
  { quietAtFirst = false } = {},
): (progress: P) => void {
  const quietUntil = performance.now() + (quietAtFirst ? QUIET_MS : 0);
  let last: { progress: P; at: number } | undefined;
  return (progress) => {
    const at = performance.now();
    if (at < quietUntil) return;
    if (last && last.progress.phase === progress.phase) {
      const hasJustEnded = progress.done >= progress.total && last.progress.done < last.progress.total;
      if (!hasJustEnded && at - last.at < REPORT_EVERY_MS) return;
    }
    last = { progress, at };
    report(progress);
  };
}
