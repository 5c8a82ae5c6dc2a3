import type { Engine } from '../engine';
import { isWatched } from '../store/watchers';
import { pauseAfter } from '../system/back-off';
import type { Call } from '../system/call';
import { problemOf } from '../system/errors';
import { callDirectPeers } from './direct';
import { startLoop } from './loop';

/** The pause between passes starts short, since most acks come at once. */
const POLL = { firstMs: 20, longestMs: 400 };
/** How long past its deadline a wait lets its first pass run, which may have met a large arrival. */
const FIRST_PASS_MS = 10_000;

/**
 * Runs the loop until `found` gives a value; undefined if time runs out or the caller gives up. `hasCollected` says that
 * a whole pass has been made. What another process collects is seen at once, through the bus.
 */
export function collectUntil<T>(
  engine: Engine,
  found: (hasCollected: boolean) => T | undefined,
  timeoutSeconds: number | undefined,
  { signal }: Call,
): Promise<T | undefined> {
  const deadline = performance.now() + (timeoutSeconds ?? Infinity) * 1000;
  // A watcher gets a head start, since racing it for a prompt ack only slows both.
  const watched = isWatched(engine);
  const ended = new AbortController();
  // Until the direct peers have been called, a pass hasn't seen all that waits.
  let isCalling = engine.direct.peersToCall().length > 0;
  let passIsWhole = false;
  let hasCollected = false;
  let check = () => {};
  // Events come from the middle of other work, which must finish first.
  const checkSoon = () => queueMicrotask(check);

  const loop = startLoop(engine, {
    intervalMs: (pass) => (watched ? POLL.longestMs : pauseAfter(pass, POLL)),
    beforePass() {
      passIsWhole = !isCalling;
      checkSoon();
    },
    afterCollecting() {
      hasCollected = passIsWhole;
      checkSoon();
    },
    onProblems: (problems) => isWatched(engine) || engine.bus.announce({ type: 'problems', problems }),
  });

  async function callPeers() {
    const problems = await callDirectPeers(engine).finally(() => (isCalling = false));
    if (ended.signal.aborted) return;
    if (problems.length > 0) engine.bus.announce({ type: 'problems', problems });
    await engine.direct.stayInTouch(() => loop.passIn(0), ended.signal);
  }

  const outcome = new Promise<T | undefined>((resolve, reject) => {
    check = () => {
      if (ended.signal.aborted) return;
      try {
        const value = found(hasCollected);
        const isOverdue = performance.now() >= deadline + (hasCollected ? 0 : FIRST_PASS_MS);
        if (value === undefined && !signal?.aborted && !isOverdue) return;
        resolve(value);
      } catch (error) {
        reject(error instanceof Error ? error : new Error(String(error)));
      }
      ended.abort();
    };
  });

  const unsubscribe = engine.bus.subscribe(({ type }) => type === 'transfer' && checkSoon());
  // On Windows, each pass would start Tailscale's command if nothing were listening for its news.
  const stopListening = engine.tailscale.watch(() => loop.passIn(POLL.firstMs));
  signal?.addEventListener('abort', checkSoon, { signal: ended.signal });
  loop.passIn(watched ? POLL.longestMs : 0);
  callPeers().catch((error: unknown) => engine.log(problemOf(error).message));
  check();
  return outcome.finally(() => {
    loop.stop();
    unsubscribe();
    return stopListening();
  });
}
