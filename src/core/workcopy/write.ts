import { createHash } from 'node:crypto';
import {
  closeSync,
  createReadStream,
  fchmodSync,
  fchownSync,
  fsync,
  futimesSync,
  lstatSync,
  openSync,
  readFileSync,
  renameSync,
  rmdirSync,
  statSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { parentOf } from '../envelope/paths';
import { hasCode, refused } from '../system/errors';
import { ifSupported, makeFolder, removeSync, syncFolder, whileBusy } from '../system/files';
import { pacer } from '../system/pace';
import { stampOf } from '../system/stamp';
import { printableLine } from '../text/printable';
import type { Edit, Work } from './plan';
import { keyOf, parentsOf, READ_WHOLE_UP_TO, statIfThere, Tree } from './tree';

/** The disk makes many files durable in one go if they are synced side by side. */
const AT_ONCE = 128;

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

interface Like {
  mode?: number;
  executable?: boolean;
  uid?: number;
  gid?: number;
}

/** Gives the hash of what it copied. */
type Copy = (source: Source, to: string, like: Like) => Promise<string>;

/**
 * Lends `work` a way to copy files, and ends once all are durable. Not `copyFile`, which fails on a disk without modes
 * and can't sync.
 */
async function copyDurably({ signal, advance }: Copying, work: (copy: Copy) => Promise<void>): Promise<void> {
  const unsynced: number[] = [];
  const pause = pacer(signal);
  async function syncAll() {
    const results = await Promise.allSettled(unsynced.map((fd) => promisify(fsync)(fd)));
    for (const fd of unsynced.splice(0)) closeSync(fd);
    for (const result of results) if (result.status === 'rejected') throw result.reason;
  }
  const copy: Copy = async ({ file: from, isPrivate, time }, to, { mode, executable, uid, gid = -1 }) => {
    if (unsynced.length === AT_ONCE) await syncAll();
    const { size } = statSync(from);
    const hash = createHash('sha256');
    const fd = openSync(to, 'wx', mode ?? (executable ? 0o777 : 0o666) & (isPrivate ? 0o700 : 0o777));
    unsynced.push(fd);
    const chunks: AsyncIterable<Buffer> | Buffer[] =
      size > READ_WHOLE_UP_TO ? createReadStream(from) : [readFileSync(from)];
    for await (const chunk of chunks) {
      await pause();
      writeFileSync(fd, chunk);
      hash.update(chunk);
      advance?.(chunk.length);
    }
    if (uid !== undefined) ifSupported(() => fchownSync(fd, uid, gid));
    if (mode !== undefined) ifSupported(() => fchmodSync(fd, mode));
    if (time !== undefined) ifSupported(() => futimesSync(fd, time / 1000, time / 1000));
    return hash.digest('hex');
  };
  try {
    await work(copy);
    await syncAll();
  } finally {
    for (const fd of unsynced) closeSync(fd);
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
  await copyDurably(copying, async (copy) => {
    for (const edit of replacing) {
      const [file, saved] = [path.join(dir, edit.file), savedAt(replaced, edit)];
      checkUnchanged(dir, edit);
      makeFolder(path.dirname(saved));
      if (edit.before?.link !== undefined) writeFileSync(saved, edit.before.link, { flush: true });
      else if ((await copy({ file }, saved, { mode: 0o600 })) !== edit.before?.sha256) throw changedMeanwhile(file);
    }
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
 * Carries a plan out. All files are written and synced first, and each is then replaced by one rename, so at any moment
 * it is whole, either old or new. Links come last, so that nothing is written through one.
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

  const isLink = ({ after }: Edit) => after?.link !== undefined;
  const writes = [...edits.filter((edit) => edit.after && !isLink(edit)), ...edits.filter(isLink)];
  const parts = new Map<Edit, string>();
  try {
    await copyDurably(copying, async (copy) => {
      for (const edit of writes) {
        if (!ensure(parentOf(edit.file))) throw changedMeanwhile(path.join(dir, edit.file));
        const { uid, gid } = (edit.before && checkUnchanged(dir, edit)) ?? {};
        const part = path.join(dir, partOf(edit.file));
        parts.set(edit, part);
        if (edit.after?.link !== undefined) symlinkSync(edit.after.link, part);
        else if ((await copy(sourceOf(edit), part, { ...edit.after, uid, gid })) !== edit.after?.sha256)
          throw changedMeanwhile(sourceOf(edit).file);
      }
    });
    const pause = pacer();
    for (const [edit, part] of parts) {
      await pause();
      checkUnchanged(dir, edit);
      await whileBusy(() => renameSync(part, path.join(dir, edit.file)));
      parts.delete(edit);
    }
  } finally {
    for (const part of parts.values()) removeSync(part);
  }
  syncFolders(
    dir,
    [...edits, ...make].map(({ file }) => file),
  );
}
