import { v7 as uuid } from 'uuid';
import * as z from 'zod';
import type { Engine } from '../engine';
import { hashFile } from '../envelope/hash';
import { markRead } from '../inbox/acknowledge';
import { dispatch } from '../outbox/send';
import { choosePeer, Recipient, requirePeerOf } from '../peers/choose';
import { Parcel } from '../selection/gather';
import { describeStayed, Stayed } from '../selection/stayed';
import { survey } from '../selection/survey';
import type { Peer } from '../settings/schema';
import { readCatalog } from '../store/catalog';
import { findRecord } from '../store/find';
import { loadRecord, readManifest, type TransferRecord } from '../store/record';
import { happened, noReplyOf } from '../store/state';
import { lockOf } from '../store/store';
import { answerTo, reviewStepOf, sentRounds } from '../store/threads';
import { addEvents } from '../store/write';
import { type Call, isByPerson } from '../system/call';
import { misuse } from '../system/errors';
import { fullPath } from '../system/files';
import { withLock } from '../system/lock';
import { shortId } from '../text/format';
import { findThread, outcomeOf, ReviewOutcome, verdictOn } from './rounds';

const DEFAULT_MAX_ROUNDS = 5;

export const ReviewRequest = Parcel.omit({ stdinName: true, changes: true }).extend({
  to: Recipient,
  thread: z
    .string()
    .optional()
    .describe('The review to continue. Without it, an unfinished review of the same paths is continued'),
  fresh: z.boolean().optional().describe('Start a new review, even if one of these paths is unfinished'),
  maxRounds: z.int().positive().optional(),
  timeoutSeconds: z.number().nonnegative().optional(),
});
export type ReviewRequest = z.infer<typeof ReviewRequest>;

export const Reviewed = ReviewOutcome.extend({ stayed: Stayed });
export type Reviewed = z.infer<typeof Reviewed>;

/** A round is open until its outcome has reached the caller, so a verdict that came between two calls isn't skipped. */
const isOpen = (round: TransferRecord) => !happened(round.events, 'reported');

/** The last round of an unfinished review of these very paths. */
function unfinishedReview(engine: Engine, peer: Peer, paths: string[]): TransferRecord | undefined {
  const store = engine.store();
  const threads = new Map<string, TransferRecord[]>();
  for (const { ref, thread } of readCatalog(store)) {
    const record = thread.startsWith(`${peer.id}:`) && ref.startsWith('outbox') ? loadRecord(store, ref) : undefined;
    if (record) threads.set(thread, [record, ...(threads.get(thread) ?? [])]);
  }
  const isUnfinished = (last: TransferRecord) =>
    isOpen(last) || ['changes', 'failed'].includes(outcomeOf(store, last).outcome);
  return [...threads.values()]
    .flatMap((records) => sentRounds(records).at(-1) ?? [])
    .find((last) => reviewStepOf(last)?.paths.join('\0') === paths.join('\0') && isUnfinished(last));
}

function lastRoundOf(engine: Engine, thread: string): TransferRecord {
  const last = sentRounds(findThread(engine.store(), thread).records).at(-1);
  if (last) return last;
  throw misuse('not-the-lead', 'Only the side that began a review sends its rounds.', {
    fix: 'Answer it with `waybill reply --verdict`.',
  });
}

/** The last round of the review that a request continues, if it continues one. */
function roundToFollow(
  engine: Engine,
  peer: Peer,
  { thread, fresh, paths, note }: ReviewRequest,
): TransferRecord | undefined {
  if (thread) return lastRoundOf(engine, thread);
  const last = fresh ? undefined : unfinishedReview(engine, peer, paths);
  if (!last || !isOpen(last) || !note?.trim() || note === readManifest(last)?.note) return last;
  // Resuming would pass off the verdict on one question as the answer to another.
  const id = shortId(last.transferId);
  throw misuse('review-open', 'A round of these paths is still open, with another note.', {
    fix: `Get its verdict first with thread ${id} (\`--thread ${id}\`), or start afresh (\`--fresh\`).`,
  });
}

/** The excludes of earlier rounds that this one's includes don't repeat. */
async function unlifted(excludes: string[], { include = [] }: ReviewRequest, call: Call): Promise<string[]> {
  const { globsOf } = await import('../selection/globs');
  const includes = isByPerson(call) ? globsOf(include) : [];
  return globsOf(excludes)
    .filter((glob) => !includes.some((other) => other.repeats(glob)))
    .map(({ text }) => text);
}

/** The round to wait on, the open one or a new one, and what it left out. */
async function openRound(engine: Engine, peer: Peer, request: ReviewRequest, call: Call) {
  const given = [...new Set(request.paths.map(fullPath))].sort();
  const last = roundToFollow(engine, peer, { ...request, paths: given });
  const step = last && reviewStepOf(last);
  const maxRounds = request.maxRounds ?? step?.maxRounds ?? DEFAULT_MAX_ROUNDS;
  const before = last && outcomeOf(engine.store(), last, maxRounds);
  const round = before ? before.round + (before.outcome === 'failed' ? 0 : 1) : 1;
  if (last && (isOpen(last) || round > maxRounds))
    return { ref: last.ref, stayed: describeStayed(readManifest(last)?.omitted ?? [], undefined, call) };

  const paths = given.length === 0 && step ? step.paths : given;
  const selection = {
    paths,
    // What was once left out stays out, and sending secrets or ignored files takes a yes each round.
    exclude: [...new Set([...(await unlifted(step?.exclude ?? [], request, call)), ...request.exclude])],
    include: request.include,
    includeIgnored: request.includeIgnored,
    gitignore: request.gitignore || !!step?.gitignore,
    includeSecrets: request.includeSecrets,
    skipUnsendable: request.skipUnsendable ?? step?.skipUnsendable,
    followLinks: request.followLinks ?? step?.followLinks,
    relativeTo: request.relativeTo === undefined ? step?.relativeTo : fullPath(request.relativeTo),
  };
  if (paths.length === 0)
    throw misuse('nothing-to-send', 'A review needs files.', { fix: 'Name the files or folders to review.' });
  const transferId = uuid();
  return dispatch(
    engine,
    {
      peer,
      transferId,
      parcel: { ...selection, note: request.note, automatic: request.automatic },
      fields: { intent: 'review', thread: { id: before?.threadId ?? transferId, round } },
      review: { step: step ? step.step + 1 : 0, maxRounds, ...selection },
    },
    call,
  );
}

/** A verdict is about the bytes that were packed, and the files may have moved on since. */
async function changedSincePacked(engine: Engine, round: TransferRecord, call: Call): Promise<string[]> {
  const packed = new Map(readManifest(round)?.files.map(({ path, sha256 }) => [path, sha256]));
  const { files } = await survey(engine, reviewStepOf(round) ?? Parcel.parse({}), call, {
    peerId: round.peerId,
  });
  const changed = new Set(packed.keys());
  for (const { path, source } of files) {
    if (packed.get(path) === (await hashFile(source))) changed.delete(path);
    else changed.add(path);
  }
  return [...changed];
}

export interface ReviewCall extends Call {
  /** Makes `review` run the whole loop: called with each `changes` outcome, before the next round is sent. */
  revise?: (outcome: ReviewOutcome) => Promise<void>;
}

/** Keeps the engine collecting until something is found. The daemon supplies it, from a layer above. */
type WaitUntil = (
  engine: Engine,
  found: (hasCollected: boolean) => unknown,
  timeoutSeconds: number | undefined,
  call: Call,
) => Promise<unknown>;

export async function review(
  engine: Engine,
  request: ReviewRequest,
  call: ReviewCall,
  waitUntil: WaitUntil,
): Promise<Reviewed> {
  const store = engine.store();
  const settings = engine.settings.read();
  const threadPeer = request.thread ? requirePeerOf(settings, findThread(store, request.thread)) : undefined;
  const peer = threadPeer && request.to === undefined ? threadPeer : choosePeer(settings, request.to);
  if (threadPeer && threadPeer !== peer)
    throw misuse('bad-input', `That review is with ${threadPeer.name}, not ${peer.name}.`);
  const { ref, stayed } = await withLock(
    lockOf(store, `review-${peer.id}`),
    () => openRound(engine, peer, request, call),
    call.signal,
  );
  // Word that no verdict is coming may have been taken back since, by an ack that is still to be collected.
  const verdict = (hasCollected: boolean) => {
    const sent = findRecord(store, ref);
    return hasCollected || !noReplyOf(sent) ? verdictOn(store, sent) : undefined;
  };
  await waitUntil(engine, verdict, request.timeoutSeconds, call);

  const round = findRecord(store, ref);
  const result = { ...outcomeOf(store, round, request.maxRounds), stayed };
  if (result.outcome === 'waiting') return result;
  result.changed = await changedSincePacked(engine, round, call);
  // Asked again with no round left, an old `clean` says nothing of files that have changed since.
  if (result.outcome === 'clean' && !isOpen(round) && result.changed.length > 0) result.outcome = 'capped';
  const answer = answerTo(store, round);
  if (answer && loadRecord(store, `inbox/${answer.by}`)) await markRead(engine, { id: answer.by });
  const goesOn = result.outcome === 'changes' && call.revise;
  // Reported only after the revision, so that a crash during it repeats the revision and not the round.
  if (goesOn) await call.revise?.(result);
  if (isOpen(round)) addEvents(store, round, { event: 'reported' });
  return goesOn ? review(engine, { ...request, thread: result.transferId }, call, waitUntil) : result;
}
