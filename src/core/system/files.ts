import {
  chmodSync,
  closeSync,
  lstatSync,
  constants,
  existsSync,
  type Dirent,
  fsyncSync,
  mkdirSync,
  openSync,
  readdirSync,
  statfsSync,
  statSync,
} from 'node:fs';
import { open, rename, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { formatBytes } from '../text/format';
import { FREE_SOME_SPACE, hasCode, misuse, notYet } from './errors';

export function unlessMissing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return undefined;
    throw error;
  }
}

export const namesIn = (dir: string) => unlessMissing(() => readdirSync(dir)) ?? [];

/**
 * Makes a folder and any missing parents, private by default, and says whether it is new.
 * Node's own `recursive` reports a read-only disk or a spent quota as a missing folder, and never returns from a disk
 * that refuses a name as missing, as exFAT does.
 */
export function makeFolder(dir: string, mode = 0o700): boolean {
  for (let hasParent = path.dirname(dir) === dir; ; hasParent = true) {
    try {
      mkdirSync(dir, mode);
      return true;
    } catch (error) {
      // Windows denies making a drive's root, where others say that it exists.
      if (hasCode(error, 'EEXIST') || (hasCode(error, 'EPERM') && existsSync(dir))) return false;
      if (hasParent || !hasCode(error, 'ENOENT')) throw error;
      makeFolder(path.dirname(dir), mode);
    }
  }
}

/** Without O_NONBLOCK, a file that has become a pipe would hang the open. */
export const openToRead = (file: string) => openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);

export async function syncFile(file: string): Promise<void> {
  // Windows flushes only through a handle that may write.
  const handle = await open(file, process.platform === 'win32' ? 'r+' : 'r');
  await handle.sync().finally(() => handle.close());
}

const SYNC_EVERY_MS = 250;

/** Has the disk keep up with a file while it is being written, so that little is left to wait for at the end. */
export async function syncAsWritten(file: string, written: Promise<unknown>): Promise<void> {
  for (let whole = false; !whole;) {
    whole = await Promise.race([written.then(() => true), sleep(SYNC_EVERY_MS, false, { ref: false })]);
    await syncFile(file);
  }
}

/** Makes a folder's entries durable. Windows can't open a folder, and journals its renames anyway. */
export function syncFolder(dir: string): void {
  if (process.platform === 'win32') return;
  const fd = openSync(dir, 'r');
  try {
    fsyncSync(fd);
  } finally {
    closeSync(fd);
  }
}

/** Windows refuses to rename what a virus scanner or another reader has open, and they let go within moments. */
export async function whileBusy(work: () => void | Promise<void>): Promise<void> {
  for (let tries = 1; ; tries++) {
    try {
      await work();
      return;
    } catch (error) {
      if (process.platform !== 'win32' || tries === 10 || !hasCode(error, 'EPERM', 'EACCES', 'EBUSY')) throw error;
      await sleep(50 * tries);
    }
  }
}

export const move = (from: string, to: string) => whileBusy(() => rename(from, to));

/** `name` in `dir`, or `name (1)` and so on, as a browser would. */
export function freeName(dir: string, name: string): string {
  const { name: stem, ext } = path.parse(name);
  for (let copy = 0; ; copy++) {
    const candidate = path.join(dir, copy ? `${stem} (${copy})${ext}` : name);
    if (!lstatSync(candidate, { throwIfNoEntry: false })) return candidate;
  }
}

/**
 * Everything in a folder, parents first. A link is listed and never followed, which Node's own `recursive` does in
 * some versions. A folder that can't be read is listed without its contents.
 */
export function* entriesUnder(dir: string): Generator<{ file: string; isFolder: boolean; isFile: boolean }> {
  const folders = unlessMissing(() => lstatSync(dir))?.isDirectory() ? [dir] : [];
  for (const folder of folders) {
    let entries: Dirent[] = [];
    try {
      entries = readdirSync(folder, { withFileTypes: true });
    } catch (error) {
      if (!hasCode(error, 'ENOENT', 'ENOTDIR', 'EACCES', 'EPERM', 'ENAMETOOLONG')) throw error;
    }
    for (const entry of entries) {
      const file = path.join(folder, entry.name);
      yield { file, isFolder: entry.isDirectory(), isFile: entry.isFile() };
      if (entry.isDirectory()) folders.push(file);
    }
  }
}

/** Nothing can be removed from a read-only folder, such as Go and Nix make. */
export function makeRemovable(dir: string): void {
  const open = (folder: string) => unlessMissing(() => chmodSync(folder, 0o700));
  if (unlessMissing(() => lstatSync(dir))?.isDirectory()) open(dir);
  for (const { file, isFolder } of entriesUnder(dir)) if (isFolder) open(file);
}

export async function removeTree(dir: string): Promise<void> {
  const remove = () => rm(dir, { recursive: true, force: true, maxRetries: 5 });
  await remove().catch((error: unknown) => {
    if (!hasCode(error, 'EACCES', 'EPERM')) throw error;
    makeRemovable(dir);
    return remove();
  });
}

/** For a write that can be done without, or done later, when the disk is full or read-only. */
export function ifWritable(write: () => void): void {
  try {
    write();
  } catch (error) {
    if (!hasCode(error, 'ENOSPC', 'EDQUOT', 'EROFS', 'EACCES', 'EPERM')) throw error;
  }
}

/** Room for the records that go with the bytes. */
const SPARE_BYTES = 2 ** 20;

export function freeBytes(dir: string): number {
  const { bavail, bsize } = statfsSync(dir);
  return bavail * bsize;
}

export function requireSpace(dir: string, bytes: number): void {
  const available = freeBytes(dir);
  if (available >= bytes + SPARE_BYTES) return;
  const [needed, free] = [formatBytes(bytes + SPARE_BYTES), formatBytes(available)];
  throw notYet('disk-full', `This needs ${needed} in ${dir}, and only ${free} is free.`, {
    fix: FREE_SOME_SPACE,
    params: { needed, free, folder: dir },
  });
}

/** A full path from one as people type it, where `~` is their home. */
export function fullPath(typed: string): string {
  return path.resolve(typed.replace(/^~(?=[\\/]|$)/, () => homedir()));
}

export function isWithin(dir: string, file: string): boolean {
  const relative = path.relative(dir, file);
  return relative.split(path.sep)[0] !== '..' && !path.isAbsolute(relative);
}

/** Makes the folder that the user asked to have files put in. */
export function makeDestination(folder: string): void {
  if (statSync(folder, { throwIfNoEntry: false })?.isDirectory() === false) {
    throw misuse('no-such-folder', `${folder} is a file.`, { fix: 'Give a folder.', params: { folder } });
  }
  makeFolder(folder, 0o777);
}

export function existingFolder(typed: string): string {
  const folder = fullPath(typed);
  if (statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return folder;
  throw misuse('no-such-folder', `There is no folder ${folder}.`, {
    fix: 'Create it first, or check the path.',
    params: { folder },
  });
}
