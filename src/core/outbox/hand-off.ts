import { statSync } from 'node:fs';
import { LEAST_STREAM_BYTES } from '../compact/worth';
import type { Engine } from '../engine';
import { type EnvelopeName, formatEnvelopeName } from '../envelope/name';
import { peerHas } from '../peers/features';
import type { Peer } from '../settings/schema';
import { indexSent } from '../store/chunk-indexes';
import { envelopeFile, type TransferRecord } from '../store/record';
import { lastEvent } from '../store/timeline';
import { explain } from '../system/errors';
import type { Route } from '../transport/transport';
import { canFollow, type EarlyUpload, follow } from './early-upload';
import { formOf, removeStreams, startStream, streamToResume } from './stream';

/* Putting one envelope's bytes on a route: as the ZIP that it is, or as a compact stream. */

export const envelopeBytesOf = ({ events }: TransferRecord) =>
  lastEvent(events, 'packed', 'readdressed')?.envelopeBytes ?? 0;

interface HandOff {
  record: TransferRecord;
  peer: Peer;
  route: Route;
  name: EnvelopeName;
  unpackedBytes: number;
  fileCount: number;
  /** An upload of this very envelope that began while it was packed. */
  early?: EarlyUpload;
  signal: AbortSignal;
  /** Counts bytes of the envelope, whatever is on the wire. */
  onProgress: (bytes: number) => void;
}

/** Resolves once the other side has stored the bytes. Needs the send's lock. */
export async function handOff(engine: Engine, order: HandOff): Promise<void> {
  const { record, peer } = order;
  const takesStreams = peerHas(engine, peer, 'compact');
  if (takesStreams && formOf(record.events) !== 'envelope') await handOffStream(engine, order);
  else if (takesStreams && envelopeBytesOf(record) >= LEAST_STREAM_BYTES) await handOffAndIndex(engine, order);
  else await handOffEnvelope(order);
  removeStreams(engine.store(), record.transferId);
}

async function handOffEnvelope({ record, route, name, early, signal, onProgress }: HandOff): Promise<void> {
  if (await early?.finish(record.events, { signal, onProgress })) return;
  await route.deliver({ file: envelopeFile(record), name: formatEnvelopeName(name), signal, onProgress });
}

/** The index is made while the link is busy. Failing to make it costs a later send its references, and nothing now. */
async function handOffAndIndex(engine: Engine, order: HandOff): Promise<void> {
  const failed = new AbortController();
  const indexed = indexSent(engine.store(), order.record, order.peer.id, failed.signal).catch((error: unknown) => {
    if (!failed.signal.aborted) engine.log(`Could not index ${order.record.transferId}: ${explain(error).what}`);
  });
  try {
    await handOffEnvelope(order);
  } catch (error) {
    failed.abort();
    throw error;
  } finally {
    await indexed;
  }
}

async function handOffStream(engine: Engine, order: HandOff): Promise<void> {
  const { record, route, name, early, signal, onProgress } = order;
  if (await early?.finish(record.events, { signal, onProgress })) return;
  let stream = await streamToResume(engine.store(), record, signal);
  if (!stream) {
    if (await encodeAfresh(engine, order)) return;
    stream = await streamToResume(engine.store(), record, signal);
  }
  if (!stream) throw new Error('The stream failed its own check');
  const scale = envelopeBytesOf(record) / statSync(stream.file).size;
  await route.deliver({
    file: stream.file,
    name: formatEnvelopeName({ ...name, stream: stream.tag }),
    series: formatEnvelopeName(name),
    signal,
    onProgress: (bytes) => onProgress(Math.round(bytes * scale)),
  });
}

/** Makes the stream of a stored envelope. True if it was also delivered on the way. */
async function encodeAfresh(engine: Engine, order: HandOff): Promise<boolean> {
  const { record, peer, route, name, unpackedBytes, fileCount, signal, onProgress } = order;
  const { transferId, events } = record;
  const file = envelopeFile(record);
  const encode = (written: Promise<unknown>, signal: AbortSignal) =>
    startStream(
      engine,
      { transferId, peerId: peer.id, envelopeFile: file, written, unpackedBytes, fileCount, events },
      signal,
    );

  if (canFollow(route, unpackedBytes)) {
    const upload = follow(route, { file, name, unpackedBytes, encode });
    upload.start(Promise.resolve());
    return upload.finish(events, { signal, onProgress }).finally(upload.close);
  }
  const stream = await encode(Promise.resolve(), signal);
  await stream.end(events).finally(stream.close);
  return false;
}
