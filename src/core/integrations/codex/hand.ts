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
import { closeItem, type LiveTurn, liveTurns, loadSaved, openRecorder, save, sentAsOf } from './conversation';
import type { Turn } from './turn';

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

/** What differs from one turn to the next. `prompt` is how the turn is shown. */
type Request = Omit<Turn, 'configDir' | 'signal' | 'approve'> & {
  prompt: string;
  canApprove?: boolean;
  byRule?: boolean;
};

async function recordTurn(
  engine: Engine,
  record: TransferRecord,
  request: Request,
  live: LiveTurn,
  signal: AbortSignal,
) {
  const { saved } = live;
  const recorder = openRecorder(engine, record, saved);
  const approve = ({ id }: CodexItem) => new Promise<boolean>((resolve) => live.approvals.set(id, resolve));
  recorder.put({ id: randomUUID(), kind: 'prompt', status: 'done', text: request.prompt });
  try {
    const { runTurn } = await import('./turn');
    saved.answer = await runTurn({
      ...request,
      configDir: engine.configDir,
      signal,
      onStarted(threadId) {
        saved.threadId = threadId;
        recorder.store();
        request.onStarted?.(threadId);
      },
      onItem(item) {
        recorder.put(item);
        request.onItem?.(item);
      },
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

/** Runs a turn about a transfer, and keeps its steps with that transfer, where the window shows them. */
export async function takeTurn(
  engine: Engine,
  record: TransferRecord,
  request: Request,
  stop?: AbortSignal,
): Promise<Handed> {
  const { ref, transferId } = record;
  const release = lockTurn(engine, record);
  const live: LiveTurn = { saved: { items: [] }, stop: new AbortController(), approvals: new Map() };
  try {
    const { threadId, items } = loadSaved(record);
    live.saved = { threadId, items: items.map(closeItem), byRule: request.byRule };
    liveTurns.set(record.dir, live);
    // A lane to itself: a turn can wait on a person for hours, and must hold up nothing else.
    const outcome = await engine.scheduler.run({ key: `codex:${ref}`, lane: `codex:${ref}` }, (closing) =>
      untilRemoved(engine, record, (removed) =>
        withAnySignal([closing, removed, live.stop.signal, stop], (signal) =>
          recordTurn(engine, record, request, live, signal),
        ),
      ),
    );
    return { transferId, state: 'idle', items: live.saved.items, answer: live.saved.answer, outcome };
  } finally {
    liveTurns.delete(record.dir);
    release();
    engine.bus.publish({ type: 'codex', transferId });
  }
}

/** Gives a received transfer to Codex, or follows up in its thread, and returns when the turn has ended. */
export async function hand(engine: Engine, request: HandRequest, call: Call = {}): Promise<Handed> {
  const record = findRecord(engine.store(), request.id, 'inbox');
  const { automatic, canApprove } = request;
  const id = record.ref;
  // A turn takes minutes, so an answer that could go nowhere is refused first.
  if (request.reply) peerToAnswer(engine, record);
  const transfer = showTransfer(engine.store(), { id });
  const prompt = request.prompt?.trim() || DEFAULT_PROMPT;
  const turn: Request = {
    ...agentLaunch(engine, 'codex', automatic ?? false),
    cwd: record.dir,
    instructions: GROUND_RULES,
    threadId: loadSaved(record).threadId,
    readsUnasked: transfer.fileCount > 0 && !canApprove,
    messages: (isResumed) => (isResumed ? [prompt] : [briefingOf(transfer), prompt]),
    prompt,
    canApprove,
  };
  const handed = await takeTurn(engine, record, turn, call.signal);
  if (handed.outcome === 'stopped') return handed;
  await markRead(engine, { id });
  const sent = request.reply ? await sendAnswer(engine, { id, automatic }, call) : undefined;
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
    const sentAs = sentAsOf(record, saved);
    if (sentAs) throw refused('answer-sent', `This answer has been sent already, as ${shortId(sentAs)}.`);
    const sent = await replyWithText(engine, { id: record.ref, automatic }, saved.answer, call);
    save(record, { ...saved, sentAs: sent.transferId });
    return sent;
  } finally {
    release();
    engine.bus.publish({ type: 'codex', transferId: record.transferId });
  }
}
