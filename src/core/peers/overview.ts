import * as z from 'zod';
import type { Engine } from '../engine';
import { Identity } from '../envelope/refusal';
import { Peer } from '../settings/schema';
import { isPaired, pairingWith } from '../settings/trust';
import { queuedFor } from '../store/due';
import { Problem, problemOf } from '../system/errors';
import { directFlags, fingerprintOf, ownFingerprint } from './direct';
import { partiesWith, routeTo } from './reach';
import { describeRequests, RequestView } from './requests';

export const PeerView = z.object({
  ...Peer.shape,
  identity: Identity,
  isDefault: z.boolean(),
  pairing: z
    .enum(['done', 'waiting', 'none'])
    .describe('`waiting` until the peer has answered our newest hello; `none` for a plain peer'),
  toAddUs: z.string().optional().describe('The command that the peer has yet to run, if we have had no hello from it'),
  fingerprint: z.string().optional().describe('Of its pinned key'),
  shownFingerprint: z
    .string()
    .optional()
    .describe('Of another key that a direct peer’s node has shown. Only a comparison with the other side proves it'),
  version: z.string().optional().describe('Of its Waybill, as it last said. Versions before 0.3 do not say'),
  features: z.array(z.string()).optional(),
  online: z.boolean(),
  waiting: z.number().describe('How many sends are queued for it'),
  problem: Problem.optional().describe('Why it can’t be reached now'),
});
export type PeerView = z.infer<typeof PeerView>;

export const PeerList = z.object({
  self: z.object({ name: z.string(), node: z.string(), fingerprint: z.string() }),
  peers: z.array(PeerView),
  requests: z.array(RequestView),
});
export type PeerList = z.infer<typeof PeerList>;

function commandToAddUs(engine: Engine, peer: Peer): string {
  const { name, node } = partiesWith(engine, peer).sender;
  const route = peer.via === 'direct' ? ` ${directFlags(engine)}` : peer.folder ? ` --folder "${peer.folder}"` : '';
  return `waybill peer add ${name} --node ${node}${route}`;
}

export async function describePeer(engine: Engine, peer: Peer): Promise<PeerView> {
  const reached = await routeTo(engine, peer).then(
    (route) => ({ ...route.node, online: true }),
    (error: unknown) => ({ online: false, problem: problemOf(error) }),
  );
  const pairing = pairingWith(engine.trust.read(), peer.id);
  const isDone = isPaired(pairing);
  const isRefused = 'problem' in reached && reached.problem.code === 'direct-refused';
  const hasOurLine = pairing?.linesExchanged && !isRefused;
  // A direct peer's key is pinned before it has heard of us.
  const hasAddedUs =
    (peer.via === 'direct' ? isDone || reached.online || hasOurLine : pairing?.key) || pairing?.seen.length;
  const shown = engine.direct.shownKey(peer.id);
  return {
    ...peer,
    ...reached,
    waiting: queuedFor(engine.store(), peer.id).length,
    identity: pairing?.key ? 'proven' : 'claimed',
    version: pairing?.announced?.version,
    features: pairing?.announced?.features,
    isDefault: engine.settings.read().peers[0]?.id === peer.id,
    pairing: isDone ? 'done' : 'waiting',
    toAddUs: hasAddedUs ? undefined : commandToAddUs(engine, peer),
    fingerprint: pairing?.key && fingerprintOf(pairing.key),
    shownFingerprint: shown && fingerprintOf(shown),
    ...(peer.via === 'plain' && { identity: 'unknown', pairing: 'none', toAddUs: undefined }),
  };
}

/** This side as its peers know it. With only folder peers that is by the node in the settings, and not Tailscale's. */
export function describeSelf({ settings, trust }: Engine) {
  const { name, node, peers } = settings.read();
  const isOnTailnet = peers.some(({ via }) => via !== 'folder');
  return { name, node: (isOnTailnet && trust.read().self?.node) || node };
}

export async function describePeers(engine: Engine): Promise<PeerList> {
  const { peers } = engine.settings.read();
  return {
    self: { ...describeSelf(engine), fingerprint: ownFingerprint(engine) },
    peers: await Promise.all(peers.map((peer) => describePeer(engine, peer))),
    requests: describeRequests(engine),
  };
}
