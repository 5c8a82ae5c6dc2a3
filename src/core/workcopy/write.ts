import { createHash } from 'node:crypto';
import {
  createReadStream,
  fchmodSync,
  fchownSync,
  futimesSync,
  lstatSync,
  readFileSync,
  rmdirSync,
  statSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { open } from 'node:fs/promises';
import path from 'node:path';
import pLimit from 'p-limit';
import { parentOf } from '../envelope/paths';
import { hasCode, refused } from '../system/errors';
import { ifSupported, makeFolder, move, removeSync, syncFolder, whileBusy } from '../system/files';
import { stampOf } from '../system/stamp';
import { printableLine } from '../text/printable';
import type { Edit, Work } from './plan';
import { keyOf, parentsOf, READ_WHOLE_UP_TO, statIfThere, Tree } from './tree';

/** The disk makes many files durable in one go if they are synced side by side. */
const AT_ONCE = 32;

/** Where the bytes of a file that is to be written are. */
export interface Source {
  file: string;
  /** Only its owner is to read it, if it is new. */
  isPrivate?: boolean;
  /** The modification time that it is to have, in milliseconds. */
  time?: number;
}

/** How a long copy is stopped, and how it reports the bytes that it has copied. */
interface Copying {
  signal?: AbortSignal;
  advance?: (bytes: number) => void;
}

/** Waits for every task even after one has failed, so that nothing writes behind the back of a rollback. */
async function forEach<T>(items: T[], task: (item: T) => Promise<void>): Promise<void> {
  const failures: unknown[] = [];
  await pLimit(AT_ONCE).map(items, async (item) => {
    if (failures.length === 0) await task(item).catch((error: unknown) => failures.push(error));
  });
  if (failures.length > 0) throw failures[0];
}

/** Gives the hash of what it copied. Not `copyFile`, which fails on a disk without modes and can't sync. */
async function copyDurably(
  { file: from, isPrivate, time }: Source,
  to: string,
  like: { mode?: number; executable?: boolean; uid?: number; gid?: number },
  { signal, advance }: Copying,
) {
  const { mode, executable, uid, gid = -1 } = like;
  const source = statSync(from);
  const hash = createHash('sha256');
  const handle = await open(to, 'wx', mode ?? (executable ? 0o777 : 0o666) & (isPrivate ? 0o700 : 0o777));
  try {
    const chunks: AsyncIterable<Buffer> | Buffer[] =
      source.size > READ_WHOLE_UP_TO ? createReadStream(from) : [readFileSync(from)];
    for await (const chunk of chunks) {
      signal?.throwIfAborted();
      await handle.writeFile(chunk);
      hash.update(chunk);
      advance?.(chunk.length);
    }
    if (uid !== undefined) ifSupported(() => fchownSync(handle.fd, uid, gid));
    if (mode !== undefined) ifSupported(() => fchmodSync(handle.fd, mode));
    if (time !== undefined) ifSupported(() => futimesSync(handle.fd, time / 1000, time / 1000));
    await handle.sync();
    return hash.digest('hex');
  } finally {
    await handle.close();
  }
}

export function changedMeanwhile(file: string) {
  const params = { path: printableLine(file) };
  return refused('changed-meanwhile', `${params.path} changed while Waybill was working on it.`, {
    fix: 'Try again once nothing is writing there.',
    params,
  });
}

/** What is there must still be what the plan saw. */
function checkUnchanged(dir: string, { file, before }: Edit) {
  const stats = statIfThere(path.join(dir, file));
  if (stampOf(stats) !== (before?.stamp ?? '')) throw changedMeanwhile(path.join(dir, file));
  return stats;
}

function syncFolders(dir: string, files: string[]): void {
  const tree = new Tree(dir);
  for (const folder of new Set(['', ...files.flatMap(parentsOf)])) {
    const { found } = tree.find(folder.normalize('NFC'));
    if (found?.stats.isDirectory()) syncFolder(path.join(dir, found.file));
  }
}

/** Where a file is kept under `replaced/`. */
export const savedAt = (replaced: string, { file }: Pick<Edit, 'file'>) => path.join(replaced, file);

/** Puts a durable, checked copy of everything that the edits replace or remove under `replaced`. A link is kept as its target. */
export async function saveReplaced(dir: string, edits: Edit[], replaced: string, copying: Copying): Promise<void> {
  const replacing = edits.filter(({ before }) => before);
  await forEach(replacing, async (edit) => {
    const saved = savedAt(replaced, edit);
    checkUnchanged(dir, edit);
    makeFolder(path.dirname(saved));
    if (edit.before?.link !== undefined) {
      writeFileSync(saved, edit.before.link, { flush: true });
      return;
    }
    const sha256 = await copyDurably({ file: path.join(dir, edit.file) }, saved, { mode: 0o600 }, copying);
    if (sha256 !== edit.before?.sha256) throw changedMeanwhile(path.join(dir, edit.file));
  });
  syncFolders(
    replaced,
    replacing.map(({ file }) => file),
  );
}

/** A file takes its name only when it is whole. Until then it has this one, which a rollback can work out again. */
const partOf = (file: string) => path.posix.join(parentOf(file), `.waybill-${keyOf(file.normalize('NFC'))}.part`);

export function removeParts(dir: string, edits: Pick<Edit, 'file'>[]): void {
  const tree = new Tree(dir);
  for (const { file } of edits) {
    const { found } = tree.find(partOf(file).normalize('NFC'));
    if (found && !found.stats.isDirectory()) unlinkSync(path.join(dir, found.file));
  }
}

/** Makes folders inside `dir`, and says false where a file or a link is in the way. */
function folderMaker(dir: string) {
  const real = new Set<string>();
  return function ensure(folder: string, mode = 0o777): boolean {
    if (real.has(folder)) return true;
    if (folder && !ensure(parentOf(folder))) return false;
    // Making it comes before asking for it, since FUSE may remember a folder that was dropped under another spelling.
    if (!makeFolder(path.join(dir, folder), mode) && !lstatSync(path.join(dir, folder)).isDirectory()) return false;
    real.add(folder);
    return true;
  };
}

function dropIfEmpty(dir: string, folders: Work['drop']): void {
  const tree = new Tree(dir);
  for (const { file } of folders.toSorted((a, b) => b.file.length - a.file.length)) {
    try {
      if (tree.find(file.normalize('NFC')).found?.stats.isDirectory()) rmdirSync(path.join(dir, file));
    } catch (error) {
      if (!hasCode(error, 'ENOTEMPTY', 'EEXIST', 'ENOENT', 'EBUSY')) throw error;
    }
  }
}

/**
 * Carries a plan out. Each file is replaced by one rename, so at any moment it is whole, either old or new.
 * Links come last, so that nothing is written through one.
 */
export async function carryOut(dir: string, work: Work, sourceOf: (edit: Edit) => Source, copying: Copying = {}) {
  const { edits, drop, make } = work;
  for (const edit of edits.filter(({ after }) => !after)) {
    checkUnchanged(dir, edit);
    await whileBusy(() => unlinkSync(path.join(dir, edit.file)));
  }
  dropIfEmpty(dir, drop);
  const ensure = folderMaker(dir);
  for (const { file, mode } of make.toSorted((a, b) => a.file.length - b.file.length)) ensure(file, mode);

  async function write(edit: Edit): Promise<void> {
    const target = path.join(dir, edit.file);
    const part = path.join(dir, partOf(edit.file));
    if (!ensure(parentOf(edit.file))) throw changedMeanwhile(target);
    const { uid, gid } = checkUnchanged(dir, edit) ?? {};
    try {
      if (edit.after?.link !== undefined) symlinkSync(edit.after.link, part);
      else if ((await copyDurably(sourceOf(edit), part, { ...edit.after, uid, gid }, copying)) !== edit.after?.sha256)
        throw changedMeanwhile(sourceOf(edit).file);
      checkUnchanged(dir, edit);
      await move(part, target);
    } catch (error) {
      removeSync(part);
      throw error;
    }
  }

  const isLink = ({ after }: Edit) => after?.link !== undefined;
  await forEach(
    edits.filter((edit) => edit.after && !isLink(edit)),
    write,
  );
  await forEach(edits.filter(isLink), write);
  syncFolders(
    dir,
    [...edits, ...make].map(({ file }) => file),
  );
}
