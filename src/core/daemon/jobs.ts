import type { Engine } from '../engine';
import { acknowledge } from '../inbox/acknowledge';
import { peerOf } from '../peers/choose';
import type { Peer } from '../settings/schema';
import { pairingWith } from '../settings/trust';
import { readCatalog } from '../store/catalog';
import { dueRecords } from '../store/due';
import { findRecord } from '../store/find';
import { jobLock, untilRemoved } from '../store/in-use';
import { loadRecord, readManifest, readReceipt, type TransferRecord } from '../store/record';
import { happened, hasOpenJob, jobsOf } from '../store/state';
import type { Store } from '../store/store';
import { eventsSince, type Job, lastEvent, type NewEvent } from '../store/timeline';
import { describeTransfer, type Transfer } from '../store/transfer';
import { addEvents } from '../store/write';
import { withAnySignal } from '../system/abort';
import type { Call } from '../system/call';
import { errorOf, explain, misuse, notYet, type Problem, problemOf, refused } from '../system/errors';
import { tryLock } from '../system/lock';
import { shortId } from '../text/format';

export const LOOP = { exchanges: 40, hours: 12 };

const withdrawn = () =>
  refused('job-withdrawn', 'Nothing was run: the rule has been turned off, or the sender is no longer proven.');

export const ruleInterrupted = () =>
  refused('rule-interrupted', 'The arrival rule was interrupted. It may have acted, so it is not repeated unasked.', {
    fix: 'Check what it did.',
  });

const looping = () =>
  refused(
    'rule-loop',
    `The rule was not run: ${LOOP.exchanges} exchanges with this peer in ${LOOP.hours} hours look like a loop.`,
    { fix: 'Have whatever answers for the rule send with WAYBILL_AUTOMATIC=1.' },
  );

/** How often a rule's run was followed by an unmarked send. Any number of transfers in one direction is no exchange. */
const countExchanges = (steps: ('ran' | 'sent')[]) =>
  steps.filter((step, index) => step === 'sent' && steps[index - 1] === 'ran').length;

/**
 * What a rule sends is marked `automatic` through its environment, and sets off no rule. This is the backstop for a
 * sender that the environment doesn't reach, such as an agent that was already running.
 */
function isLooping(store: Store, peerId: string): boolean {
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

/** The sender, if it is still a peer and the key that signed the transfer is still the pinned one. */
function provenSender(engine: Engine, record: TransferRecord): Peer | undefined {
  const peer = peerOf(engine.settings.read(), record);
  const pinned = peer && pairingWith(engine.trust.read(), peer.id)?.key;
  return pinned && pinned === readReceipt(record)?.signer ? peer : undefined;
}

interface Attempt {
  job: Job;
  /** An earlier process began it, and was cut off. */
  wasStarted: boolean;
  byHand: boolean;
}

async function perform(engine: Engine, record: TransferRecord, attempt: Attempt, signal: AbortSignal) {
  const { job } = attempt;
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
  if (attempt.wasStarted) throw ruleInterrupted();
  if (!peer?.onArrival) throw withdrawn();
  if (!attempt.byHand && isLooping(store, peer.id)) throw looping();
  const { runRule } = await import('./rule');
  await runRule(engine, start(), peer.onArrival, signal);
}

/** The news for a sender who would otherwise wait for good. A review whose reviewer is turned off waits for a person. */
function noReplyAfter({ events }: TransferRecord, job: Job, problem: Problem | undefined): NewEvent[] {
  const wasToReply =
    job === 'review' ? problem && problem.code !== 'job-withdrawn' : lastEvent(events, 'jobDue')?.reply;
  if (!wasToReply || happened(eventsSince(events, 'jobDue'), 'replied')) return [];
  // A rule that ended well with no reply was told meanwhile to send none.
  const { code, message } = problem ?? { code: 'job-withdrawn', message: 'The rule no longer replies.' };
  return [{ event: 'noReply', code, message }];
}

/** Does a transfer's open job, and gives what went wrong. Needs the job's lock. */
async function runJob(engine: Engine, ref: string, byHand: boolean, signal: AbortSignal) {
  const store = engine.store();
  // Read again under the lock: another process may have done it since.
  const record = loadRecord(store, ref);
  const open = jobsOf(record?.events ?? []).find(({ state }) => state !== 'finished');
  if (!record || !open) return undefined;
  const { job } = open;
  return untilRemoved(engine, record, async (removed) => {
    let problem: Problem | undefined;
    try {
      const attempt = { job, wasStarted: open.state === 'started', byHand };
      await withAnySignal([signal, removed], (either) => perform(engine, record, attempt, either));
    } catch (error) {
      problem = problemOf(error);
      // These stay open: a review that couldn't finish for now is done again, and a removal tells the sender itself.
      if (removed.aborted || (job === 'review' && explain(error).kind === 'notYet')) return problem;
      engine.log(`The ${job} for ${record.transferId} ended with ${problem.code}`);
    }
    const now = loadRecord(store, ref);
    if (now) addEvents(store, now, { event: 'jobFinished', job, problem }, ...noReplyAfter(now, job, problem));
    return problem;
  });
}

/** Runs what arrivals have set off, each job in one process only. Resolves when the jobs now due have ended. */
export async function runDueJobs(engine: Engine): Promise<void> {
  const store = engine.store();
  const runs = dueRecords(store, ['inbox'])
    .filter(hasOpenJob)
    .map((record) => {
      const lane = `job:${jobsOf(record.events)[0]?.job ?? ''}`;
      return engine.scheduler.run({ key: `job:${record.ref}`, lane }, async (signal) => {
        const release = signal.aborted ? undefined : tryLock(jobLock(store, record));
        if (release) await runJob(engine, record.ref, false, signal).finally(release);
      });
    });
  await Promise.all(runs);
}

function jobDueByHand(engine: Engine, record: TransferRecord): NewEvent {
  const [peer, id] = [provenSender(engine, record), shortId(record.transferId)];
  if (readManifest(record)?.intent !== 'review') {
    if (peer?.onArrival) return { event: 'jobDue', job: 'rule', reply: peer.onArrival.reply };
  } else if (happened(record.events, 'replied')) {
    throw refused('already-answered', `${id} has its verdict. ${record.peer} can repeat the review.`);
  } else if (peer?.autoReview) return { event: 'jobDue', job: 'review' };
  throw misuse('no-rule', `There is no rule to run for ${id}.`, {
    fix: 'Its sender must be proven, and have a rule: see `waybill peer on-arrival` and `waybill peer auto-review`.',
  });
}

/** Runs the peer's present rule for a transfer, here and now, whatever came of it before. */
export async function rerun(engine: Engine, { id }: { id: string }, call: Call): Promise<Transfer> {
  const store = engine.store();
  const record = findRecord(store, id, 'inbox');
  const due = jobDueByHand(engine, record);
  const release = tryLock(jobLock(store, record));
  if (!release) throw notYet('job-running', `The rule is running for ${shortId(record.transferId)} now.`);
  const key = `rerun:${record.ref}`;
  const problem = await engine.scheduler
    .run({ key, lane: key }, async (closing) => {
      await acknowledge(engine, addEvents(store, record, due));
      return withAnySignal([closing, call.signal], (signal) => runJob(engine, record.ref, true, signal));
    })
    .finally(release);
  await acknowledge(engine, record);
  if (problem) throw errorOf(problem);
  return describeTransfer(store, findRecord(store, record.ref));
}
