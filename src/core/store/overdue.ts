import { hasLiveOwner } from '../system/owner';
import { jobLock } from './in-use';
import type { TransferRecord } from './record';
import { runOf } from './state';
import type { Store } from './store';

/** Time to prepare a task's folder and to send its reply, neither of which counts against its limit. */
const GRACE_SECONDS = 300;
/** A peer's limit may be any number, and a date can't be. */
const LONGEST_SECONDS = 365 * 86_400;

/** From when a run that was last known to be working can't be said to be, as after its watcher was killed. */
export function overdueAt(store: Store, record: TransferRecord): string | undefined {
  const run = runOf(record);
  if (run?.state !== 'working') return undefined;
  if (record.area !== 'outbox') return hasLiveOwner(jobLock(store, record)) ? undefined : run.since;
  // Counted from when this side heard of it, since the peer's clock may be wrong.
  const heard = record.events.findLast((entry) => 'run' in entry && entry.run);
  if (!heard || run.limitSeconds === undefined) return undefined;
  const seconds = Math.min(run.limitSeconds, LONGEST_SECONDS) + GRACE_SECONDS;
  return new Date((Date.parse(heard.at) || 0) + seconds * 1000).toISOString();
}
