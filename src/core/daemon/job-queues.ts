import { createHash } from 'node:crypto';
import type { Engine } from '../engine';
import { acknowledge } from '../inbox/acknowledge';
import { collect } from '../inbox/collect';
import { isStopAsked } from '../inbox/stops';
import { provenSender } from '../peers/proven';
import { ruleReplies } from '../settings/schema';
import { conversationOf } from '../store/conversation-id';
import { dueRecords } from '../store/due';
import { findRecord } from '../store/find';
import { jobLock } from '../store/in-use';
import { readManifest, type TransferRecord } from '../store/record';
import { happened, hasOpenJob, runOf } from '../store/state';
import { lockOf, type Store } from '../store/store';
import { lastEvent, type NewEvent } from '../store/timeline';
import { describeTransfer, type Transfer } from '../store/transfer';
import { addEvents } from '../store/write';
import { withAnySignal } from '../system/abort';
import type { Call } from '../system/call';
import { errorOf, explain, misuse, notYet, problemOf, refused } from '../system/errors';
import { tryLock, withLock } from '../system/lock';
import { type Start, startOf } from '../tasks/start';
import { shortId } from '../text/format';
import { awaitsWhole } from '../workcopy/arrivals';
import { runJob } from './jobs';

/* When jobs run. Those that share an agent's session or a task folder form a queue, and run one at a time, in order. */

const isTask = (engine: Engine, record: TransferRecord) =>
  lastEvent(record.events, 'jobDue')?.job !== 'review' && provenSender(engine, record)?.onArrival?.work !== undefined;

/** Nothing for a job that is no task. Nor for a task whose version is refused, which fails when it runs and delays no other. */
function taskStartOf(engine: Engine, record: TransferRecord): Start | undefined {
  try {
    return isTask(engine, record) ? startOf(engine.store(), record) : undefined;
  } catch (error) {
    if (explain(error).kind !== 'refused') throw error;
    return undefined;
  }
}

/** A task of changes whose start is missing here waits for the whole version, which has been asked for. */
function isReady(engine: Engine, record: TransferRecord): boolean {
  const sent = runOf(record)?.state === 'waiting' && taskStartOf(engine, record)?.sent;
  return !sent || !awaitsWhole(engine.store(), sent);
}

/** `shared` is what its jobs have in common: a task folder's key, or else a conversation. */
export const queueNamed = (peerId: string | undefined, shared: string) =>
  createHash('sha256')
    .update(`${peerId ?? ''} ${shared}`)
    .digest('hex')
    .slice(0, 16);

function queueOf(engine: Engine, record: TransferRecord): string {
  const shared = taskStartOf(engine, record)?.key ?? conversationOf(engine.store(), record, readManifest(record));
  return queueNamed(record.peerId, shared);
}

export const queueLock = (store: Store, queue: string) => lockOf(store, `queue-${queue}`);

/** A job that was cut off is wound up first. The rest go in the order in which they were sent, which their IDs give. */
function inOrder(a: TransferRecord, b: TransferRecord): number {
  const rank = (record: TransferRecord) => (runOf(record)?.state === 'working' ? 0 : 1);
  return rank(a) - rank(b) || (a.transferId < b.transferId ? -1 : 1);
}

/** Runs a job unless another process has it. */
async function runIfFree(engine: Engine, record: TransferRecord, closing: AbortSignal): Promise<void> {
  const release = closing.aborted ? undefined : tryLock(jobLock(engine.store(), record));
  if (release) await runJob(engine, record.ref, false, closing).finally(release);
}

async function runQueue(engine: Engine, queue: string, records: TransferRecord[], closing: AbortSignal): Promise<void> {
  const release = tryLock(queueLock(engine.store(), queue));
  if (!release) return;
  try {
    for (const record of records.sort(inOrder)) {
      // A stop that has already landed must be heard before the run starts.
      if (lastEvent(record.events, 'jobDue')?.tell && !closing.aborted)
        await collect(engine, { smallOnly: true }).catch((error: unknown) => engine.log(problemOf(error).message));
      await runIfFree(engine, record, closing);
    }
  } finally {
    release();
  }
}

/** Ends a job that was stopped before it started, which need not wait its turn for that. */
export const dropStoppedJob = (engine: Engine, record: TransferRecord) =>
  engine.scheduler.run({ key: `job:${record.ref}`, lane: 'job:stopped' }, (closing) =>
    runIfFree(engine, record, closing),
  );

/** Runs what arrivals have set off, each job in one process only. Resolves when the jobs now due have ended. */
export async function runDueJobs(engine: Engine): Promise<void> {
  const store = engine.store();
  const queues = new Map<string, TransferRecord[]>();
  const stopped: TransferRecord[] = [];
  for (const record of dueRecords(store, ['inbox']).filter(hasOpenJob)) {
    if (runOf(record)?.state === 'waiting' && isStopAsked(store, record)) stopped.push(record);
    else if (isReady(engine, record)) {
      const queue = queueOf(engine, record);
      queues.set(queue, [...(queues.get(queue) ?? []), record]);
    }
  }
  const runs = [...queues].map(([queue, records]) => {
    const lane = `job:${lastEvent(records[0]?.events ?? [], 'jobDue')?.job ?? ''}`;
    return engine.scheduler.run({ key: `jobs:${queue}`, lane }, (closing) => runQueue(engine, queue, records, closing));
  });
  await Promise.all([...runs, ...stopped.map((record) => dropStoppedJob(engine, record))]);
}

function jobDueByHand(engine: Engine, record: TransferRecord): NewEvent {
  const peer = provenSender(engine, record);
  const id = shortId(record.transferId);
  const manifest = readManifest(record);
  if (manifest?.intent !== 'review') {
    const rule = peer?.onArrival;
    if (rule?.work && !manifest?.note?.trim()) throw misuse('no-rule', `${id} has no note, so it is no task.`);
    if (rule) return { event: 'jobDue', job: 'rule', reply: ruleReplies(rule), tell: ruleReplies(rule) };
  } else if (happened(record.events, 'replied')) {
    throw refused('already-answered', `${id} has its verdict. ${record.peer} can repeat the review.`);
  } else if (peer?.autoReview) return { event: 'jobDue', job: 'review', tell: true };
  throw misuse('no-rule', `There is no rule to run for ${id}.`, {
    fix: 'Its sender must be proven, and have a rule: see `waybill peer on-arrival` and `waybill peer auto-review`.',
  });
}

/** Runs the peer's present rule for a transfer, here and as soon as its queue is free, whatever came of it before. */
export async function rerun(engine: Engine, { id }: { id: string }, call: Call): Promise<Transfer> {
  const store = engine.store();
  const record = findRecord(store, id, 'inbox');
  const due = jobDueByHand(engine, record);
  const release = tryLock(jobLock(store, record));
  if (!release) throw notYet('job-running', `The rule is running for ${shortId(record.transferId)} now.`);
  async function run(signal: AbortSignal) {
    // A run that was cut off is wound up first, so that nothing of it is still at work.
    if (runOf(findRecord(store, record.ref))?.state === 'working' && due.event === 'jobDue' && due.job === 'rule')
      await runJob(engine, record.ref, true, signal);
    await acknowledge(engine, addEvents(store, record, due));
    return runJob(engine, record.ref, true, signal);
  }
  const key = `rerun:${record.ref}`;
  const problem = await engine.scheduler
    .run({ key, lane: key }, (closing) =>
      withAnySignal([closing, call.signal], (signal) =>
        withLock(queueLock(store, queueOf(engine, record)), () => run(signal), signal),
      ),
    )
    .finally(release);
  await acknowledge(engine, record);
  if (problem) throw errorOf(problem);
  return describeTransfer(store, findRecord(store, record.ref));
}
