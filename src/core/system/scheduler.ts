import { setImmediate as nextTurn } from 'node:timers/promises';
import pLimit, { type LimitFunction } from 'p-limit';
import { withAnySignal } from './abort';

const TASKS_PER_LANE = 4;
const LARGE_BYTES = 16 * 2 ** 20;

export const isLarge = (bytes: number) => bytes > LARGE_BYTES;

/** Large and small work never share a lane, so a memo doesn't wait behind a disk image. */
export const laneFor = (work: string, bytes: number) => `${work}:${isLarge(bytes) ? 'large' : 'small'}`;

export interface Scheduler {
  /**
   * Runs `work` when its lane has room. Tasks with one key never overlap: asking again while one waits joins it, and
   * asking while one runs adds a single further run, since it may have started before the news that prompted this call.
   */
  run: <T>(task: { key: string; lane: string }, work: (signal: AbortSignal) => Promise<T>) => Promise<T>;
  /** Aborts the tasks' signal, and waits until they have ended. */
  stop: () => Promise<void>;
}

export function createScheduler(): Scheduler {
  const stopping = new AbortController();
  const lanes = new Map<string, LimitFunction>();
  const latest = new Map<string, { started: boolean; result: Promise<unknown> }>();

  function run<T>({ key, lane }: { key: string; lane: string }, work: (signal: AbortSignal) => Promise<T>) {
    const earlier = latest.get(key);
    if (earlier && !earlier.started) return earlier.result as Promise<T>;
    const limit = lanes.get(lane) ?? pLimit(TASKS_PER_LANE);
    lanes.set(lane, limit);
    const start = (): Promise<T> => {
      task.started = true;
      // A signal of its own, so that many tasks' listeners don't pile up on one.
      return withAnySignal([stopping.signal], work);
    };
    const result = Promise.allSettled([earlier?.result])
      .then(() => limit(start))
      .finally(() => latest.get(key) === task && latest.delete(key));
    const task = { started: false, result };
    latest.set(key, task);
    return result;
  }

  async function stop() {
    stopping.abort();
    do {
      await Promise.allSettled([...latest.values()].map((task) => task.result));
      await nextTurn();
    } while (latest.size > 0);
  }

  return { run, stop };
}
