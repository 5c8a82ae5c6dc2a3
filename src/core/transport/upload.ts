import { fstatSync } from 'node:fs';
import { open } from 'node:fs/promises';
import type { Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Upload } from './transport';

const CHUNK_BYTES = 2 ** 20;
/** A growing file's last bytes wait until it is whole. Without this many, a ZIP has no end record. */
const TAIL_BYTES = 1024;
const FOLLOW_MS = 4;

/** `start` is how many bytes to skip, which count as progress. */
type Reading = Omit<Upload, 'name'> & { start?: number };
type Write = (chunk: Buffer) => Promise<unknown>;

/**
 * Hands a file to `write`, reading each chunk while the one before is written. Two buffers take turns, which
 * spares a stream's allocations, so `write` must be done with a chunk when it resolves.
 */
export async function pump({ file, growing, start = 0, signal, onProgress }: Reading, write: Write): Promise<void> {
  const handle = growing?.handle ?? (await open(file));
  const length = growing ? CHUNK_BYTES : Math.min(CHUNK_BYTES, (await handle.stat()).size + 1);

  async function read(buffer: Buffer, position: number): Promise<number> {
    while (growing && !growing.isWhole()) {
      const ready = fstatSync(handle.fd).size - TAIL_BYTES - position;
      if (ready > 0) return (await handle.read(buffer, 0, Math.min(length, ready), position)).bytesRead;
      // Waiting for the packer is no stall.
      onProgress?.(position);
      await sleep(FOLLOW_MS, undefined, { signal });
    }
    return (await handle.read(buffer, 0, length, position)).bytesRead;
  }

  try {
    let current = Buffer.allocUnsafe(length);
    let spare = Buffer.allocUnsafe(length);
    let done = start;
    let count = await read(current, done);
    while (count > 0) {
      signal?.throwIfAborted();
      done += count;
      [count] = await Promise.all([read(spare, done), write(current.subarray(0, count))]);
      onProgress?.(done);
      [current, spare] = [spare, current];
    }
  } finally {
    if (!growing) await handle.close();
  }
}

/** Sends a file down a stream and ends it. A stream that breaks just stops it: the other end tells why. */
export async function pumpInto(stream: Writable, reading: Reading): Promise<void> {
  const broken = new AbortController();
  let wake: () => void = () => undefined;
  stream.once('close', () => {
    broken.abort();
    wake();
  });
  const write: Write = (chunk) =>
    new Promise<void>((resolve) => {
      wake = resolve;
      stream.write(chunk, (error) => {
        if (error) broken.abort();
        resolve();
      });
    });
  try {
    await pump({ ...reading, signal: broken.signal }, write);
    stream.end();
  } catch (error) {
    if (!broken.signal.aborted) throw error;
  }
}
