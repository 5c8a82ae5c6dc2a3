import path from 'node:path';
import type { Bus } from '../store/events';
import { lockOf, type Store } from '../store/store';
import { askUntil } from '../system/ask-until';
import { namesIn } from '../system/files';
import { withLock } from '../system/lock';
import { holdersOf } from '../system/owner';

/*
 * A send has no record until it is packed and committed. Meanwhile it owns a lock, by which any process can find it, ask
 * it to stop, and learn when its outcome is settled.
 */
const LOCK_PREFIX = 'pack-';

const packLock = (store: Store, transferId: string) => lockOf(store, LOCK_PREFIX + transferId);
const isPacking = (store: Store, transferId: string) => holdersOf(packLock(store, transferId)).length > 0;

/** Runs the part of a send that comes before its delivery. `cancelled` aborts if anyone cancels it meanwhile. */
export async function whilePacking<T>(
  store: Store,
  bus: Bus,
  transferId: string,
  work: (cancelled: AbortSignal) => Promise<T>,
): Promise<T> {
  const cancel = new AbortController();
  const unsubscribe = bus.subscribe((event) => {
    if (event.type === 'cancelling' && event.transferId === transferId) cancel.abort();
  });
  return withLock(packLock(store, transferId), () => work(cancel.signal)).finally(unsubscribe);
}

/** The IDs of the sends that any process is packing now. */
export const sendsBeingPacked = (store: Store) =>
  namesIn(path.dirname(packLock(store, '')))
    .filter((name) => name.startsWith(LOCK_PREFIX))
    .map((name) => name.slice(LOCK_PREFIX.length))
    .filter((transferId) => isPacking(store, transferId));

/** Resolves once the send has either given up or been committed. */
export async function interruptPacking(store: Store, transferId: string, signal?: AbortSignal): Promise<void> {
  await askUntil(
    () => !isPacking(store, transferId),
    () => store.publish({ type: 'cancelling', transferId }),
    { signal },
  );
  if (isPacking(store, transferId)) signal?.throwIfAborted();
}
