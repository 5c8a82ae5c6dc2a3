import { writeFileSync } from 'node:fs';
import path from 'node:path';
import type { Manifest } from '../envelope/manifest';
import { makeFolder, move, removeSync, syncFolder } from '../system/files';
import { addToCatalog, catalogRow } from './catalog';
import { markDue, updateMark } from './due';
import { parseRef, recordAt, shareManifest, type TransferRecord } from './record';
import { keepReserve, openedDir, type Store, withStaging } from './store';
import { appendTimeline, type EventName, type NewEvent, type TimelineEvent } from './timeline';

/** For a file in a staged folder, which nobody reads until the folder is committed. */
export const writeDurably = (file: string, data: string | Buffer) => writeFileSync(file, data, { flush: true });

/** Moves a finished folder into the store, with `events` added: it appears whole or not at all, and replaces nothing. */
export async function commit(
  store: Store,
  staged: { dir: string; ref: string; events: NewEvent[]; manifest?: Manifest },
): Promise<TransferRecord> {
  const { ref } = staged;
  const parsed = parseRef(ref);
  if (!parsed) throw new Error(`${ref} is not a place in the store`);
  const dir = path.join(store.root, ref);
  store.requirePresent();
  const added = appendTimeline(staged.dir, staged.events);
  syncFolder(staged.dir);
  if (makeFolder(path.dirname(dir))) syncFolder(store.root);
  keepReserve(store);
  markDue(store, ref);
  await move(staged.dir, dir);
  syncFolder(path.dirname(dir));

  const record = recordAt(store, { ref, ...parsed });
  updateMark(store, ref);
  if (staged.manifest) shareManifest(record, staged.manifest);
  if (record.area !== 'deleted') addToCatalog(store, [catalogRow(store, record, staged.manifest)]);
  announce(store, record, added);
  return record;
}

/** These never make work due, so the mark that would be made, flushed and removed is spared: half their time. */
const LOCAL_EVENTS: EventName[] = ['seen', 'markedUnread'];

/** Adds to a stored transfer's timeline, and returns the record as it now stands. */
export function addEvents(store: Store, record: TransferRecord, ...events: NewEvent[]): TransferRecord {
  store.requirePresent();
  const isLocal = events.every(({ event }) => LOCAL_EVENTS.includes(event));
  if (!isLocal) markDue(store, record.ref);
  const added = appendTimeline(record.dir, events);
  const updated = recordAt(store, record);
  if (!isLocal) updateMark(store, record.ref);
  announce(store, updated, added);
  return updated;
}

/** Moves a folder into staging in one step, so that it is whole or gone however far its removal gets. */
export const eraseFolder = (store: Store, dir: string) =>
  withStaging(store, (staging) => move(dir, path.join(staging, 'erased')));

export async function removeRecord(store: Store, record: TransferRecord): Promise<void> {
  await eraseFolder(store, record.dir);
  announceRemoval(store, record);
}

export function announceRemoval(store: Store, { area, ref, transferId }: TransferRecord): void {
  updateMark(store, ref);
  removeSync(openedDir(store, transferId));
  if (area !== 'deleted') store.publish({ type: 'removed', ref, transferId });
}

function announce(store: Store, record: TransferRecord, events: TimelineEvent[]): void {
  const { ref, area, transferId } = record;
  if (area === 'deleted') return;
  const direction = area === 'outbox' ? 'out' : 'in';
  store.publish({ type: 'transfer', ref, transferId, direction, peer: record.peer, events });
}
