import type { Engine } from '../engine';
import { formatEnvelopeName } from '../envelope/name';
import { peerNamed } from '../peers/choose';
import { reach } from '../peers/reach';
import { dueRecords } from '../store/due';
import { type Reporter, withActivity } from '../store/events';
import { envelopeFile, loadRecord, type TransferRecord } from '../store/record';
import { isSending, presentSend } from '../store/state';
import { lockOf } from '../store/store';
import { lastEvent, type TimelineEvent } from '../store/timeline';
import { addEvents } from '../store/write';
import { misuse, problemOf } from '../system/errors';
import { tryLock, withLock } from '../system/lock';
import { isLarge, laneFor } from '../system/scheduler';
import { readdressed } from './seal';

const CANCEL_POLL_MS = 200;
/** If packing or the wait for a turn took longer, the peer may have left, and Tailscale is asked again. */
const ROUTE_FRESH_MS = 500;
const LONGEST_PAUSE_MS = 2 * 60_000;

/** What a send that has just been packed has to hand already. */
export interface Lent {
  reporter: Reporter;
  reached?: Awaited<ReturnType<typeof reach>>;
  reachedAt: number;
}

/** Each upload that broke off doubles the pause. Finding a peer offline costs nothing, and isn't counted. */
export function isBackingOff(events: TimelineEvent[], now: number): boolean {
  const present = presentSend(events);
  const last = lastEvent(present, 'uploading', 'queued');
  const uploads = present.filter(({ event }) => event === 'uploading').length;
  const justBrokeOff = last?.event === 'queued' && present[present.indexOf(last) - 1]?.event === 'uploading';
  const waited = now - Date.parse(last?.at ?? '');
  return justBrokeOff && waited >= 0 && waited < Math.min(1000 * 2 ** uploads, LONGEST_PAUSE_MS);
}

const sizeOf = ({ events }: TransferRecord) => lastEvent(events, 'packed', 'readdressed')?.envelopeBytes ?? 0;

const sendLock = (engine: Engine, { transferId }: TransferRecord) => lockOf(engine.store(), `send-${transferId}`);

function schedule(engine: Engine, record: TransferRecord, key: string, work: (signal: AbortSignal) => Promise<void>) {
  return engine.scheduler.run({ key, lane: laneFor(`send:${record.peer}`, sizeOf(record)) }, work);
}

/** One attempt, for someone who is waiting: if another process is making one, it waits for that to end. */
export async function attemptNow(engine: Engine, ref: string, lent?: Lent): Promise<void> {
  const record = loadRecord(engine.store(), ref);
  if (!record) return;
  await schedule(engine, record, `send:${ref}`, (signal) =>
    withLock(sendLock(engine, record), () => attempt(engine, ref, signal, lent), signal),
  );
}

/** Tries every waiting send that no other process is trying. */
export async function retryOutbox(
  engine: Engine,
  only: { peer?: string; smallOnly?: boolean; backOff?: boolean },
): Promise<void> {
  const isPaused = ({ events }: TransferRecord) => only.backOff && isBackingOff(events, Date.now());
  const waiting = dueRecords(engine.store())
    .filter((record) => isSending(record) && !isPaused(record))
    .filter((record) => only.peer === undefined || record.peer === only.peer)
    .filter((record) => !only.smallOnly || !isLarge(sizeOf(record)));
  const retry = (record: TransferRecord) =>
    schedule(engine, record, `retry:${record.ref}`, async (signal) => {
      const current = loadRecord(engine.store(), record.ref);
      const release = current && !signal.aborted && !isPaused(current) && tryLock(sendLock(engine, record));
      if (release) await attempt(engine, record.ref, signal).finally(release);
    });
  await Promise.all(waiting.map(retry));
}

/** Needs the transfer's lock. The outcome goes in the timeline. */
async function attempt(engine: Engine, ref: string, stopping: AbortSignal, lent?: Lent): Promise<void> {
  const store = engine.store();
  const stillSending = () => {
    const current = loadRecord(store, ref);
    return current && isSending(current) ? current : undefined;
  };
  const record = stillSending();
  if (!record) return;
  // A cancel may come from any process, and reaches us through the timeline.
  const cancelled = new AbortController();
  const poll = setInterval(() => stillSending() ?? cancelled.abort(), CANCEL_POLL_MS);
  try {
    await upload(engine, record, AbortSignal.any([stopping, cancelled.signal]), lent);
  } catch (error) {
    const current = stillSending();
    const problem = problemOf(error);
    const last = current && lastEvent(presentSend(current.events), 'uploading', 'queued');
    const isNews = last?.event !== 'queued' || last.problem.code !== problem.code;
    if (current && isNews) {
      engine.log(`Could not send ${record.transferId}: ${problem.message}`);
      addEvents(store, current, { event: problem.temporary ? 'queued' : 'failed', problem });
    }
  } finally {
    clearInterval(poll);
  }
}

async function upload(engine: Engine, stored: TransferRecord, signal: AbortSignal, lent?: Lent): Promise<void> {
  const peer = peerNamed(engine.settings.read(), stored.peer);
  if (!peer) throw misuse('unknown-peer', `${stored.peer} is no longer a peer.`, { params: { name: stored.peer } });
  const fresh = lent && performance.now() - lent.reachedAt < ROUTE_FRESH_MS ? lent.reached : undefined;
  const { route, sender, recipient } = fresh ?? (await reach(engine, peer));
  const { transferId } = stored;

  const carry = async (reporter: Reporter) => {
    const packed = await readdressed(engine, stored, { sender, recipient }, { reporter, signal });
    const record = addEvents(engine.store(), packed.record, { event: 'uploading' });
    // A cancel either sees this event and says that bytes may arrive, or is seen here and none leave.
    if (!isSending(record)) return;
    const onProgress = (done: number) => reporter.progress({ phase: 'handingOff', done, total: sizeOf(record) });
    onProgress(0);
    const name = formatEnvelopeName({ sender: packed.sender.name, recipient: recipient.name, transferId });
    await route.deliver({ file: envelopeFile(record), name, signal, onProgress });
    addEvents(engine.store(), record, { event: 'handedOff' });
  };
  await (lent
    ? carry(lent.reporter)
    : withActivity(engine.bus, { transferId, direction: 'out', peer: peer.name }, carry));
}
