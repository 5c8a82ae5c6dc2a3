import { existsSync } from 'node:fs';
import type { Engine } from '../engine';
import { formatEnvelopeName } from '../envelope/name';
import { peerOf } from '../peers/choose';
import { transportTo } from '../peers/reach';
import type { Peer } from '../settings/schema';
import { queuedFor } from '../store/due';
import { envelopeFile, listRefs, loadRecord, type TransferRecord } from '../store/record';
import { isConfirmed, isPlain, noReplyOf, presentSend, replayOutgoing, stateOf } from '../store/state';
import type { Store } from '../store/store';
import { reviewStepOf } from '../store/threads';
import { lastEvent } from '../store/timeline';
import { addEvents } from '../store/write';
import { errorOf, explain, refused, type WaybillError } from '../system/errors';
import { shortId } from '../text/format';

/* Ending and requeuing stored sends, and why one will get no further. */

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
