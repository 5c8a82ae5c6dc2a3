import { setMaxListeners } from 'node:events';

/** Stops waiting for `work` when the signal aborts, and leaves it running. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const giveUp = () => resolve(undefined);
    if (signal?.aborted) giveUp();
    signal?.addEventListener('abort', giveUp);
    void work.then(resolve, reject).finally(() => signal?.removeEventListener('abort', giveUp));
  });
}

/** The same, but an abort throws. */
export async function orAbort<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  await unlessAborted(work, signal);
  signal?.throwIfAborted();
  return work;
}

/** For work that is started now and awaited later: a failure meanwhile is not an unhandled one. */
export function forLater<T>(work: Promise<T>): Promise<T> {
  work.catch(() => undefined);
  return work;
}

/**
 * Lends `work` a signal that aborts when any of `signals` does. `AbortSignal.any` does the same, but on Node 20 a
 * signal that lasts keeps a reference for each use of it.
 */
export async function withAnySignal<T>(
  signals: (AbortSignal | undefined)[],
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const any = new AbortController();
  const given = signals.filter((signal) => signal !== undefined);
  const abort = () => any.abort(given.find(({ aborted }) => aborted)?.reason);
  for (const signal of given) {
    if (signal.aborted) abort();
    // Any number of tasks may follow one signal at once.
    setMaxListeners(0, signal);
    signal.addEventListener('abort', abort);
  }
  try {
    return await work(any.signal);
  } finally {
    for (const signal of given) signal.removeEventListener('abort', abort);
  }
}
