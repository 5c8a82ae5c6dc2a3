import { existsSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { envelopeFile, loadRecord, type TransferRecord } from '../store/record';
import { isConfirmed } from '../store/state';
import type { Store } from '../store/store';
import { lastEvent } from '../store/timeline';
import { freeBytes, makeFolder, namesIn, removeSync } from '../system/files';

/*
 * A request is a kilobyte and its answer may be gigabytes, on a machine that nobody is at. So what one peer's answers
 * take of the disk is bounded. An empty file in the index marks each answer whose envelope may still be stored.
 */

/** How many of one peer's requests may wait, and how many answers to it may be unconfirmed. */
export const MOST_WAITING = 64;
/** The newest confirmed answers keep their envelopes, so that getting a file again sends only what is new in it. */
const CONFIRMED_KEPT = 8;
/** An ack that has not come by then is lost, and must not count against the peer for good. */
const UNCONFIRMED_MS = 24 * 3_600_000;

const marksDir = (store: Store, peerId: string) => path.join(store.indexDir, 'answers', peerId);

const packing = ({ events }: TransferRecord) => lastEvent(events, 'packed');

/** Has `send` make an answer, and counts it if it was stored. */
export async function noteAnswer(store: Store, peerId: string, transferId: string, send: () => Promise<unknown>) {
  try {
    await send();
  } finally {
    makeFolder(marksDir(store, peerId));
    writeFileSync(path.join(marksDir(store, peerId), transferId), '');
  }
}

/** Drops the envelopes of older confirmed answers, and gives the recent unconfirmed ones. */
function unconfirmedAnswers(store: Store, peerId: string): TransferRecord[] {
  const dir = marksDir(store, peerId);
  const unconfirmed: TransferRecord[] = [];
  let confirmed = 0;
  for (const id of namesIn(dir).sort().reverse()) {
    const record = loadRecord(store, `outbox/${id}`);
    if (!record || !existsSync(envelopeFile(record))) {
      removeSync(path.join(dir, id));
    } else if (isConfirmed(record.events)) {
      if (++confirmed > CONFIRMED_KEPT) removeSync(envelopeFile(record));
    } else if (Date.now() - Date.parse(packing(record)?.at ?? '') < UNCONFIRMED_MS) {
      unconfirmed.push(record);
    }
  }
  return unconfirmed;
}

/** Whether one more answer may be packed. Those that are unconfirmed never take more room than they leave free. */
export function hasRoomToAnswer(store: Store, peerId: string, bytes: number): boolean {
  const unconfirmed = unconfirmedAnswers(store, peerId);
  if (unconfirmed.length === 0) return true;
  const taken = unconfirmed.reduce((sum, record) => sum + (packing(record)?.envelopeBytes ?? 0), 0);
  return unconfirmed.length < MOST_WAITING && taken + bytes <= freeBytes(store.root) - bytes;
}
