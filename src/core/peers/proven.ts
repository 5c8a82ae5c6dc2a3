import type { Engine } from '../engine';
import type { Peer } from '../settings/schema';
import { pairingWith } from '../settings/trust';
import { readReceipt, type TransferRecord } from '../store/record';
import { peerOf } from './choose';

/** A received transfer's sender, if it is still a peer and the key that signed the transfer is the one pinned for it now. */
export function provenSender(engine: Pick<Engine, 'settings' | 'trust'>, record: TransferRecord): Peer | undefined {
  const peer = peerOf(engine.settings.read(), record);
  const pinned = peer && pairingWith(engine.trust.read(), peer.id)?.key;
  return pinned && pinned === readReceipt(record)?.signer ? peer : undefined;
}
