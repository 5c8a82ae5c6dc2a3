import { existsSync } from 'node:fs';
import * as z from 'zod';
import type { Engine } from '../engine';
import { formatEnvelopeName } from '../envelope/name';
import { peerOf, requirePeerOf } from '../peers/choose';
import { transportTo } from '../peers/reach';
import type { Peer } from '../settings/schema';
import { queuedFor } from '../store/due';
import { findRecord } from '../store/find';
import { keptEnvelope } from '../store/payload';
import { envelopeFile, listRefs, loadRecord, type TransferRecord } from '../store/record';
import { happened, isConfirmed, isPlain, noReplyOf, presentSend, replayOutgoing, stateOf } from '../store/state';
import type { Store } from '../store/store';
import { isOpenRound, reviewStepOf } from '../store/threads';
import { lastEvent } from '../store/timeline';
import { describeTransfer, Transfer } from '../store/transfer';
import { addEvents } from '../store/write';
import type { Call } from '../system/call';
import { errorOf, explain, misuse, refused, type WaybillError } from '../system/errors';
import { shortId } from '../text/format';
import { interruptPacking, sendsBeingPacked } from './packing';
import { deliverAndReport, type Sent } from './send';

/* What the user can do with a send after it is packed. */

function findUnconfirmed(store: Store, id: string): TransferRecord {
  const record = findRecord(store, id, 'outbox');
  if (!isConfirmed(record.events)) return record;
  throw refused('already-verified', `${record.peer} has already verified ${shortId(record.transferId)}.`);
}

export function resend(engine: Engine, { id }: { id: string }, call: Call): Promise<Sent> {
  const record = findUnconfirmed(engine.store(), id);
  keptEnvelope(record);
  requirePeerOf(engine.settings.read(), record);
  return deliverAndReport(engine, addEvents(engine.store(), record, { event: 'resent' }), call);
}

/** Queues again what a peer was handed and never answered, since it went to a name or an installation that is gone. */
export function resendUnanswered(store: Store, peer: Peer): void {
  for (const ref of listRefs(store, ['outbox'])) {
    const record = loadRecord(store, ref);
    if (
      record?.peerId === peer.id &&
      stateOf(record) === 'handedOff' &&
      !isPlain(record.events) &&
      existsSync(envelopeFile(record))
    )
      addEvents(store, record, { event: 'resent' });
  }
}

/** A send that was cancelled before its commit leaves no record, so this is all that there is to say of it. */
const NeverPacked = z.object({ transferId: z.string(), state: z.literal('cancelled'), mayArrive: z.literal(false) });
export const Cancelled = z.union([Transfer, NeverPacked]);

/** Stops a send at any moment, in any process: while it is packed, queued or uploaded. */
export async function cancel(engine: Engine, { id }: { id: string }, call: Call): Promise<z.infer<typeof Cancelled>> {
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

/** Cancels a send, and removes any partial upload that a killed attempt left at the peer, since no retry will. */
export async function cancelRecord(engine: Engine, record: TransferRecord): Promise<TransferRecord> {
  const cancelled = addEvents(engine.store(), record, { event: 'cancelled' });
  const settings = engine.settings.read();
  const peer = peerOf(settings, record);
  if (!peer) return cancelled;
  const { transport, address } = transportTo(engine, peer);
  const name = formatEnvelopeName({ sender: settings.name, recipient: peer.name, transferId: record.transferId });
  await transport.abandon?.(address, name).catch((error: unknown) => engine.log(explain(error).message));
  return cancelled;
}

export async function cancelQueue(engine: Engine, peer: Peer): Promise<number> {
  const queue = queuedFor(engine.store(), peer.id);
  for (const record of queue) await cancelRecord(engine, record);
  return queue.length;
}

/** Why no reply can be expected to a send that has arrived, if the peer has said so. */
export function replyFailure(record: TransferRecord): WaybillError | undefined {
  const cause = noReplyOf(record);
  if (!cause) return undefined;
  const params = { peer: record.peer, id: shortId(record.transferId), cause: cause.code, detail: cause.message };
  const again =
    cause.code === 'changes-not-sent'
      ? `Once that is mended, \`waybill ask "…" --after ${params.id}\` brings them.`
      : `On ${params.peer}, \`waybill rerun ${params.id}\` runs its rule again.`;
  return refused('no-reply', `No reply to ${params.id} is coming from ${params.peer}. ${params.detail}`, {
    fix: ['deleted', 'version-gone'].includes(cause.code) ? 'Send it again if you still need one.' : again,
    params,
  });
}

/** The error for a send that was rejected, was cancelled or has failed. */
export function permanentFailure(record: TransferRecord): WaybillError | undefined {
  const { events, peer } = record;
  const id = shortId(record.transferId);
  // Once the peer has it, all that can be given up is the wait for a verdict.
  const abandoned = reviewStepOf(record) && isConfirmed(events) && lastEvent(presentSend(events), 'cancelled');
  const cause = abandoned || replayOutgoing(events).moves.at(-1);
  switch (cause?.event) {
    case 'rejected':
      return refused('rejected', `${peer} rejected ${id}: ${cause.damaged ? 'it arrived damaged' : cause.reason}.`, {
        fix:
          cause.reason === 'manual'
            ? `It was put in quarantine there. \`waybill release ${id}\` on ${peer} admits it again. If it has been deleted there, send the files anew.`
            : `Once the cause is fixed, \`waybill resend ${id}\` sends it again.`,
        params: { reason: cause.reason },
      });
    case 'cancelled':
      return refused('cancelled', `${id} was cancelled.`);
    case 'failed':
      return errorOf(cause.problem);
    default:
      return undefined;
  }
}
