import { v7 as uuid } from 'uuid';
import type { Engine } from '../engine';
import type { Ack } from '../envelope/manifest';
import { peerNamed } from '../peers/choose';
import { deliver, type Line, packMessage, sendHello } from '../peers/messages';
import { reach } from '../peers/reach';
import { editPairing, owesPairing, pairingWith } from '../peers/trust';
import { addToCatalog, catalogRow } from '../store/catalog';
import { dueRecords } from '../store/due';
import { findRecord } from '../store/find';
import { envelopeFacts, loadRecord, readManifest, type TransferRecord } from '../store/record';
import { ackOwed, happened } from '../store/state';
import { lockOf, withIncoming, withStaging } from '../store/store';
import { lastEvent } from '../store/timeline';
import { describeTransfer, type Transfer } from '../store/transfer';
import { addEvents } from '../store/write';
import { hasCode, type Problem, problemOf } from '../system/errors';
import { withLock } from '../system/lock';

/**
 * Sends a peer all that it is owed: our open hello, and the acks for its hellos and transfers.
 * Never throws: what couldn't be sent stays due, and the reason is returned.
 */
export function tellPeer(engine: Engine, name: string): Promise<Problem | undefined> {
  const task = { key: `tell:${name}`, lane: `tell:${name}` };
  return engine.scheduler
    .run(task, () => withLock(lockOf(engine.store(), `tell-${name}`), () => sendAllOwed(engine, name)))
    .then(() => undefined, problemOf);
}

async function sendAllOwed(engine: Engine, name: string): Promise<void> {
  const peer = peerNamed(engine.settings.read(), name);
  if (!peer) return;
  const pairing = pairingWith(engine.trust.read(), peer.name);
  const records = dueRecords(engine.store()).filter((record) => ackOwed(record) && record.peer === name);
  if (!(pairing && owesPairing(pairing)) && records.length === 0) return;

  const reached = await reach(engine, peer);
  await withStaging(engine.store(), async (staging) => {
    const line = { ...reached, engine, staging };
    await sendHello(line, peer);
    for (const hello of pairing?.owed ?? []) {
      await sendAck(line, { ...hello, state: 'verified' });
      await engine.trust.update((draft) => {
        const edited = editPairing(draft, peer.name);
        edited.owed = edited.owed.filter((owed) => owed.envelopeSha256 !== hello.envelopeSha256);
      });
    }
    for (const { ref } of records) await acknowledge(line, loadRecord(engine.store(), ref));
  });
}

async function acknowledge(line: Line, record: TransferRecord | undefined): Promise<void> {
  const state = record && ackOwed(record);
  const envelopeSha256 = record && envelopeFacts(record)?.envelopeSha256;
  if (!record || !state || !envelopeSha256) return;
  const reason = state === 'rejected' ? lastEvent(record.events, 'quarantined')?.reason : undefined;
  await sendAck(line, { transferId: record.transferId, envelopeSha256, state, ...(reason && { reason }) });
  try {
    addEvents(line.engine.store(), record, { event: 'acked', state });
  } catch (error) {
    // It was moved or deleted meanwhile, and owes an ack from its new place.
    if (!hasCode(error, 'ENOENT')) throw error;
  }
}

async function sendAck(line: Line, ack: Ack): Promise<void> {
  const transferId = uuid();
  await packMessage(line, transferId, { kind: 'ack', ack });
  await deliver(line, transferId);
}

export async function markRead(engine: Engine, { id }: { id: string }): Promise<Transfer> {
  const store = engine.store();
  const { transferId } = findRecord(store, id, 'inbox');
  const record = await withIncoming(engine.store(), transferId, () => {
    const found = findRecord(store, transferId, 'inbox');
    return happened(found.events, 'read') ? found : addEvents(store, found, { event: 'read' });
  });
  addToCatalog(store, [catalogRow(record, readManifest(record)?.thread?.id)]);
  await tellPeer(engine, record.peer);
  return describeTransfer(store, loadRecord(store, record.ref) ?? record);
}
