import { existsSync } from 'node:fs';
import path from 'node:path';
import type { Engine } from '../engine';
import { whileUnused } from '../store/in-use';
import { holdsUsersWork } from '../store/ownership';
import { hasGoodEnvelope } from '../store/payload';
import { loadAdmitted, loadRecord, parseRef, readManifest, type TransferRecord } from '../store/record';
import { isOpenRequest } from '../store/requests';
import { happened, hasOpenJob, noReplyOf } from '../store/state';
import { restoredDir, type Store, withIncoming, withStaging } from '../store/store';
import { lastEvent, type NewEvent, readTimeline, type TimelineEvent } from '../store/timeline';
import { addEvents, announceRemoval, commit, eraseFolder, removeRecord } from '../store/write';
import { explain, misuse, tryEach } from '../system/errors';
import { freeName, makeFolder, move, namesIn, syncFolder } from '../system/files';
import { shortId } from '../text/format';
import { closeSend } from '../workcopy/exchanges';

/*
 * Deleting a transfer, and undoing that. A delete that can be undone waits in `.work/undo`. The system's trash is given
 * a folder from `restored`, since that is where its Restore will put it, and whatever turns up there is taken back.
 */
const UNDO_MS = 60_000;

const undoDir = (store: Store) => path.join(store.workDir, 'undo');

const missingFrom = (events: TimelineEvent[], others: TimelineEvent[]) => {
  const known = new Set(events.map((event) => JSON.stringify(event)));
  return others.filter((event) => !known.has(JSON.stringify(event)));
};

const tombstoneOf = (store: Store, { transferId, events }: Pick<TransferRecord, 'transferId' | 'events'>) =>
  happened(events, 'unpacked') ? loadRecord(store, `deleted/${transferId}`) : undefined;

/** A damaged copy leaves none, so that a good one is admitted. A request does, so that it is never answered twice. */
export const leavesTombstone = async (record: TransferRecord) =>
  happened(record.events, 'requested') || (await hasGoodEnvelope(record));

/** A tombstone makes a repeat a duplicate. */
async function writeTombstone(store: Store, record: TransferRecord): Promise<TransferRecord | undefined> {
  const { transferId, events } = record;
  if (!happened(events, 'unpacked')) return undefined;
  const earlier = tombstoneOf(store, record);
  if (earlier) return addEvents(store, earlier, ...missingFrom(earlier.events, events));
  if (!(await leavesTombstone(record))) return undefined;
  return withStaging(store, (dir) => commit(store, { dir, ref: `deleted/${transferId}`, events }));
}

async function moveInto(folder: string, from: string, name: string): Promise<string> {
  makeFolder(folder);
  await move(from, path.join(folder, name));
  for (const changed of [folder, path.dirname(from)]) syncFolder(changed);
  return path.join(folder, name);
}

async function toSystemTrash(store: Store, dir: string, name: string, discard: NonNullable<Engine['discard']>) {
  const leaving = await moveInto(restoredDir(store), dir, name);
  try {
    await discard(leaving);
  } catch (error) {
    await move(leaving, dir);
    throw error;
  }
}

const DELETED = { event: 'noReply', code: 'deleted', message: 'It was deleted there before it was answered.' } as const;

/** It asks for a review, or a rule has yet to reply to it, and its sender has no reason to stop waiting. */
export function awaitsReply(record: TransferRecord, manifest = readManifest(record)): boolean {
  if (record.area !== 'inbox' || happened(record.events, 'replied') || noReplyOf(record)) return false;
  const ruleIsToReply = hasOpenJob(record) && lastEvent(record.events, 'jobDue')?.reply === true;
  return ruleIsToReply || isOpenRequest(record) || manifest?.intent === 'review';
}

interface Removal {
  trash: boolean;
  undoable: boolean;
}

/** Takes a transfer out of the store, whole or not at all. Needs its lock. */
export function takeOut(engine: Engine, record: TransferRecord, how: Removal): Promise<void> {
  const store = engine.store();
  // Read again, since stopping its rule may have added to it.
  return whileUnused(store, record, () => moveOut(engine, loadRecord(store, record.ref) ?? record, how));
}

async function moveOut(engine: Engine, record: TransferRecord, how: Removal): Promise<void> {
  const store = engine.store();
  const name = path.basename(record.dir);
  const discard = how.trash ? engine.discard : undefined;
  if (record.area === 'outbox') closeSend(store, record);
  const isAwaited = awaitsReply(record);
  const tombstone = await writeTombstone(store, record);
  try {
    if (how.undoable)
      await moveInto(undoDir(store), record.dir, [Date.now(), discard ? 'trash' : 'erase', name].join('+'));
    else if (discard) await toSystemTrash(store, record.dir, name, discard);
    else await eraseFolder(store, record.dir);
  } catch (error) {
    if (tombstone && loadRecord(store, record.ref)) await removeRecord(store, tombstone);
    throw error;
  }
  if (tombstone && isAwaited) addEvents(store, tombstone, DELETED);
  announceRemoval(store, record);
}

/** A transfer's folder that is outside its area, by the name that it had there. */
function strayAt(dir: string, name: string): TransferRecord | undefined {
  const { transferId } = parseRef(`inbox/${name}`) ?? {};
  if (!transferId) return undefined;
  const events = readTimeline(dir);
  const area = name !== transferId ? 'quarantine' : happened(events, 'packed') ? 'outbox' : 'inbox';
  return { ref: `${area}/${name}`, area, transferId, dir, events, peerId: undefined, peer: '' };
}

/** Puts a folder back in the store, with what its tombstone has heard since. Needs its lock. */
async function putBack(store: Store, stray: TransferRecord): Promise<TransferRecord> {
  const { dir, ref, events } = stray;
  const admitted = happened(events, 'unpacked') ? loadAdmitted(store, stray.transferId) : undefined;
  const rival = admitted && admitted.area !== 'deleted' ? admitted : loadRecord(store, ref);
  if (rival) {
    // It has arrived again meanwhile, and the older folder may hold the user's work.
    await move(dir, freeName(rival.dir, 'restored'));
    return rival;
  }
  const tombstone = tombstoneOf(store, stray);
  const heard: NewEvent[] = missingFrom(events, tombstone?.events ?? []);
  if (tombstone && noReplyOf(tombstone)?.code === DELETED.code) heard.push({ event: 'undeleted' });
  const record = await commit(store, { dir, ref, events: heard });
  if (tombstone) await removeRecord(store, tombstone);
  return record;
}

/** Runs `work` under the transfer's lock, unless its folder has gone by then. */
function withStray<T>(store: Store, stray: TransferRecord, work: () => Promise<T>) {
  return withIncoming(store, stray.transferId, () => (existsSync(stray.dir) ? work() : undefined));
}

/** Takes back what the user has restored from the system's trash. With nothing restored, it only lists an empty folder. */
export async function takeBackRestored(engine: Engine): Promise<void> {
  const store = engine.store();
  await tryEach(namesIn(restoredDir(store)), (name) => {
    const stray = strayAt(path.join(restoredDir(store), name), name);
    return stray && withStray(store, stray, () => putBack(store, stray));
  });
}

/** The deletes that can be undone and that `isWanted` picks, newest first. Only their timelines are read. */
function awaitingUndo(store: Store, isWanted: (deleted: { name: string; at: number; toTrash: boolean }) => boolean) {
  const entries = namesIn(undoDir(store)).flatMap((entry) => {
    const [at, fate, name = ''] = entry.split('+');
    const deleted = { name, at: Number(at), toTrash: fate === 'trash' };
    const stray = isWanted(deleted) && strayAt(path.join(undoDir(store), entry), name);
    return stray ? [{ ...deleted, stray }] : [];
  });
  return entries.sort((a, b) => b.at - a.at);
}

export async function undelete(engine: Engine, ref: string): Promise<TransferRecord> {
  const store = engine.store();
  const id = parseRef(ref)?.transferId ?? ref;
  const strays = awaitingUndo(store, ({ name }) => name.startsWith(id)).map(({ stray }) => stray);
  const stray = strays.find((one) => one.ref === ref || one.transferId === ref);
  const record = stray && (await withStray(store, stray, () => putBack(store, stray)));
  if (record) return record;
  throw misuse('too-late-to-undo', `It is too late to undo deleting ${shortId(id)}.`, {
    fix: 'If it is in the trash, restore it from there.',
  });
}

/** Finishes the deletes that were not undone. Those bound for the system's trash wait for a process that has one. */
export async function finishDeletes(engine: Engine): Promise<void> {
  const store = engine.store();
  const { discard } = engine;
  const due = awaitingUndo(store, ({ at, toTrash }) => Math.abs(Date.now() - at) >= UNDO_MS && !(toTrash && !discard));
  await tryEach(due, ({ stray, name, toTrash }) =>
    withStray(store, stray, async () => {
      if (!toTrash || !discard) return eraseFolder(store, stray.dir);
      try {
        await toSystemTrash(store, stray.dir, name, discard);
      } catch (error) {
        // Some drives have no trash, and the user never agreed to lose their own files for good.
        engine.log(`The trash refused ${stray.transferId}: ${explain(error).what}`);
        await ((await holdsUsersWork(stray)) ? putBack(store, stray) : eraseFolder(store, stray.dir));
      }
    }),
  );
}
