import * as z from 'zod';
import type { Engine } from '../engine';
import { Finding, Verdict } from '../envelope/manifest';
import { permanentFailure, replyFailure } from '../outbox/control';
import { findRecord } from '../store/find';
import { readManifest, type TransferRecord } from '../store/record';
import type { Store } from '../store/store';
import { answerTo, reviewStepOf, sentRounds, threadRecords } from '../store/threads';
import { misuse } from '../system/errors';
import { shortId } from '../text/format';

export const ReviewOutcome = z.object({
  threadId: z.string(),
  transferId: z.string(),
  round: z.number(),
  maxRounds: z.number(),
  outcome: z.enum(['clean', 'changes', 'failed', 'capped', 'waiting']),
  summary: z.string(),
  findings: z.array(Finding),
  changed: z.array(z.string()).optional().describe('Files changed, added or removed since this round was packed'),
  repliesWithoutVerdict: z
    .array(z.string())
    .optional()
    .describe('While waiting: the IDs of replies that did not answer it'),
});
export type ReviewOutcome = z.infer<typeof ReviewOutcome>;

/** A round that could not be delivered, or was deleted unanswered, has failed just as one whose reviewer did. */
export function verdictOn(store: Store, round: TransferRecord): Verdict | undefined {
  const failure = permanentFailure(round) ?? replyFailure(round);
  return answerTo(store, round)?.verdict ?? (failure && { status: 'failed', summary: failure.message, findings: [] });
}

/** Where a round that we sent stands. */
export function outcomeOf(
  store: Store,
  sent: TransferRecord,
  maxRounds = reviewStepOf(sent)?.maxRounds ?? Infinity,
): ReviewOutcome {
  const { transferId } = sent;
  const { id: threadId, round } = readManifest(sent)?.thread ?? { id: transferId, round: 1 };
  const { status, summary, findings } = verdictOn(store, sent) ?? {
    status: 'waiting' as const,
    summary: '',
    findings: [],
  };
  const outcome = status === 'changes' && round >= maxRounds ? 'capped' : status;
  const remarks = sent.events.flatMap((entry) => (entry.event === 'repliedWithoutVerdict' ? entry.by : []));
  const unanswering = outcome === 'waiting' && remarks.length > 0 && { repliesWithoutVerdict: [...new Set(remarks)] };
  return { threadId, transferId, round, maxRounds, outcome, summary, findings, ...unanswering };
}

const Round = z.object({
  round: z.number(),
  transferId: z.string(),
  replyId: z.string().optional(),
  verdict: Verdict.optional(),
});
type Round = z.infer<typeof Round>;

export const ThreadView = z.object({
  threadId: z.string(),
  role: z.enum(['lead', 'reviewer']),
  peer: z.string(),
  maxRounds: z.number().optional().describe('Known to the lead only'),
  turn: z.enum(['ours', 'theirs', 'done']),
  rounds: z.array(Round).describe('Oldest first. A failed round is followed by another with its number'),
});
export type ThreadView = z.infer<typeof ThreadView>;

function asLead(store: Store, sent: TransferRecord[], last: TransferRecord) {
  const { outcome, maxRounds } = outcomeOf(store, last);
  const rounds = sent.map((record) => ({
    round: outcomeOf(store, record).round,
    transferId: record.transferId,
    replyId: answerTo(store, record)?.by,
    verdict: verdictOn(store, record),
  }));
  const turn = ({ waiting: 'theirs', changes: 'ours', failed: 'ours', clean: 'done', capped: 'done' } as const)[
    outcome
  ];
  return { role: 'lead', maxRounds, turn, rounds } as const;
}

function asReviewer(records: TransferRecord[]) {
  const manifests = (area: string) => records.flatMap((record) => (record.area === area && readManifest(record)) || []);
  const replies = manifests('outbox');
  const rounds = manifests('inbox')
    .map(({ transferId, thread }): Round => {
      const reply = replies.find(({ inReplyTo, verdict }) => inReplyTo === transferId && verdict);
      return { round: thread?.round ?? 1, transferId, replyId: reply?.transferId, verdict: reply?.verdict };
    })
    .sort((a, b) => a.round - b.round);
  const status = rounds.at(-1)?.verdict?.status;
  return {
    role: 'reviewer',
    turn: status === undefined ? 'ours' : status === 'clean' ? 'done' : 'theirs',
    rounds,
  } as const;
}

/** The review that a transfer is part of. */
export function findThread(store: Store, id: string) {
  const record = findRecord(store, id);
  const threadId = record.area === 'quarantine' ? undefined : readManifest(record)?.thread?.id;
  if (!threadId) throw misuse('not-a-review', `${shortId(record.transferId)} is not part of a review.`);
  return { threadId, peer: record.peer, peerId: record.peerId, records: threadRecords(store, record.peerId, threadId) };
}

export function showThread(engine: Engine, { id }: { id: string }): ThreadView {
  const { threadId, peer, records } = findThread(engine.store(), id);
  const sent = sentRounds(records);
  const last = sent.at(-1);
  return { threadId, peer, ...(last ? asLead(engine.store(), sent, last) : asReviewer(records)) };
}
