import { mkdtempSync, rmdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pauseAfter } from './back-off';
import { hasCode, notYet, type WaybillError } from './errors';
import { makeFolder, namesIn, removeSync } from './files';
import { holdersOf, keepLease, newOwnerName, type Owner } from './owner';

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
    if (holdersOf(lock).length > 0) return undefined;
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
    removeSync(mine);
    removeIfEmpty(lock);
  };
  if (namesIn(lock).length === 1) return release;
  release();
  return undefined;
}

/**
 * How this process tells its user of a long wait for a lock and of its end, and how the user ends one.
 * Its entry point sets these.
 */
export const longWaits: Partial<Record<'report' | 'withdraw', (problem: WaybillError) => void>> & {
  signal?: AbortSignal;
} = {};

const RETRY = { firstMs: 4, longestMs: 200 };
const LONG_WAIT_MS = 2000;
const GIVE_UP_MS = 60_000;

function busyError(lock: string, holder: Owner | undefined, { hasGivenUp = false } = {}): WaybillError {
  if (!holder) {
    return notYet('no-access', `The lock ${lock} can't be made.`, {
      fix: 'Check that its disk is connected and can be written.',
      params: { detail: lock },
    });
  }
  const where = holder.state === 'unknown' ? ', in a container or on another machine,' : '';
  const busy = `Another Waybill${where} is working on the same thing.`;
  // Waiting is ordinary, so only giving up names the process.
  return notYet('lock-held', busy, {
    fix: hasGivenUp ? `Let it finish. If it is stuck, end process ${holder.pid}.` : undefined,
    params: { pid: String(holder.pid), lock },
  });
}

async function waitFor(lock: string, signal?: AbortSignal): Promise<() => void> {
  const since = performance.now();
  let reported: WaybillError | undefined;
  try {
    for (let tries = 1; ; tries++) {
      await sleep(Math.random() * pauseAfter(tries, RETRY), undefined, { signal });
      const release = tryLock(lock);
      if (release) return release;
      const waited = performance.now() - since;
      // Only a long wait is ended, since a process that is stopping still takes locks to tidy up.
      if (waited <= LONG_WAIT_MS) continue;
      const [holder] = holdersOf(lock);
      if (holder?.state === 'running' && holder.pid === process.pid) continue;
      if (longWaits.signal?.aborted || (!signal && waited > GIVE_UP_MS))
        throw busyError(lock, holder, { hasGivenUp: true });
      if (reported || !holder) continue;
      reported = busyError(lock, holder);
      longWaits.report?.(reported);
    }
  } finally {
    if (reported) longWaits.withdraw?.(reported);
  }
}

/**
 * Runs `work` alone among all processes, waiting for its turn. A caller that has no `signal` to end the wait gets an
 * error after a minute instead, which names the holder.
 */
export async function withLock<T>(lock: string, work: () => T | Promise<T>, signal?: AbortSignal): Promise<T> {
  const release = tryLock(lock) ?? (await waitFor(lock, signal));
  try {
    return await work();
  } finally {
    release();
  }
}

/** Removes the locks that killed processes left in a folder of locks. */
export function sweepLocks(dir: string): void {
  for (const name of namesIn(dir)) {
    if (holdersOf(path.join(dir, name)).length === 0) removeIfEmpty(path.join(dir, name));
  }
}
