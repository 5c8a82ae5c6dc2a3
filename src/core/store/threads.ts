import { keyWithPeer, readCatalog } from './catalog';
import { type TransferRecord, loadAdmitted, loadRecord } from './record';
import type { Store } from './store';
import { lastEvent } from './timeline';

/** The reply that answers a sent transfer. The event is written just before the reply is stored, and counts once it is. */
export function answerTo(store: Store, sent: TransferRecord) {
  const answered = lastEvent(sent.events, 'answered');
  return answered && loadAdmitted(store, answered.by) ? answered : undefined;
}

/** The replies to a sent transfer that are in the inbox, oldest first. Of a review's, only the answer counts. */
export function repliesTo(store: Store, sent: TransferRecord): TransferRecord[] {
  const ids = sent.events.flatMap((entry) =>
    entry.event === 'answered' || entry.event === 'repliedAgain' ? entry.by : [],
  );
  return [...new Set(ids)].flatMap((id) => loadRecord(store, `inbox/${id}`) ?? []);
}

/** Every stored transfer of the conversation that this one is in, oldest first. */
export function conversationRefs(store: Store, { ref }: Pick<TransferRecord, 'ref'>): string[] {
  const catalog = readCatalog(store);
  const key = catalog.find((row) => row.ref === ref)?.conversation;
  return key ? catalog.flatMap((row) => (row.conversation === key ? row.ref : [])).reverse() : [ref];
}

export const reviewStepOf = (record: TransferRecord) => lastEvent(record.events, 'packed')?.review;

/** Whether it is a round of a review that we sent, and that has no verdict yet. */
export const isOpenRound = (store: Store, record: TransferRecord) => !!reviewStepOf(record) && !answerTo(store, record);

/** Every stored transfer of a review, oldest first. */
export function threadRecords(store: Store, peerId: string | undefined, threadId: string): TransferRecord[] {
  const rows = readCatalog(store).filter(({ thread }) => thread === keyWithPeer(peerId, threadId));
  return rows.reverse().flatMap(({ ref }) => loadRecord(store, ref) ?? []);
}

/** The rounds that we sent, ordered by their place in the thread and never by a clock. */
export function sentRounds(records: TransferRecord[]): TransferRecord[] {
  const stepOf = (record: TransferRecord) => reviewStepOf(record)?.step ?? -1;
  return records.filter(reviewStepOf).sort((a, b) => stepOf(a) - stepOf(b));
}
