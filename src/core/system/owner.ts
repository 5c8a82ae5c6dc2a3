import { createHash, randomBytes } from 'node:crypto';
import { readFileSync, readlinkSync, statSync, utimesSync } from 'node:fs';
import { hostname } from 'node:os';
import path from 'node:path';
import { hasCode } from './errors';
import { makeRemovable, namesIn, removeSync } from './files';

/*
 * Locks, staging folders and watchers are files named for the process that owns them, so what a killed process owned
 * is free at once. Each also has a lease, renewed through its modification time, for an owner that we can't look up:
 * one in a container, in a sandbox or on another machine.
 */
const RENEW_MS = 1000;
/** A lease lapses after `lastsMs`. Its owner may only have been asleep, so it then has `graceMs` more to renew it. */
const LONG_LEASE = { lastsMs: 5 * 60_000, graceMs: 60_000 };
const SHORT_LEASE = { lastsMs: 3000, graceMs: 3000 };
/** A lapsed lease is dated this far back, which records when its grace began. FAT has no time before 1980. */
const BACKDATED_MS = 20 * 365 * 86_400_000;

function fromProc<T>(read: () => T): T | undefined {
  try {
    return process.platform === 'linux' ? read() : undefined;
  } catch {
    return undefined; // Not mounted, hidden from this user, or the process has just ended.
  }
}

/** A process's start time tells it from a later one with its ID, which every restart of a container brings. */
function procStat(pid: number | 'self') {
  const fields = fromProc(() =>
    readFileSync(`/proc/${pid}/stat`, 'utf8')
      .replace(/^.*\) /s, '')
      .split(' '),
  );
  return fields && { isZombie: fields[0] === 'Z', startedAt: Number(fields[19]) };
}

/** Process IDs mean something only on one machine and, under a sandbox or a container, in one namespace. */
const HOST = createHash('sha256')
  .update(`${hostname()} ${fromProc(() => readlinkSync('/proc/self/ns/pid')) ?? ''}`)
  .digest('hex')
  .slice(0, 8);
const STARTED_AT = procStat('self')?.startedAt ?? 0;

export const newOwnerName = () => `${process.pid}-${HOST}-${randomBytes(4).toString('hex')}-${STARTED_AT}`;

export interface Owner {
  pid: number;
  /** `unknown` if it can't be looked up from here. */
  state: 'running' | 'ended' | 'unknown';
}

function exists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return hasCode(error, 'EPERM');
  }
}

function ownerOf(file: string): Owner {
  const [id, host, , started = ''] = path.basename(file).split('-');
  const pid = Number(id);
  const startedAt = parseInt(started);
  if (host !== HOST) return { pid, state: 'unknown' };
  if (!exists(pid)) return { pid, state: 'ended' };
  if (!startedAt) return { pid, state: 'running' };
  if (pid === process.pid) return { pid, state: startedAt === STARTED_AT ? 'running' : 'ended' };
  // A namespace may show its parent's /proc, where the same ID is another process.
  const now = fromProc(() => readlinkSync('/proc/self')) === String(process.pid) ? procStat(pid) : undefined;
  if (!now) return { pid, state: 'unknown' };
  return { pid, state: now.isZombie || now.startedAt !== startedAt ? 'ended' : 'running' };
}

function setTime(file: string, ms: number): void {
  try {
    utimesSync(file, new Date(ms), new Date(ms));
  } catch {
    // Gone, or on a share that refuses to set times. Its owner's process ID still counts.
  }
}

/** Keeps up the lease on an owned file, until the returned function is called. */
export function keepLease(file: string): () => void {
  // Not in the thread pool, where it could wait behind a long copy.
  const timer = setInterval(() => setTime(file, Date.now()), RENEW_MS).unref();
  return () => clearInterval(timer);
}

const ageOf = (file: string) => Date.now() - (statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? -Infinity);

function hasExpired(file: string, { lastsMs, graceMs }: typeof LONG_LEASE): boolean {
  const age = ageOf(file);
  if (age > BACKDATED_MS / 2) return age - BACKDATED_MS > graceMs;
  if (age > lastsMs) setTime(file, Date.now() - BACKDATED_MS);
  return false;
}

function removeAbandoned(file: string): void {
  try {
    removeSync(file);
  } catch {
    makeRemovable(file);
    removeSync(file);
  }
}

function sweep(dir: string, ending: string, leaseIfUnknown: typeof LONG_LEASE): (Owner & { file: string })[] {
  return namesIn(dir)
    .filter((name) => name.endsWith(ending))
    .flatMap((name) => {
      const file = path.join(dir, name);
      const { pid, state } = ownerOf(file);
      if (state !== 'ended' && !hasExpired(file, state === 'unknown' ? leaseIfUnknown : LONG_LEASE)) {
        return { pid, state, file };
      }
      removeAbandoned(file);
      return [];
    });
}

/**
 * Removes what ended processes left in a folder of owned files, and counts the rest. Such work is in nobody's way, and
 * removing it under a living owner would harm it, so the lease is long.
 */
export const sweepAbandoned = (dir: string, ending = '') => sweep(dir, ending, LONG_LEASE).length;

/** The same for a lock, whose holders it returns. Others are waiting, so the lease is short. */
export const holdersOf = (lock: string): Owner[] => sweep(lock, '', SHORT_LEASE);

/** The files in this folder whose owners are at work now. */
export const liveOwners = (dir: string) =>
  sweep(dir, '', LONG_LEASE).filter(({ state, file }) => state === 'running' || ageOf(file) <= SHORT_LEASE.lastsMs);

export const hasLiveOwner = (dir: string) => liveOwners(dir).length > 0;
