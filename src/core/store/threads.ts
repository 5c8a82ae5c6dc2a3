import { readCatalog, threadKey } from './catalog';
import { type TransferRecord, loadAdmitted, loadRecord } from './record';
import type { Store } from './store';
import { lastEvent } from './timeline';

/** The reply that answers a sent transfer. The event is written just before the reply is stored, and counts once it is. */
export function answerTo(store: Store, sent: TransferRecord) {
  const answered = lastEvent(sent.events, 'answered');
  return answered && loadAdmitted(store, answered.by) ? answered : undefined;
}

export const reviewStepOf = (record: TransferRecord) => lastEvent(record.events, 'packed')?.review;

/** Every stored transfer of a review, oldest first. */
export function threadRecords(store: Store, peerId: string | undefined, threadId: string): TransferRecord[] {
  const rows = readCatalog(store).filter(({ thread }) => thread === threadKey(peerId, threadId));
  return rows.reverse().flatMap(({ ref }) => loadRecord(store, ref) ?? []);
}

/** The rounds that we sent, ordered by their place in the thread and never by a clock. */
export function sentRounds(records: TransferRecord[]): TransferRecord[] {
  const stepOf = (record: TransferRecord) => reviewStepOf(record)?.step ?? -1;
  return records.filter(reviewStepOf).sort((a, b) => stepOf(a) - stepOf(b));
}
