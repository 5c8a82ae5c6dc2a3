import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { envelopeFile, loadRecord, type TransferRecord } from '../store/record';
import { isConfirmed } from '../store/state';
import { lockOf, type Store } from '../store/store';
import { lastEvent } from '../store/timeline';
import { freeBytes, makeFolder, namesIn, removeSync, unlessMissing } from '../system/files';
import { withLock } from '../system/lock';
import { hasLiveOwner } from '../system/owner';
import { Denial } from './denials';

/*
 * A request is a kilobyte and its answer may be gigabytes, on a machine that nobody is at. So what one peer's answers
 * take of the disk is bounded. A file in the index, holding its size, marks each answer that is being packed or may be stored.
 */

/** How many of one peer's requests may wait, and how many answers to it may be unconfirmed. */
export const MOST_WAITING = 64;
/** The newest confirmed answers keep their envelopes, so that getting a file again sends only what is new in it. */
const CONFIRMED_KEPT = 8;
/** An ack that has not come by then is lost, and must not count against the peer for good. */
const UNCONFIRMED_MS = 24 * 3_600_000;

const marksDir = (store: Store, peerId: string) => path.join(store.indexDir, 'answers', peerId);

const packing = ({ events }: TransferRecord) => lastEvent(events, 'packed');

/** Owned while an answer is being sent, so that the mark of one that a crash cut off stops counting. */
const sendingLock = (store: Store, transferId: string) => lockOf(store, `answer-${transferId}`);

/** Drops the envelopes of older confirmed answers, and gives the sizes of those being packed or recent and unconfirmed. */
function unconfirmedSizes(store: Store, peerId: string): number[] {
  const dir = marksDir(store, peerId);
  const sizes: number[] = [];
  let confirmed = 0;
  for (const id of namesIn(dir).sort().reverse()) {
    const mark = path.join(dir, id);
    // Asked first, since another process may store the answer and finish in between.
    const isBeingSent = hasLiveOwner(sendingLock(store, id));
    const record = loadRecord(store, `outbox/${id}`);
    if (!record && isBeingSent) {
      sizes.push(Number(unlessMissing(() => readFileSync(mark, 'utf8')) ?? 0));
    } else if (!record || !existsSync(envelopeFile(record))) {
      removeSync(mark);
    } else if (isConfirmed(record.events)) {
      if (++confirmed > CONFIRMED_KEPT) removeSync(envelopeFile(record));
    } else if (Date.now() - Date.parse(packing(record)?.at ?? '') < UNCONFIRMED_MS) {
      sizes.push(packing(record)?.envelopeBytes ?? 0);
    }
  }
  return sizes;
}

/** Whether one more answer may be packed. Those that are unconfirmed never take more room than they leave free. */
function hasRoomToAnswer(store: Store, peerId: string, bytes: number): boolean {
  const sizes = unconfirmedSizes(store, peerId);
  if (sizes.length === 0) return true;
  const taken = sizes.reduce((sum, size) => sum + size, 0);
  return sizes.length < MOST_WAITING && taken + bytes <= freeBytes(store.root) - bytes;
}

interface Answer {
  peerId: string;
  transferId: string;
  bytes: number;
}

/** Counts an answer against its peer from before `send` packs it. Throws a {@link Denial} if there is no room for it. */
export function withRoomToAnswer<T>(store: Store, { peerId, transferId, bytes }: Answer, send: () => Promise<T>) {
  return withLock(sendingLock(store, transferId), async () => {
    await withLock(lockOf(store, `answers-${peerId}`), () => {
      if (!hasRoomToAnswer(store, peerId, bytes)) throw new Denial('busy');
      makeFolder(marksDir(store, peerId));
      writeFileSync(path.join(marksDir(store, peerId), transferId), String(bytes));
    });
    return send();
  });
}
