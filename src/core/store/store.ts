import { randomBytes } from 'node:crypto';
import { existsSync, rmSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { Peer } from '../settings/schema';
import { freeBytes, makeFolder, namesIn, removeTree } from '../system/files';
import { sweepLocks, withLock } from '../system/lock';
import { keepLease, newOwnerName, sweepAbandoned } from '../system/owner';
import type { Listener } from './bus';

export interface Store {
  root: string;
  /** Only speeds things up: it is rebuilt from the transfers' folders if deleted. */
  indexDir: string;
  /** Staging and locks. On the store's own disk, so that committing a folder is one rename. */
  workDir: string;
  publish: Listener;
  /** What a peer is called today, given the name in a stored transfer. */
  nameNow: (recorded: string) => string;
}

export function openStore(root: string, publish: Listener, peers: Peer[]): Store {
  const nameNow = (recorded: string) =>
    peers.find(({ formerNames }) => formerNames?.includes(recorded))?.name ?? recorded;
  return { root, indexDir: path.join(root, '.index'), workDir: path.join(root, '.work'), publish, nameNow };
}

export const catalogFile = (store: Store) => path.join(store.indexDir, 'catalog');

export const lockOf = (store: Store, name: string) => path.join(store.workDir, 'locks', name);

/** Lends `work` a private folder, and removes whatever it has not committed. */
export async function withStaging<T>(store: Store, work: (dir: string) => Promise<T>): Promise<T> {
  const dir = path.join(store.workDir, 'staging', newOwnerName());
  makeFolder(dir);
  const stopRenewing = keepLease(dir);
  try {
    return await work(dir);
  } finally {
    stopRenewing();
    await removeTree(dir);
  }
}

/** Removes the staging folders and locks of processes that were killed, and says whether any was at work. */
export function sweepStore(store: Store): boolean {
  const staging = path.join(store.workDir, 'staging');
  const before = namesIn(staging).length;
  sweepLocks(path.join(store.workDir, 'locks'));
  return sweepAbandoned(staging) < before;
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
  if (existsSync(reserveFile(store)) && freeBytes(store.root) < RESERVE_BYTES)
    rmSync(reserveFile(store), { force: true });
}

export const incomingLock = (store: Store, transferId: string) => lockOf(store, `receive-${transferId}`);

/** Every change to where an incoming transfer is kept happens under its lock. This is for one that is stored already. */
export function withIncoming<T>(store: Store, transferId: string, work: () => T | Promise<T>): Promise<T> {
  drawOnReserve(store);
  return withLock(incomingLock(store, transferId), work);
}
