import { createReadStream, existsSync, mkdirSync, rmSync, statSync } from 'node:fs';
import { open } from 'node:fs/promises';
import path from 'node:path';
import pLimit from 'p-limit';
import type { Engine } from '../engine';
import type { Manifest } from '../envelope/manifest';
import { changedFiles, entriesUnder, markDownloaded, unpackAfresh } from '../store/payload';
import { loadRecord, payloadDir, type TransferRecord } from '../store/record';
import { type Store, withIncoming, withStaging } from '../store/store';
import { describeTransfer } from '../store/transfer';
import { type Note, noteUnsynced, readNotes } from '../store/unsynced';
import { addEvents } from '../store/write';
import { explain } from '../system/errors';
import { move, syncFile, syncFolder } from '../system/files';

/*
 * The envelope is always synced before its source is removed. Syncing a big payload too would double the wait, so that
 * is left to the system, and a note says so until we have caught up. A note from an earlier
 * boot means that the power may have been cut, and the payload is checked against its envelope before anything is shown.
 */
const SYNC_AT_ONCE = { files: 32, bytes: 16 * 2 ** 20 };
const WRITEBACK_MS = 45_000;

async function syncTree(dir: string): Promise<void> {
  const entries = existsSync(dir) ? [{ file: dir, isFolder: true }, ...entriesUnder(dir)] : [];
  await pLimit(8).map(entries, ({ file, isFolder }) => (isFolder ? syncFolder(file) : syncFile(file)));
}

/** Call before committing a staged payload. */
export async function makeDurable(
  store: Store,
  staged: { dir: string },
  { transferId, files }: Manifest,
): Promise<void> {
  if (files.length <= SYNC_AT_ONCE.files && files.reduce((sum, { size }) => sum + size, 0) <= SYNC_AT_ONCE.bytes) {
    await syncTree(payloadDir(staged));
    return;
  }
  noteUnsynced(store, transferId);
}

function settleNote(engine: Engine, note: Note): Promise<void> {
  return withIncoming(engine.store(), note.transferId, async () => {
    const record = existsSync(note.file) ? loadRecord(engine.store(), `inbox/${note.transferId}`) : undefined;
    if (record && !note.sameBoot) await restore(engine, record, statSync(note.file).mtimeMs);
    // On macOS each sync flushes the whole drive, so one covers all that has been written back.
    if (record && note.sameBoot && process.platform === 'darwin') syncFolder(record.dir);
    else if (record) await syncTree(payloadDir(record));
    rmSync(note.file, { force: true });
  });
}

/** By now the system has written these payloads, so syncing them costs next to nothing. */
export async function catchUpOnSyncing(engine: Engine): Promise<void> {
  for (const note of readNotes(engine.store())) {
    const written = statSync(note.file, { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
    if (!note.sameBoot || Date.now() - written > WRITEBACK_MS) await settleNote(engine, note);
  }
}

/** Runs before every operation, and costs one look at an empty folder. */
export async function restoreAfterPowerCut(engine: Engine): Promise<void> {
  const complain = (error: unknown) => engine.log(`Could not check a payload after a restart: ${explain(error).what}`);
  try {
    const notes = engine.settings.exists() ? readNotes(engine.store()) : [];
    for (const note of notes) if (!note.sameBoot) await settleNote(engine, note).catch(complain);
  } catch (error) {
    complain(error);
  }
}

/** An edit leaves a later time on the file, and a deletion on its folder. A power cut leaves none. */
function wasTouched(file: string, unpackedAt: number, modifiedAt?: string): boolean {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats) return wasTouched(path.dirname(file), unpackedAt);
  const hasSendersTime = Math.abs(stats.mtimeMs - Date.parse(modifiedAt ?? '')) < 1;
  return stats.mtimeMs > unpackedAt && !hasSendersTime;
}

/** A power cut leaves a file missing, short or with runs of zeros. Any other byte is the user's own edit. */
async function isPowerCutDamage(file: string, original: string): Promise<boolean> {
  if (!existsSync(file)) return true;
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

async function restore(engine: Engine, record: TransferRecord, unpackedAt: number): Promise<void> {
  const isUsersDoing = ({ file, modifiedAt }: { file: string; modifiedAt?: string }) =>
    existsSync(payloadDir(record)) && wasTouched(file, unpackedAt, modifiedAt);
  const changed = (await changedFiles(record)).filter((entry) => !isUsersDoing(entry));
  if (changed.length === 0) return;
  await withStaging(engine.store(), async (dir) => {
    const executables = describeTransfer(engine.store(), record).identity === 'proven';
    await unpackAfresh(record, { dir: payloadDir({ dir }), executables });
    await markDownloaded(payloadDir({ dir }), engine.log);
    for (const { file } of changed) {
      const original = path.join(dir, path.relative(record.dir, file));
      if (!(await isPowerCutDamage(file, original))) continue;
      mkdirSync(path.dirname(file), { recursive: true });
      await move(original, file);
    }
  });
  addEvents(engine.store(), record, { event: 'restored' });
}
