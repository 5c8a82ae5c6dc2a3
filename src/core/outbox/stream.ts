import { createHash } from 'node:crypto';
import { closeSync, fstatSync, openSync } from 'node:fs';
import path from 'node:path';
import { KnownChunks } from '../compact/chunk-index';
import { encodeStream, recipeOf } from '../compact/encode';
import { checkStream } from '../compact/format';
import { isWorthStreaming } from '../compact/worth';
import type { Engine } from '../engine';
import { type Ack, totalSize } from '../envelope/manifest';
import type { SourceFile } from '../envelope/pack';
import { peerHas } from '../peers/features';
import type { Peer } from '../settings/schema';
import { chunksKnownTo, forgetIndexes, keepSentIndex, unansweredSince } from '../store/chunk-indexes';
import { loadRecord, type TransferRecord } from '../store/record';
import { isSending, stateOf } from '../store/state';
import { sendLock, type Store } from '../store/store';
import { lastEvent, type TimelineEvent } from '../store/timeline';
import { isWatched } from '../store/watchers';
import { addEvents } from '../store/write';
import { forLater } from '../system/abort';
import { freeBytes, makeFolder, namesIn, removeSync } from '../system/files';
import { tryLock, withLock } from '../system/lock';
import { quotesHash } from './acks';

/*
 * Sending an envelope as a compact stream. The stream is a file in `.work/streams`, named `ID.TAG`, which is kept until
 * the hand-off so that a cut upload can resume. The tag stands for its bytes, and is part of its name at the peer too.
 */

const streamsDir = (store: Store) => path.join(store.workDir, 'streams');

const ACK_OVERDUE_MS = 10 * 60_000;

/**
 * The chunks that a stream may refer to. If the peer has lost one, we send again only after collecting its ack. A script
 * that only ever sends collects no acks, so it gets no references: its transfers might otherwise never be delivered.
 */
function chunksToReferTo(engine: Engine, peerId: string, bytes: number, signal?: AbortSignal): Promise<KnownChunks> {
  const store = engine.store();
  const isOverdue = Date.now() - (unansweredSince(store, peerId) ?? Infinity) > ACK_OVERDUE_MS;
  if (isOverdue && !isWatched(engine)) return Promise.resolve(new KnownChunks([]));
  return chunksKnownTo(store, peerId, bytes, signal);
}

/** Decided before packing, since the envelope for a stream stores its entries and leaves compression to the stream. */
export function shouldCompact(engine: Engine, peer: Peer, files: SourceFile[], signal?: AbortSignal): Promise<boolean> {
  const store = engine.store();
  const bytes = totalSize(files);
  // A deflated ZIP may fit where a stored one and its stream would not.
  if (!peerHas(engine, peer, 'compact') || bytes > freeBytes(store.root) / 3) return Promise.resolve(false);
  return isWorthStreaming(files, async (use) => {
    const known = await chunksToReferTo(engine, peer.id, bytes, signal);
    try {
      return use(known);
    } finally {
      known.close();
    }
  });
}

/** How a transfer can travel, from the fewest bytes to the surest. A peer that can't expand one asks for a later one. */
const FORMS = ['stream', 'literal-stream', 'envelope'] as const;
type Form = (typeof FORMS)[number];

export function formOf(events: TimelineEvent[]): Form {
  const asked = events.findLast((entry) => 'form' in entry);
  if (asked && 'form' in asked && asked.form) return asked.form;
  return lastEvent(events, 'packed')?.compact ? 'stream' : 'envelope';
}

interface StreamInput {
  transferId: string;
  peerId: string;
  envelopeFile: string;
  /** Settles once the packer has written the envelope's last byte. */
  written: Promise<unknown>;
  unpackedBytes: number;
  fileCount: number;
  /** None before the commit. */
  events: TimelineEvent[];
}

export interface OutgoingStream {
  /** It only grows. */
  file: string;
  tag: string;
  /** How much of the envelope the stream's first bytes stand for, roughly. */
  envelopeBytesIn: (streamBytes: number) => number;
  /** Waits for the encoder, and adds the trailer for an envelope that is now checked and stored. */
  end: (events: TimelineEvent[]) => Promise<void>;
  /** Call it once `signal` has aborted or the stream has ended. One that has not ended is removed. */
  close: () => Promise<void>;
}

/** Starts to encode an envelope, which may still be being packed. Needs the send's lock. */
export async function startStream(engine: Engine, order: StreamInput, signal: AbortSignal): Promise<OutgoingStream> {
  const { transferId, peerId, unpackedBytes, fileCount, events } = order;
  const store = engine.store();
  const opened: { close: () => void }[] = [];
  const open = (file: string, flags: string) => {
    const fd = openSync(file, flags, 0o600);
    opened.push({ close: () => closeSync(fd) });
    return fd;
  };
  const closeAll = () => opened.splice(0).forEach((one) => one.close());
  try {
    // Opened before anything is awaited, since the commit moves the file.
    const fd = open(order.envelopeFile, 'r');
    let isWritten = false;
    void forLater(order.written.then(() => (isWritten = true)));
    const mayRefer = formOf(events) !== 'literal-stream';
    const known = mayRefer ? await chunksToReferTo(engine, peerId, unpackedBytes, signal) : new KnownChunks([]);
    opened.push(known);

    const repacked = lastEvent(events, 'readdressed')?.envelopeSha256 ?? '';
    const recipe = repacked + recipeOf({ unpackedBytes, known });
    const tag = createHash('sha256').update(recipe).digest('hex').slice(0, 8);
    const file = path.join(streamsDir(store), `${transferId}.${tag}`);
    const indexFile = `${file}.index`;
    makeFolder(streamsDir(store));
    const out = open(file, 'wx');

    let encodedBytes = 0;
    let hasEnded = false;
    const envelope = { fd, isWhole: () => isWritten };
    const onProgress = (bytes: number) => (encodedBytes = bytes);
    const encoded = forLater(
      encodeStream({ envelope, unpackedBytes, fileCount, known, out, indexFile, signal, onProgress }),
    );
    return {
      file,
      tag,
      envelopeBytesIn: (bytes) => Math.floor((encodedBytes * bytes) / Math.max(fstatSync(out).size, bytes, 1)),
      async end(events) {
        const facts = lastEvent(events, 'packed', 'readdressed');
        if (!facts) throw new Error(`${transferId} has not been packed`);
        (await encoded)({ ...facts, transferId }, engine.key());
        hasEnded = true;
        keepSentIndex(store, peerId, transferId, indexFile);
      },
      async close() {
        await encoded.catch(() => undefined);
        closeAll();
        for (const leftover of hasEnded ? [indexFile] : [indexFile, file]) removeSync(leftover);
      },
    };
  } catch (error) {
    closeAll();
    throw error;
  }
}

const filesOf = (store: Store, transferId: string) =>
  namesIn(streamsDir(store))
    .filter((name) => name.startsWith(transferId))
    .map((name) => path.join(streamsDir(store), name));

export function removeStreams(store: Store, transferId: string): void {
  filesOf(store, transferId).forEach(removeSync);
}

/** The stream that an earlier attempt left, if it is whole and still what the peer needs. Anything else is removed. */
export async function streamToResume(store: Store, { transferId, events }: TransferRecord, signal: AbortSignal) {
  for (const file of filesOf(store, transferId)) {
    // Streams aren't synced, so after a power cut one may be damaged.
    const trailer = (await checkStream(file, signal).catch(() => undefined))?.trailer;
    signal.throwIfAborted();
    const isCurrent = trailer?.envelopeSha256 === lastEvent(events, 'packed', 'readdressed')?.envelopeSha256;
    if (trailer && isCurrent && (formOf(events) === 'stream' || trailer.references.length === 0))
      return { file, tag: path.extname(file).slice(1) };
    removeSync(file);
  }
  return undefined;
}

/** Removes the streams of sends that have ended some other way than by a hand-off, or that were never committed. */
export function sweepStreams(store: Store): void {
  for (const transferId of new Set(namesIn(streamsDir(store)).map((name) => name.replace(/\..*/, '')))) {
    const isWanted = () => {
      const record = loadRecord(store, `outbox/${transferId}`);
      return !!record && isSending(record);
    };
    const release = isWanted() ? undefined : tryLock(sendLock(store, transferId));
    try {
      if (release && !isWanted()) removeStreams(store, transferId);
    } finally {
      release?.();
    }
  }
}

/** The reasons with which a peer asks for another form. They reject a stream, and not the transfer. */
const FORM_ASKED_FOR: Partial<Record<string, Exclude<Form, 'stream'>>> = {
  'reference-missing': 'literal-stream',
  'stream-unproven': 'envelope',
};

/** Queues a transfer again if the ack says that its stream could not be expanded. False for any other ack. */
export async function requeueIfStreamDeclined(store: Store, peerId: string, ack: Ack): Promise<boolean> {
  const { state, reason = '', transferId, missing = [] } = ack;
  const form = state === 'rejected' && Object.hasOwn(FORM_ASKED_FOR, reason) ? FORM_ASKED_FOR[reason] : undefined;
  if (!form) return false;
  const awaitingIt = () => {
    const record = loadRecord(store, `outbox/${transferId}`);
    if (record?.peerId !== peerId || !quotesHash(record.events, ack)) return undefined;
    const isOnItsWay = isSending(record) || stateOf(record) === 'handedOff';
    return isOnItsWay && FORMS.indexOf(form) > FORMS.indexOf(formOf(record.events)) ? record : undefined;
  };
  forgetIndexes(store, peerId, missing);
  if (!awaitingIt()) return true;
  // The ack may overtake the attempt's own `handedOff`, which would end the send if it were written last.
  await withLock(sendLock(store, transferId), () => {
    const record = awaitingIt();
    if (record) addEvents(store, record, { event: 'resent', form });
  });
  return true;
}
