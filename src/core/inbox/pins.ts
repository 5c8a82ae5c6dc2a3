import type { Engine } from '../engine';
import { resendUnanswered } from '../outbox/control';
import { peerOf } from '../peers/choose';
import type { Peer } from '../settings/schema';
import { editPairing } from '../settings/trust';
import { listRefs, loadRecord, readManifest, readReport } from '../store/record';
import { withIncoming } from '../store/store';
import { explain } from '../system/errors';
import { proveIfPinned } from './commit';
import { readmit } from './quarantine';

/** Refusals that this pairing may have put right. */
const UNKNOWN_KEY_REASONS = ['untrusted-key', 'unknown-sender'];

/** A side that was removed and added again has proven itself the same, so its earlier transfers are this peer's. */
async function restoreHistory(engine: Engine, { id }: Peer, key: string): Promise<void> {
  const earlier = engine.trust.read().removed?.flatMap((removed) => (removed.key === key ? removed.peerIds : []));
  if (!earlier?.length) return;
  await engine.settings.update((draft) => {
    const peer = peerOf(draft, { peerId: id });
    if (peer) peer.formerIds = [...new Set([...(peer.formerIds ?? []), ...earlier])];
  });
}

/** What the key signed becomes proven, and what was quarantined only because that key was unknown is verified again. */
async function recheckArrivals(engine: Engine, peer: Peer, key: string): Promise<void> {
  const store = engine.store();
  const logUnlessTemporary = (error: unknown) => {
    if (explain(error).kind === 'notYet') throw error;
    engine.log(explain(error).what);
  };
  for (const ref of listRefs(store, ['inbox', 'quarantine'])) {
    const record = loadRecord(store, ref);
    if (record?.area === 'inbox' && record.peerId === peer.id) {
      await withIncoming(store, record.transferId, () => {
        const current = loadRecord(store, ref);
        if (current) proveIfPinned(engine, current);
      });
    }
    if (record?.area === 'quarantine' && UNKNOWN_KEY_REASONS.includes(readReport(record)?.reason ?? '')) {
      const isTheirs = record.peer === peer.name || readManifest(record)?.signature?.publicKey === key;
      // One that no later pass could admit either stays where it is, and holds up no other.
      if (isTheirs) await readmit(engine, record).catch(logUnlessTemporary);
    }
  }
}

/** Brings the store up to date with each key that has just been pinned. Idempotent, and repeated after a crash. */
export async function applyNewPins(engine: Engine): Promise<void> {
  for (const { peer: peerId, key, unsettled } of engine.trust.read().pairings) {
    const peer = unsettled && peerOf(engine.settings.read(), { peerId });
    if (!peer || !key) continue;
    await restoreHistory(engine, peer, key);
    await recheckArrivals(engine, peer, key);
    // Acks under the new key were dropped until now.
    if (unsettled === 'replaced') resendUnanswered(engine.store(), peer);
    await engine.trust.update((draft) => {
      const pairing = editPairing(draft, peerId);
      if (pairing.key === key) delete pairing.unsettled;
      draft.removed &&= draft.removed.filter((removed) => removed.key !== key);
    });
  }
}
