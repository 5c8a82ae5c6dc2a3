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
  rmdirSync,
  statfsSync,
  statSync,
  unlinkSync,
} from 'node:fs';
import { open, rename, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { formatBytes } from '../text/format';
import { candidateNames, firstFree } from '../text/names';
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

/** Whether a call failed because this kind of disk can't do it: exFAT, SMB and FUSE each say so in their own way. */
export const isUnsupported = (error: unknown) => hasCode(error, 'EINVAL', 'ENOTSUP', 'ENOSYS', 'EPERM', 'EACCES');

/** For modes, times and folder syncs, which some disks lack and which no file should be lost for. */
export function ifSupported(call: () => void): void {
  try {
    call();
  } catch (error) {
    if (!isUnsupported(error)) throw error;
  }
}

/** Makes a folder's entries durable, where the disk can. Windows can't open a folder, and journals its renames anyway. */
export function syncFolder(dir: string): void {
  if (process.platform === 'win32') return;
  ifSupported(() => {
    const fd = openSync(dir, 'r');
    try {
      fsyncSync(fd);
    } finally {
      closeSync(fd);
    }
  });
}

/** Windows refuses to rename or delete what a virus scanner or another reader has open. They let go within moments. */
function pauseIfBusy(error: unknown, tries: number): number {
  if (process.platform !== 'win32' || tries === 10 || !hasCode(error, 'EPERM', 'EACCES', 'EBUSY')) throw error;
  return 50 * tries;
}

export async function whileBusy(work: () => void | Promise<void>): Promise<void> {
  for (let tries = 1; ; tries++) {
    try {
      await work();
      return;
    } catch (error) {
      await sleep(pauseIfBusy(error, tries));
    }
  }
}

export const sleepSync = (ms: number) => void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

export function whileBusySync(work: () => void): void {
  for (let tries = 1; ; tries++) {
    try {
      work();
      return;
    } catch (error) {
      sleepSync(pauseIfBusy(error, tries));
    }
  }
}

/**
 * Removes a file, a link or a whole folder, if it is there. On Windows, the `rmSync` of Node 23 to 24.13.0 leaves a
 * path that isn't ASCII in place, or crashes.
 */
export function removeSync(file: string): void {
  unlessMissing(() => {
    // Most calls find nothing there, and a thrown error costs several times as much as the call.
    const isFolder = lstatSync(file, { throwIfNoEntry: false })?.isDirectory();
    if (isFolder === undefined) return;
    if (isFolder) for (const name of readdirSync(file)) removeSync(path.join(file, name));
    whileBusySync(() => (isFolder ? rmdirSync(file) : unlinkSync(file)));
  });
}

export const move = (from: string, to: string) => whileBusy(() => rename(from, to));

/** `name` in `dir`, or the first numbered copy of it that nothing has. */
export function freeName(dir: string, name: string): string {
  const isFree = (candidate: string) => !lstatSync(path.join(dir, candidate), { throwIfNoEntry: false });
  return path.join(dir, isFree(name) ? name : firstFree(candidateNames(name), isFree));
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
  const { blocks, bavail, bsize } = statfsSync(dir);
  // Some shares report no size at all. A write that doesn't fit still fails by itself.
  return blocks === 0 ? Infinity : bavail * bsize;
}

export function requireSpace(dir: string, bytes: number): void {
  const available = freeBytes(dir);
  if (available >= bytes + SPARE_BYTES) return;
  const needed = formatBytes(bytes + SPARE_BYTES);
  const free = formatBytes(available);
  throw notYet('disk-full', `This needs ${needed} in ${dir}, and only ${free} is free.`, {
    fix: FREE_SOME_SPACE,
    params: { needed, free, folder: dir },
  });
}

/** A full path from one as people type it, where `~` is their home. */
export function fullPath(typed: string): string {
  // No name on Windows has a quote. In `"C:\dir\" --to x` the backslash makes it one, and the rest joins the path.
  if (process.platform === 'win32' && typed.includes('"')) {
    throw misuse('quote-in-path', `The path ${typed} has a quote in it: a backslash came before its closing quote.`, {
      fix: 'Leave out that last backslash.',
      params: { path: typed },
    });
  }
  return path.resolve(typed.replace(/^~(?=[\\/]|$)/, () => homedir()));
}

/** The folder itself, or the first above it that exists. */
export const nearestExisting = (dir: string): string =>
  existsSync(dir) || path.dirname(dir) === dir ? dir : nearestExisting(path.dirname(dir));

export function isWithin(dir: string, file: string): boolean {
  const relative = path.relative(dir, file);
  return relative.split(path.sep)[0] !== '..' && !path.isAbsolute(relative);
}

function checkNotFile(folder: string): void {
  if (statSync(folder, { throwIfNoEntry: false })?.isDirectory() === false)
    throw misuse('no-such-folder', `${folder} is a file.`, { fix: 'Give a folder.', params: { folder } });
}

/** Makes the folder that the user asked to have files put in. */
export function makeDestination(folder: string): void {
  checkNotFile(folder);
  makeFolder(folder, 0o777);
}

export function existingFolder(typed: string): string {
  const folder = fullPath(typed);
  checkNotFile(folder);
  if (existsSync(folder)) return folder;
  throw misuse('no-such-folder', `There is no folder ${folder}.`, {
    fix: 'Create it first, or check the path.',
    params: { folder },
  });
}
