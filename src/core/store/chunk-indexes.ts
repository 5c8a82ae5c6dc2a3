import { closeSync, existsSync, openSync, renameSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { KnownChunks, writeIndex } from '../compact/chunk-index';
import { ifWritable, makeFolder, namesIn, removeSync, unlessMissing } from '../system/files';
import { envelopeFile, loadRecord, manualRef, type TransferRecord } from './record';
import { happened, isConfirmed } from './state';
import { type Store, withStaging } from './store';
import { lastEvent } from './timeline';

/*
 * Which bytes each peer has: a folder for each peer, with a chunk index for each envelope exchanged with it lately.
 * A file's ending says how far it has got:
 *
 *     ID.sent        indexed, but the peer is not known to have it yet
 *     ID.received    it came from the peer, and is indexed once a send may gain by that
 *     ID.shared      indexed, and both sides had it
 *
 * It is only a cache. Without it, the next upload is whole.
 */

type Stage = 'sent' | 'received' | 'shared';

const KEPT = { indexes: 100, bytes: 128 * 2 ** 20 };
const MiB = 2 ** 20;

/** What a send of this size may spend on looking for repeats: bytes of index to read, and of envelope to index. */
const budgetFor = (bytes: number) => ({
  read: Math.max(MiB, 2 * bytes),
  index: Math.min(256 * bytes, 64 * MiB + bytes / 4),
});

const chunksDir = (store: Store) => path.join(store.indexDir, 'chunks');
const peerDir = (store: Store, peerId: string) => path.join(chunksDir(store), encodeURIComponent(peerId));
const indexFile = (store: Store, peerId: string, transferId: string, stage: Stage) =>
  path.join(peerDir(store, peerId), `${transferId}.${stage}`);

const sizeOf = (file: string) => statSync(file, { throwIfNoEntry: false })?.size;

const folderOf = (store: Store, transferId: string) =>
  ['outbox', 'inbox'].map((area) => path.join(store.root, area, transferId)).find((dir) => existsSync(dir));

/** Newest first, since a transfer's ID starts with its time. */
function indexesIn(dir: string) {
  return namesIn(dir)
    .sort()
    .reverse()
    .map((name) => {
      const { name: transferId, ext } = path.parse(name);
      return { transferId, stage: ext.slice(1), file: path.join(dir, name) };
    });
}

/** Makes room for one more index. */
function dropOldest(store: Store, peerId: string): void {
  let bytes = 0;
  for (const [number, { file }] of indexesIn(peerDir(store, peerId)).entries()) {
    if (number + 1 >= KEPT.indexes || bytes > KEPT.bytes) removeSync(file);
    else bytes += sizeOf(file) ?? 0;
  }
}

/** Takes over `draft`, a finished index of an envelope that is being sent. */
export function keepSentIndex(store: Store, peerId: string, transferId: string, draft: string): void {
  ifWritable(() => {
    makeFolder(peerDir(store, peerId));
    dropOldest(store, peerId);
    renameSync(draft, indexFile(store, peerId, transferId, 'sent'));
  });
}

export function noteReceived(store: Store, peerId: string, transferId: string): void {
  ifWritable(() => {
    makeFolder(peerDir(store, peerId));
    dropOldest(store, peerId);
    writeFileSync(indexFile(store, peerId, transferId, 'received'), '');
  });
}

async function indexEnvelope(
  store: Store,
  record: TransferRecord,
  keep: (draft: string) => void,
  signal?: AbortSignal,
) {
  const fd = unlessMissing(() => openSync(envelopeFile(record), 'r'));
  if (fd === undefined) return;
  await withStaging(store, async (dir) => {
    const draft = path.join(dir, 'index');
    await writeIndex({ fd, isWhole: () => true }, draft, signal);
    keep(draft);
  }).finally(() => closeSync(fd));
}

/** For an envelope that goes as it is. The index outlives it, so that sending a large file again costs little. */
export const indexSent = (store: Store, record: TransferRecord, peerId: string, signal?: AbortSignal) =>
  indexEnvelope(store, record, (draft) => keepSentIndex(store, peerId, record.transferId, draft), signal);

/** The peer has said that it no longer has these. */
export function forgetIndexes(store: Store, peerId: string, transferIds: string[]): void {
  for (const { transferId, file } of indexesIn(peerDir(store, peerId)))
    if (transferIds.includes(transferId)) removeSync(file);
}

/** A transfer that crossed between this side and that peer, in either direction. A send that never left did not. */
export function exchangedWith(store: Store, peerId: string, transferId: string): TransferRecord | undefined {
  const record =
    loadRecord(store, `inbox/${transferId}`) ??
    loadRecord(store, `outbox/${transferId}`) ??
    loadRecord(store, manualRef(transferId));
  if (record?.peerId !== peerId) return undefined;
  const hasLeft = happened(record.events, 'handedOff') || isConfirmed(record.events);
  return record.area !== 'outbox' || hasLeft ? record : undefined;
}

/** Brings indexes to `shared` where they can get there now. */
async function settleIndexes(store: Store, peerId: string, budget: number, signal?: AbortSignal): Promise<void> {
  for (const { transferId, stage, file } of indexesIn(peerDir(store, peerId))) {
    if (stage === 'shared') continue;
    const record = loadRecord(store, `${stage === 'sent' ? 'outbox' : 'inbox'}/${transferId}`);
    // Another process may be at the same work.
    const share = (draft: string) =>
      unlessMissing(() => renameSync(draft, indexFile(store, peerId, transferId, 'shared')));
    if (!record) {
      removeSync(file);
    } else if (stage === 'sent') {
      if (isConfirmed(record.events)) share(file);
    } else {
      const size = sizeOf(envelopeFile(record)) ?? Infinity;
      if (size > budget) continue;
      budget -= size;
      await indexEnvelope(store, record, share, signal);
      removeSync(file);
    }
  }
}

/** The chunks that a peer is known to have, as far as a send of `bytes` can afford to look. Close them after use. */
export async function chunksKnownTo(store: Store, peerId: string, bytes: number, signal?: AbortSignal) {
  const budget = budgetFor(bytes);
  await settleIndexes(store, peerId, budget.index, signal);
  const affordable = indexesIn(peerDir(store, peerId)).filter(({ stage, file }) => {
    const size = stage === 'shared' ? sizeOf(file) : undefined;
    if (size === undefined || size > budget.read) return false;
    budget.read -= size;
    return true;
  });
  return new KnownChunks(
    affordable.flatMap(({ transferId, file }) => {
      const dir = folderOf(store, transferId);
      return dir ? { transferId, indexFile: file, envelopeFile: envelopeFile({ dir }) } : [];
    }),
  );
}

/** When the newest exchange with a peer was handed off, if that is a send whose ack has not been collected. */
export function unansweredSince(store: Store, peerId: string): number | undefined {
  const [newest] = indexesIn(peerDir(store, peerId));
  const events = (newest?.stage === 'sent' && loadRecord(store, `outbox/${newest.transferId}`)?.events) || [];
  const handedOff = isConfirmed(events) ? undefined : lastEvent(events, 'handedOff');
  return handedOff && Date.parse(handedOff.at);
}

/** An index tells something of the files in its envelope, so it goes when its transfer does. */
export function sweepIndexes(store: Store): void {
  for (const name of namesIn(chunksDir(store))) {
    for (const { transferId, file } of indexesIn(path.join(chunksDir(store), name)))
      if (!folderOf(store, transferId)) ifWritable(() => removeSync(file));
  }
}
