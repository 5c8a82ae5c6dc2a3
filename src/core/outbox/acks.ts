import type { Ack } from '../envelope/manifest';
import type { Identity } from '../envelope/refusal';
import type { Sender } from '../peers/choose';
import { hasSpareEnvelope } from '../store/due';
import { envelopeFile, loadRecord, type TransferRecord } from '../store/record';
import { compareAcks, happened, noReplyOf, replayOutgoing } from '../store/state';
import type { Store } from '../store/store';
import { lastEvent, type NewEvent, type TimelineEvent } from '../store/timeline';
import { addEvents } from '../store/write';
import { removeSync } from '../system/files';
import { printableLine } from '../text/printable';
import { noteWholeWanted } from '../workcopy/exchanges';

const MAX_REASON_LENGTH = 80;
const MAX_MESSAGE_LENGTH = 800;

/** An ack, with the ID of the envelope that brought it. */
export type ReceivedAck = Ack & { messageId: string };

/** Any hash that we sent under this ID counts: a transfer is packed again after a rename. */
export const quotesHash = (events: TimelineEvent[], ack: Ack) =>
  events.some((entry) => 'envelopeSha256' in entry && entry.envelopeSha256 === ack.envelopeSha256);

/** What an ack from the transfer's recipient adds to its timeline: no events if it is outdated, undefined if it is about other bytes. */
export function eventsForAck(events: TimelineEvent[], ack: ReceivedAck, identity: Identity): NewEvent[] | undefined {
  const damaged = !quotesHash(events, ack);
  if (damaged && ack.state !== 'rejected') return undefined;
  // An ack that quotes another hash gets no sequence, so it can't overrule one that quotes this envelope's.
  const sequence = damaged ? undefined : ack.sequence;
  const { state, latestAck } = replayOutgoing(events);
  const order = latestAck ? compareAcks({ state: ack.state, sequence }, latestAck) : 1;
  if (order < 0 || (order === 0 && state === ack.state)) return [];

  if (ack.state === 'rejected') {
    const { messageId, reason = 'unknown' } = ack;
    if (events.some((entry) => 'messageId' in entry && entry.messageId === messageId)) return [];
    // An ack for a compact stream that was never expanded quotes the stream's hash. Damage to one is always `malformed-zip`.
    const isDamage = damaged && (reason === 'malformed-zip' || !lastEvent(events, 'packed')?.compact);
    return [{ event: 'rejected', reason: reason.slice(0, MAX_REASON_LENGTH), damaged: isDamage, sequence, messageId }];
  }
  const implied = ack.state === 'read' && !happened(events, 'verified') ? (['verified'] as const) : [];
  const noReply = ack.noReply && {
    code: printableLine(ack.noReply.code.slice(0, MAX_REASON_LENGTH)),
    message: printableLine(ack.noReply.message.slice(0, MAX_MESSAGE_LENGTH)),
  };
  const { run } = ack;
  const steps = [...implied, ack.state].map((event) => ({
    event,
    identity,
    sequence,
    ...(noReply && { noReply }),
    ...(run && { run }),
  }));
  // Every later ack repeats the cause, which is news only once.
  const known = noReplyOf({ area: 'outbox', events });
  const isNews = noReply && noReply.message !== known?.message && known?.code !== 'version-gone';
  return isNews ? [...steps, { event: 'noReply', ...noReply }] : steps;
}

/** Removes a large envelope once the peer has verified it. The record stays. */
export function dropSpareEnvelope(record: TransferRecord): void {
  if (hasSpareEnvelope(record)) removeSync(envelopeFile(record));
}

/** Applies an ack that has passed verification, and says whether it was about something that we sent to that peer. */
export function recordAck(store: Store, { peer, identity }: Sender, ack: ReceivedAck): boolean {
  const record = loadRecord(store, `outbox/${ack.transferId}`);
  const events = record?.peerId === peer.id ? eventsForAck(record.events, ack, identity) : undefined;
  if (record && events?.length) dropSpareEnvelope(addEvents(store, record, ...events));
  if (record && events && ack.wantsWhole && identity === 'proven') noteWholeWanted(store, record);
  return events !== undefined;
}
