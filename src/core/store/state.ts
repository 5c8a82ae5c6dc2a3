import { AckState, type NoReply, type Run } from '../envelope/manifest';
import type { Identity } from '../envelope/refusal';
import type { TransferRecord } from './record';
import { type EventName, eventsSince, Job, lastEvent, type TimelineEvent } from './timeline';

/* What a timeline means. Everything here is a pure function of it, and every surface shows what these tables give. */

export const OUTGOING_STATES = [
  'packed',
  'queued',
  'failed',
  'handedOff',
  'cancelled',
  'rejected',
  'verified',
  'read',
] as const;
export const INCOMING_STATES = ['received', 'verified', 'unpacked', 'read', 'quarantined'] as const;

/** `uploading` shows as `packed`. It differs in that the peer may already have something to reject. */
type Phase = (typeof OUTGOING_STATES)[number] | 'uploading';

const ATTEMPT = { uploading: 'uploading', queued: 'queued', failed: 'failed', handedOff: 'handedOff' } as const;
const CONFIRMED = { verified: 'verified', read: 'read' } as const;
const ANY_ACK = { ...CONFIRMED, rejected: 'rejected' } as const;

/**
 * The phase that each event leads to; one that isn't listed changes nothing. While a resend waits to leave, a rejection
 * can only be about an earlier copy.
 */
const OUTGOING: Record<Phase, Partial<Record<EventName, Phase>>> = {
  packed: { ...ATTEMPT, ...CONFIRMED, cancelled: 'cancelled' },
  queued: { ...ATTEMPT, ...CONFIRMED, cancelled: 'cancelled', resent: 'packed' },
  uploading: { ...ATTEMPT, ...ANY_ACK, cancelled: 'cancelled', resent: 'packed' },
  handedOff: { ...ANY_ACK, cancelled: 'cancelled', resent: 'packed' },
  failed: { ...ANY_ACK, cancelled: 'cancelled', resent: 'packed' },
  cancelled: { ...ANY_ACK, resent: 'packed' },
  rejected: { ...CONFIRMED, resent: 'packed' },
  verified: ANY_ACK,
  read: ANY_ACK,
};

/** The ack that each event on an incoming timeline calls for. Once read, a released transfer is read again. */
const ACK_AFTER: Partial<Record<EventName, (wasRead: boolean) => AckState>> = {
  unpacked: (wasRead) => (wasRead ? 'read' : 'verified'),
  read: () => 'read',
  quarantined: () => 'rejected',
};

/** After these a reply may come after all: the rule is run again, someone has replied, or a delete was undone. */
const REPLY_POSSIBLE: EventName[] = ['jobDue', 'replied', 'undeleted'];

type Placed = Pick<TransferRecord, 'area' | 'events'>;

export const happened = (events: TimelineEvent[], ...names: EventName[]) => lastEvent(events, ...names) !== undefined;

/** What has happened since the user last asked for an outgoing transfer to be sent. */
export const presentSend = (events: TimelineEvent[]) => eventsSince(events, 'packed', 'resent');

export interface RankedAck {
  state: AckState;
  sequence?: number;
  noReply?: NoReply;
  run?: Run;
  wantsWhole?: boolean;
}

const ACK_RANKS: AckState[] = ['rejected', 'verified', 'read'];

/** Positive if `a` is later news than `b`: by sequence, and by how far it got where that doesn't decide. */
export const compareAcks = (a: RankedAck, b: RankedAck) =>
  (a.sequence ?? 0) - (b.sequence ?? 0) || ACK_RANKS.indexOf(a.state) - ACK_RANKS.indexOf(b.state);

function asAck(entry: TimelineEvent): RankedAck | undefined {
  const state = AckState.options.find((option) => option === entry.event);
  return state && { state, sequence: 'sequence' in entry ? entry.sequence : undefined };
}

/** Plays a sent transfer's timeline through the table. Processes append in any order, so stale acks are skipped here. */
export function replayOutgoing(events: TimelineEvent[]) {
  let phase: Phase = 'packed';
  let latestAck: RankedAck | undefined;
  /** The events that moved it. The last is the cause of its present state. */
  const moves: TimelineEvent[] = [];
  for (const entry of events) {
    const ack = asAck(entry);
    if (ack && latestAck && compareAcks(ack, latestAck) < 0) continue;
    latestAck = ack ?? latestAck;
    const next: Phase | undefined = OUTGOING[phase][entry.event];
    if (next || entry.event === 'packed') moves.push(entry);
    phase = next ?? phase;
  }
  return { state: phase === 'uploading' ? 'packed' : phase, latestAck, moves };
}

/** `seen` and `markedUnread` are this side's own marks, of which the sender is told nothing. */
export const isUnread = (events: TimelineEvent[]) =>
  (lastEvent(events, 'read', 'seen', 'markedUnread')?.event ?? 'markedUnread') === 'markedUnread';

export function stateOf({ area, events }: Placed) {
  if (area === 'outbox') return replayOutgoing(events).state;
  if (area === 'quarantine') return 'quarantined';
  return isUnread(events) ? 'unpacked' : 'read';
}

/** The peer's latest ack says that it has an intact copy. Until then a sent envelope may be the last good copy. */
export const isConfirmed = (events: TimelineEvent[]) => replayOutgoing(events).state in CONFIRMED;

/** It came with no envelope, or was handed off without one, after which nothing more can be known. */
export const isPlain = (events: TimelineEvent[]) =>
  lastEvent(presentSend(events), 'received', 'handedOff')?.plain === true;

/** How surely the other side is who it says. */
export function identityOf({ area, events }: Placed): Identity {
  if (area === 'outbox') return lastEvent(events, 'packed', 'verified', 'read')?.identity ?? 'claimed';
  if (isPlain(events)) return 'unknown';
  const isProven = happened(eventsSince(events, 'verified'), 'proven');
  return isProven ? 'proven' : (lastEvent(events, 'verified')?.identity ?? 'claimed');
}

/** This side or a proven peer wrote it, so its manifest's word counts. */
export const isTrusted = (record: Placed) =>
  record.area === 'outbox' || (record.area === 'inbox' && identityOf(record) === 'proven');

export const isSending = (record: Placed) =>
  record.area === 'outbox' && happened(record.events, 'packed') && ['packed', 'queued'].includes(stateOf(record));

export const isRunOpen = (run: { state: string } | undefined) => run?.state === 'waiting' || run?.state === 'working';

/** Where a received transfer's run stands after one more event. It is the same object if nothing has changed. */
function runAfter(run: Run | undefined, entry: TimelineEvent): Run | undefined {
  const since = entry.at;
  switch (entry.event) {
    case 'jobDue':
      return { state: 'waiting', since };
    case 'jobStarted':
      return { state: 'working', since, ...(entry.limitSeconds && { limitSeconds: entry.limitSeconds }) };
    case 'jobFinished': {
      const { job, problem, replyId } = entry;
      // A review whose reviewer has been turned off waits for a person.
      if (job === 'review' && problem?.code === 'job-withdrawn') return { state: 'none', since };
      const state = !problem ? 'done' : problem.code === 'run-stopped' ? 'stopped' : 'failed';
      return { state, since, ...(replyId && { replyId }) };
    }
    // Only a delete says this of an open job, which is due again if the delete is undone.
    case 'noReply':
      return isRunOpen(run) ? { state: 'stopped', since } : run;
    case 'undeleted':
      return run?.state === 'stopped' ? { state: 'waiting', since } : run;
    default:
      return run;
  }
}

/**
 * What the sender of an incoming transfer should be told. The sequence is the time of the change, kept rising, so it
 * also outranks what a store that was lost had said. A copy that was never admitted has none: it can't overrule one that was.
 */
export function presentAck(events: TimelineEvent[]): RankedAck | undefined {
  let ack: RankedAck | undefined;
  let wasAdmitted = false;
  let wasRead = false;
  let noReply: NoReply | undefined;
  let run: Run | undefined;
  let isRunTold = false;
  let wantsWhole = false;
  for (const entry of events) {
    const { event, at } = entry;
    const before = { noReply, run };
    wasAdmitted ||= event === 'unpacked';
    wasRead ||= event === 'read';
    if (entry.event === 'noReply') noReply = { code: entry.code, message: entry.message };
    else if (REPLY_POSSIBLE.includes(event)) noReply = undefined;
    if (entry.event === 'jobDue') isRunTold = entry.tell === true;
    if (isRunTold) run = runAfter(run, entry);
    else if (wasAdmitted && run?.state !== 'none') run = { state: 'none', since: at };
    wantsWhole ||= event === 'wholeWanted';
    const isNews = noReply !== before.noReply || run !== before.run || event === 'wholeWanted';
    const state = ACK_AFTER[event]?.(wasRead) ?? (isNews ? ack?.state : undefined);
    const sequence = () => Math.max((ack?.sequence ?? 0) + 1, Date.parse(at) || 0);
    if (state)
      ack = {
        state,
        ...(wasAdmitted && { sequence: sequence() }),
        ...(state !== 'rejected' && noReply && { noReply }),
        ...(state !== 'rejected' && run && { run }),
        ...(state !== 'rejected' && wantsWhole && { wantsWhole }),
      };
  }
  return ack;
}

/** Why no reply is coming: for a sent transfer as the peer last said, and for a received one as the peer is told. */
export function noReplyOf({ area, events }: Placed): NoReply | undefined {
  if (area !== 'outbox') return presentAck(events)?.noReply;
  if (happened(events, 'answered')) return undefined;
  // This side stopped the run for want of its version, and the peer knows only that it was stopped.
  const own = events.find((entry) => entry.event === 'noReply' && entry.code === 'version-gone');
  if (own?.event === 'noReply') return { code: own.code, message: own.message };
  const cause = replayOutgoing(events).moves.at(-1);
  return cause && 'noReply' in cause ? cause.noReply : undefined;
}

/** Where a transfer's run stands: for a sent one as the peer last said, and for a received one if it set off a job. */
export function runOf({ area, events }: Placed): Run | undefined {
  if (area !== 'outbox') return area === 'inbox' ? events.reduce(runAfter, undefined) : undefined;
  const cause = replayOutgoing(events).moves.at(-1);
  const acked = cause && 'run' in cause ? cause.run : undefined;
  // A run's reply says how it ended, and may overtake the acks.
  const reply = events.findLast((entry) => 'outcome' in entry && entry.outcome);
  if (!reply || !('outcome' in reply) || !reply.outcome) return acked;
  const { state, since } = reply.outcome;
  const isOvertaken = !acked || (isRunOpen(acked) && Date.parse(acked.since) <= Date.parse(since));
  return isOvertaken ? { state, since, replyId: reply.by } : acked;
}

/** Someone has asked for its present run to stop, and that run is not known to have ended. */
export function isStopping(record: Placed): boolean {
  const { area, events } = record;
  if (!happened(eventsSince(events, 'jobDue', 'resent', 'stopWithdrawn'), 'stopAsked')) return false;
  const run = runOf(record);
  if (area !== 'outbox') return isRunOpen(run);
  const sinceAsked = eventsSince(events, 'stopAsked');
  const hasEnded = sinceAsked.some((entry) => 'run' in entry && entry.run && !isRunOpen(entry.run));
  return !hasEnded && (run ? isRunOpen(run) : stateOf(record) !== 'rejected');
}

/** What the peer has yet to be sent: the stop that the user asked for, or word that it is withdrawn. */
export function stopOwed(record: Placed): 'stop' | 'withdrawal' | undefined {
  const last = record.area === 'outbox' && lastEvent(record.events, 'stopAsked', 'stopWithdrawn', 'stopSent')?.event;
  if (last === 'stopWithdrawn') return 'withdrawal';
  return last === 'stopAsked' && isStopping(record) ? 'stop' : undefined;
}

/** The ack that the sender has yet to be sent. It follows from the timeline, so a crash loses none. */
export function ackOwed({ area, events, peerId }: TransferRecord): RankedAck | undefined {
  const ack = area !== 'outbox' && peerId ? presentAck(events) : undefined;
  // Half-way into quarantine, the folder has moved and its timeline has yet to say so.
  if (!ack || (area === 'quarantine' && ack.state !== 'rejected')) return undefined;
  const sinceAsked = eventsSince(events, 'unpacked', 'quarantined', 'duplicate');
  // Format 1 noted no sequence, and had no news of replies to tell.
  const isTold = (entry: TimelineEvent) =>
    entry.event === 'acked' &&
    entry.state === ack.state &&
    (entry.sequence ? entry.sequence === ack.sequence : !ack.noReply);
  return sinceAsked.some(isTold) ? undefined : ack;
}

const JOB_STATES = { jobDue: 'due', jobStarted: 'started', jobFinished: 'finished' } as const;

export function jobsOf(events: TimelineEvent[]) {
  return Job.options.flatMap((job) => {
    const own = events.filter((entry) => 'job' in entry && entry.job === job);
    const latest = lastEvent(own, 'jobDue', 'jobStarted', 'jobFinished');
    return latest ? [{ job, state: JOB_STATES[latest.event], problem: latest.problem }] : [];
  });
}

export const hasOpenJob = ({ area, events }: TransferRecord) =>
  area === 'inbox' && jobsOf(events).some((job) => job.state !== 'finished');
