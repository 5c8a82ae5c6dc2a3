import type { Engine } from '../engine';
import { requestIn } from '../envelope/request';
import { cancelRecord } from '../outbox/control';
import { interruptPacking } from '../outbox/packing';
import type { Share } from '../settings/schema';
import { listRefs, loadRecord, readManifest } from '../store/record';
import { isConfirmed, stateOf } from '../store/state';
import { lastEvent } from '../store/timeline';
import { addEvents } from '../store/write';
import { dueRecords } from '../store/due';
import { Denial, denialFor } from './denials';

/** Whether a requested path starts with one of these shares. */
export const isInShares = (shares: Share[] | undefined, requested: string) =>
  !!shares?.some(({ name }) => name.normalize() === requested.normalize().split('/')[0]);

/** Cancels every answer from these shares that the peer has not confirmed, whether it is being packed, queued or uploaded. */
export async function recallAnswers(engine: Engine, peerId: string, shares: Share[]): Promise<void> {
  const store = engine.store();
  for (const request of dueRecords(store, ['inbox']).filter((record) => record.peerId === peerId)) {
    const answerId = lastEvent(request.events, 'answering')?.by;
    if (answerId && isInShares(shares, requestIn(readManifest(request))?.path ?? ''))
      await interruptPacking(store, answerId);
  }
  // Not only the queued ones: one that has failed, or was handed off and lost, may be sent again.
  for (const ref of listRefs(store, ['outbox'])) {
    const sent = loadRecord(store, ref);
    if (sent?.peerId !== peerId || isConfirmed(sent.events) || stateOf(sent) === 'cancelled') continue;
    const { answer, inReplyTo = '' } = readManifest(sent) ?? {};
    if (!answer || !isInShares(shares, answer.path)) continue;
    const hasLeft = stateOf(sent) === 'handedOff';
    await cancelRecord(engine, sent);
    const request = loadRecord(store, `inbox/${inReplyTo}`);
    if (request && !hasLeft) addEvents(store, request, { event: 'noReply', ...denialFor(new Denial('not-shared')) });
  }
}
