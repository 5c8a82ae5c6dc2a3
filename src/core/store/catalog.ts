import { appendFileSync, readFileSync, statSync } from 'node:fs';
import { peerWithId } from '../settings/schema';
import { ifWritable, makeFolder, unlessMissing } from '../system/files';
import { conversationOf, reviewOf } from './conversation-id';
import { updateMark } from './due';
import { listRefs, loadRecord, readManifest, type TransferRecord } from './record';
import { isUnread } from './state';
import { catalogFile, type Store } from './store';

/** Enough to order, count and group transfers without opening their folders. */
export interface CatalogRow {
  ref: string;
  at: number;
  /** May lag behind the timeline, never run ahead of it. */
  read: boolean;
  /** `<peer ID>:<thread ID>` for a round of a review or its answer; otherwise empty. */
  thread: string;
  /** `<peer ID>:<ID of the first transfer>`, shared by all of a conversation. Empty in quarantine. */
  conversation: string;
}

/** A row ends in a full stop, so a torn one is no row. A later row for the same ref replaces an earlier one. */
const ROW = /^(\S+) (\d+) ([01]) (\S*) (\S*) \.$/gm;
const formatRow = ({ ref, at, read, thread, conversation }: CatalogRow) =>
  `\n${ref} ${at} ${Number(read)} ${thread} ${conversation} .`;

/** A review or a conversation is with one peer, so no other can join it by naming its ID. */
export const keyWithPeer = (peerId: string | undefined, id: string) => `${peerId ?? ''}:${id}`;

export function arrivalTime({ dir, events }: TransferRecord): number {
  return Date.parse(events[0]?.at ?? '') || Math.round(statSync(dir, { throwIfNoEntry: false })?.mtimeMs ?? 0);
}

export function catalogRow(store: Store, record: TransferRecord, manifest = readManifest(record)): CatalogRow {
  const review = reviewOf(record, manifest);
  const { area, peerId } = record;
  return {
    ref: record.ref,
    at: arrivalTime(record),
    read: !isUnread(record.events),
    thread: review ? keyWithPeer(peerId, review) : '',
    conversation: area === 'quarantine' ? '' : keyWithPeer(peerId, conversationOf(store, record, manifest)),
  };
}

/** What a full or read-only disk keeps out of the index is made again from the folders next time. */
export function addToCatalog(store: Store, rows: CatalogRow[]): void {
  ifWritable(() => {
    makeFolder(store.indexDir);
    appendFileSync(catalogFile(store), rows.map(formatRow).join(''));
  });
}

/** Every listed transfer, newest first. */
export function readCatalog(store: Store): CatalogRow[] {
  const rows = reconcile(store);
  if (!store.peers.some(({ formerIds }) => formerIds?.length)) return rows;
  const today = (key: string) => key.replace(/^[^:]+/, (id) => peerWithId(store.peers, id)?.id ?? id);
  return rows.map((row) => ({ ...row, thread: today(row.thread), conversation: today(row.conversation) }));
}

/** The folders decide what exists; the catalog learns of any that it lacks. */
function reconcile(store: Store): CatalogRow[] {
  const known = new Map<string, CatalogRow>();
  const text = unlessMissing(() => readFileSync(catalogFile(store), 'latin1')) ?? '';
  for (const match of text.matchAll(ROW)) {
    const ref = match[1] ?? '';
    known.set(ref, {
      ref,
      at: Number(match[2]),
      read: match[3] === '1',
      thread: match[4] ?? '',
      conversation: match[5] ?? '',
    });
  }
  const rows: CatalogRow[] = [];
  const learnt: CatalogRow[] = [];
  for (const ref of listRefs(store)) {
    const row = known.get(ref);
    if (row) rows.push(row);
    else learnt.push(...learn(store, ref));
  }
  if (learnt.length > 0) addToCatalog(store, learnt);
  // IDs begin with a time, so the folders' order leaves the sort little to do.
  return rows.concat(learnt).sort(oldestFirst).reverse();
}

const oldestFirst = (a: CatalogRow, b: CatalogRow) => a.at - b.at || (a.ref < b.ref ? -1 : 1);

function learn(store: Store, ref: string): CatalogRow[] {
  const record = loadRecord(store, ref);
  if (!record) return [];
  ifWritable(() => updateMark(store, ref));
  return [catalogRow(store, record)];
}
