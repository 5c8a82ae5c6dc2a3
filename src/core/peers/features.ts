import { version } from '../../../package.json';
import type { Engine } from '../engine';
import { type Feature, FEATURES } from '../envelope/announcement';
import type { Manifest } from '../envelope/manifest';
import type { Peer } from '../settings/schema';
import { pairingWith, type Trust } from '../settings/trust';
import { refused } from '../system/errors';
import { printableLine } from '../text/printable';

/* Each hello and ack says which Waybill made it and what that can do. An ordinary transfer needs no feature. */

/** False until the peer has said so under its pinned key. */
export function peerHas({ trust }: Pick<Engine, 'trust'>, peer: Pick<Peer, 'id'>, feature: Feature): boolean {
  return pairingWith(trust.read(), peer.id)?.announced?.features.includes(feature) ?? false;
}

export function requireFeature(engine: Pick<Engine, 'trust'>, peer: Pick<Peer, 'id' | 'name'>, feature: Feature): void {
  if (peerHas(engine, peer, feature)) return;
  const params = { peer: peer.name, feature };
  const pairing = pairingWith(engine.trust.read(), peer.id);
  if (!pairing?.key || (pairing.hello && !pairing.announced)) {
    throw refused('not-paired', `${peer.name} is not paired yet, and ${FEATURES[feature]} need that.`, {
      fix: 'See `waybill doctor`.',
      params,
    });
  }
  throw refused('upgrade-peer', `The Waybill on ${peer.name} does not take ${FEATURES[feature]}.`, {
    fix: `Please upgrade ${peer.name} to ${version}, and restart the app or \`waybill watch\` there.`,
    params,
  });
}

/** Records what a hello or an ack says of its sender, if the pinned key signed it. */
export function recordAnnouncement(draft: Trust, peerId: string, message: Manifest): void {
  const pairing = pairingWith(draft, peerId);
  if (!pairing?.key || pairing.key !== message.signature?.publicKey) return;
  const heard = { version: message.version && printableLine(message.version), features: message.features ?? [] };
  const known = pairing.announced;
  // Acks repeat it, and rewriting the file for each would cost a sync.
  if (known && known.version === heard.version && known.features.join() === heard.features.join()) return;
  // A message from before an upgrade may arrive after one from since.
  if (known && Date.parse(message.createdAt) < Date.parse(known.at)) return;
  pairing.announced = { ...heard, at: message.createdAt };
}
