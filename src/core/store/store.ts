import { randomBytes } from 'node:crypto';
import { existsSync, renameSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { Peer } from '../settings/schema';
import { hasCode } from '../system/errors';
import { freeBytes, makeFolder, namesIn, removeSync, removeTree, unlessMissing } from '../system/files';
import { sweepLocks, withLock } from '../system/lock';
import { keepLease, newOwnerName, sweepAbandoned } from '../system/owner';
import type { Listener } from './events';

export interface Store {
  root: string;
  /** Only speeds things up: it is rebuilt from the transfers' folders if deleted. */
  indexDir: string;
  /** Staging and locks. On the store's own disk, so that committing a folder is one rename. */
  workDir: string;
  publish: Listener;
  /** Throws if the store has been moved or unplugged since it was opened, before anything makes its folders again. */
  requirePresent: () => void;
  /** Today's peers, which give stored transfers their labels. */
  peers: Peer[];
}

export function openStore(
  root: string,
  publish: Listener,
  peers: Peer[],
  requirePresent: () => void = () => undefined,
): Store {
  requirePresent();
  return {
    root,
    indexDir: path.join(root, '.index'),
    workDir: path.join(root, '.work'),
    publish,
    requirePresent,
    peers,
  };
}

export const catalogFile = (store: Store) => path.join(store.indexDir, 'catalog');

export const lockOf = (store: Store, name: string) => path.join(store.workDir, 'locks', name);

/** Copies of a transfer's files that were unpacked only to be read. */
export const openedDir = (store: Store, transferId = '') => path.join(store.workDir, 'opened', transferId);

/** Where the system's trash puts back a transfer that the app deleted. */
export const restoredDir = (store: Store) => path.join(store.root, 'restored');

/** A file that some program still has open can't be removed on Windows or a share, and is left to a later sweep. */
function unlessInUse(error: unknown): void {
  if (!hasCode(error, 'EBUSY', 'EPERM', 'EACCES', 'ENOTEMPTY')) throw error;
}

/** Lends `work` a private folder, and removes whatever it has not committed. */
export async function withStaging<T>(store: Store, work: (dir: string) => Promise<T>): Promise<T> {
  store.requirePresent();
  const dir = path.join(store.workDir, 'staging', newOwnerName());
  makeFolder(dir);
  const stopRenewing = keepLease(dir);
  try {
    return await work(dir);
  } finally {
    stopRenewing();
    await removeTree(dir).catch(unlessInUse);
  }
}

/** Version 0.1 gave the trash a folder from staging, so that is where a restored one lands. */
function rescueRestored(store: Store, staged: string): void {
  for (const name of namesIn(staged)) {
    if (!/^[0-9a-f-]{36}(\.\w+)?$/.test(name) || !existsSync(path.join(staged, name, 'events.jsonl'))) continue;
    makeFolder(restoredDir(store));
    unlessMissing(() => renameSync(path.join(staged, name), path.join(restoredDir(store), name)));
  }
}

/** Removes the staging folders and locks of processes that were killed, and says whether any was at work. */
export function sweepStore(store: Store): boolean {
  const staging = path.join(store.workDir, 'staging');
  const before = namesIn(staging);
  for (const name of before) rescueRestored(store, path.join(staging, name));
  sweepLocks(path.join(store.workDir, 'locks'));
  try {
    return sweepAbandoned(staging) < before.length;
  } catch (error) {
    unlessInUse(error);
    return true;
  }
}

/* Deleting a transfer takes a lock and leaves a record, so a disk with no room at all could never be given any. */
const RESERVE_BYTES = 128 * 1024;

const reserveFile = (store: Store) => path.join(store.workDir, 'reserve');

/** Sets a little space aside while there is plenty. The bytes are random, or a disk might compress them away. */
export function keepReserve(store: Store): void {
  const size = statSync(reserveFile(store), { throwIfNoEntry: false })?.size;
  if (size !== RESERVE_BYTES && freeBytes(store.root) > 8 * RESERVE_BYTES)
    writeFileSync(reserveFile(store), randomBytes(RESERVE_BYTES));
}

/** Gives that space back if the disk has no other. */
export function drawOnReserve(store: Store): void {
  if (existsSync(reserveFile(store)) && freeBytes(store.root) < RESERVE_BYTES) removeSync(reserveFile(store));
}

export const sendLock = (store: Store, transferId: string) => lockOf(store, `send-${transferId}`);

export const incomingLock = (store: Store, transferId: string) => lockOf(store, `receive-${transferId}`);

/** Every change to where an incoming transfer is kept happens under its lock. This is for one that is stored already. */
export function withIncoming<T>(store: Store, transferId: string, work: () => T | Promise<T>): Promise<T> {
  store.requirePresent();
  drawOnReserve(store);
  return withLock(incomingLock(store, transferId), work);
}
