import * as z from 'zod';
import type { Engine } from '../engine';
import { acknowledge, sendAcks } from '../inbox/acknowledge';
import { cancelRecord } from '../outbox/control';
import { interruptPacking, sendsBeingPacked } from '../outbox/packing';
import { deliverAndReport, type Sent } from '../outbox/send';
import { requirePeerOf } from '../peers/choose';
import { peerHas } from '../peers/features';
import { findRecord } from '../store/find';
import { keptEnvelope } from '../store/payload';
import { listRefs, loadRecord, type TransferRecord } from '../store/record';
import { happened, hasOpenJob, isConfirmed, isPlain, isRunOpen, presentSend, runOf } from '../store/state';
import type { Store } from '../store/store';
import { isOpenRound } from '../store/threads';
import { lastEvent } from '../store/timeline';
import { describeTransfer, Transfer } from '../store/transfer';
import { addEvents } from '../store/write';
import { askUntil } from '../system/ask-until';
import type { Call } from '../system/call';
import { hasCode, misuse, refused } from '../system/errors';
import { shortId } from '../text/format';
import { dropStoppedJob } from './job-queues';

/* Stopping a send or a run, and taking that back with `resend`. */

function findUnconfirmed(store: Store, id: string): TransferRecord {
  const record = findRecord(store, id, 'outbox');
  if (!isConfirmed(record.events)) return record;
  throw refused('already-verified', `${record.peer} has already verified ${shortId(record.transferId)}.`);
}

/** A send that was cancelled before its commit leaves no record, so this is all that there is to say of it. */
const NeverPacked = z.object({ transferId: z.string(), state: z.literal('cancelled'), mayArrive: z.literal(false) });
export const Cancelled = z.union([Transfer, NeverPacked]);

/** Stops a send at any moment, in any process: while it is packed, queued or uploaded. */
async function cancelSend(engine: Engine, { id }: { id: string }, call: Call): Promise<z.infer<typeof Cancelled>> {
  const store = engine.store();
  const [packing, ...alike] = sendsBeingPacked(store).filter((transferId) => transferId.endsWith(id.toLowerCase()));
  if (!packing) return cancelStored(engine, id);
  const stored = listRefs(store).filter((ref) => ref.endsWith(id.toLowerCase()) && ref !== `outbox/${packing}`);
  if (alike.length + stored.length > 0)
    throw misuse('ambiguous-id', `Several transfers have an ID that ends in "${id}".`, { fix: 'Give more of the ID.' });
  await interruptPacking(store, packing, call.signal);
  const wasCommitted = loadRecord(store, `outbox/${packing}`) !== undefined;
  return wasCommitted ? cancelStored(engine, packing) : { transferId: packing, state: 'cancelled', mayArrive: false };
}

async function cancelStored(engine: Engine, id: string): Promise<Transfer> {
  const store = engine.store();
  const found = findRecord(store, id, 'outbox');
  if (isPlain(found.events))
    throw refused('already-handed-off', `${shortId(found.transferId)} has already gone to ${found.peer}.`);
  // A round of a review stays open after it has arrived, and this is how to give up on its verdict.
  const record = isOpenRound(store, found) ? found : findUnconfirmed(store, id);
  const already = happened(presentSend(record.events), 'cancelled');
  return describeTransfer(store, already ? record : await cancelRecord(engine, record));
}

/** Longer than an agent gets to leave before it is killed. */
const PATIENCE_MS = 15_000;

/** Stops the run of a received transfer, in whichever process it is, and waits a little for it to end. */
async function stopHere(engine: Engine, record: TransferRecord, { signal }: Call): Promise<TransferRecord> {
  const store = engine.store();
  const now = () => findRecord(store, record.ref);
  addEvents(store, record, { event: 'stopAsked' });
  // With no watcher, nobody else would end it.
  await askUntil(
    () => !hasOpenJob(now()),
    () => dropStoppedJob(engine, now()),
    { patienceMs: PATIENCE_MS, signal },
  );
  await acknowledge(engine, record);
  return now();
}

/** Asks the peer to stop a sent transfer's run. If the peer is away, the stop waits for it. */
async function stopThere(engine: Engine, record: TransferRecord): Promise<TransferRecord> {
  const store = engine.store();
  addEvents(store, record, { event: 'stopAsked' });
  await sendAcks(engine, record.peerId ?? '');
  return findRecord(store, record.ref);
}

function runEnded({ transferId }: TransferRecord) {
  const id = shortId(transferId);
  return refused('run-ended', `The run for ${id} has already ended.`, { params: { id } });
}

function findIfStored(engine: Engine, id: string): TransferRecord | undefined {
  try {
    return findRecord(engine.store(), id);
  } catch (error) {
    // A send that is still being packed has no record.
    if (hasCode(error, 'unknown-id')) return undefined;
    throw error;
  }
}

/** Stops whatever of a transfer is still under way: its sending, or the run of the rule that answers it, on either side. */
export async function cancel(engine: Engine, input: { id: string }, call: Call): Promise<z.infer<typeof Cancelled>> {
  const store = engine.store();
  const record = findIfStored(engine, input.id);
  const run = record && runOf(record);
  if (record?.area === 'inbox' && run) {
    if (!isRunOpen(run)) throw runEnded(record);
    return describeTransfer(store, await stopHere(engine, record, call));
  }
  // An open round of a review is cancelled below, as well as stopped.
  if (record && isRunOpen(run) && !isOpenRound(store, record))
    return describeTransfer(store, await stopThere(engine, record));
  if (record && run && run.state !== 'none' && isConfirmed(record.events) && !isOpenRound(store, record))
    throw runEnded(record);
  const cancelled = await cancelSend(engine, input, call);
  const sent = loadRecord(store, `outbox/${cancelled.transferId}`);
  // The cancelled transfer may still arrive, or have arrived, so the peer is told not to run its rule on it.
  const mayRun = sent && happened(sent.events, 'uploading') && (isRunOpen(run) || cancelled.state === 'cancelled');
  if (!mayRun || !peerHas(engine, { id: sent.peerId ?? '' }, 'tasks')) return cancelled;
  return describeTransfer(store, await stopThere(engine, sent));
}

export async function resend(engine: Engine, { id }: { id: string }, call: Call): Promise<Sent> {
  const store = engine.store();
  const record = findUnconfirmed(store, id);
  keptEnvelope(record);
  const peer = requirePeerOf(engine.settings.read(), record);
  // The peer remembers a stop that came before its transfer, and would not run the rule on this copy.
  if (lastEvent(record.events, 'stopAsked', 'stopWithdrawn')?.event === 'stopAsked') {
    addEvents(store, record, { event: 'stopWithdrawn' });
    await sendAcks(engine, peer.id);
  }
  return deliverAndReport(engine, addEvents(store, findRecord(store, record.ref), { event: 'resent' }), call);
}
