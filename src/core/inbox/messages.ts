import path from 'node:path';
import type { Engine } from '../engine';
import { isTransfer, type Manifest } from '../envelope/manifest';
import type { EnvelopeName } from '../envelope/name';
import { type Verification, verifyEnvelope } from '../envelope/verify';
import { quotesHash, recordAck } from '../outbox/acks';
import { requeueIfStreamDeclined } from '../outbox/stream';
import { peerAt, peerNamed } from '../peers/choose';
import { recordAnnouncement } from '../peers/features';
import { hearAnswer, hearHello, peerAnsweredBy } from '../peers/handshake';
import { isPaired, pairingWith } from '../settings/trust';
import { envelopeFile, loadRecord } from '../store/record';
import { withStaging } from '../store/store';
import type { FixableProblem } from '../system/errors';
import { fullPath, isWithin } from '../system/files';
import type { Arrival } from '../transport/transport';
import type { Staged } from './commit';
import { earlierWithId } from './duplicates';
import { senderOfManifest } from './parties';
import { receiveStop } from './stops';

/* Arrivals that don't become transfers: hellos, acks, stops, and envelopes for another name. */

const MAX_MESSAGE_BYTES = 4096;

export async function handleMessage(
  engine: Engine,
  staged: Staged,
  message: Verification & { ok: true },
): Promise<void> {
  const { manifest } = message;
  if (manifest.kind === 'stop') {
    receiveStop(engine, manifest);
    return;
  }
  await (manifest.kind === 'hello' ? receiveHello(engine, staged, message) : receiveAck(engine, manifest));
  // Last, since this very ack may have pinned its sender's key.
  const from = senderOfManifest(engine, manifest);
  if (from) await engine.trust.update((draft) => recordAnnouncement(draft, from.peer.id, manifest));
}

async function receiveHello(engine: Engine, { source, receivedAt }: Staged, hello: Verification & { ok: true }) {
  const { sender, transferId } = hello.manifest;
  const heard = {
    sender,
    hello: { transferId, envelopeSha256: hello.sha256 },
    key: hello.signer,
    at: receivedAt,
    folder: path.isAbsolute(source) ? path.dirname(source) : undefined,
  };
  // The peer is looked up under the lock, or a `peer add` at this very moment could miss both the hello and the request.
  const isNewRequest = await engine.trust.update((draft) =>
    hearHello(draft, heard, peerAt(engine.settings.read(), sender)),
  );
  if (isNewRequest) engine.bus.publish({ type: 'request', name: sender.name, node: sender.node });
}

async function receiveAck(engine: Engine, manifest: Manifest): Promise<void> {
  const { ack, sender, signature, transferId: messageId } = manifest;
  if (!ack) return;
  const greeted = peerAnsweredBy(engine.settings.read(), engine.trust.read(), manifest);
  if (greeted) {
    const pinned = await engine.trust.update((draft) => hearAnswer(draft, greeted, ack, signature?.publicKey));
    if (pinned) engine.bus.publish({ type: 'paired', peer: greeted.name });
    return;
  }
  const from = senderOfManifest(engine, manifest);
  if (from && (await requeueIfStreamDeclined(engine.store(), from.peer.id, ack))) return;
  if (!from || !recordAck(engine.store(), from, { ...ack, messageId }))
    engine.log(`Dropped an ack from ${sender.name} that matches nothing sent: ${ack.transferId}`);
}

/** A peer's hello or ack under another name than ours, or `gone`. Nothing if it is anything else. */
async function readMessage(engine: Engine, arrival: Arrival): Promise<Manifest | 'gone' | undefined> {
  if (arrival.size > MAX_MESSAGE_BYTES) return undefined;
  return withStaging(engine.store(), async (dir) => {
    if (!(await arrival.copyTo(envelopeFile({ dir })))) return 'gone';
    const verification = await verifyEnvelope(envelopeFile({ dir }), { maxUnpackedBytes: 0 });
    const { manifest } = verification;
    const isProven = verification.ok && senderOfManifest(engine, verification.manifest)?.identity === 'proven';
    return manifest && isProven && !isTransfer(manifest) ? manifest : undefined;
  });
}

/** A peer that has answered our hello knows our name, so anything else that it puts in our shared folder is for a third side. */
function isForThirdSide({ settings, trust }: Engine, { location }: Arrival, sender: string): boolean {
  const peer = peerNamed(settings.read(), sender);
  const pairing = peer && pairingWith(trust.read(), peer.id);
  return !!peer?.folder && isWithin(fullPath(peer.folder), location) && isPaired(pairing);
}

/**
 * An envelope for another name is left alone. It is a mistake, unless that name is a peer's (two may share one node) or
 * it is a transfer that is stored here. The exception is an ack that quotes what we sent: that is ours, from before a rename.
 */
export async function checkMisaddressed(
  engine: Engine,
  arrival: Arrival,
  { sender, recipient, transferId }: EnvelopeName,
): Promise<FixableProblem | undefined> {
  const settings = engine.settings.read();
  const store = engine.store();
  const named = peerNamed(settings, recipient);
  const collectsHere = named?.folder
    ? isWithin(fullPath(named.folder), arrival.location)
    : named?.node === settings.node;
  if (collectsHere || earlierWithId(store, transferId)) return undefined;
  // It may be another user's, which we can't read, and that must not stop our own.
  const message = await readMessage(engine, arrival).catch(() => undefined);
  if (typeof message === 'object' && message.ack) {
    if (quotesHash(loadRecord(store, `outbox/${message.ack.transferId}`)?.events ?? [], message.ack)) {
      await receiveAck(engine, message);
      await arrival.remove().catch(() => undefined);
    }
  }
  if (sender === settings.name || (message ?? named ?? isForThirdSide(engine, arrival, sender))) return undefined;

  // Anyone can name a file, so only an envelope named for a peer, or any before there is a peer, is a reason to rename this side.
  const mayRename = settings.peers.length === 0 || !!peerNamed(settings, sender);
  const here = mayRename ? `\`waybill init --name ${recipient}\` here, or ` : '';
  return {
    code: 'misaddressed',
    message: `${sender} sends to the name ${recipient}, but this side is called ${settings.name}.`,
    fix: `Run ${here}\`waybill peer rename ${recipient} ${settings.name}\` on ${sender}.`,
    params: { sender, recipient, name: settings.name, file: arrival.location },
    mend: mayRename ? { operation: 'init', input: { name: recipient } } : undefined,
  };
}
