import { existsSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { makeFolder, namesIn, removeSync, syncFolder } from '../system/files';
import { stampOf } from '../system/stamp';
import {
  type Area,
  envelopeFacts,
  envelopeFile,
  KEPT_ENVELOPE_BYTES,
  LISTED_AREAS,
  listRefs,
  loadRecord,
  manualRef,
  parseRef,
  payloadDir,
  recordAt,
  refusedRef,
  type TransferRecord,
} from './record';
import { isOpenRequest } from './requests';
import { ackOwed, happened, hasOpenJob, isSending, isConfirmed, stopOwed } from './state';
import type { Store } from './store';
import { lastEvent, type TimelineEvent, timelineFile } from './timeline';

/*
 * One empty file per transfer that may have work due, so that finding the work doesn't mean reading every timeline.
 * A mark is made before the change that needs it: a crash can leave one too many, never one too few.
 */
const dueDir = (store: Store) => path.join(store.indexDir, 'due');
const markFile = (store: Store, ref: string) => path.join(dueDir(store), ref.replace('/', '+'));

/** A small envelope is kept after the peer has verified it, for merges and for showing what was sent. */
export const hasSpareEnvelope = (record: TransferRecord) =>
  record.area === 'outbox' &&
  isConfirmed(record.events) &&
  (lastEvent(record.events, 'packed', 'readdressed')?.envelopeBytes ?? 0) > KEPT_ENVELOPE_BYTES &&
  existsSync(envelopeFile(record));

export const hasSparePayload = (record: TransferRecord) =>
  record.area === 'quarantine' && existsSync(payloadDir(record));

/** The copy in quarantine that a release was about to remove when it was cut off. */
export function spareCopyOf(store: Store, record: TransferRecord): TransferRecord | undefined {
  if (record.area !== 'inbox' || !happened(record.events, 'released')) return undefined;
  const refused = refusedRef(record.transferId, envelopeFacts(record)?.envelopeSha256 ?? '');
  return loadRecord(store, manualRef(record.transferId)) ?? loadRecord(store, refused);
}

const hasWorkDue = (store: Store, record: TransferRecord | undefined) =>
  !!record &&
  ([isSending, ackOwed, stopOwed, hasOpenJob, isOpenRequest, hasSpareEnvelope, hasSparePayload].some((test) =>
    test(record),
  ) ||
    !!spareCopyOf(store, record));

/** Without its folder the index has been deleted, or the store is new, and every timeline is asked. */
function ensureIndex(store: Store): void {
  if (existsSync(dueDir(store))) return;
  makeFolder(dueDir(store));
  for (const ref of listRefs(store, [...LISTED_AREAS, 'deleted'])) updateMark(store, ref);
}

export function markDue(store: Store, ref: string): void {
  if (existsSync(markFile(store, ref))) return;
  ensureIndex(store);
  writeFileSync(markFile(store, ref), '');
  syncFolder(dueDir(store));
}

/** Makes the mark agree with the timeline. It checks again after unmarking, in case another process just added work. */
export function updateMark(store: Store, ref: string): void {
  const isDue = () => hasWorkDue(store, loadRecord(store, ref));
  if (!isDue()) {
    removeSync(markFile(store, ref));
    if (!isDue()) return;
  }
  markDue(store, ref);
}

/** A long queue is looked at every few seconds, so a timeline is parsed again only when it has changed. */
const cache = new Map<string, Map<string, { stamp: string; events: TimelineEvent[] }>>();

function dueIn(store: Store, area: Area, marks: string[]): TransferRecord[] {
  const key = path.join(store.root, area);
  const before = cache.get(key);
  const now = new Map<string, { stamp: string; events: TimelineEvent[] }>();
  const records = marks.flatMap((mark) => {
    const ref = mark.replace('+', '/');
    const place = mark.startsWith(area) && parseRef(ref);
    if (!place) return [];
    const stats = statSync(timelineFile(path.join(store.root, ref)), { throwIfNoEntry: false });
    const stamp = stampOf(stats);
    const known = before?.get(ref);
    const record =
      stats && known?.stamp === stamp ? recordAt(store, { ref, ...place }, known.events) : loadRecord(store, ref);
    if (record && hasWorkDue(store, record)) {
      now.set(ref, { stamp, events: record.events });
      return [record];
    }
    updateMark(store, ref);
    return [];
  });
  if (now.size > 0) cache.set(key, now);
  else cache.delete(key);
  return records;
}

export function dueRecords(store: Store, areas: Area[] = [...LISTED_AREAS, 'deleted']): TransferRecord[] {
  ensureIndex(store);
  const marks = namesIn(dueDir(store));
  return areas.flatMap((area) => dueIn(store, area, marks));
}

export const queuedFor = (store: Store, peerId: string) =>
  dueRecords(store, ['outbox']).filter((record) => record.peerId === peerId && isSending(record));
