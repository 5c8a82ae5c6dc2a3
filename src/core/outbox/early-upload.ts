import { open } from 'node:fs/promises';
import { type ManifestDraft, totalSize } from '../envelope/manifest';
import { formatEnvelopeName } from '../envelope/name';
import type { Contents } from '../envelope/pack';
import { sendLock, type Store } from '../store/store';
import { forLater } from '../system/abort';
import { tryLock } from '../system/lock';
import type { Route, Upload } from '../transport/transport';

/** Anything smaller is packed before an upload could begin. */
const WORTHWHILE_BYTES = 2 ** 20;

/**
 * An upload that follows an envelope while it is being packed, so that the link isn't idle meanwhile. Its last bytes wait
 * for `finish`, and a cut upload never shows at the other end: nothing unchecked or unrecorded can arrive.
 */
export interface EarlyUpload {
  /** Begins, once the file exists. Later calls do nothing. */
  start: () => void;
  /** Lets the last bytes go. False if this upload had already broken off, so that an ordinary one must resume it. */
  finish: (how: Pick<Upload, 'signal' | 'onProgress'>) => Promise<boolean>;
  /** Cuts the upload, unless it has finished, and gives up the send's lock. */
  close: () => Promise<void>;
}

/** Nothing where it can't be done, or wouldn't pay. It holds the send's lock, so that no watcher starts a second upload. */
export function prepareEarlyUpload(
  store: Store,
  route: Route | undefined,
  { file, draft, contents }: { file: string; draft: ManifestDraft; contents: Contents },
): EarlyUpload | undefined {
  const unpackedBytes = totalSize(contents.files);
  // Skipping a file that changes means packing again, and a name is never reused for other bytes.
  if (!route?.followsGrowingFile || contents.skipUnsendable || unpackedBytes < WORTHWHILE_BYTES) return undefined;
  const { transferId, sender, recipient } = draft;
  const unlock = tryLock(sendLock(store, transferId));
  const name = formatEnvelopeName({ sender: sender.name, recipient: recipient.name, transferId });
  return unlock && follow(route, { file, name, unpackedBytes }, unlock);
}

function follow(
  route: Route,
  { file, name, unpackedBytes }: { file: string; name: string; unpackedBytes: number },
  unlock: () => void,
): EarlyUpload {
  const cut = new AbortController();
  let sending: Promise<void> | undefined;
  let finishing: Pick<Upload, 'onProgress'> | undefined;
  let hasEnded = false;

  async function send(): Promise<void> {
    // Opened now, since the commit moves the file.
    const handle = await open(file);
    const growing = { handle, unpackedBytes, isWhole: () => finishing !== undefined };
    const onProgress = (bytes: number) => finishing?.onProgress?.(bytes);
    await route.deliver({ file, name, growing, onProgress, signal: cut.signal }).finally(() => handle.close());
  }

  return {
    start() {
      sending ??= forLater(send().finally(() => (hasEnded = true)));
    },
    async finish({ signal, onProgress }) {
      if (!sending || hasEnded) return false;
      signal?.throwIfAborted();
      signal?.addEventListener('abort', () => cut.abort(), { once: true });
      finishing = { onProgress };
      await sending;
      return true;
    },
    async close() {
      cut.abort();
      await sending?.catch(() => undefined);
      unlock();
    },
  };
}
