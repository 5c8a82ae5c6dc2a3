import { createHash, randomBytes } from 'node:crypto';
import { readlinkSync, rmSync, statSync, utimes, utimesSync } from 'node:fs';
import { hostname } from 'node:os';
import path from 'node:path';
import { hasCode } from './errors';
import { makeRemovable, namesIn, unlessMissing } from './files';

/*
 * Locks, staging folders and watchers are files named for the process that owns them, so what a killed process held
 * is free at once. A lease alone, as lock libraries use, would have to be either slow to expire or lost by a busy
 * process; here it is long, and only covers a reused process ID or an owner on another machine.
 */
const RENEW_MS = 30_000;
const LEASE_MS = 5 * 60_000;
/** Process IDs mean something only on one machine and, under a sandbox or a container, in one namespace. */
const PID_SPACE = process.platform === 'linux' ? unlessMissing(() => readlinkSync('/proc/self/ns/pid')) : undefined;
const HOST = createHash('sha256')
  .update(`${hostname()} ${PID_SPACE ?? ''}`)
  .digest('hex')
  .slice(0, 8);

export const newOwnerName = () => `${process.pid}-${HOST}-${randomBytes(4).toString('hex')}`;

/** Keeps up the lease on an owned file, until the returned function is called. */
export function keepLease(file: string): () => void {
  const timer = setInterval(() => utimes(file, new Date(), new Date(), () => undefined), RENEW_MS).unref();
  return () => clearInterval(timer);
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return hasCode(error, 'EPERM');
  }
}

function isAbandoned(file: string): boolean {
  const [pid, host] = path.basename(file).split('-');
  if (host === HOST && !isRunning(Number(pid))) return true;
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats) return true;
  if (stats.mtimeMs === 0) return Date.now() - stats.ctimeMs > 2 * RENEW_MS;
  // Its owner may only have been asleep, so a lapsed lease is first marked, which gives it time to renew.
  if (Date.now() - stats.mtimeMs > LEASE_MS) unlessMissing(() => utimesSync(file, 0, 0));
  return false;
}

function removeAbandoned(file: string): void {
  const remove = () => rmSync(file, { recursive: true, force: true });
  try {
    remove();
  } catch {
    makeRemovable(file);
    remove();
  }
}

/** Removes what dead processes left in a folder of owned files, and counts what the living still hold. */
export function sweepAbandoned(dir: string, ending = ''): number {
  const files = namesIn(dir)
    .filter((name) => name.endsWith(ending))
    .map((name) => path.join(dir, name));
  const abandoned = files.filter(isAbandoned);
  for (const file of abandoned) removeAbandoned(file);
  return files.length - abandoned.length;
}
