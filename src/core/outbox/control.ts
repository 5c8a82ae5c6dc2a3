import { existsSync } from 'node:fs';
import type { Call } from '../api/operation';
import type { Engine } from '../engine';
import { formatEnvelopeName } from '../envelope/name';
import { peerNamed } from '../peers/choose';
import { wayTo } from '../peers/reach';
import { findRecord } from '../store/find';
import { keptEnvelope } from '../store/payload';
import { envelopeFile, listRefs, loadRecord, type TransferRecord } from '../store/record';
import { happened, isSending, peerHasIt, presentSend, stateOf } from '../store/state';
import type { Store } from '../store/store';
import { answerTo, reviewStepOf } from '../store/threads';
import { lastEvent } from '../store/timeline';
import { describeTransfer, type Transfer } from '../store/transfer';
import { addEvents } from '../store/write';
import { explain, refused, type WaybillError } from '../system/errors';
import { shortId } from '../text/format';
import { attemptAndReport, type Sent } from './send';

function findUnverified(engine: Engine, id: string): TransferRecord {
  const record = findRecord(engine.store(), id, 'outbox');
  if (!peerHasIt(record.events)) return record;
  throw refused('already-verified', `${record.peer} has already verified ${shortId(record.transferId)}.`);
}

export function resend(engine: Engine, { id }: { id: string }, call: Call): Promise<Sent> {
  const record = findUnverified(engine, id);
  keptEnvelope(record);
  return attemptAndReport(engine, addEvents(engine.store(), record, { event: 'resent' }), call);
}

export async function cancel(engine: Engine, { id }: { id: string }): Promise<Transfer> {
  const found = findRecord(engine.store(), id, 'outbox');
  // A round of a review stays open after it has arrived, and this is how to give up on its verdict.
  const isOpenRound = reviewStepOf(found) && !answerTo(engine.store(), found);
  const record = isOpenRound ? found : findUnverified(engine, id);
  const already = happened(presentSend(record.events), 'cancelled');
  return describeTransfer(engine.store(), already ? record : await giveUp(engine, record));
}

function endOf(record: TransferRecord) {
  const present = presentSend(record.events);
  if (!peerHasIt(record.events)) return lastEvent(present, 'rejected', 'cancelled', 'failed');
  // Once the peer has it, all that can be given up is the wait for a verdict.
  return reviewStepOf(record) && lastEvent(present, 'cancelled');
}

/** Why nothing more can be expected of a send, if that is so. */
export function whyHopeless(record: TransferRecord): WaybillError | undefined {
  const ended = endOf(record);
  const id = shortId(record.transferId);
  switch (ended?.event) {
    case 'rejected':
      return refused(
        'rejected',
        `${record.peer} rejected ${id}: ${ended.damaged ? 'it arrived damaged' : ended.reason}.`,
        {
          fix: `Once the cause is mended, \`waybill resend ${id}\` sends it again.`,
          params: { reason: ended.reason },
        },
      );
    case 'cancelled':
      return refused('cancelled', `${id} was cancelled.`);
    case 'failed':
      return refused(ended.problem.code, ended.problem.message, ended.problem);
    default:
      return undefined;
  }
}

/** Cancels a send. No attempt will follow to clear away what a killed one left with the peer, so this does. */
export async function giveUp(engine: Engine, record: TransferRecord): Promise<TransferRecord> {
  const cancelled = addEvents(engine.store(), record, { event: 'cancelled' });
  const settings = engine.settings.read();
  const peer = peerNamed(settings, record.peer);
  if (!peer) return cancelled;
  const { transport, address } = wayTo(engine, peer);
  const name = formatEnvelopeName({ sender: settings.name, recipient: peer.name, transferId: record.transferId });
  await transport.abandon?.(address, name).catch((error: unknown) => engine.log(explain(error).message));
  return cancelled;
}

/** Queues again what a peer was handed and never answered, since it went to a name or an installation that is gone. */
export function resendUnanswered(store: Store, peer: string): void {
  for (const ref of listRefs(store, ['outbox'])) {
    const record = loadRecord(store, ref);
    if (record?.peer !== peer || stateOf(record) !== 'handedOff' || isSending(record)) continue;
    if (existsSync(envelopeFile(record))) addEvents(store, record, { event: 'resent' });
  }
}
