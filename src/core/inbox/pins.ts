import type { Engine } from '../engine';
import { resendUnanswered } from '../outbox/control';
import { editPairing } from '../peers/trust';
import { listRefs, loadRecord, readReport } from '../store/record';
import { withIncoming } from '../store/store';
import { proveIfPinned } from './commit';
import { readmit } from './quarantine';

/** Refusals that may have been only for want of this pairing. */
const HELD = ['untrusted-key', 'unknown-sender'];

function prove(engine: Engine, ref: string): void {
  const record = loadRecord(engine.store(), ref);
  if (record) proveIfPinned(engine, record);
}

/** After a pin: what that key signed becomes proven, and what was held for want of it is verified again. */
export async function settlePins(engine: Engine): Promise<void> {
  const store = engine.store();
  for (const { peer, key, unsettled } of engine.trust.read().pairings) {
    if (!unsettled || !key) continue;
    for (const ref of listRefs(store, ['inbox', 'quarantine'])) {
      const record = loadRecord(store, ref);
      if (!record || record.peer !== peer) continue;
      if (record.area === 'inbox') await withIncoming(store, record.transferId, () => prove(engine, ref));
      if (record.area === 'quarantine' && HELD.includes(readReport(record)?.reason ?? ''))
        await readmit(engine, record);
    }
    // Acks under the new key were dropped until now.
    if (unsettled === 'replaced') resendUnanswered(store, peer);
    await engine.trust.update((draft) => {
      const pairing = editPairing(draft, peer);
      if (pairing.key === key) delete pairing.unsettled;
    });
  }
}
