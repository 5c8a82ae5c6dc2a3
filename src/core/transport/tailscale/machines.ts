import { misuse, notYet, WaybillError } from '../../system/errors';
import type { Address } from '../transport';
import { connectedSelf, type Daemon, type Peer } from './daemon';
import { nodeExpired, peerOffline } from './problems';

export interface Tailnet {
  self: Peer;
  peers: Peer[];
  targets: string[];
  /** Why there are no targets, if Taildrop is turned off. */
  turnedOff?: WaybillError;
}

export async function readTailnet(daemon: Daemon): Promise<Tailnet> {
  const status = await daemon.status();
  const tailnet = { self: connectedSelf(status), peers: status.peers, targets: [] };
  try {
    return { ...tailnet, targets: await daemon.targets() };
  } catch (error) {
    if (error instanceof WaybillError && error.code === 'taildrop-off') return { ...tailnet, turnedOff: error };
    throw error;
  }
}

export const isTarget = ({ targets }: Tailnet, peer: Peer) =>
  [peer.nodeId, ...peer.addresses].some((key) => targets.includes(key));

/** Why Taildrop will never send to this peer, however long we wait. */
export function obstacle(tailnet: Tailnet, peer: Peer): WaybillError | undefined {
  if (isTarget(tailnet, peer)) return undefined;
  if (tailnet.turnedOff) return tailnet.turnedOff;
  const { node, os } = peer;
  const notYours = (reason: string, what: string) =>
    misuse('node-not-yours', `${what}, and Taildrop works only between one person's own machines.`, {
      fix: 'If Waybill runs there, connect to it directly: `waybill peer add NAME --direct`.',
      params: { node, reason },
    });
  if (tailnet.self.tagged) return notYours('self-tagged', 'This machine is tagged');
  if (peer.tagged) return notYours('tagged', `${node} is tagged`);
  if (peer.owner !== tailnet.self.owner) return notYours('other-owner', `${node} is someone else's`);
  if (os !== 'tvOS') return undefined;
  return misuse('node-unsupported', `${node} runs ${os}, which has no Taildrop.`, {
    fix: 'Pick another machine.',
    params: { node, os },
  });
}

/** Why a peer that is not online can't be reached. */
export const whyAway = ({ node, expired }: Peer) => (expired ? nodeExpired(node) : peerOffline(node));

/** By ID if the address has one, and then never by name: whichever has the name now is another machine. */
export function findPeer(tailnet: Tailnet, { node, nodeId }: Address): Peer {
  const typed = node.toLowerCase().replace(/\.$/, '');
  const matches = (peer: Peer) =>
    nodeId
      ? peer.nodeId === nodeId
      : [peer.node, peer.dnsName, ...peer.addresses].some((name) => name.toLowerCase() === typed);
  if (matches(tailnet.self)) {
    throw misuse('node-is-self', `${node} is this machine, and Taildrop can't send to itself.`, {
      fix: 'For another agent on this machine, add the peer with `--folder DIR`.',
      params: { node },
    });
  }
  // A machine shared from another tailnet may have the same first label as one of ours.
  const found = tailnet.peers.filter(matches);
  const peer = found.find((each) => isTarget(tailnet, each)) ?? found[0];
  if (peer) return peer;
  throw nodeId ? nodeGone(node) : nodeUnknown(tailnet, node);
}

const nodeGone = (node: string) =>
  notYet('node-gone', `Tailscale no longer shows this side the machine that was ${node}.`, {
    fix: 'Access rules may hide it, it may have been removed, or one of the two may be logged in to another tailnet. If it was reinstalled or replaced, run `waybill peer pair NAME --node NODE`.',
    params: { node },
  });

function nodeUnknown(tailnet: Tailnet, node: string): WaybillError {
  const pairs = Array.from(node.toLowerCase().matchAll(/(?=(..))/g), ([, pair = '']) => pair);
  const likeness = (name: string) => pairs.filter((pair) => name.includes(pair)).length;
  const named = tailnet.peers.filter(({ dnsName }) => dnsName);
  const unnamed = tailnet.peers.flatMap(({ node, dnsName }) => (dnsName ? [] : node)).join(', ');
  const near = named
    .map((peer) => peer.node)
    .sort((a, b) => likeness(b) - likeness(a) || a.localeCompare(b))
    .slice(0, 5)
    .join(', ');
  const fixes = [
    near ? `Give \`--node\` one of these: ${near}.` : 'Log in to Tailscale on the other machine.',
    'If the name is right, access rules may hide that machine from this one.',
    unnamed && `Those with whom this machine is shared have no names here, so give such a one's address: ${unnamed}.`,
  ];
  return misuse('node-unknown', `Tailscale shows this side no machine called ${node}.`, {
    fix: fixes.filter(Boolean).join(' '),
    params: { node, near },
  });
}
