import * as z from 'zod';
import type { Engine } from '../engine';
import { permanentFailure, replyFailure } from '../outbox/control';
import { plainPeer } from '../peers/choose';
import { findRecord } from '../store/find';
import { isPlain, isSending, stateOf } from '../store/state';
import { answerTo, repliesTo } from '../store/threads';
import { describeTransfer, type Transfer } from '../store/transfer';
import { isWatched } from '../store/watchers';
import type { Call } from '../system/call';
import { notYet } from '../system/errors';
import { shortId } from '../text/format';
import { collectUntil } from './collect-until';

export const Goal = z.enum(['verified', 'read', 'reply']);
export type Goal = z.infer<typeof Goal>;

/** The states that end a wait for each goal. */
const REACHED = { verified: ['verified', 'read'], read: ['read'], reply: [] as string[] };

export async function waitFor(
  engine: Engine,
  input: { id: string; for: Goal; timeoutSeconds?: number },
  call: Call,
): Promise<Transfer> {
  const store = engine.store();
  const { ref, transferId } = findRecord(store, input.id, 'outbox');
  const outcome = (hasCollected: boolean) => {
    const record = findRecord(store, ref);
    const answer = input.for === 'reply' && answerTo(store, record);
    if (answer) {
      const replies = repliesTo(store, record);
      const unread = replies.find((reply) => stateOf(reply) !== 'read');
      // A newer reply than the ones that are read may be waiting to be collected.
      if (!unread && !hasCollected) return undefined;
      return unread ?? replies.at(-1) ?? findRecord(store, answer.by, 'inbox');
    }
    if (REACHED[input.for].includes(stateOf(record))) return record;
    if (isPlain(record.events)) {
      if (input.for === 'verified') return record;
      throw plainPeer(record.peer);
    }
    // It may have been released, or its rule run again, and the ack that says so may still be waiting to be collected.
    if (!hasCollected) return undefined;
    const failure = permanentFailure(record) ?? (input.for === 'reply' ? replyFailure(record) : undefined);
    if (failure) throw failure;
    return undefined;
  };
  const reached = await collectUntil(engine, outcome, input.timeoutSeconds, call);
  if (reached) return describeTransfer(store, reached);
  const record = findRecord(store, ref);
  const awaited = input.for === 'reply' ? 'replied to' : `said that it has ${input.for}`;
  throw notYet('timed-out', `${record.peer} has not ${awaited} ${shortId(transferId)} yet.`, {
    fix: isSending(record) && !isWatched(engine) ? 'It has not left yet. `waybill retry` resumes it.' : undefined,
    params: { transferId, state: stateOf(record) },
  });
}
