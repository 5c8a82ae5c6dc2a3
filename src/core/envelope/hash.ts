import { createHash } from 'node:crypto';
import { closeSync, openSync } from 'node:fs';
import { forLater, orAbort } from '../system/abort';
import { pacer } from '../system/pace';
import { CHUNK, type Source, withSource } from './zip/read';

/** Below this, starting a thread costs more than it saves. */
const THREAD_FROM = 16 * 2 ** 20;

/** `written` is for a file that is still being copied: how many of its bytes are there so far. */
type Hashed = Pick<Source, 'fd' | 'size'> & { written?: BigInt64Array };

/**
 * Runs on a thread of its own. It travels as text, which runs the same from source, from a one-file bundle and from
 * inside an asar archive, so it may use only its argument and Node's globals, and may name no function of its own.
 */
function hashingThread({ fd, size, written, chunk }: Hashed & { chunk: number }) {
  const { readSync } = process.getBuiltinModule('node:fs');
  const hash = process.getBuiltinModule('node:crypto').createHash('sha256');
  const buffer = Buffer.allocUnsafe(chunk);
  for (let at = 0; at < size;) {
    while (written && Atomics.load(written, 0) <= at) Atomics.wait(written, 0, BigInt(at));
    const end = written ? Math.min(size, Number(Atomics.load(written, 0))) : size;
    // A network share may give less than it was asked for.
    const count = readSync(fd, buffer, 0, Math.min(chunk, end - at), at);
    if (count === 0) throw new Error('The file became shorter while it was being hashed.');
    hash.update(buffer.subarray(0, count));
    at += count;
  }
  process.getBuiltinModule('node:worker_threads').parentPort?.postMessage(hash.digest('hex'));
}

/** A file's SHA-256 in hex. `advance` is told the size of each piece as it is read. */
export const hashFile = (file: string, signal?: AbortSignal, advance?: (bytes: number) => void) =>
  withSource(file, (source) => hashHere(source, signal, advance));

async function hashHere(source: Source, signal?: AbortSignal, advance?: (bytes: number) => void): Promise<string> {
  const hash = createHash('sha256');
  const pause = pacer(signal);
  for (const chunk of source.views(0, source.size)) {
    hash.update(chunk);
    advance?.(chunk.length);
    await pause();
  }
  return hash.digest('hex');
}

export interface Hashing {
  sha256: Promise<string>;
  /** Must be awaited before the file is closed. */
  stop: () => Promise<unknown>;
}

/** Hashes a file on a second thread, while the caller gets on with its own work. */
export async function startHashing({ fd, size, written }: Hashed): Promise<Hashing> {
  const { Worker } = await import('node:worker_threads');
  const script = `(${String(hashingThread)})(require('node:worker_threads').workerData)`;
  const thread = new Worker(script, { eval: true, execArgv: [], workerData: { fd, size, written, chunk: CHUNK } });
  const sha256 = new Promise<string>((resolve, reject) => {
    thread
      .once('message', resolve)
      .once('error', reject)
      .once('exit', () => reject(new Error('Hashing was stopped.')));
  });
  return { sha256: forLater(sha256), stop: () => thread.terminate() };
}

export interface CopyHashing {
  /** Says that the file's first bytes, this many, are in place and final. */
  advance: (bytes: number) => void;
  /** Once the copy has ended. Nothing if it is small, told of no progress or started over. */
  sha256: () => Promise<string> | undefined;
}

/** Hashes a large file on a second thread, just behind the copy that `work` makes of it. */
export async function withCopyHashing<T>(file: string, size: number, work: (hashing: CopyHashing) => Promise<T>) {
  const written = new BigInt64Array(new SharedArrayBuffer(8));
  let started: { fd: number; hashing: Promise<Hashing> } | undefined;
  let isUsable = size >= THREAD_FROM;

  function advance(bytes: number): void {
    isUsable &&= bytes >= Atomics.load(written, 0);
    if (!isUsable || bytes === 0) return;
    Atomics.store(written, 0, BigInt(bytes));
    Atomics.notify(written, 0);
    if (started) return;
    const fd = openSync(file, 'r');
    started = { fd, hashing: forLater(startHashing({ fd, size, written })) };
  }

  function sha256() {
    advance(started ? size : 0);
    return isUsable && started ? forLater(started.hashing.then((hashing) => hashing.sha256)) : undefined;
  }

  try {
    return await work({ advance, sha256 });
  } finally {
    await started?.hashing.then((hashing) => hashing.stop()).finally(() => closeSync(started?.fd ?? -1));
  }
}

/** Runs `work` and hashes the file: at the same time, if the file is large. */
export async function hashWhile<T>(
  source: Source,
  work: (sha256: Promise<string>) => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  if (source.size < THREAD_FROM) return work(Promise.resolve(await hashHere(source, signal)));
  const { sha256, stop } = await startHashing(source);
  try {
    return await work(forLater(orAbort(sha256, signal)));
  } finally {
    await stop();
  }
}
