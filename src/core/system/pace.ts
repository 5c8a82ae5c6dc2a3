import { setImmediate } from 'node:timers/promises';

/** An upload that shares the thread moves one socket buffer a turn, so a gigabit link needs a turn this often. */
const SLICE_MS = 1;
const REPORT_MS = 50;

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

/** Counts bytes, and reports at the start, at the end and now and then between them. */
export function meter(total: number, report?: (progress: Progress) => void): (bytes: number) => void {
  let [done, due] = [0, 0];
  const advance = (bytes: number) => {
    done += bytes;
    if (!report || (performance.now() < due && (done < total || bytes === 0))) return;
    due = performance.now() + REPORT_MS;
    report({ done, total });
  };
  advance(0);
  return advance;
}
