import { open } from 'node:fs/promises';
import type { Writable } from 'node:stream';
import type { Upload } from './transport';

/** `name (1).zip`, as Tailscale names a second copy, which is still the same envelope. Copy 0 is the name itself. */
export const copyName = (name: string, copy: number) =>
  copy === 0 ? name : name.replace(/(?<=.)\.\w+$|$/, ` (${copy})$&`);

const CHUNK_BYTES = 2 ** 20;

/** `start` is how many bytes to skip, which count as progress. */
type Reading = Omit<Upload, 'name'> & { start?: number };
type Write = (chunk: Buffer) => Promise<unknown>;

/**
 * Hands a file to `write`, reading each chunk while the one before is written. Two buffers take turns, which
 * spares a stream's allocations, so `write` must be done with a chunk when it resolves.
 */
export async function pump({ file, start = 0, signal, onProgress }: Reading, write: Write): Promise<void> {
  const handle = await open(file);
  try {
    const length = Math.min(CHUNK_BYTES, (await handle.stat()).size + 1);
    let [current, spare] = [Buffer.allocUnsafe(length), Buffer.allocUnsafe(length)];
    let { bytesRead } = await handle.read(current, 0, length, start);
    for (let done = start; bytesRead > 0; [current, spare] = [spare, current]) {
      signal?.throwIfAborted();
      done += bytesRead;
      [{ bytesRead }] = await Promise.all([handle.read(spare, 0, length, done), write(current.subarray(0, bytesRead))]);
      onProgress?.(done);
    }
  } finally {
    await handle.close();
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
