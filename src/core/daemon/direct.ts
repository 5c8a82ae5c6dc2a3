import type { Engine } from '../engine';
import { sendAcks } from '../inbox/acknowledge';
import { collect } from '../inbox/collect';
import { retryOutbox } from '../outbox/deliver';
import { pairingWith } from '../settings/trust';
import type { Problem } from '../system/errors';

/* A direct peer that can't dial this side has to be called, and one that calls has to be given what waits for it. */

/** Says which peers couldn't be asked. `pairingOnly` leaves those alone whose pairing is done. */
export async function callDirectPeers(engine: Engine, { pairingOnly = false } = {}): Promise<Problem[]> {
  const calls = engine.direct.peersToCall().map(async (peer) => {
    const isPairing = pairingWith(engine.trust.read(), peer.id)?.hello;
    if (pairingOnly && !isPairing) return [];
    // Our hello goes first, so that its answer comes back on this very call.
    const unsent = isPairing && (await sendAcks(engine, peer.id));
    return unsent ?? (await engine.direct.call(peer)) ?? [];
  });
  return (await Promise.all(calls)).flat();
}

/** The caller may hang up as soon as this ends, so what it has just delivered is acknowledged too. */
export async function sendOwed(engine: Engine, peerId: string): Promise<void> {
  if ((await engine.direct.source.list()).length > 0) await collect(engine, { smallOnly: true });
  await Promise.all([sendAcks(engine, peerId), retryOutbox(engine, { peerId })]);
}
