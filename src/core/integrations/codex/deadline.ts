/** Node runs a longer timer at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const timerMs = (seconds: number) => Math.min(Math.ceil(seconds * 1000), LONGEST_TIMER_MS);

/** A time limit that doesn't count waiting for a person. `passed` also settles when the signal aborts. */
export function createDeadline(seconds: number, signal?: AbortSignal) {
  let pass: () => void;
  const passed = new Promise<undefined>((resolve) => (pass = () => resolve(undefined)));
  const onAbort = () => pass();
  let waiting = 0;
  const timer = setTimeout(() => waiting || pass(), timerMs(seconds));
  signal?.addEventListener('abort', onAbort);
  return {
    passed,
    /** The limit starts again once the person has answered. */
    async excusing<T>(answer: Promise<T>): Promise<T> {
      waiting += 1;
      const result = await answer;
      waiting -= 1;
      timer.refresh();
      return result;
    },
    cancel() {
      clearTimeout(timer);
      signal?.removeEventListener('abort', onAbort);
    },
  };
}
