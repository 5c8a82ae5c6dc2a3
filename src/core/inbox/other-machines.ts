import type { Engine } from '../engine';
import { type Ack, isTransfer, type Manifest } from '../envelope/manifest';
import { withMessages } from '../peers/messages';
import { noteElsewhere, noteOwnAddress, otherNodeOf } from '../peers/moves';
import { reach } from '../peers/reach';
import { explain } from '../system/errors';
import { senderOfManifest } from './parties';

/**
 * Notes which machines a verified envelope went between. A transfer from a copy of the peer on another machine is
 * acknowledged there too, once, which is how that copy learns that the peer's replies go elsewhere.
 */
export async function noteMachines(engine: Engine, { manifest, sha256 }: { manifest: Manifest; sha256: string }) {
  const from = senderOfManifest(engine, manifest);
  if (from?.identity !== 'proven') return;
  const { peer } = from;
  await noteOwnAddress(engine, peer, manifest);
  const other = otherNodeOf(engine.trust.read(), peer, manifest);
  if (!other) return;
  await noteElsewhere(engine, peer.id, other);
  if (!isTransfer(manifest) || peer.via !== 'taildrop') return;

  const { transferId } = manifest;
  const knownAt = { node: peer.node, nodeId: peer.nodeId };
  const ack: Ack = { transferId, envelopeSha256: sha256, state: 'verified', knownAt };
  const tell = async () =>
    withMessages(engine, peer, await reach(engine, { ...peer, ...other }), (send) => send({ kind: 'ack', ack }), false);
  engine.scheduler
    .run({ key: `elsewhere:${transferId}`, lane: 'elsewhere' }, tell)
    .catch((error: unknown) => engine.log(`Could not tell ${other.node}: ${explain(error).what}`));
}
