import type { Engine } from '../engine';
import type { Manifest, Party } from '../envelope/manifest';
import type { Peer } from '../settings/schema';
import { editPairing, type Pairing, pairingWith, type TailnetNode, type Trust } from '../settings/trust';
import type { FixableProblem } from '../system/errors';
import { asArgument } from './requests';

/*
 * A home that is copied to a new machine keeps its key, so its sends are proven. But each peer goes on sending to the old
 * machine, which may still be running. A key alone never redirects a peer: both sides record what they see, and name the
 * one command that does.
 */

/** A machine that has sent nothing for this long is no longer mentioned. */
const SIGHTING_LIFE_MS = 3 * 24 * 3_600_000;
const SIGHTING_RENEWED_MS = 3_600_000;

type Home = Pick<Engine, 'settings' | 'trust'>;

const isOnTailnet = ({ via }: Peer) => via === 'taildrop' || via === 'direct';

const nodeOf = ({ node, nodeId }: Omit<Party, 'name'>) => (nodeId ? { node, nodeId } : undefined);

/** Records what Tailscale calls this machine. If it is another than before, the peers still know the old one. */
export function setOwnNode(draft: Trust, self: TailnetNode): void {
  const before = draft.self;
  if (before && before.nodeId !== self.nodeId)
    for (const pairing of draft.pairings) if (pairing.key) pairing.knowsUsAt ??= before;
  draft.self = self;
}

/** Records that a peer's key has been used on another machine than the peer's. */
export async function noteElsewhere({ trust }: Pick<Engine, 'trust'>, peerId: string, { node, nodeId }: TailnetNode) {
  const known = pairingWith(trust.read(), peerId)?.elsewhere;
  if (known?.nodeId === nodeId && Date.now() - Date.parse(known.at) < SIGHTING_RENEWED_MS) return;
  await trust.update((draft) => {
    editPairing(draft, peerId).elsewhere = { node, nodeId, at: new Date().toISOString() };
  });
}

/** Records where a proven envelope shows that its sender delivers to us. */
export async function noteOwnAddress({ trust }: Pick<Engine, 'trust'>, peer: Peer, { recipient, ack }: Manifest) {
  const address = nodeOf(ack?.knownAt ?? recipient);
  const before = pairingWith(trust.read(), peer.id)?.knowsUsAt ?? trust.read().self;
  if (!isOnTailnet(peer) || !address || !before || before.nodeId === address.nodeId) return;
  await trust.update((draft) => {
    const pairing = editPairing(draft, peer.id);
    pairing.knowsUsAt = address;
    // It has followed us here. Its acks went to the old machine until now, so what it hasn't confirmed goes again.
    if (!ack?.knownAt) pairing.unsettled = 'replaced';
  });
}

/** The machine that a proven envelope was made on, if that is not the peer's. One from before it last paired is no news. */
export function otherNodeOf(trust: Trust, peer: Peer, { sender, createdAt }: Manifest): TailnetNode | undefined {
  const from = nodeOf(sender);
  const isOld = Date.parse(createdAt) < Date.parse(pairingWith(trust, peer.id)?.pairedAt ?? '');
  return isOnTailnet(peer) && peer.nodeId && from?.nodeId !== peer.nodeId && !isOld ? from : undefined;
}

function movedHere({ settings, trust }: Home, peer: Peer, { knowsUsAt }: Pairing): FixableProblem[] {
  const { self } = trust.read();
  if (!self || !knowsUsAt || knowsUsAt.nodeId === self.nodeId) return [];
  const { name } = settings.read();
  const command = `waybill peer pair ${name} --node ${asArgument(self.node)}`;
  return [
    {
      code: 'moved-here',
      message: `${peer.name} knows ${name} on another machine (${knowsUsAt.node}), so nothing from it arrives here, confirmations included.`,
      fix: `To use this machine, run \`${command}\` on ${peer.name}. Then stop Waybill on the one that you no longer use.`,
      params: { peer: peer.name, name, node: knowsUsAt.node, ownNode: self.node },
    },
  ];
}

function peerElsewhere(peer: Peer, { elsewhere }: Pairing): FixableProblem[] {
  if (!elsewhere || elsewhere.nodeId === peer.nodeId || Date.now() - Date.parse(elsewhere.at) > SIGHTING_LIFE_MS)
    return [];
  const { name, node } = peer;
  const other = asArgument(elsewhere.node);
  return [
    {
      code: 'peer-elsewhere',
      message: `${name}'s key is in use on ${other}, but all that is sent to ${name} goes to ${node}.`,
      fix: `If ${name} has moved to ${other}, run \`waybill peer pair ${name} --node ${other}\`. If ${other} is its old machine, stop Waybill there.`,
      params: { peer: name, node, otherNode: other },
      mend: { operation: 'pairPeer', input: { name, node: other } },
    },
  ];
}

/** What is wrong because this side, or a peer, is on another machine than the other thinks. */
export function moveProblems(home: Home): FixableProblem[] {
  const peers = home.settings.read().peers.filter(isOnTailnet);
  return peers.flatMap((peer) => {
    const pairing = pairingWith(home.trust.read(), peer.id);
    return pairing ? [...movedHere(home, peer, pairing), ...peerElsewhere(peer, pairing)] : [];
  });
}
