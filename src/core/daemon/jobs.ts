import { v7 as uuid } from 'uuid';
import type { Engine } from '../engine';
import { sendAcks } from '../inbox/acknowledge';
import { forgetEarlyStop, isStopAsked } from '../inbox/stops';
import { ruleInterrupted, runStopped } from '../integrations/agents/cut-short';
import { timerMs } from '../integrations/agents/program';
import { provenSender } from '../peers/proven';
import type { ArrivalRule } from '../settings/schema';
import { untilRemoved, untilTimelineSays } from '../store/in-use';
import { loadRecord, readManifest, type TransferRecord } from '../store/record';
import { happened, jobsOf } from '../store/state';
import { drawOnReserve, type Store } from '../store/store';
import { eventsSince, type Job, lastEvent, type NewEvent } from '../store/timeline';
import { addEvents } from '../store/write';
import { withAnySignal } from '../system/abort';
import { explain, type Problem, problemOf, refused } from '../system/errors';
import { isLooping, looping } from './rule-loop';

/* The life of one job: the arrival rule or the automatic review that a received transfer has set off. */

const withdrawn = () =>
  refused('job-withdrawn', 'Nothing was run: the rule has been turned off, or the sender is no longer proven.');

/** The reply that a job's latest run has stored. Its ID was chosen at the start, so this holds after a crash too. */
function storedReplyOf(store: Store, { events }: TransferRecord): TransferRecord | undefined {
  const replyId = lastEvent(eventsSince(events, 'jobDue'), 'jobStarted')?.replyId;
  return replyId === undefined ? undefined : loadRecord(store, `outbox/${replyId}`);
}

const limitOf = ({ settings }: Engine, rule?: ArrivalRule) =>
  Math.ceil(timerMs(rule?.timeoutSeconds ?? settings.read().codexTimeoutSeconds) / 1000);

interface Attempt {
  /** An earlier process began it, and was cut off. */
  wasStarted: boolean;
  byHand: boolean;
  /** Aborts with the error that the job is to end with. */
  signal: AbortSignal;
  /** Aborts if the transfer is leaving the inbox. */
  removed: AbortSignal;
}

async function review(engine: Engine, record: TransferRecord, { signal }: Attempt): Promise<void> {
  if (!provenSender(engine, record)?.autoReview) throw withdrawn();
  signal.throwIfAborted();
  const { runReview } = await import('../review/reviewer');
  await runReview(
    engine,
    addEvents(engine.store(), record, { event: 'jobStarted', job: 'review', limitSeconds: limitOf(engine) }),
    signal,
  );
}

/** A rule that was cut off may have acted, so it is never run again. What it left running is ended, and a task's work is sent. */
async function windUp(engine: Engine, record: TransferRecord): Promise<void> {
  const reply = storedReplyOf(engine.store(), record);
  if (reply && readManifest(reply)?.outcome?.state === 'done') return;
  await (await import('../tasks/run')).killLeftovers(record);
  const { folderOfCutOff, sendCutOff } = await import('../tasks/task');
  const folder = !reply && provenSender(engine, record) ? folderOfCutOff(record) : undefined;
  if (!folder) throw ruleInterrupted();
  await sendCutOff(engine, record, folder);
}

async function runRule(engine: Engine, record: TransferRecord, attempt: Attempt): Promise<void> {
  const { wasStarted, byHand, signal } = attempt;
  const store = engine.store();
  if (wasStarted) return windUp(engine, record);
  const peer = provenSender(engine, record);
  const rule = peer?.onArrival;
  // The rule may have begun to take tasks since this arrived.
  if (!rule || (rule.work && !readManifest(record)?.note?.trim())) throw withdrawn();
  if (!byHand && isLooping(store, peer.id)) throw looping();
  signal.throwIfAborted();
  // Written, and synced, before the work: that is what makes a rule run at most once.
  const started = addEvents(store, record, {
    event: 'jobStarted',
    job: 'rule',
    replyId: uuid(),
    limitSeconds: limitOf(engine, rule),
  });
  if (rule.work) await (await import('../tasks/task')).runTask(engine, started, rule, rule.work, attempt);
  else await (await import('../tasks/answer')).answerArrival(engine, started, rule, signal);
}

/** The events that end a job, with the news for a sender who would otherwise wait for good. */
function endOf(store: Store, record: TransferRecord, job: Job, problem: Problem | undefined): NewEvent[] {
  const replied = lastEvent(eventsSince(record.events, 'jobDue'), 'replied');
  const replyId = storedReplyOf(store, record)?.transferId ?? replied?.by;
  const finished = { event: 'jobFinished', job, problem, replyId } as const;
  // A crash may have come between storing the reply and recording it.
  if (replyId) return replied ? [finished] : [{ event: 'replied', by: replyId, automatic: true }, finished];
  // A review whose reviewer is turned off waits for a person.
  const wasToReply =
    job === 'review' ? problem && problem.code !== 'job-withdrawn' : lastEvent(record.events, 'jobDue')?.reply;
  if (!wasToReply || (job === 'review' && happened(record.events, 'replied'))) return [finished];
  // A rule that ended well with no reply was told meanwhile to send none.
  const { code, message } = problem ?? { code: 'job-withdrawn', message: 'The rule no longer replies.' };
  return [finished, { event: 'noReply', code, message }];
}

/** Lends `work` one signal for the three things that cut a job short. Its reason says which it was. */
function untilCutShort<T>(
  engine: Engine,
  record: TransferRecord,
  closing: AbortSignal,
  work: (signal: AbortSignal, removed: AbortSignal) => Promise<T>,
): Promise<T> {
  const store = engine.store();
  const isToStop = () => isStopAsked(store, loadRecord(store, record.ref) ?? record);
  return untilRemoved(engine, record, (removed) =>
    untilTimelineSays(engine, record, isToStop, (stopped) =>
      withAnySignal([stopped, removed, closing], (any) => {
        const explained = new AbortController();
        const abort = () => explained.abort(stopped.aborted ? runStopped() : ruleInterrupted());
        if (any.aborted) abort();
        any.addEventListener('abort', abort);
        return work(explained.signal, removed);
      }),
    ),
  );
}

/** Does a transfer's open job, and gives what went wrong. Needs the job's lock. */
export async function runJob(engine: Engine, ref: string, byHand: boolean, closing: AbortSignal) {
  const store = engine.store();
  // Read again under the lock: another process may have done it since.
  const record = loadRecord(store, ref);
  const open = jobsOf(record?.events ?? []).find(({ state }) => state !== 'finished');
  if (!record || !open) return undefined;
  const { job } = open;
  return untilCutShort(engine, record, closing, async (signal, removed) => {
    let problem: Problem | undefined;
    try {
      await (job === 'review' ? review : runRule)(engine, record, {
        wasStarted: open.state === 'started',
        byHand,
        signal,
        removed,
      });
    } catch (error) {
      problem = problemOf(error);
      const mayPass = explain(error).kind === 'notYet' || problem.code === 'rule-interrupted';
      // These stay open: a review that couldn't finish for now is done again, and a removal tells the sender itself.
      if (removed.aborted || (job === 'review' && mayPass)) return problem;
      engine.log(`The ${job} for ${record.transferId} ended with ${problem.code}`);
    }
    // The run may have filled the disk, and the sender must still hear how it ended.
    drawOnReserve(store);
    const now = loadRecord(store, ref);
    if (now) addEvents(store, now, ...endOf(store, now, job, problem));
    forgetEarlyStop(store, record);
    // No further pass will send the news.
    if (closing.aborted && record.peerId) void sendAcks(engine, record.peerId);
    return problem;
  });
}
