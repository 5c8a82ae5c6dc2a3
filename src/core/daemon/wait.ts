import type { Engine } from '../engine';
import { permanentFailure, replyFailure } from '../outbox/control';
import { plainPeer } from '../peers/choose';
import { findRecord } from '../store/find';
import { isPlain, stateOf } from '../store/state';
import { answerTo, repliesTo } from '../store/threads';
import { describeTransfer, type Transfer } from '../store/transfer';
import { isWatched } from '../store/watchers';
import type { Call } from '../system/call';
import { notYet, problemOf } from '../system/errors';
import { shortId } from '../text/format';
import { callDirectPeers } from './direct';
import { repeatPasses } from './pass';

/** The pause between passes starts short, since most acks come at once, and doubles. */
const POLL_MS = { first: 20, most: 400 };
/** How long past its deadline a wait lets its first pass run, which may have met a large arrival. */
const FIRST_PASS_MS = 10_000;

/**
 * Makes passes, at least one, until `found` gives a value; undefined if time runs out or the caller gives up.
 * What another process collects is seen at once, through the bus. What keeps us from collecting is announced.
 */
export async function collectUntil<T>(
  engine: Engine,
  found: (hasLooked: boolean) => T | undefined,
  timeoutSeconds: number | undefined,
  { signal }: Call,
): Promise<T | undefined> {
  const deadline = performance.now() + (timeoutSeconds ?? Infinity) * 1000;
  // A watcher gets a head start, since racing it for a prompt ack only slows both.
  const watched = isWatched(engine);
  const state = {
    pause: watched ? POLL_MS.most : POLL_MS.first,
    mayEnd: false,
    hasLooked: false,
    isNews: false,
    wake: () => {},
  };
  const wake = () => {
    state.isNews = true;
    state.wake();
  };
  // Until the direct peers have been called, a pass hasn't seen all that waits.
  let isCalling = engine.direct.peersToCall().length > 0;
  const ended = new AbortController();
  async function callPeers() {
    const problems = await callDirectPeers(engine).finally(() => (isCalling = false));
    if (ended.signal.aborted) return;
    if (problems.length > 0) engine.bus.announce({ type: 'problems', problems });
    await engine.direct.stayInTouch(() => loop.passIn(0), ended.signal);
  }
  const loop = repeatPasses(engine, {
    beforePass() {
      state.mayEnd = !isCalling;
      loop.passIn(state.pause);
      state.pause = Math.min(state.pause * 2, POLL_MS.most);
      wake();
    },
    afterCollecting() {
      state.hasLooked = state.mayEnd;
      wake();
    },
    onProblems: (problems) => isWatched(engine) || engine.bus.announce({ type: 'problems', problems }),
  });
  const unsubscribe = engine.bus.subscribe(({ type }) => type === 'transfer' && wake());
  // On Windows, each pass would start Tailscale's command if nothing were listening for its news.
  const stopListening = engine.tailscale.watch(() => loop.passIn(POLL_MS.first));
  signal?.addEventListener('abort', wake);
  try {
    loop.passIn(watched ? POLL_MS.most : 0);
    callPeers().catch((error: unknown) => engine.log(problemOf(error).message));
    for (;;) {
      state.isNews = false;
      const value = found(state.hasLooked);
      if (value !== undefined || signal?.aborted) return value;
      if (performance.now() >= deadline + (state.hasLooked ? 0 : FIRST_PASS_MS)) return undefined;
      await new Promise<void>((resolve) => (state.isNews ? resolve() : (state.wake = resolve)));
    }
  } finally {
    ended.abort();
    loop.stop();
    unsubscribe();
    signal?.removeEventListener('abort', wake);
    await stopListening();
  }
}

/** The states that end a wait for each goal. */
const REACHED = { verified: ['verified', 'read'], read: ['read'], reply: [] as string[] };

export async function waitFor(
  engine: Engine,
  input: { id: string; for: keyof typeof REACHED; timeoutSeconds?: number },
  call: Call,
): Promise<Transfer> {
  const store = engine.store();
  const { ref, transferId } = findRecord(store, input.id, 'outbox');
  const outcome = (hasLooked: boolean) => {
    const record = findRecord(store, ref);
    const answer = input.for === 'reply' && answerTo(store, record);
    if (answer) {
      const replies = repliesTo(store, record);
      const unread = replies.find((reply) => stateOf(reply) !== 'read');
      // A newer reply than the ones that are read may be waiting to be collected.
      if (!unread && !hasLooked) return undefined;
      return unread ?? replies.at(-1) ?? findRecord(store, answer.by, 'inbox');
    }
    if (REACHED[input.for].includes(stateOf(record))) return record;
    if (isPlain(record.events)) {
      if (input.for === 'verified') return record;
      throw plainPeer(record.peer);
    }
    // It may have been released, or its rule run again, with word of that still to be collected.
    if (!hasLooked) return undefined;
    const failure = permanentFailure(record) ?? (input.for === 'reply' ? replyFailure(record) : undefined);
    if (failure) throw failure;
    return undefined;
  };
  const reached = await collectUntil(engine, outcome, input.timeoutSeconds, call);
  if (reached) return describeTransfer(store, reached);
  const record = findRecord(store, ref);
  const awaited = input.for === 'reply' ? 'replied to' : `said that it has ${input.for}`;
  throw notYet('timed-out', `${record.peer} has not ${awaited} ${shortId(transferId)} yet.`, {
    params: { transferId, state: stateOf(record) },
  });
}
