import path from 'node:path';
import * as z from 'zod';
import type { Engine } from '../engine';
import { markRead } from '../inbox/acknowledge';
import { permanentFailure, replyFailure } from '../outbox/control';
import type { Sent } from '../outbox/send';
import { findRecord } from '../store/find';
import { overdueAt } from '../store/overdue';
import { listRefs, loadRecord, parseRef, type TransferRecord } from '../store/record';
import { isRunOpen, isSending, runOf, stateOf } from '../store/state';
import { Transfer } from '../store/transfer';
import type { Call } from '../system/call';
import { misuse, notYet, Problem, problemOf, refused } from '../system/errors';
import { fullPath } from '../system/files';
import { giveTask, TaskRequest } from '../tasks/give';
import { isOverdue, shortId } from '../text/format';
import { apply, ApplyRequest } from '../workcopy/apply';
import { Applied } from '../workcopy/outcome';
import { collectUntil } from './collect-until';

export const AskRequest = TaskRequest.extend({
  apply: z
    .boolean()
    .optional()
    .describe('Apply the reply’s changes if its run finished, holding what an agent may not write'),
  timeoutSeconds: z.number().nonnegative().optional().describe('Stop waiting after this long. The task runs on'),
});

export const Asked = Transfer.extend({
  applied: Applied.optional().describe(
    'With `apply`, if there were finished changes. A conflict leaves `written` false',
  ),
  notApplied: Problem.optional().describe('With `apply`, why there were changes and they could not be applied'),
});
export type Asked = z.infer<typeof Asked>;

/** A run that ended as its machine shut down has stored its reply, which leaves only after a restart. */
const UNFINISHED_REPLY_MS = 20_000;

/** The reply that ends a sent task's run, once it is here. Throws if none is coming. */
function replyOfRun(engine: Engine, sent: TransferRecord, hasCollected: boolean): TransferRecord | undefined {
  const store = engine.store();
  const run = runOf(sent);
  const named = run?.replyId === undefined ? undefined : loadRecord(store, `inbox/${run.replyId}`);
  // The ID is the peer's word, and must not pass off another's transfer as the answer.
  const reply = named?.peerId === sent.peerId ? named : undefined;
  if (reply ?? !hasCollected) return reply;
  const failure = permanentFailure(sent) ?? replyFailure(sent);
  if (failure) throw failure;
  const params = { peer: sent.peer, id: shortId(sent.transferId), transferId: sent.transferId };
  if (isOverdue({ overdueAt: overdueAt(store, sent) })) {
    throw notYet('timed-out', `The run for ${params.id} is past its time limit, and ${params.peer} has said no more.`, {
      fix: `Check that Waybill is running there. \`waybill wait ${params.id} --for reply\` waits for the work so far.`,
      params: { transferId: sent.transferId, state: 'working' },
    });
  }
  if (!run || isRunOpen(run)) return undefined;
  if (run.state === 'none') {
    throw refused('no-rule', `${params.peer} has ${params.id}, but no rule there will answer it.`, {
      fix: `On ${params.peer}, \`waybill peer on-arrival ${engine.settings.read().name} --claude --work ~/work\` sets one, and \`waybill rerun ${params.id}\` runs it.`,
      params,
    });
  }
  // This throws that the reply is in quarantine, and how to release it.
  if (listRefs(store, ['quarantine']).some((ref) => parseRef(ref)?.transferId === run.replyId))
    return findRecord(store, run.replyId ?? '', 'inbox');
  const heardAt = Date.parse(sent.events.at(-1)?.at ?? '');
  if (run.state === 'done' || Date.now() - heardAt < UNFINISHED_REPLY_MS) return undefined;
  throw refused(
    'run-ended',
    `The run for ${params.id} did not finish on ${params.peer}, and its reply has yet to arrive.`,
    {
      fix: `\`waybill wait ${params.id} --for reply\` waits for the work so far.`,
      params,
    },
  );
}

/** The folder that a task's files came from: the one folder that was sent, or the parent of its loose files. */
function sourceOf({ paths, roots, rootCount, project }: Sent & { paths: string[] }, relativeTo: string | undefined) {
  const [first] = paths.map(fullPath);
  if (first === undefined) return undefined;
  if (project) return first;
  const parents = new Set(paths.map((one) => (relativeTo ? fullPath(relativeTo) : path.dirname(fullPath(one)))));
  const [parent] = parents;
  if (parent === undefined || parents.size > 1) return undefined;
  return rootCount === 1 && roots[0]?.endsWith('/') ? path.join(parent, roots[0]) : parent;
}

/** Nobody has seen these changes, so they are applied with an agent's rights, whoever asked. */
async function applyReply(engine: Engine, reply: Transfer, dir: string | undefined, call: Call) {
  try {
    if (dir === undefined && !reply.project) {
      throw misuse(
        'no-working-copy',
        `Waybill knows no one folder that the files of ${shortId(reply.transferId)} belong in.`,
        {
          fix: `\`waybill apply ${shortId(reply.transferId)} DIR\` puts them in one.`,
        },
      );
    }
    return {
      applied: await apply(engine, ApplyRequest.parse({ id: reply.ref, dir }), {
        signal: call.signal,
        caller: 'agent',
      }),
    };
  } catch (error) {
    // The answer must not be lost with it.
    return { notApplied: problemOf(error) };
  }
}

/** Gives a task, waits for the reply that ends its run, and marks that read. `call.transferId` names the task. */
export async function ask(engine: Engine, request: z.infer<typeof AskRequest>, call: Call): Promise<Asked> {
  const { apply: isToApply, timeoutSeconds, ...task } = request;
  const store = engine.store();
  const sent = await giveTask(engine, task, call);
  const found = (hasCollected: boolean) => replyOfRun(engine, findRecord(store, sent.ref), hasCollected);
  const record = await collectUntil(engine, found, timeoutSeconds, call);
  if (!record) {
    const id = shortId(sent.transferId);
    const task = findRecord(store, sent.ref);
    const what = isSending(task)
      ? `The task ${id} has not left for ${sent.peer} yet, and stays queued.`
      : `${sent.peer} has not answered ${id} yet, and the task is left to run.`;
    throw notYet('timed-out', what, {
      fix: `\`waybill wait ${id} --for reply\` waits for it, and \`waybill cancel ${id}\` stops it.`,
      params: { transferId: sent.transferId, state: runOf(task)?.state ?? stateOf(task) },
    });
  }
  const reply = await markRead(engine, { id: record.ref });
  const dir = sourceOf(sent, task.relativeTo);
  // A version with no changes of its own may still bring those of an earlier round.
  const mayChangeFiles = (reply.changeCount ?? 0) > 0 || (!!reply.project && dir !== undefined);
  if (!isToApply || reply.unfinished || !mayChangeFiles) return reply;
  return { ...reply, ...(await applyReply(engine, reply, dir, call)) };
}
