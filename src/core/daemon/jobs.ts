import type { Engine } from '../engine';
import { peerOf } from '../peers/choose';
import { pairingWith } from '../peers/trust';
import type { Peer } from '../settings/schema';
import { readCatalog } from '../store/catalog';
import { dueRecords } from '../store/due';
import { untilRemoved } from '../store/events';
import { loadRecord, readManifest, readReceipt, type TransferRecord } from '../store/record';
import { happened, hasOpenJob, jobsOf } from '../store/state';
import { lockOf, type Store } from '../store/store';
import type { Job } from '../store/timeline';
import { addEvents } from '../store/write';
import { explain, type Problem, problemOf, refused } from '../system/errors';
import { tryLock } from '../system/lock';

/** The sender, if it is still a peer and the key that signed the transfer is still the pinned one. */
function provenSender(engine: Engine, record: TransferRecord): Peer | undefined {
  const peer = peerOf(engine.settings.read(), record);
  const pinned = peer && pairingWith(engine.trust.read(), peer.id)?.key;
  return pinned && pinned === readReceipt(record)?.signer ? peer : undefined;
}

async function perform(engine: Engine, record: TransferRecord, job: Job, wasStarted: boolean, signal: AbortSignal) {
  const store = engine.store();
  const peer = provenSender(engine, record);
  // Written, and synced, before the work: that is what makes a rule run at most once.
  const start = () => addEvents(store, record, { event: 'jobStarted', job });
  if (job === 'review') {
    if (!peer?.autoReview) throw withdrawn();
    const { runReview } = await import('../review/reviewer');
    await runReview(engine, start(), signal);
    return;
  }
  if (wasStarted) throw ruleInterrupted();
  if (!peer?.onArrival) throw withdrawn();
  if (isLooping(store, peer.id)) throw looping();
  const { runRule } = await import('./rule');
  await runRule(engine, start(), peer.onArrival, signal);
}

async function runJob(engine: Engine, due: TransferRecord, signal: AbortSignal): Promise<void> {
  const store = engine.store();
  const release = signal.aborted ? undefined : tryLock(lockOf(store, `job-${due.transferId}`));
  if (!release) return;
  try {
    // Read again under the lock: another process may have done it since.
    const record = loadRecord(store, due.ref);
    const open = jobsOf(record?.events ?? []).find(({ state }) => state !== 'finished');
    if (!record || !open) return;
    let problem: Problem | undefined;
    try {
      await untilRemoved(engine, record, (removed) =>
        perform(engine, record, open.job, open.state === 'started', AbortSignal.any([signal, removed])),
      );
    } catch (error) {
      // A review that couldn't finish for now stays open, and is done again.
      if (open.job === 'review' && explain(error).kind === 'notYet') return;
      problem = problemOf(error);
      engine.log(`The ${open.job} for ${record.transferId} ended with ${problem.code}`);
    }
    if (loadRecord(store, due.ref)) addEvents(store, record, { event: 'jobFinished', job: open.job, problem });
  } finally {
    release();
  }
}

/** Runs what arrivals have set off, each job in one process only. Settles when the jobs now due have ended. */
export async function runDueJobs(engine: Engine): Promise<void> {
  const runs = dueRecords(engine.store())
    .filter(hasOpenJob)
    .map((record) => {
      const lane = `job:${jobsOf(record.events)[0]?.job ?? ''}`;
      return engine.scheduler.run({ key: `job:${record.ref}`, lane }, (signal) => runJob(engine, record, signal));
    });
  await Promise.all(runs);
}

export const LOOP = { exchanges: 40, hours: 12 };

/** How often a rule's run was followed by an unmarked send. Any number of transfers in one direction is no exchange. */
const countExchanges = (steps: ('ran' | 'sent')[]) =>
  steps.filter((step, index) => step === 'sent' && steps[index - 1] === 'ran').length;

/**
 * What a rule sends is marked `automatic` through its environment, and sets off no rule. This is the backstop for a
 * sender that the environment doesn't reach, such as an agent that was already running.
 */
export function isLooping(store: Store, peerId: string): boolean {
  const recent = readCatalog(store).filter(({ at }) => at > Date.now() - LOOP.hours * 3_600_000);
  if (recent.filter(({ ref }) => ref.startsWith('outbox/')).length < LOOP.exchanges) return false;
  const steps = recent.reverse().flatMap(({ ref }): ('ran' | 'sent')[] => {
    const record = loadRecord(store, ref);
    if (!record || record.peerId !== peerId) return [];
    const manifest = readManifest(record);
    if (manifest?.automatic || manifest?.thread) return [];
    return record.area === 'outbox' ? ['sent'] : happened(record.events, 'jobStarted') ? ['ran'] : [];
  });
  return countExchanges(steps) >= LOOP.exchanges;
}

export const ruleInterrupted = () =>
  refused('rule-interrupted', 'The arrival rule was interrupted. It may have acted, so it is not run again.', {
    fix: 'Check what it did, and finish by hand.',
  });

export const withdrawn = () =>
  refused('job-withdrawn', 'Nothing was run: the rule has been turned off, or the sender is no longer proven.');

export const looping = () =>
  refused(
    'rule-loop',
    `The rule was not run: ${LOOP.exchanges} exchanges with this peer in ${LOOP.hours} hours look like a loop.`,
    { fix: 'Have whatever answers for the rule send with WAYBILL_AUTOMATIC=1.' },
  );
