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
import { copiesSharing } from '../workcopy/destination-of';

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

/** The folder that this side last sent in a conversation, or else the only one that has the history of what it received. */
function workingCopyOf(store: Store, record: TransferRecord): string | undefined {
  const records = conversationRefs(store, record).flatMap((ref) => loadRecord(store, ref) ?? []);
  const newest = (area: string) => records.findLast((one) => one.area === area && readManifest(one)?.project);
  const sent = newest('outbox');
  if (sent) return copiesSharing(store, sent)[0];
  const received = newest('inbox');
  const copies = received ? copiesSharing(store, received) : [];
  return copies.length === 1 ? copies[0] : undefined;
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
