import { closeSync, fstatSync, fsyncSync, openSync, readFileSync, readSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { AckState, NoReply, RunOutcome, Run, Verdict } from '../envelope/manifest';
import { Identity } from '../envelope/refusal';
import { Problem } from '../system/errors';
import { unlessMissing } from '../system/files';
import { parseLines } from '../system/json';
import { Reason } from '../system/reasons';

/** What a reply was to the transfer it names, decided once, when it was stored. */
export const ReplyLabel = z.enum(['answer', 'stale', 'repeat', 'unsolicited']);
export type ReplyLabel = z.infer<typeof ReplyLabel>;

/** Work that an arrival sets off, for `watch` or the app to do. */
export const Job = z.enum(['rule', 'review']);
export type Job = z.infer<typeof Job>;

/** What the lead of a review needs to carry on after a crash. `step` counts sends, failed rounds too, from 0. */
export const ReviewStep = z.object({
  step: z.number(),
  maxRounds: z.number(),
  paths: z.array(z.string()),
  exclude: z.array(z.string()),
  include: z.array(z.string()).optional(),
  gitignore: z.boolean(),
  includeIgnored: z.boolean().optional(),
  includeSecrets: z.boolean().optional(),
  skipUnsendable: z.boolean().optional(),
  followLinks: z.boolean().optional(),
  relativeTo: z.string().optional(),
});
export type ReviewStep = z.infer<typeof ReviewStep>;

const event = <N extends string, S extends z.ZodRawShape>(names: N[], shape: S) =>
  z.object({ event: z.literal(names), at: z.string(), ...shape });

/** Null for a stranger. Format 1 has none: there the peer's name stands for its ID. */
const peerId = z.string().nullable().optional();
const envelope = { peer: z.string(), peerId, envelopeSha256: z.string(), envelopeBytes: z.number() };
/** It was packed to travel as a compact stream. */
const compact = z.boolean().optional();
/** It came, or went, as bare files with no envelope. */
const plain = z.boolean().optional();
const sequence = z.number().optional();

/** One line of `events.jsonl`. */
export const TimelineEvent = z.discriminatedUnion('event', [
  event(['verified', 'read'], {
    identity: Identity.optional(),
    sequence,
    noReply: NoReply.optional(),
    run: Run.optional(),
  }),

  event(['received'], { ...envelope, plain }),
  event(['unpacked'], { replyLabel: ReplyLabel.optional(), contentId: z.string().optional() }),
  event(['quarantined'], { reason: Reason, stranger: z.boolean().optional(), peerId }),
  event(['released', 'duplicate'], { peerId }),
  event(['proven', 'restored', 'saved', 'wholeWanted'], {}),
  event(['acked'], { state: AckState, sequence }),
  event(['jobDue', 'jobStarted', 'jobFinished'], {
    job: Job,
    reply: z.boolean().optional(),
    /** When due: acks tell the sender how it stands, and the sender may stop it. */
    tell: z.boolean().optional(),
    /** When started, the ID that its reply is to have. When finished, that of the reply that went. */
    replyId: z.string().optional(),
    limitSeconds: z.number().optional(),
    problem: Problem.optional(),
  }),
  event(['replied'], { by: z.string(), automatic: z.boolean().optional() }),
  /** On either side. `messageId` is the stop that the sender sent. */
  event(['stopAsked', 'stopWithdrawn', 'stopSent'], { messageId: z.string().optional() }),
  /** A task's folder is ready. `keptIn` has the unsent edits that were in it. */
  event(['workingIn'], { dir: z.string(), keptIn: z.string().optional() }),
  event(['session'], { agent: z.string(), id: z.string(), folder: z.string().optional() }),
  event(['noReply'], NoReply.shape),
  event(['undeleted'], {}),
  event(['seen', 'markedUnread', 'requested'], {}),
  event(['answering'], { by: z.string() }),
  event(['forwarded'], { to: z.string() }),

  event(['packed'], { ...envelope, compact, identity: Identity, review: ReviewStep.optional() }),
  event(['readdressed'], envelope),
  event(['sentPart'], { part: z.string(), name: z.string() }),
  event(['handedOff'], { plain }),
  event(['uploading', 'cancelled', 'reported'], {}),
  /** With `form`, the peer asked for it, since it could not expand the stream. */
  event(['resent'], { form: z.enum(['literal-stream', 'envelope']).optional() }),
  event(['queued', 'failed'], { problem: Problem }),
  event(['rejected'], { reason: z.string(), damaged: z.boolean(), sequence, messageId: z.string().optional() }),
  event(['answered', 'repliedAgain'], { by: z.string(), verdict: Verdict.optional(), outcome: RunOutcome.optional() }),
  event(['repliedWithoutVerdict'], { by: z.string() }),
]);
export type TimelineEvent = z.infer<typeof TimelineEvent>;
export type EventName = TimelineEvent['event'];

type Undated<E> = E extends unknown ? Omit<E, 'at'> & { at?: string } : never;
export type NewEvent = Undated<TimelineEvent>;

type Having<E, N> = E extends { event: infer Names } ? (N extends Names ? E : never) : never;

/** The most recent event with one of these names. */
export function lastEvent<N extends EventName>(events: TimelineEvent[], ...names: N[]) {
  return events.findLast((entry): entry is Having<TimelineEvent, N> => (names as EventName[]).includes(entry.event));
}

/** What has happened since the most recent event with one of these names; everything, if there is none. */
export function eventsSince(events: TimelineEvent[], ...names: EventName[]): TimelineEvent[] {
  return events.slice(events.findLastIndex((entry) => names.includes(entry.event)) + 1);
}

export const timelineFile = (dir: string) => path.join(dir, 'events.jsonl');

/** A line torn by a crash is skipped, and costs that one event. */
export function readTimeline(dir: string): TimelineEvent[] {
  return parseLines(unlessMissing(() => readFileSync(timelineFile(dir), 'utf8')) ?? '', TimelineEvent);
}

/** Appends durably, in one write, so that processes can share a timeline without a lock. */
export function appendTimeline(dir: string, events: NewEvent[]): TimelineEvent[] {
  const now = new Date().toISOString();
  const dated = events.map((entry) => ({ at: now, ...entry }));
  const fd = openSync(timelineFile(dir), 'a+');
  try {
    // Not `writeSync`, which takes half a line on a full disk and reports no error.
    writeFileSync(fd, (endsMidLine(fd) ? '\n' : '') + dated.map((entry) => `${JSON.stringify(entry)}\n`).join(''));
    fsyncSync(fd);
  } finally {
    closeSync(fd);
  }
  return dated;
}

function endsMidLine(fd: number): boolean {
  const { size } = fstatSync(fd);
  const last = Buffer.from('\n');
  if (size > 0) readSync(fd, last, 0, 1, size - 1);
  return last.toString() !== '\n';
}
