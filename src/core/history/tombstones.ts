import { existsSync, renameSync } from 'node:fs';
import { rmdir, unlink } from 'node:fs/promises';
import path from 'node:path';
import pLimit from 'p-limit';
import type { Engine } from '../engine';
import type { Manifest } from '../envelope/manifest';
import { jobLock, turnLock } from '../store/in-use';
import type { FolderEntry } from '../store/ownership';
import { envelopeFile, listRefs, type TransferRecord } from '../store/record';
import { ackOwed, happened } from '../store/state';
import { incomingLock, openedDir, type Store, withIncoming } from '../store/store';
import { timelineFile } from '../store/timeline';
import { announceRemoval, writeDurably } from '../store/write';
import { forLater } from '../system/abort';
import { ifWritable, makeFolder, namesIn, removeSync, removeTree, syncFolder, whileBusySync } from '../system/files';
import { keepLease, newOwnerName, sweepAbandoned } from '../system/owner';
import { sizeOf } from './size';
import { awaitsReply, leavesTombstone, takeOut } from './trash';

/*
 * Deleting thousands of transfers. Writing a tombstone for each costs six syncs, so here a transfer's own folder becomes
 * its tombstone: one rename moves it, with its timeline, and the rest of its files are then removed. A file in
 * `.work/erasing` says that a process is at this, so that what a crash leaves in `deleted` is found.
 */

const erasingDir = (store: Store) => path.join(store.workDir, 'erasing');
const deletedDir = (store: Store) => path.join(store.root, 'deleted');
const tombstoneDir = (store: Store, transferId: string) => path.join(deletedDir(store), transferId);

/** A disk may take a millisecond to free each block, and does several at once. */
const REMOVALS_AT_ONCE = 16;

const leftoversIn = (dir: string) =>
  namesIn(dir)
    .map((name) => path.join(dir, name))
    .filter((file) => file !== timelineFile(dir));

/** Whether nothing works on it, nothing is owed to its sender, and its tombstone would be its timeline as it is. */
function isAtRest(store: Store, record: TransferRecord, manifest?: Manifest): boolean {
  const { area, events, transferId } = record;
  const locks = [incomingLock(store, transferId), jobLock(store, record), turnLock(store, record)];
  if (area !== 'inbox' || !happened(events, 'unpacked') || ackOwed(record) || awaitsReply(record, manifest))
    return false;
  return ![...locks, tombstoneDir(store, transferId)].some(existsSync);
}

/** A transfer as it was when `prune` judged it. */
export interface Judged {
  record: TransferRecord;
  /** Read once, since parsing it is a good part of the cost of pruning a small transfer. */
  manifest?: Manifest;
  /** All that its folder held, listed once for the same reason. */
  entries: FolderEntry[];
  timelineBytes: number;
}

const isAsJudged = ({ record, timelineBytes }: Judged) => sizeOf(timelineFile(record.dir)) === timelineBytes;

/** Several times as fast as `rm` for each entry, which is left for a folder that is read-only or in use. */
async function removeAllButTimeline(dir: string, judged: Judged): Promise<void> {
  const timeline = timelineFile(dir);
  const entries = judged.entries
    .map((entry) => ({ ...entry, file: dir + entry.file.slice(judged.record.dir.length) }))
    .filter(({ file }) => file !== timeline);
  try {
    await Promise.all(entries.flatMap(({ file, isFolder }) => (isFolder ? [] : unlink(file))));
    for (const { file, isFolder } of entries.reverse()) if (isFolder) await rmdir(file);
  } catch {
    for (const file of leftoversIn(dir)) await removeTree(file);
  }
}

/** Deletes a received transfer for good, or a sent one's envelope. False if its timeline has changed since it was loaded. */
export type Erase = (judged: Judged) => Promise<boolean>;

function eraseOrdinarily(engine: Engine, judged: Judged): Promise<boolean> {
  const { record } = judged;
  return withIncoming(engine.store(), record.transferId, async () => {
    if (!isAsJudged(judged)) return false;
    await takeOut(engine, record, { trash: false, undoable: false });
    return true;
  });
}

/** Leaves word that this process is erasing. On a full disk it can't, and gives nothing. */
function noteErasing(store: Store): string | undefined {
  const note = path.join(erasingDir(store), newOwnerName());
  ifWritable(() => {
    for (const dir of [deletedDir(store), erasingDir(store)]) if (makeFolder(dir)) syncFolder(path.dirname(dir));
    writeDurably(note, '');
    syncFolder(erasingDir(store));
  });
  return existsSync(note) ? note : undefined;
}

export async function withBulkErase(engine: Engine, work: (erase: Erase) => Promise<void>): Promise<void> {
  const store = engine.store();
  const note = noteErasing(store);
  const limit = pLimit(REMOVALS_AT_ONCE);
  const removals: Promise<void>[] = [];
  const soon = (remove: () => Promise<void>) => removals.push(forLater(limit(remove)));

  // It takes no lock, which would cost as much as all the rest. Whoever starts on the transfer later finds it gone.
  const erase: Erase = async (judged) => {
    const { record, manifest } = judged;
    const { area, dir, transferId } = record;
    if (area === 'outbox') {
      if (!isAsJudged(judged)) return false;
      for (const copy of [envelopeFile(record), openedDir(store, transferId)]) removeSync(copy);
      return true;
    }
    const deservesTombstone = await leavesTombstone(record);
    if (!note || !isAtRest(store, record, manifest)) return eraseOrdinarily(engine, judged);
    if (!isAsJudged(judged)) return false;
    const place = deservesTombstone ? tombstoneDir(store, transferId) : `${note}-${transferId}`;
    whileBusySync(() => renameSync(dir, place));
    announceRemoval(store, record);
    soon(() => (deservesTombstone ? removeAllButTimeline(place, judged) : removeTree(place)));
    return true;
  };

  const stopRenewing = note === undefined ? undefined : keepLease(note);
  try {
    await work(erase);
  } finally {
    await Promise.allSettled(removals);
    stopRenewing?.();
  }
  await Promise.all(removals);
  if (note === undefined) return;
  syncFolder(deletedDir(store));
  removeSync(note);
}

/** Removes the files that a prune which was cut off left in its last tombstones. With none, it only lists an empty folder. */
export function finishErasing(store: Store): void {
  const noted = namesIn(erasingDir(store)).length;
  if (noted === 0 || sweepAbandoned(erasingDir(store)) === noted) return;
  for (const ref of listRefs(store, ['deleted'])) leftoversIn(path.join(store.root, ref)).forEach(removeSync);
}
