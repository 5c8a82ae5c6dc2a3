import path from 'node:path';
import { expandStream } from '../compact/expand';
import { type CheckedStream, checkStream, damaged } from '../compact/format';
import { LEAST_STREAM_BYTES } from '../compact/worth';
import type { Engine } from '../engine';
import { hashFile } from '../envelope/hash';
import type { Ack } from '../envelope/manifest';
import { LIMITS, type Refusal, Refused } from '../envelope/refusal';
import { peerNamed } from '../peers/choose';
import { peerHas } from '../peers/features';
import type { Peer } from '../settings/schema';
import { editPairing, pairingWith } from '../settings/trust';
import { exchangedWith, noteReceived } from '../store/chunk-indexes';
import type { Reporter } from '../store/events';
import { envelopeFile, KEPT_ENVELOPE_BYTES, type TransferRecord } from '../store/record';
import { identityOf } from '../store/state';
import { lastEvent } from '../store/timeline';
import { move, removeSync, requireSpace } from '../system/files';
import { formatBytes } from '../text/format';
import type { Staged } from './commit';

/* A compact stream is turned back into its envelope in staging. All that follows sees only the ZIP. */

/** What an envelope may have besides its files: a manifest, and each entry's two headers. */
const OVERHEAD_BYTES = LIMITS.manifest.most + 2 * LIMITS.directory.most;

/** Anyone can make a stream that asks for an answer, so only this many answers wait for one peer. */
const MOST_DECLINED = 1000;

/** Why a stream was not expanded. It is still the staged file. */
export interface Unexpanded {
  refusal: Refusal;
  /** The stream's own hash. */
  sha256: string;
  /** The ack that has its sender upload the transfer in another form, so that this one need not be kept. */
  declined?: { peerId: string; ack: Ack };
}

export interface Expanding {
  reporter?: Reporter;
  signal?: AbortSignal;
  /** Told the envelope's size once that is known, and before any of it is written. It may throw. */
  beforeExpanding?: (envelopeBytes: number) => void;
}

/** Replaces a staged stream by its envelope, and gives that one's hash. */
export async function expandStaged(engine: Engine, staged: Staged, how: Expanding): Promise<string | Unexpanded> {
  const file = envelopeFile(staged);
  const expanded = path.join(staged.dir, 'expanded');
  const outcome = await checkStream(file, how.signal)
    .then((stream) => expandIfAllowed(engine, stream, { ...how, name: staged.name, file: expanded }))
    .catch((error: unknown) => {
      if (error instanceof Refused) return { refusal: error.refusal };
      throw error;
    });
  if (typeof outcome === 'string') {
    await move(expanded, file);
    return outcome;
  }
  removeSync(expanded);
  return { ...outcome, sha256: await hashFile(file, how.signal) };
}

async function expandIfAllowed(
  engine: Engine,
  stream: CheckedStream,
  { name, file, reporter, signal, beforeExpanding }: Expanding & { name: Staged['name']; file: string },
): Promise<string | Omit<Unexpanded, 'sha256'>> {
  const { transferId, envelopeSha256, envelopeBytes, publicKey } = stream.trailer;
  if (transferId !== name.transferId) throw damaged('its name disagrees with its trailer');
  const settings = engine.settings.read();
  const store = engine.store();
  const decline = ({ id }: Peer, reason: string, missing?: string[]) => ({
    peerId: id,
    ack: { transferId, envelopeSha256, state: 'rejected' as const, reason, missing },
  });

  const named = peerNamed(settings, name.sender);
  const peer = [named, ...settings.peers].find(
    (one) => one && pairingWith(engine.trust.read(), one.id)?.key === publicKey,
  );
  if (!peer) {
    // The envelope itself can be admitted as claimed, or kept in quarantine until the two have paired.
    const detail = `It is a compact upload, and no paired peer signed it. If it is yours, pair with ${name.sender}.`;
    const isPeer = named && named.via !== 'plain';
    return {
      refusal: { reason: isPeer ? 'untrusted-key' : 'unknown-sender', detail },
      declined: isPeer ? decline(named, 'stream-unproven') : undefined,
    };
  }

  if (envelopeBytes > settings.maxUnpackedBytes + OVERHEAD_BYTES) {
    const [size, most] = [envelopeBytes, settings.maxUnpackedBytes].map(formatBytes);
    const detail = `It would expand to ${size}, and the limit is ${most}. Send less at once, or raise the limit with \`waybill config maxUnpackedBytes SIZE\`.`;
    const facts = { expected: `at most ${settings.maxUnpackedBytes}`, actual: String(envelopeBytes), limit: 'total' };
    return { refusal: { reason: 'too-large', detail, ...facts } };
  }
  beforeExpanding?.(envelopeBytes);
  requireSpace(store.root, envelopeBytes);

  const { missing } = await expandStream(stream, {
    file,
    signal,
    locate(id) {
      const record = exchangedWith(store, peer.id, id);
      return record && envelopeFile(record);
    },
    onProgress: (progress) => reporter?.progress({ phase: 'receiving', ...progress }),
  });
  if (missing.length === 0) return envelopeSha256;
  const detail = 'It refers to transfers that are no longer here. Ask the sender to send it again.';
  return { refusal: { reason: 'missing-entry', detail }, declined: decline(peer, 'reference-missing', missing) };
}

/** A declined stream leaves no record for an ack to follow from, so the ack waits with the pairing's. False if it can't. */
export function oweDecline(engine: Engine, { peerId, ack }: NonNullable<Unexpanded['declined']>): Promise<boolean> {
  engine.log(`Did not expand ${ack.transferId}: ${ack.reason ?? ''}`);
  return engine.trust.update((draft) => {
    const pairing = editPairing(draft, peerId);
    const others = pairing.declined?.filter(({ envelopeSha256 }) => envelopeSha256 !== ack.envelopeSha256) ?? [];
    if (others.length >= MOST_DECLINED) return false;
    pairing.declined = [...others, ack];
    return true;
  });
}

/** Lets later sends to its peer refer to a received envelope, if that is one that the peer keeps. */
export function offerAsReference(engine: Engine, record: TransferRecord): void {
  const { peerId, transferId, events } = record;
  const bytes = lastEvent(events, 'received')?.envelopeBytes ?? 0;
  if (!peerId || bytes < LEAST_STREAM_BYTES || bytes > KEPT_ENVELOPE_BYTES || identityOf(record) !== 'proven') return;
  if (peerHas(engine, { id: peerId }, 'compact')) noteReceived(engine.store(), peerId, transferId);
}
