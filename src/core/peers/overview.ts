import * as z from 'zod';
import type { Engine } from '../engine';
import { Identity } from '../envelope/refusal';
import { Peer } from '../settings/schema';
import { queuedFor } from '../store/due';
import { Problem, problemOf } from '../system/errors';
import { usesTaildrop } from './choose';
import { partiesWith, routeTo } from './reach';
import { describeRequests, RequestView } from './requests';
import { pairingWith } from './trust';

export const PeerView = z.object({
  ...Peer.shape,
  identity: Identity,
  isDefault: z.boolean(),
  pairing: z
    .enum(['done', 'waiting', 'none'])
    .describe('`waiting` until the peer has answered our newest hello; `none` for a plain peer'),
  toAddUs: z.string().optional().describe('The command that the peer has yet to run, if we have had no hello from it'),
  online: z.boolean(),
  waiting: z.number().describe('How many sends are queued for it'),
  problem: Problem.optional().describe('Why it can’t be reached now'),
});
export type PeerView = z.infer<typeof PeerView>;

export const PeerList = z.object({
  self: z.object({ name: z.string(), node: z.string() }),
  peers: z.array(PeerView),
  requests: z.array(RequestView),
});
export type PeerList = z.infer<typeof PeerList>;

function commandToAddUs(engine: Engine, peer: Peer): string {
  const { name, node } = partiesWith(engine, peer).sender;
  return `waybill peer add ${name} --node ${node}${peer.folder ? ` --folder "${peer.folder}"` : ''}`;
}

export async function describePeer(engine: Engine, peer: Peer): Promise<PeerView> {
  const reached = await routeTo(engine, peer).then(
    (route) => ({ ...route.node, online: true }),
    (error: unknown) => ({ online: false, problem: problemOf(error) }),
  );
  const pairing = pairingWith(engine.trust.read(), peer.id);
  return {
    ...peer,
    ...reached,
    waiting: queuedFor(engine.store(), peer.id).length,
    identity: pairing?.key ? 'proven' : 'claimed',
    isDefault: engine.settings.read().peers[0]?.id === peer.id,
    pairing: pairing?.key && !pairing.hello ? 'done' : 'waiting',
    toAddUs: pairing?.key || pairing?.seen.length ? undefined : commandToAddUs(engine, peer),
    ...(peer.via === 'plain' && { identity: 'unknown', pairing: 'none', toAddUs: undefined }),
  };
}

export async function describePeers(engine: Engine): Promise<PeerList> {
  const settings = engine.settings.read();
  const { name, node, peers } = settings;
  return {
    self: { name, node: (usesTaildrop(settings) && engine.trust.read().self?.node) || node },
    peers: await Promise.all(peers.map((peer) => describePeer(engine, peer))),
    requests: describeRequests(engine),
  };
}
