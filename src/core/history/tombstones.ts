import { existsSync } from 'node:fs';
import path from 'node:path';
import type { Engine } from '../engine';
import { jobLock, turnLock } from '../store/in-use';
import { hasGoodEnvelope } from '../store/payload';
import { listRefs, type TransferRecord } from '../store/record';
import { ackOwed, happened } from '../store/state';
import type { Store } from '../store/store';
import { timelineFile } from '../store/timeline';
import { announceRemoval, writeDurably } from '../store/write';
import { ifWritable, makeFolder, move, namesIn, removeSync, syncFolder } from '../system/files';
import { newOwnerName, sweepAbandoned } from '../system/owner';
import { awaitsReply, takeOut } from './trash';

/*
 * Deleting thousands of transfers. Writing a tombstone for each costs six syncs, so here a transfer's own folder becomes
 * its tombstone: one rename moves it, with its timeline, and the rest of its files are then removed. A file in
 * `.work/erasing` says that a process is at this, so that what a crash leaves in `deleted` is found.
 */

const erasingDir = (store: Store) => path.join(store.workDir, 'erasing');
const tombstoneDir = (store: Store, transferId: string) => path.join(store.root, 'deleted', transferId);

function removeAllButTimeline(dir: string): void {
  const files = namesIn(dir).map((name) => path.join(dir, name));
  for (const file of files) if (file !== timelineFile(dir)) removeSync(file);
}

/** Whether nothing works on it, nothing is owed to its sender, and its tombstone would be its timeline as it is. */
async function isAtRest(store: Store, record: TransferRecord): Promise<boolean> {
  const { area, events, transferId } = record;
  const rivals = [jobLock(store, record), turnLock(store, record), tombstoneDir(store, transferId)];
  if (area !== 'inbox' || !happened(events, 'unpacked') || ackOwed(record) || awaitsReply(record)) return false;
  return !rivals.some(existsSync) && (await hasGoodEnvelope(record));
}

/** Lends `work` a way to delete a transfer for good. Each call needs that transfer's lock. */
export async function withBulkErase<T>(
  engine: Engine,
  work: (erase: (record: TransferRecord) => Promise<void>) => Promise<T>,
): Promise<T> {
  const store = engine.store();
  const deleted = path.join(store.root, 'deleted');
  const note = path.join(erasingDir(store), newOwnerName());
  ifWritable(() => {
    for (const dir of [deleted, erasingDir(store)]) if (makeFolder(dir)) syncFolder(path.dirname(dir));
    writeDurably(note, '');
    syncFolder(erasingDir(store));
  });
  // On a full disk each is deleted the ordinary way, which draws on the store's reserve.
  const isNoted = existsSync(note);
  let unfinished = 0;
  try {
    return await work(async (record) => {
      if (!isNoted || !(await isAtRest(store, record)))
        return takeOut(engine, record, { trash: false, undoable: false });
      await move(record.dir, tombstoneDir(store, record.transferId));
      announceRemoval(store, record);
      unfinished++;
      removeAllButTimeline(tombstoneDir(store, record.transferId));
      unfinished--;
    });
  } finally {
    if (isNoted) syncFolder(deleted);
    if (unfinished === 0) removeSync(note);
  }
}

/** Removes the files that a prune which was cut off left in its last tombstones. It costs one look at an empty folder. */
export function finishErasing(store: Store): void {
  const noted = namesIn(erasingDir(store)).length;
  if (noted === 0 || sweepAbandoned(erasingDir(store)) === noted) return;
  for (const ref of listRefs(store, ['deleted'])) removeAllButTimeline(path.join(store.root, ref));
}
