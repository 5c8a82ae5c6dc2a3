import { setTimeout as sleep } from 'node:timers/promises';
import type { Call } from '../api/operation';
import type { Engine } from '../engine';
import { collect } from '../inbox/collect';
import { whyHopeless } from '../outbox/control';
import { retryOutbox } from '../outbox/deliver';
import { isWatched } from '../store/bus';
import { findRecord } from '../store/find';
import { happened, stateOf } from '../store/state';
import { answerTo } from '../store/threads';
import { describeTransfer, type Transfer } from '../store/transfer';
import { explain, notYet, problemOf } from '../system/errors';
import { shortId } from '../text/format';
import { doChores } from './pass';

const POLL_MS = 400;

/** Resolves when a timeline changes, when `wake` is called, or after a while. */
function openAlarm(engine: Engine, signal: AbortSignal | undefined) {
  let ring = new AbortController();
  const wake = () => ring.abort();
  const close = engine.bus.subscribe(({ type }) => type === 'transfer' && wake());
  async function next() {
    await sleep(POLL_MS, undefined, { signal: AbortSignal.any([ring.signal, signal ?? ring.signal]) }).catch(
      () => undefined,
    );
    ring = new AbortController();
  }
  return { wake, next, close };
}

/**
 * Collects arrivals, at least once, until `found` gives a value; undefined if time runs out or the caller gives up.
 * What another process collects is seen at once, through the bus. What keeps us from collecting is announced.
 */
export async function collectUntil<T>(
  engine: Engine,
  found: () => T | undefined,
  timeoutSeconds: number | undefined,
  { signal }: Call,
): Promise<T | undefined> {
  const deadline = performance.now() + (timeoutSeconds ?? Infinity) * 1000;
  // A watcher gets a head start, since racing it for a prompt ack only slows both.
  const looks = { done: 0, startedAt: isWatched(engine) ? performance.now() : -Infinity, problems: '[]' };
  const alarm = openAlarm(engine, signal);
  const log = (error: unknown) => engine.log(explain(error).message);

  async function look() {
    looks.startedAt = performance.now();
    Promise.all([doChores(engine), retryOutbox(engine, { backOff: true })]).catch(log);
    const { problems } = await collect(engine).catch((error: unknown) => ({ problems: [problemOf(error)] }));
    if (JSON.stringify(problems) !== looks.problems && !isWatched(engine))
      engine.bus.announce({ type: 'problems', problems });
    Object.assign(looks, { done: looks.done + 1, problems: JSON.stringify(problems) });
    alarm.wake();
  }

  try {
    if (found() !== undefined) alarm.wake();
    for (;;) {
      if (performance.now() - looks.startedAt >= POLL_MS) look().catch(log);
      await alarm.next();
      const value = found();
      if (value !== undefined || signal?.aborted) return value;
      if (looks.done > 0 && performance.now() >= deadline) return undefined;
    }
  } finally {
    alarm.close();
  }
}

export async function waitFor(
  engine: Engine,
  input: { id: string; for: 'verified' | 'read' | 'reply'; timeoutSeconds?: number },
  call: Call,
): Promise<Transfer> {
  const store = engine.store();
  const { ref, transferId } = findRecord(store, input.id, 'outbox');
  const outcome = () => {
    const record = findRecord(store, ref);
    const answer = input.for === 'reply' && answerTo(store, record);
    if (answer) return findRecord(store, answer.by, 'inbox');
    if (input.for !== 'reply' && happened(record.events, input.for)) return record;
    const hopeless = whyHopeless(record);
    if (hopeless) throw hopeless;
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
