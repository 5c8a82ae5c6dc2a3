import type { TreeRow } from '../../core/history/views';
import type { Loaded, Wanted } from './load-worker';

/** A larger file is read only when asked for, and one past the limit is left to another program. */
export const READ_UNASKED_BYTES = 64 * 2 ** 20;
export const READ_LIMIT_BYTES = 256 * 2 ** 20;

/** A larger file gets a worker to itself, so that the next file needn't wait for it. */
const SHARED_WORKER_BYTES = 2 ** 20;

const startWorker = () => new Worker('load-worker.js', { type: 'module' });
let shared: Worker | undefined;

function workerFor(size: number, signal?: AbortSignal): Worker {
  if (!signal || size <= SHARED_WORKER_BYTES) return (shared ??= startWorker());
  const own = startWorker();
  signal.addEventListener('abort', () => own.terminate());
  return own;
}

/**
 * Fetches a file, checks it against its manifest and decodes it, in a worker, since each takes long for a large one.
 * It may never answer once `signal` has aborted.
 */
export function loadFile(id: string, { path, sha256, size }: TreeRow, signal?: AbortSignal): Promise<Loaded> {
  const { port1, port2 } = new MessageChannel();
  workerFor(size, signal).postMessage({ id, path, sha256 } satisfies Wanted, [port2]);
  return new Promise((resolve) => {
    port1.onmessage = ({ data }: MessageEvent<Loaded>) => {
      port1.close();
      resolve(data);
    };
  });
}

/** The file's content, if it is what was sent. */
export async function readVerified(id: string, file: TreeRow): Promise<Blob | undefined> {
  const loaded = await loadFile(id, file);
  return 'bytes' in loaded ? loaded.bytes : undefined;
}
