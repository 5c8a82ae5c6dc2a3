import pLimit from 'p-limit';
import type { Engine } from '../engine';
import { type Manifest, totalSize } from '../envelope/manifest';
import { requirePeerOf } from '../peers/choose';
import { type Reached, reach } from '../peers/reach';
import { dueRecords } from '../store/due';
import { type Reporter, withActivity } from '../store/events';
import { loadRecord, readManifest, type TransferRecord } from '../store/record';
import { isSending, presentSend } from '../store/state';
import { sendLock } from '../store/store';
import { lastEvent, type TimelineEvent } from '../store/timeline';
import { addEvents } from '../store/write';
import { pauseAfter } from '../system/back-off';
import { type Problem, problemOf } from '../system/errors';
import { tryLock, withLock } from '../system/lock';
import { isLarge, laneFor } from '../system/scheduler';
import { dropSpareEnvelope } from './acks';
import { deliverPlain } from './deliver-plain';
import type { EarlyUpload } from './early-upload';
import { envelopeBytesOf, handOff } from './hand-off';
import { readdressed } from './seal';
import { sweepStreams } from './stream';

/* Getting a committed envelope to its peer: one attempt, and the retries of a queue. */

const CANCEL_POLL_MS = 200;
/** If packing or the wait for a turn took longer, the peer may have left, and Tailscale is asked again. */
const ROUTE_FRESH_MS = 500;
const AFTER_CUT_UPLOAD = { firstMs: 2000, longestMs: 2 * 60_000 };
const RETRIES_AT_ONCE = 4;

/** What the caller has already, and an attempt would otherwise make for itself. */
export interface Prepared {
  reporter?: Reporter;
  reached?: Reached;
  early?: EarlyUpload;
  /** As just packed. Reading one of 100,000 files again takes a second and 100 MiB. */
  manifest?: Manifest;
}

const laneOf = (record: TransferRecord) => laneFor(`send:${record.peerId ?? ''}`, envelopeBytesOf(record));

function stillSending(engine: Engine, { ref }: TransferRecord): TransferRecord | undefined {
  const current = loadRecord(engine.store(), ref);
  return current && isSending(current) ? current : undefined;
}

/** Changes queue behind the transfer that they start from, since the peer could do nothing with them before it. */
function unsentBase(engine: Engine, manifest: Manifest | undefined): TransferRecord | undefined {
  const base = manifest?.base ? loadRecord(engine.store(), `outbox/${manifest.base}`) : undefined;
  return base && isSending(base) ? base : undefined;
}

async function upload(engine: Engine, stored: TransferRecord, signal: AbortSignal, prepared: Prepared) {
  const { reporter, reached, early, manifest } = prepared;
  const peer = requirePeerOf(engine.settings.read(), stored);
  const isFresh = reached && performance.now() - reached.at < ROUTE_FRESH_MS;
  const { route, sender, recipient } = isFresh ? reached : await reach(engine, peer);
  const { transferId } = stored;

  const carry = async (reporter: Reporter) => {
    if (peer.via === 'plain') {
      if (await deliverPlain(engine, stored, route, { reporter, signal }))
        addEvents(engine.store(), stored, { event: 'handedOff', plain: true });
      return;
    }
    const packed = await readdressed(engine, stored, { sender, recipient }, { reporter, signal }, manifest);
    const record = addEvents(engine.store(), packed.record, { event: 'uploading' });
    // A cancel either sees this event and says that bytes may arrive, or is seen here and none leave.
    if (!isSending(record)) return;
    const onProgress = (done: number) =>
      reporter.progress({ phase: 'handingOff', done, total: envelopeBytesOf(record) });
    onProgress(0);
    await handOff(engine, {
      record,
      peer,
      route,
      name: { sender: packed.sender.name, recipient: recipient.name, transferId },
      unpackedBytes: manifest ? totalSize(manifest.files) : envelopeBytesOf(record),
      fileCount: manifest?.files.length ?? 1,
      // The early upload has the envelope as it was first packed, so it is useless after a readdressing.
      early: packed.record === stored ? early : undefined,
      signal,
      onProgress,
    });
    addEvents(engine.store(), record, { event: 'handedOff' });
    if (isFresh) reached.at = performance.now();
  };
  await (reporter
    ? carry(reporter)
    : withActivity(engine.bus, { transferId, direction: 'out', peer: peer.name }, carry));
}

function isQueuedFor({ events }: TransferRecord, problem: Problem): boolean {
  const last = lastEvent(presentSend(events), 'uploading', 'queued');
  return last?.event === 'queued' && last.problem.code === problem.code;
}

/** Records in the timeline why a send didn't leave. */
function recordProblem(engine: Engine, record: TransferRecord, problem: Problem): void {
  if (isQueuedFor(record, problem)) return;
  engine.log(`Could not send ${record.transferId}: ${problem.message}`);
  addEvents(engine.store(), record, { event: problem.temporary ? 'queued' : 'failed', problem });
}

/** One attempt, whose outcome goes in the timeline. Needs the transfer's lock. */
async function attempt(engine: Engine, stored: TransferRecord, stopping: AbortSignal, prepared: Prepared) {
  const record = stillSending(engine, stored);
  if (!record) return;
  const base = unsentBase(engine, prepared.manifest);
  if (base) {
    const problem = lastEvent(presentSend(base.events), 'uploading', 'queued');
    if (problem?.event === 'queued') recordProblem(engine, record, problem.problem);
    return;
  }
  // A cancel may come from any process, and reaches us through the timeline.
  const cancelled = new AbortController();
  const poll = setInterval(() => {
    try {
      if (!stillSending(engine, record)) cancelled.abort();
    } catch {
      // The settings are half saved, say. Thrown from a timer, that would end the process.
    }
  }, CANCEL_POLL_MS);
  try {
    await upload(engine, record, AbortSignal.any([stopping, cancelled.signal]), prepared);
  } catch (error) {
    const current = stillSending(engine, record);
    if (current) recordProblem(engine, current, problemOf(error));
  } finally {
    clearInterval(poll);
  }
}

/** For someone who is waiting: if another process is making an attempt, this one follows it. */
export async function deliverNow(engine: Engine, record: TransferRecord, prepared: Prepared = {}): Promise<void> {
  const { early, manifest = readManifest(record) } = prepared;
  const base = unsentBase(engine, manifest);
  if (base) await deliverNow(engine, base).catch((error: unknown) => engine.log(problemOf(error).message));
  // An early upload has the lock already, so it must not queue behind an attempt that is waiting for that lock.
  const key = `${early ? 'finish' : 'send'}:${record.ref}`;
  return engine.scheduler.run({ key, lane: laneOf(record) }, (signal) => {
    const work = () => attempt(engine, record, signal, { ...prepared, manifest });
    return early ? work().finally(early.close) : withLock(sendLock(engine.store(), record.transferId), work, signal);
  });
}

/** Each upload that broke off doubles the pause. Finding a peer offline costs nothing, and isn't counted. */
export function isBackingOff(events: TimelineEvent[], now: number): boolean {
  const present = presentSend(events).filter(({ event }) => event !== 'sentPart');
  const last = lastEvent(present, 'uploading', 'queued');
  const uploads = present.filter(({ event }) => event === 'uploading').length;
  const justBrokeOff = last?.event === 'queued' && present[present.indexOf(last) - 1]?.event === 'uploading';
  const waited = now - Date.parse(last?.at ?? '');
  return justBrokeOff && waited >= 0 && waited < pauseAfter(uploads, AFTER_CUT_UPLOAD);
}

export interface RetryOptions {
  /** Another try will follow by itself, so an upload that broke off is left alone for a while. */
  repeated?: boolean;
  /** Takes over the large uploads that could start now. Without it they are made and waited for. */
  deferLarge?: () => void;
  /** Only this peer's sends. */
  peerId?: string;
}

/** Runs `work` unless another process is at this send, or it has ended or is backing off. */
async function ifIdle(
  engine: Engine,
  record: TransferRecord,
  { repeated }: RetryOptions,
  work: (current: TransferRecord) => void | Promise<void>,
) {
  const release = tryLock(sendLock(engine.store(), record.transferId));
  try {
    const current = release && stillSending(engine, record);
    if (current && !(repeated && isBackingOff(current.events, Date.now()))) await work(current);
  } finally {
    release?.();
  }
}

type Queue = [TransferRecord, ...TransferRecord[]];

/** Each peer has a queue of small envelopes and one of large, and none waits for another. */
function readQueues(engine: Engine, { repeated, peerId }: RetryOptions): Map<string, Queue> {
  const queues = new Map<string, Queue>();
  for (const record of dueRecords(engine.store(), ['outbox'])) {
    dropSpareEnvelope(record);
    if (peerId !== undefined && record.peerId !== peerId) continue;
    if (!isSending(record) || (repeated && isBackingOff(record.events, Date.now()))) continue;
    if (!queues.get(laneOf(record))?.push(record)) queues.set(laneOf(record), [record]);
  }
  return queues;
}

/** Asks once whether the peer is there, however long its queue. If it isn't, each send is told why. */
async function reachFor(engine: Engine, queue: Queue, options: RetryOptions): Promise<Reached | undefined> {
  try {
    return await reach(engine, requirePeerOf(engine.settings.read(), queue[0]));
  } catch (error) {
    const problem = problemOf(error);
    for (const record of queue.filter((one) => !isQueuedFor(one, problem)))
      await ifIdle(engine, record, options, (current) => recordProblem(engine, current, problem));
    return undefined;
  }
}

/** `onBehind` is told of each send that had to wait for its base. */
async function retryQueue(
  engine: Engine,
  lane: string,
  queue: Queue,
  options: RetryOptions & { onBehind: (record: TransferRecord) => void },
): Promise<void> {
  if (options.deferLarge && isLarge(envelopeBytesOf(queue[0]))) {
    if (await reachFor(engine, queue, options)) options.deferLarge();
    return;
  }
  const key = `retry:${lane}:${String(options.repeated)}`;
  await engine.scheduler.run({ key, lane: key }, async (signal) => {
    const reached = await reachFor(engine, queue, options);
    // Read again, since this run may stand for several passes that waited for an earlier one.
    const current = reached ? (readQueues(engine, options).get(lane) ?? []) : [];
    await pLimit(RETRIES_AT_ONCE).map(current, async (record) => {
      if (signal.aborted) return;
      await ifIdle(engine, record, options, async () => {
        const manifest = readManifest(record);
        if (unsentBase(engine, manifest)) options.onBehind(record);
        await attempt(engine, record, signal, { reached, manifest });
      });
    });
  });
}

/** Tries every waiting send that no other process is trying. */
export async function retryOutbox(engine: Engine, options: RetryOptions = {}): Promise<void> {
  sweepStreams(engine.store());
  const behind: TransferRecord[] = [];
  const retrying = { ...options, onBehind: (record: TransferRecord) => behind.push(record) };
  await Promise.all([...readQueues(engine, options)].map(([lane, queue]) => retryQueue(engine, lane, queue, retrying)));
  if (behind.some((record) => !unsentBase(engine, readManifest(record)))) await retryOutbox(engine, options);
}
