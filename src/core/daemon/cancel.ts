import { setTimeout as sleep } from 'node:timers/promises';
import type * as z from 'zod';
import type { Engine } from '../engine';
import { acknowledge, sendAcks } from '../inbox/acknowledge';
import { type Cancelled, cancel as cancelSend } from '../outbox/control';
import { peerHas } from '../peers/features';
import { findRecord } from '../store/find';
import { loadRecord, type TransferRecord } from '../store/record';
import { happened, hasOpenJob, isConfirmed, isRunOpen, runOf } from '../store/state';
import { isOpenRound } from '../store/threads';
import { describeTransfer } from '../store/transfer';
import { addEvents } from '../store/write';
import type { Call } from '../system/call';
import { hasCode, refused } from '../system/errors';
import { shortId } from '../text/format';
import { dropStoppedJob } from './job-queues';

/** Longer than an agent gets to leave before it is killed. */
const PATIENCE_MS = 15_000;
const ASK_EVERY_MS = 50;

/** Stops the run of a received transfer, in whichever process it is, and waits a little for it to end. */
async function stopHere(engine: Engine, record: TransferRecord, { signal }: Call): Promise<TransferRecord> {
  const store = engine.store();
  const deadline = performance.now() + PATIENCE_MS;
  let now = addEvents(store, record, { event: 'stopAsked' });
  while (hasOpenJob(now) && performance.now() < deadline && !signal?.aborted) {
    // With no watcher, nobody else would end it.
    await dropStoppedJob(engine, now);
    await sleep(ASK_EVERY_MS);
    now = findRecord(store, record.ref);
  }
  await acknowledge(engine, now);
  return now;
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
