import { setTimeout as sleep } from 'node:timers/promises';

const ASK_EVERY_MS = 25;

/**
 * Repeats a request to whichever process is at work, since an event may be missed, until `isDone`. It also ends once
 * patience runs out or the signal aborts.
 */
export async function askUntil(
  isDone: () => boolean,
  ask: () => unknown,
  { patienceMs = Infinity, signal }: { patienceMs?: number; signal?: AbortSignal },
): Promise<void> {
  const deadline = performance.now() + patienceMs;
  while (!isDone() && performance.now() < deadline && !signal?.aborted) {
    await ask();
    await sleep(ASK_EVERY_MS);
  }
}
