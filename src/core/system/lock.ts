import { mkdtempSync, rmdirSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode } from './errors';
import { makeFolder, namesIn } from './files';
import { keepLease, newOwnerName, sweepAbandoned } from './owner';

/** Another process got there first, or is tidying the same folder. Windows says EPERM for the latter. */
const RACES = ['ENOENT', 'ENOTEMPTY', 'EEXIST', ...(process.platform === 'win32' ? ['EPERM', 'EBUSY'] : [])];

function removeIfEmpty(dir: string): void {
  try {
    rmdirSync(dir);
  } catch (error) {
    if (!hasCode(error, ...RACES)) throw error;
  }
}

/**
 * A lock is a folder. Each contender puts its name in, and holds the lock if it then finds itself alone there.
 * Returns the release, or nothing if the lock is taken.
 */
export function tryLock(lock: string): (() => void) | undefined {
  const mine = path.join(lock, newOwnerName());
  try {
    if (sweepAbandoned(lock) > 0) return undefined;
    makeFolder(lock);
    writeFileSync(mine, '');
  } catch (error) {
    if (!hasCode(error, ...RACES)) throw error;
    // Windows gives a real denial the same code as a race, so this throws if it was one.
    if (!hasCode(error, 'ENOENT')) removeIfEmpty(mkdtempSync(`${lock}-`));
    return undefined;
  }
  const stopRenewing = keepLease(mine);
  const release = () => {
    stopRenewing();
    rmSync(mine, { force: true });
    removeIfEmpty(lock);
  };
  if (namesIn(lock).length === 1) return release;
  release();
  return undefined;
}

/** Runs `work` alone among all processes, waiting for its turn. */
export async function withLock<T>(lock: string, work: () => T | Promise<T>, signal?: AbortSignal): Promise<T> {
  for (let patience = 4; ; patience = Math.min(patience * 2, 200)) {
    const release = tryLock(lock);
    try {
      if (release) return await work();
    } finally {
      release?.();
    }
    await sleep(Math.random() * patience, undefined, { signal });
  }
}

/** Removes the locks that killed processes left in a folder of locks. */
export function sweepLocks(dir: string): void {
  for (const name of namesIn(dir)) {
    if (sweepAbandoned(path.join(dir, name)) === 0) removeIfEmpty(path.join(dir, name));
  }
}
