import { timerMs } from '../agents/program';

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
