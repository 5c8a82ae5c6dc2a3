import type { Engine } from '../engine';
import { peerOf } from '../peers/choose';
import { withMessages } from '../peers/messages';
import { reach, type Reached } from '../peers/reach';
import type { Peer } from '../settings/schema';
import { owesPairing, pairingWith } from '../settings/trust';
import { addToCatalog, catalogRow } from '../store/catalog';
import { dueRecords } from '../store/due';
import { findRecord } from '../store/find';
import { envelopeFacts, loadRecord, type TransferRecord } from '../store/record';
import { ackOwed, happened, isUnread, stopOwed } from '../store/state';
import { lockOf, withIncoming } from '../store/store';
import { lastEvent } from '../store/timeline';
import { describeTransfer, type Transfer } from '../store/transfer';
import { isWatched } from '../store/watchers';
import { addEvents } from '../store/write';
import { pauseAfter } from '../system/back-off';
import { type Problem, problemOf } from '../system/errors';
import { unlessMissing } from '../system/files';
import { withLock } from '../system/lock';

/**
 * Sends a peer all that it is owed: our open hello, the acks for its hellos and transfers, and our stops.
 * Never throws: what couldn't be sent stays due, and the reason is returned.
 */
export function sendAcks(engine: Engine, peerId: string): Promise<Problem | undefined> {
  const key = `acks-${peerId}`;
  const sendAll = async () => {
    const peer = peerOf(engine.settings.read(), { peerId });
    const pairing = pairingWith(engine.trust.read(), peerId);
    if (!peer || peer.via === 'plain' || !((pairing && owesPairing(pairing)) || owedTo(engine, peerId).length > 0))
      return;
    // Outside the lock, since finding a peer out of reach can take seconds.
    const reached = await reach(engine, peer);
    await withLock(lockOf(engine.store(), key), () => sendOwed(engine, peer, reached));
  };
  return engine.scheduler.run({ key, lane: key }, sendAll).then(() => undefined, problemOf);
}

export const owesMessage = (record: TransferRecord) => ackOwed(record) !== undefined || stopOwed(record) !== undefined;

const owedTo = (engine: Engine, peerId: string) =>
  dueRecords(engine.store()).filter((record) => record.peerId === peerId && owesMessage(record));

async function sendOwed(engine: Engine, peer: Peer, reached: Reached): Promise<void> {
  const store = engine.store();
  await withMessages(engine, peer, reached, async (send) => {
    for (const { ref } of owedTo(engine, peer.id)) {
      const record = loadRecord(store, ref);
      if (record && stopOwed(record)) {
        await send({
          kind: 'stop',
          stop: record.transferId,
          ...(stopOwed(record) === 'withdrawal' && { withdrawn: true }),
        });
        unlessMissing(() => addEvents(store, record, { event: 'stopSent' }));
      }
      const ack = record && ackOwed(record);
      const envelopeSha256 = record && envelopeFacts(record)?.envelopeSha256;
      if (!record || !ack || !envelopeSha256) continue;
      const reason = ack.state === 'rejected' ? lastEvent(record.events, 'quarantined')?.reason : undefined;
      await send({
        kind: 'ack',
        ack: { transferId: record.transferId, envelopeSha256, ...ack, ...(reason && { reason }) },
      });
      // If it was moved or deleted meanwhile, it owes an ack from its new place.
      unlessMissing(() => addEvents(store, record, { event: 'acked', state: ack.state, sequence: ack.sequence }));
    }
  });
}

/** Each try reads all that is owed and may wait for the network, so reading many must not try an absent peer for each. */
const AFTER_FAILED_ACK = { firstMs: 2000, longestMs: 16_000 };
const failedTries = new WeakMap<Engine, Map<string, { failures: number; retryAt: number }>>();

/** Tells the sender of what the user has just done. A watcher does that by itself, so then nobody waits for the network. */
export async function acknowledge(engine: Engine, { peerId }: TransferRecord): Promise<void> {
  if (!peerId || isWatched(engine)) return;
  const byPeer = failedTries.get(engine) ?? new Map<string, { failures: number; retryAt: number }>();
  failedTries.set(engine, byPeer);
  const { failures = 0, retryAt = 0 } = byPeer.get(peerId) ?? {};
  if (performance.now() < retryAt) return;
  const problem = await sendAcks(engine, peerId);
  if (problem)
    byPeer.set(peerId, {
      failures: failures + 1,
      retryAt: performance.now() + pauseAfter(failures + 1, AFTER_FAILED_ACK),
    });
  else byPeer.delete(peerId);
}

export async function markRead(engine: Engine, { id }: { id: string }): Promise<Transfer> {
  const store = engine.store();
  const { transferId } = findRecord(store, id, 'inbox');
  const record = await withIncoming(store, transferId, () => {
    const found = findRecord(store, transferId, 'inbox');
    if (!happened(found.events, 'read')) return addEvents(store, found, { event: 'read' });
    return isUnread(found.events) ? addEvents(store, found, { event: 'seen' }) : found;
  });
  addToCatalog(store, [catalogRow(store, record)]);
  await acknowledge(engine, record);
  return describeTransfer(store, loadRecord(store, record.ref) ?? record);
}
