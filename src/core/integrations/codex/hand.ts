import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import type { Engine } from '../../engine';
import { markRead } from '../../inbox/acknowledge';
import { peerToAnswer, replyWithText } from '../../outbox/reply';
import { type CodexItem, Conversation } from '../../store/codex-item';
import { findRecord } from '../../store/find';
import { turnLock, untilRemoved } from '../../store/in-use';
import type { TransferRecord } from '../../store/record';
import { showTransfer } from '../../store/transfer';
import { withAnySignal } from '../../system/abort';
import type { Call } from '../../system/call';
import { notYet, problemOf, refused } from '../../system/errors';
import { tryLock } from '../../system/lock';
import { shortId } from '../../text/format';
import { briefingOf, DEFAULT_PROMPT, GROUND_RULES } from '../agents/briefing';
import { agentLaunch } from '../agents/program';
import { closeItem, type LiveTurn, liveTurns, loadSaved, openRecorder, save } from './conversation';

export const HandRequest = z.strictObject({
  id: z.string().min(1),
  prompt: z.string().optional().describe('What to ask Codex; in a thread that exists, a follow-up'),
  reply: z.boolean().optional().describe('Send the answer to the peer as a reply'),
  canApprove: z.boolean().optional().describe('The caller will use `answerApproval`. Otherwise requests are declined'),
  automatic: z.boolean().optional().describe('Mark whatever this sends, so that it sets off no rule'),
});
type HandRequest = z.infer<typeof HandRequest>;

export const Handed = Conversation.extend({ outcome: z.enum(['completed', 'stopped']) });
export type Handed = z.infer<typeof Handed>;

function lockTurn(engine: Engine, record: TransferRecord) {
  const release = tryLock(turnLock(engine.store(), record));
  if (release) return release;
  throw notYet('codex-busy', 'Codex is still working on this transfer.', {
    fix: 'Wait for it to finish, or stop it where it was started.',
  });
}

async function takeTurn(
  engine: Engine,
  record: TransferRecord,
  request: HandRequest,
  live: LiveTurn,
  signal: AbortSignal,
) {
  const { saved } = live;
  const recorder = openRecorder(engine, record, saved);
  const prompt = request.prompt?.trim() || DEFAULT_PROMPT;
  const approve = ({ id }: CodexItem) => new Promise<boolean>((resolve) => live.approvals.set(id, resolve));
  recorder.put({ id: randomUUID(), kind: 'prompt', status: 'done', text: prompt });
  try {
    const { runTurn } = await import('./turn');
    const transfer = showTransfer(engine.store(), { id: record.ref });
    saved.answer = await runTurn({
      ...agentLaunch(engine, 'codex', request.automatic ?? false),
      cwd: record.dir,
      instructions: GROUND_RULES,
      threadId: saved.threadId,
      briefing: briefingOf(transfer),
      readsUnasked: transfer.fileCount > 0 && !request.canApprove,
      prompt,
      signal,
      onStarted(threadId) {
        saved.threadId = threadId;
        recorder.store();
      },
      onItem: recorder.put,
      approve: request.canApprove ? approve : undefined,
    });
    return 'completed';
  } catch (error) {
    if (signal.aborted) return 'stopped';
    const problem = problemOf(error);
    recorder.put({ id: randomUUID(), kind: 'problem', status: 'failed', text: problem.message, problem });
    throw error;
  } finally {
    recorder.closeOpenItems();
    recorder.store();
  }
}

/** Gives a received transfer to Codex, or follows up in its thread, and returns when the turn has ended. */
export async function hand(engine: Engine, request: HandRequest, call: Call = {}): Promise<Handed> {
  const record = findRecord(engine.store(), request.id, 'inbox');
  const { ref: id, transferId } = record;
  // A turn takes minutes, so an answer that could go nowhere is refused first.
  if (request.reply) peerToAnswer(engine, record);
  const release = lockTurn(engine, record);

  const live: LiveTurn = { saved: { items: [] }, stop: new AbortController(), approvals: new Map() };
  let outcome: Handed['outcome'];
  try {
    const { threadId, items } = loadSaved(record);
    live.saved = { threadId, items: items.map(closeItem) };
    liveTurns.set(record.dir, live);
    // A lane to itself: a turn can wait on a person for hours, and must hold up nothing else.
    outcome = await engine.scheduler.run({ key: `codex:${id}`, lane: `codex:${id}` }, (closing) =>
      untilRemoved(engine, record, (removed) =>
        withAnySignal([closing, removed, live.stop.signal, call.signal], (signal) =>
          takeTurn(engine, record, request, live, signal),
        ),
      ),
    );
  } finally {
    liveTurns.delete(record.dir);
    release();
    engine.bus.publish({ type: 'codex', transferId });
  }

  const { items, answer } = live.saved;
  const handed = { transferId, state: 'idle', items, answer, outcome } as const;
  if (outcome === 'stopped') return handed;
  await markRead(engine, { id });
  const sent = request.reply ? await sendAnswer(engine, { id, automatic: request.automatic }, call) : undefined;
  return { ...handed, sentAs: sent?.transferId };
}

export async function sendAnswer(engine: Engine, { id, automatic }: { id: string; automatic?: boolean }, call: Call) {
  const record = findRecord(engine.store(), id, 'inbox');
  const release = lockTurn(engine, record);
  try {
    const saved = loadSaved(record);
    if (saved.answer === undefined) {
      throw refused('codex-no-answer', 'Codex has given no answer to send.', {
        fix: 'Hand it the transfer and let it finish.',
      });
    }
    if (saved.sentAs) throw refused('answer-sent', `This answer has been sent already, as ${shortId(saved.sentAs)}.`);
    const sent = await replyWithText(engine, { id: record.ref, automatic }, saved.answer, call);
    save(record, { ...saved, sentAs: sent.transferId });
    return sent;
  } finally {
    release();
    engine.bus.publish({ type: 'codex', transferId: record.transferId });
  }
}
