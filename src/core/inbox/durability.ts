import { constants, createReadStream, existsSync, lstatSync, statSync } from 'node:fs';
import { copyFile, open } from 'node:fs/promises';
import path from 'node:path';
import pLimit from 'p-limit';
import type { Engine } from '../engine';
import type { Manifest } from '../envelope/manifest';
import { changedFiles, hasGoodEnvelope, keptDir, markDownloaded, payloadFiles, unpackAfresh } from '../store/payload';
import { envelopeFile, loadRecord, manifestFile, payloadDir, readManifest, type TransferRecord } from '../store/record';
import { identityOf } from '../store/state';
import { type Store, withIncoming, withStaging } from '../store/store';
import { type Note, noteUnsynced, readNotes } from '../store/unsynced';
import { addEvents } from '../store/write';
import { explain, hasCode, tryEach } from '../system/errors';
import {
  entriesUnder,
  freeName,
  makeFolder,
  move,
  removeSync,
  syncFile,
  syncFolder,
  unlessMissing,
} from '../system/files';
import { replaceFile } from '../system/replace';

/*
 * The envelope is always synced before its source is removed, and so is a payload of a few files, however large.
 * Syncing more is left to the system, and a note says so until we have caught up. Syncing them all side by side added
 * 0.1 to 0.8 s to a 2.9 s transfer of 2,753 files between folder peers, and 9 s (35%) to one of 100,000. A note from
 * an earlier boot means that the power may have been cut, and the payload is checked against its envelope before
 * anything is shown.
 */
const FILES_SYNCED_AT_ONCE = 32;
const WRITEBACK_MS = 45_000;

const linkStats = (file: string) => unlessMissing(() => lstatSync(file));

async function syncEntry({ file, isFolder }: { file: string; isFolder: boolean }): Promise<void> {
  try {
    if (isFolder) syncFolder(file);
    else await syncFile(file);
  } catch (error) {
    // The user has removed, locked or opened it since.
    if (!hasCode(error, 'ENOENT', 'EACCES', 'EPERM', 'EBUSY')) throw error;
  }
}

/** With `only`, just those files and their folders: a user's `node_modules` is not ours to sync. */
export async function syncTree(dir: string, only?: Set<string>): Promise<void> {
  if (!linkStats(dir)?.isDirectory()) return;
  const entries = [...entriesUnder(dir)].filter(({ file, isFile, isFolder }) =>
    only ? (isFile || isFolder) && only.has(file) : isFile || isFolder,
  );
  await pLimit(8).map([{ file: dir, isFolder: true }, ...entries], syncEntry);
}

/** Call before committing a staged payload. */
export async function makeDurable(store: Store, staged: { dir: string }, { transferId, files }: Manifest) {
  if (files.length <= FILES_SYNCED_AT_ONCE) await syncTree(payloadDir(staged));
  else noteUnsynced(store, transferId);
}

function syncLate(engine: Engine, note: Note): Promise<void> {
  return withIncoming(engine.store(), note.transferId, async () => {
    const record = existsSync(note.file) ? loadRecord(engine.store(), `inbox/${note.transferId}`) : undefined;
    if (record && !note.sameBoot) await restore(engine, record, statSync(note.file).mtimeMs);
    // On macOS each sync flushes the whole drive, so one covers all that has been written back.
    if (record && note.sameBoot && process.platform === 'darwin') syncFolder(record.dir);
    else if (record) {
      const unpacked = payloadFiles(record).flatMap(({ file }) => [file, path.dirname(file)]);
      await syncTree(payloadDir(record), new Set(unpacked));
    }
    removeSync(note.file);
  });
}

/** By now the system has written these payloads, so syncing them costs next to nothing. */
export async function catchUpOnSyncing(engine: Engine): Promise<void> {
  const isWritten = ({ file }: Note) => Date.now() - (linkStats(file)?.mtimeMs ?? Infinity) > WRITEBACK_MS;
  await tryEach(readNotes(engine.store()), (note) => (!note.sameBoot || isWritten(note)) && syncLate(engine, note));
}

/** Runs before every operation, and costs listing one empty folder. */
export async function restoreAfterPowerCut(engine: Engine): Promise<void> {
  const complain = (error: unknown) => engine.log(`Could not check a payload after a restart: ${explain(error).what}`);
  for (const note of readNotes(engine.store())) if (!note.sameBoot) await syncLate(engine, note).catch(complain);
}

/**
 * Whether the user has been at this file since it was unpacked. An edit leaves a later time on the file, and a deletion
 * on its folder; `cp -p` can set back the modification time, but not the change time. A power cut leaves neither.
 */
function wasTouched(root: string, { file, modifiedAt }: { file: string; modifiedAt?: string }, unpackedAt: number) {
  let place = root;
  let stats = linkStats(root);
  if (!stats) return false;
  for (const name of path.relative(root, file).split(path.sep)) {
    if (!stats.isDirectory()) return true;
    const next = linkStats(path.join(place, name));
    if (!next) break;
    [place, stats] = [path.join(place, name), next];
  }
  if (place === file && !stats.isFile()) return true;
  // FAT has one time for both, and the sender's clock may be ahead of ours.
  const hasSendersTime = Math.abs(stats.mtimeMs - Date.parse(modifiedAt ?? '')) < 1;
  const times = hasSendersTime
    ? [stats.ctimeMs].filter((time) => time !== stats.mtimeMs)
    : [stats.mtimeMs, stats.ctimeMs];
  return times.some((time) => time > unpackedAt);
}

/** A power cut leaves a file short or with runs of zeros. Any other byte is the user's own edit. */
async function looksLikePowerCut(file: string, original: string): Promise<boolean> {
  const right = await open(original);
  try {
    for await (const chunk of createReadStream(file) as AsyncIterable<Buffer>) {
      const { buffer, bytesRead } = await right.read(Buffer.alloc(chunk.length));
      if (bytesRead < chunk.length) return false;
      if (!chunk.equals(buffer) && chunk.some((byte, index) => byte !== 0 && byte !== buffer[index])) return false;
    }
    return true;
  } finally {
    await right.close();
  }
}

async function isBlank(file: string): Promise<boolean> {
  for await (const chunk of createReadStream(file) as AsyncIterable<Buffer>) if (chunk.some(Boolean)) return false;
  return true;
}

/** Lends `work` a fresh payload, unpacked from the stored envelope into a staging folder. */
function withFreshPayload(
  engine: Engine,
  record: TransferRecord,
  work: (root: string, manifest: Buffer) => Promise<void>,
) {
  return withStaging(engine.store(), async (dir) => {
    const executables = identityOf(record) === 'proven';
    const { manifestBytes } = await unpackAfresh(record, { dir: payloadDir({ dir }), executables });
    await markDownloaded(payloadDir({ dir }), engine.log);
    await work(payloadDir({ dir }), manifestBytes);
  });
}

async function restore(engine: Engine, record: TransferRecord, unpackedAt: number): Promise<void> {
  const root = payloadDir(record);
  const damaged = (await changedFiles(record)).filter((entry) => !wasTouched(root, entry, unpackedAt));
  if (damaged.length === 0) return;
  await withFreshPayload(engine, record, async (fresh) => {
    for (const { file } of damaged) {
      const inside = path.relative(root, file);
      const original = path.join(fresh, inside);
      if (existsSync(file) && !(await looksLikePowerCut(file, original))) continue;
      // A clock that was set back hides an edit, so this is still a guess, and both are kept.
      if (existsSync(file) && !(await isBlank(file))) {
        const folder = path.join(keptDir(record), path.dirname(inside));
        makeFolder(folder, 0o777);
        await move(file, freeName(folder, path.basename(file)));
      }
      makeFolder(path.dirname(file), 0o777);
      await move(original, file);
    }
  });
  addEvents(engine.store(), record, { event: 'restored' });
}

/**
 * Repairs a stored transfer from a duplicate that is known to be good, before that is acknowledged and thrown away.
 * Unpacked files that are still there may be the user's work, and stay as they are. Needs the transfer's lock.
 */
export async function repairCopy(engine: Engine, record: TransferRecord, goodEnvelopeFile: string) {
  const stored = envelopeFile(record);
  const isFile = linkStats(stored)?.isFile();
  const isGood = isFile && (await hasGoodEnvelope(record));
  const lacksPayload = record.area === 'inbox' && !linkStats(payloadDir(record));
  if (isGood && !lacksPayload && readManifest(record)) return record;
  if (!isGood) {
    await withStaging(engine.store(), async (dir) => {
      await copyFile(goodEnvelopeFile, envelopeFile({ dir }), constants.COPYFILE_FICLONE);
      await syncFile(envelopeFile({ dir }));
      if (isFile === false) await move(stored, freeName(record.dir, path.basename(stored)));
      await move(envelopeFile({ dir }), stored);
    });
  }
  if (lacksPayload || !readManifest(record)) {
    await withFreshPayload(engine, record, async (fresh, manifestBytes) => {
      replaceFile(manifestFile(record), manifestBytes);
      if (lacksPayload) await syncTree(fresh).then(() => move(fresh, payloadDir(record)));
    });
  }
  syncFolder(record.dir);
  return addEvents(engine.store(), record, { event: 'restored' });
}
