import * as z from 'zod';
import type { Engine } from '../engine';
import { peerToAnswer, reply } from '../outbox/reply';
import { dispatch, type Sent } from '../outbox/send';
import { choosePeer, plainPeer } from '../peers/choose';
import { requireFeature } from '../peers/features';
import { Parcel } from '../selection/gather';
import { findRecord } from '../store/find';
import { loadRecord, readManifest, type TransferRecord } from '../store/record';
import type { Store } from '../store/store';
import { conversationRefs } from '../store/threads';
import type { Call } from '../system/call';
import { misuse } from '../system/errors';
import { shortId } from '../text/format';
import { allCopies } from '../workcopy/copy';
import { History } from '../workcopy/history';
import { type Step, stepsOf } from '../workcopy/journal';

export const TaskRequest = Parcel.omit({ changes: true }).extend({
  note: z.string().regex(/\S/, 'must say what to do').describe('The instruction'),
  to: z.string().optional().describe('A peer’s name or alias; else the conversation’s peer, or the default one'),
  after: z
    .string()
    .trim()
    .min(1)
    .optional()
    .describe('Any transfer of a conversation to continue. With no `paths`, its working copy goes as it is now'),
});
export type TaskRequest = z.infer<typeof TaskRequest>;

/**
 * The folder that the user last sent in a conversation, or else the only one that they applied its transfers to. Sharing
 * its history is not enough: another copy may hold work that was never meant for this peer.
 */
function workingCopyOf(store: Store, record: TransferRecord): string | undefined {
  const records = conversationRefs(store, record).flatMap((ref) => loadRecord(store, ref) ?? []);
  const withVersions = records.filter((one) => readManifest(one)?.project);
  const known = allCopies(store);
  const copies = known.filter((copy) => copy.isPresent && !copy.state.isInTransit);
  const history = new History(store);
  const wasSentOn = (one: TransferRecord) =>
    known.some(({ key, state }) => state.isInTransit && key === history.exchangeOf(one)?.copy);
  // A run's reply comes from a task folder, which nobody named.
  const sent = withVersions.findLast((one) => one.area === 'outbox' && !readManifest(one)?.outcome && !wasSentOn(one));
  if (sent) {
    const key = history.exchangeOf(sent)?.copy;
    const copy = copies.find((one) => one.key === key);
    if (copy) return copy.dir;
    const params = { id: shortId(sent.transferId) };
    throw misuse('no-working-copy', `The folder that ${params.id} was sent from is gone, or has moved.`, {
      fix: 'Name the folder to send.',
      params,
    });
  }
  const isOfConversation = ({ transferId, status }: Step) =>
    status === 'done' && withVersions.some((one) => one.transferId === transferId);
  const [only, ...others] = copies.filter((copy) => !copy.state.isTaskFolder && stepsOf(copy).some(isOfConversation));
  return others.length === 0 ? only?.dir : undefined;
}

/** Sends a task. `paths` in the result are those that went, which for a follow-up may not have been named. */
export async function giveTask(
  engine: Engine,
  { to, after, ...given }: TaskRequest,
  call: Call,
): Promise<Sent & { paths: string[] }> {
  const store = engine.store();
  const settings = engine.settings.read();
  const earlier = after === undefined ? undefined : findRecord(store, after);
  const peer = earlier ? peerToAnswer(engine, earlier) : choosePeer(settings, to);
  if (to !== undefined && choosePeer(settings, to).id !== peer.id)
    throw misuse('bad-input', `That conversation is with ${peer.name}, not ${choosePeer(settings, to).name}.`);
  if (peer.via === 'plain') throw plainPeer(peer.name);
  requireFeature(engine, peer, 'tasks');

  const copy = earlier && given.paths.length === 0 && !given.stdinName ? workingCopyOf(store, earlier) : undefined;
  const parcel: Parcel = { ...given, ...(copy && { paths: [copy] }), changes: 'auto' };
  const sent = await (earlier
    ? reply(engine, { ...parcel, id: earlier.ref }, call)
    : dispatch(engine, { peer, parcel }, call));
  return { ...sent, paths: parcel.paths };
}
