import { existsSync } from 'node:fs';
import * as z from 'zod';
import type { Engine } from '../engine';
import type { SharedListing } from '../envelope/request';
import { deleteMany } from '../history/remove';
import { save } from '../history/save';
import { markSeen } from '../history/unread';
import { permanentFailure } from '../outbox/control';
import { choosePeer } from '../peers/choose';
import { checkAnswer, denialOf, requestOf, sendRequest, sharedPath } from '../shares/request';
import { findRecord } from '../store/find';
import type { TransferRecord } from '../store/record';
import { isConfirmed, isSending } from '../store/state';
import { answerTo } from '../store/threads';
import { describeTransfer, Transfer } from '../store/transfer';
import type { Call } from '../system/call';
import { misuse, notYet } from '../system/errors';
import { fullPath, makeDestination } from '../system/files';
import { shortId } from '../text/format';
import { collectUntil } from './collect-until';

/* `get` from start to end: ask, collect until the answer has come, check it, and save it. */

export const Got = Transfer.extend({
  saved: z.array(z.string()),
  held: z.array(z.string()).optional().describe('Not saved, on a surface that holds some files back'),
  renamed: z.array(z.object({ path: z.string(), savedAs: z.string() })).optional(),
});
export type Got = z.infer<typeof Got>;

interface Waiting {
  timeoutSeconds?: number;
}

/** Says how far the request is known to have got. */
function unanswered(record: TransferRecord, fix?: string) {
  const { peer, transferId } = record;
  const stage = isSending(record) ? 'queued' : isConfirmed(record.events) ? 'arrived' : 'sent';
  const what = {
    queued: `${peer} can't be reached, so the request has not left.`,
    sent: `${peer} has not collected the request. The app or \`waybill watch\` must be running there.`,
    arrived: `${peer} has the request, and its answer has not come yet. The app or \`waybill watch\` answers there.`,
  }[stage];
  return notYet('timed-out', what, { fix, params: { peer, transferId, stage } });
}

/** The reply to a request, or nothing if time runs out first. */
function awaitAnswer(engine: Engine, id: string, { timeoutSeconds }: Waiting, call: Call) {
  const store = engine.store();
  const outcome = (hasCollected: boolean) => {
    const record = findRecord(store, id, 'outbox');
    const answer = answerTo(store, record);
    if (answer) return findRecord(store, answer.by, 'inbox');
    const failure = denialOf(record) ?? (hasCollected ? permanentFailure(record) : undefined);
    if (failure) throw failure;
    return undefined;
  };
  return collectUntil(engine, outcome, timeoutSeconds, call);
}

type Wanted = { from: string; path: string } | { id: string };

async function requestFor(engine: Engine, wanted: Wanted, call: Call): Promise<TransferRecord> {
  if ('id' in wanted) return findRecord(engine.store(), wanted.id, 'outbox');
  const peer = choosePeer(engine.settings.read(), wanted.from);
  const path = sharedPath(wanted.path);
  if (!path) {
    throw misuse('bad-input', 'Name a share, or a path in one.', {
      fix: `\`waybill get ${peer.name}: --list\` shows them.`,
    });
  }
  return findRecord(engine.store(), await sendRequest(engine, peer, { path }, call), 'outbox');
}

/** Without `dir` the files stay in the inbox, unread. A request outlives a timeout, and its `id` resumes the wait. */
export async function get(engine: Engine, input: Wanted & Waiting & { dir?: string }, call: Call): Promise<Got> {
  const store = engine.store();
  const { dir } = input;
  // Found out now, and not after the download.
  if (dir !== undefined && existsSync(fullPath(dir))) makeDestination(fullPath(dir));
  const record = await requestFor(engine, input, call);
  const request = requestOf(record);
  const reply = await awaitAnswer(engine, record.transferId, input, call);
  if (!reply) {
    const id = shortId(record.transferId);
    const target = dir === undefined || dir === '.' ? id : `${id} "${dir}"`;
    const fix = `\`waybill get ${target}\` goes on waiting, and \`waybill cancel ${id}\` drops a queued request.`;
    throw unanswered(findRecord(store, record.ref), fix);
  }
  checkAnswer(request, reply);
  if (dir === undefined) return { ...describeTransfer(store, reply), saved: [] };
  const { saved, held, renamed } = await save(engine, { id: reply.ref, dir }, call);
  await markSeen(engine, { ids: [reply.ref] });
  return { ...describeTransfer(store, findRecord(store, reply.ref)), saved, held, renamed };
}

/** One page of a folder. A listing is of no use later, so it is not queued and leaves nothing in this side's history. */
export async function listShared(
  engine: Engine,
  input: { from: string; path: string; cursor?: string } & Waiting,
  call: Call,
): Promise<SharedListing> {
  const peer = choosePeer(engine.settings.read(), input.from);
  const request = { path: sharedPath(input.path), list: true, cursor: input.cursor };
  const id = await sendRequest(engine, peer, request, call);
  const ids = [`outbox/${id}`];
  try {
    const reply = await awaitAnswer(engine, id, input, call);
    if (!reply) throw unanswered(findRecord(engine.store(), id, 'outbox'));
    const { entries = [], next, leftOut } = checkAnswer(request, reply);
    if (!describeTransfer(engine.store(), reply).unread) ids.push(reply.ref);
    return { entries, next, leftOut };
  } finally {
    await deleteMany(engine, { ids, forGood: true }, {});
  }
}
