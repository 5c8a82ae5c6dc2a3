import { lstatSync, utimesSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { portableName } from '../envelope/unpack';
import type { Call } from '../system/call';
import { makeFolder, move, namesIn, removeTree } from '../system/files';
import type { Progress } from '../system/pace';
import { findReceivedOrSent } from './find';
import { fileAt, isIntact, payloadFiles, storedPath, unpackAfresh } from './payload';
import { recordsDamaged, requireManifest, type TransferRecord } from './record';
import { openedDir, type Store, withStaging } from './store';

/*
 * The one way to read a file of a stored transfer, received or sent. The unpacked file serves while it still has its
 * hash. Otherwise a copy is unpacked from the envelope, and kept for a while under `.work/opened`.
 */
const KEEP_COPIES_MS = 3_600_000;

export const StoredFile = z.object({
  path: z.string().describe('As the manifest spells it'),
  file: z.string().describe('Where exactly the bytes that were sent are on disk. Read it, and never edit it'),
  size: z.number(),
  sha256: z.string(),
  changed: z.boolean().describe('The unpacked file was edited or removed, so this is a fresh copy'),
});
export type StoredFile = z.infer<typeof StoredFile>;

/** The files with these manifest paths, in the manifest's order. */
export async function openStoredFiles(
  store: Store,
  record: TransferRecord,
  paths: Iterable<string>,
  { signal, onProgress }: { signal?: AbortSignal; onProgress?: (progress: Progress) => void } = {},
): Promise<StoredFile[]> {
  const wanted = new Set(paths);
  const isUnpacked = record.area === 'inbox';
  const copies = openedDir(store, record.transferId);
  const opened: StoredFile[] = [];
  const missing = new Map<string, string>();
  for (const entry of payloadFiles(record, requireManifest(record)).filter((one) => wanted.has(one.path))) {
    const facts = { path: entry.path, size: entry.size, sha256: entry.sha256 };
    if (isUnpacked && (await isIntact(entry, signal))) {
      opened.push({ ...facts, file: entry.file, changed: false });
      continue;
    }
    // It keeps its name, by which the system picks a program to open it.
    const file = path.join(copies, entry.sha256.slice(0, 16), portableName(path.basename(entry.file)));
    if (await isIntact({ ...entry, file }, signal)) utimesSync(copies, new Date(), new Date());
    else missing.set(entry.path, file);
    opened.push({ ...facts, file, changed: isUnpacked });
  }
  if (missing.size === 0) return opened;
  await withStaging(store, async (staging) => {
    const dir = path.join(staging, 'files');
    const target = { dir, executables: false, only: (entry: string) => missing.has(entry) };
    const { renamed } = await unpackAfresh(record, target, signal, onProgress);
    for (const [entry, file] of missing) {
      makeFolder(path.dirname(file));
      await move(path.join(dir, storedPath(renamed, entry)), file);
    }
  });
  return opened;
}

/** One file, by an ID and a path as people type them. */
export async function openFile(
  store: Store,
  input: { id: string; path: string },
  { signal }: Call,
): Promise<StoredFile> {
  const record = findReceivedOrSent(store, input.id);
  const [file] = await openStoredFiles(store, record, [fileAt(record, input.path).path], { signal });
  if (!file) throw recordsDamaged(record.dir);
  return file;
}

export async function removeOldCopies(store: Store): Promise<void> {
  for (const transferId of namesIn(openedDir(store))) {
    const dir = openedDir(store, transferId);
    const lastUsed = lstatSync(dir, { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
    if (Date.now() - lastUsed > KEEP_COPIES_MS) await removeTree(dir);
  }
}
