import { askUntil } from '../system/ask-until';
import { tryLock } from '../system/lock';
import type { Bus } from './events';
import type { TransferRecord } from './record';
import { lockOf, type Store } from './store';

/* Work on a received transfer, by any process, and how it is stopped when the transfer is deleted or quarantined. */

export const jobLock = (store: Store, { transferId }: TransferRecord) => lockOf(store, `job-${transferId}`);
export const turnLock = (store: Store, { transferId }: TransferRecord) => lockOf(store, `codex-${transferId}`);

/** Longer than Codex gets to leave before it is killed. */
const PATIENCE_MS = 10_000;

/** Lends `work` a signal that aborts if the transfer is about to leave the inbox, or has. */
export async function untilRemoved<T>(
  { bus }: { bus: Bus },
  { ref }: TransferRecord,
  work: (removed: AbortSignal) => Promise<T>,
) {
  const removal = new AbortController();
  const unsubscribe = bus.subscribe((event) => {
    if ((event.type === 'leaving' || event.type === 'removed') && event.ref === ref) removal.abort();
  });
  return work(removal.signal).finally(unsubscribe);
}

/** Events are only hints, so a long run also reads its timeline now and then. */
const RECHECK_MS = 2000;

/** Lends `work` a signal that aborts once `holds`, which is asked whenever the transfer's timeline may have grown. */
export async function untilTimelineSays<T>(
  { bus }: { bus: Bus },
  { ref }: TransferRecord,
  holds: () => boolean,
  work: (signal: AbortSignal) => Promise<T>,
) {
  const seen = new AbortController();
  const check = () => holds() && seen.abort();
  const unsubscribe = bus.subscribe((event) => event.type === 'transfer' && event.ref === ref && check());
  const timer = setInterval(check, RECHECK_MS).unref();
  try {
    check();
    return await work(seen.signal);
  } finally {
    unsubscribe();
    clearInterval(timer);
  }
}

/**
 * Stops a transfer's rule and its Codex turn, and keeps both from starting during `move`: Windows can't rename a folder
 * that a process works in. One that won't stop is not waited for beyond a few seconds.
 */
export async function whileUnused<T>(store: Store, record: TransferRecord, move: () => Promise<T>): Promise<T> {
  const { area, ref, transferId } = record;
  const deadline = performance.now() + PATIENCE_MS;
  const releases: (() => void)[] = [];
  try {
    for (const lock of area === 'inbox' ? [jobLock(store, record), turnLock(store, record)] : []) {
      const take = () => {
        const release = tryLock(lock);
        if (release) releases.push(release);
        return !!release;
      };
      const askToLeave = () => store.publish({ type: 'leaving', ref, transferId });
      await askUntil(take, askToLeave, { patienceMs: deadline - performance.now() });
    }
    return await move();
  } finally {
    for (const release of releases) release();
  }
}
