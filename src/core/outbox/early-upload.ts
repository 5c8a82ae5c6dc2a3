import { open } from 'node:fs/promises';
import type { Engine } from '../engine';
import { type ManifestDraft, totalSize } from '../envelope/manifest';
import { type EnvelopeName, formatEnvelopeName } from '../envelope/name';
import type { Contents } from '../envelope/pack';
import { sendLock } from '../store/store';
import type { TimelineEvent } from '../store/timeline';
import { forLater } from '../system/abort';
import { tryLock } from '../system/lock';
import type { Route, Upload } from '../transport/transport';
import { type OutgoingStream, startStream } from './stream';

export const canFollow = (route: Route, unpackedBytes: number) => unpackedBytes >= (route.followsFromBytes ?? Infinity);

type Watching = Pick<Upload, 'signal' | 'onProgress'>;

/**
 * An upload that follows an envelope, or its stream, while that is being written, so that the link isn't idle meanwhile.
 * Its last bytes wait for `finish`, and a cut upload never shows at the other end: nothing unchecked or unrecorded can
 * arrive.
 */
export interface EarlyUpload {
  /** Begins, once the envelope's file exists. `written` settles with its last byte. Later calls do nothing. */
  start: (written: Promise<unknown>) => void;
  /** Lets the last bytes go. False if this upload had already broken off, so that an ordinary one must resume it. */
  finish: (events: TimelineEvent[], how: Watching) => Promise<boolean>;
  /** Cuts the upload, unless it has finished, and gives up the send's lock. */
  close: () => Promise<void>;
}

interface Packing {
  file: string;
  draft: ManifestDraft;
  contents: Contents;
  peerId: string;
  compact: boolean;
}

/** Nothing where it can't be done, or wouldn't pay. It owns the send's lock, so that no watcher starts a second upload. */
export function prepareEarlyUpload(
  engine: Engine,
  route: Route | undefined,
  packing: Packing,
): EarlyUpload | undefined {
  const { file, draft, contents, peerId, compact } = packing;
  const unpackedBytes = totalSize(contents.files);
  // With `skipUnsendable` the envelope may be packed again, and an upload's name must always stand for the same bytes.
  if (!route || !canFollow(route, unpackedBytes) || contents.skipUnsendable) return undefined;
  const { transferId, sender, recipient } = draft;
  const unlock = tryLock(sendLock(engine.store(), transferId));
  if (!unlock) return undefined;
  const fileCount = contents.files.length;
  const name = { sender: sender.name, recipient: recipient.name, transferId };
  const encode: Followed['encode'] = (written, signal) =>
    startStream(
      engine,
      { transferId, peerId, envelopeFile: file, written, unpackedBytes, fileCount, events: [] },
      signal,
    );
  const upload = follow(route, { file, name, unpackedBytes, encode: compact ? encode : undefined });
  return { ...upload, close: () => upload.close().finally(unlock) };
}

interface Followed {
  /** The envelope. */
  file: string;
  name: EnvelopeName;
  unpackedBytes: number;
  /** Starts the stream that goes in the envelope's place. */
  encode?: (written: Promise<unknown>, signal: AbortSignal) => Promise<OutgoingStream>;
}

/** The caller must own the send's lock. */
export function follow(route: Route, { file, name, unpackedBytes, encode }: Followed): EarlyUpload {
  const cut = new AbortController();
  let encoding: Promise<OutgoingStream> | undefined;
  let sending: Promise<void> | undefined;
  let watching: Watching | undefined;
  let isWhole = false;
  let hasEnded = false;

  async function send(): Promise<void> {
    const stream = encoding && (await encoding);
    // Opened now, since the commit moves an envelope.
    const handle = await open(stream?.file ?? file);
    const upload: Upload = {
      file: stream?.file ?? file,
      name: formatEnvelopeName({ ...name, stream: stream?.tag }),
      growing: { handle, unpackedBytes, isWhole: () => isWhole },
      onProgress: (bytes) => watching?.onProgress?.(stream?.envelopeBytesIn(bytes) ?? bytes),
      signal: cut.signal,
    };
    await route.deliver(upload).finally(() => handle.close());
  }

  return {
    start(written) {
      if (sending) return;
      encoding = encode?.(written, cut.signal);
      sending = forLater(send().finally(() => (hasEnded = true)));
    },
    async finish(events, how) {
      if (!sending) return false;
      how.signal?.throwIfAborted();
      how.signal?.addEventListener('abort', () => cut.abort(), { once: true });
      watching = how;
      // Also if the upload has broken off, since the next one resumes from this stream.
      await (await encoding)?.end(events);
      if (hasEnded) return false;
      isWhole = true;
      await sending;
      return true;
    },
    async close() {
      cut.abort();
      await sending?.catch(() => undefined);
      await (await encoding?.catch(() => undefined))?.close();
    },
  };
}
