import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { pipeline, Readable } from 'node:stream';
import { constants, crc32, createInflateRaw, type InflateRaw, inflateRawSync } from 'node:zlib';
import { hasCode } from '../../system/errors';
import { PAYLOAD_PREFIX } from '../manifest';
import { malformed, quoted, failCheck } from '../refusal';

/** Large enough to make system calls rare, small enough to stay in the processor's cache between passes. */
export const CHUNK = 256 * 1024;

const READ_AHEAD = 64 * 1024;

export const METHOD = { stored: 0, deflated: 8, aes: 99 };

/** What the ZIP's directory says about one entry. `dataStart` is known once its local record is checked. */
export interface Entry {
  name: string;
  flags: number;
  method: number;
  time: number;
  crc: number;
  size: number;
  compressedSize: number;
  start: number;
  dataStart: number;
}

/** An open file, read through one reused buffer. */
export class Source {
  readonly size: number;
  private readonly buffer: Buffer;
  private start = 0;
  private end = 0;

  constructor(readonly fd: number) {
    this.size = fstatSync(fd).size;
    this.buffer = Buffer.allocUnsafe(Math.min(CHUNK, this.size));
  }

  /** Up to {@link CHUNK} bytes, fewer only where the file ends. They are valid until the next call. */
  view(position: number, length: number): Buffer {
    if (position >= this.size) return this.buffer.subarray(0, 0);
    if (position < this.start || position + length > this.end) {
      const wanted = Math.min(Math.max(length, READ_AHEAD), this.buffer.length);
      this.start = position;
      this.end = position + readFully(this.fd, this.buffer.subarray(0, wanted), position).length;
    }
    return this.buffer.subarray(position - this.start, Math.min(position + length, this.end) - this.start);
  }

  /** A range as a series of views. */
  *views(position: number, length: number): Generator<Buffer> {
    for (let done = 0; done < length; done += CHUNK) yield this.view(position + done, Math.min(CHUNK, length - done));
  }
}

/** Fills `buffer` as far as the file goes, and returns the filled part. */
export function readFully(fd: number, buffer: Buffer, position: number): Buffer {
  let filled = 0;
  while (filled < buffer.length) {
    const count = readSync(fd, buffer, filled, buffer.length - filled, position + filled);
    if (count === 0) break;
    filled += count;
  }
  return buffer.subarray(0, filled);
}

export async function withSource<T>(file: string, use: (source: Source) => T | Promise<T>): Promise<T> {
  const fd = openSync(file, 'r');
  try {
    return await use(new Source(fd));
  } finally {
    closeSync(fd);
  }
}

export const isSmall = (entry: Entry) => entry.size <= CHUNK && entry.compressedSize <= CHUNK;

/** A small entry's bytes, valid until the source is next read. Their CRC-32 is left to {@link checkCrc}. */
export function readSmall(source: Source, entry: Entry): Buffer {
  let data = source.view(entry.dataStart, entry.compressedSize);
  if (entry.method === METHOD.deflated) {
    const room = Math.max(entry.size + 1, constants.Z_MIN_CHUNK);
    try {
      const result: unknown = inflateRawSync(data, { info: true, chunkSize: room, maxOutputLength: room });
      const { buffer, engine } = result as { buffer: Buffer; engine: InflateRaw };
      checkAllConsumed(entry, engine);
      data = buffer;
    } catch (error) {
      blame(entry, error);
    }
  }
  if (data.length !== entry.size) wrongSize(entry, data.length);
  return data;
}

/**
 * Feeds an entry's bytes to `take`, never more than its stated size. A chunk is valid only during the call.
 * Returns their CRC-32 for {@link checkCrc}, so that a caller can look for a more telling fault first.
 */
export async function readChunks(
  source: Source,
  entry: Entry,
  take: (chunk: Buffer) => Promise<void> | undefined,
): Promise<number> {
  const chunks = entry.method === METHOD.stored ? source.views(entry.dataStart, entry.size) : inflate(source, entry);
  let crc = 0;
  let size = 0;
  try {
    for await (const chunk of chunks) {
      size += chunk.length;
      if (size > entry.size) wrongSize(entry, 'more');
      crc = crcOf(chunk, crc);
      await take(chunk);
    }
  } catch (error) {
    blame(entry, error);
  }
  if (size !== entry.size) wrongSize(entry, size);
  return crc;
}

/** zlib takes an empty buffer for a request to start again. */
export const crcOf = (bytes: Buffer, soFar = 0) => (bytes.length > 0 ? crc32(bytes, soFar) : soFar);

export function checkCrc({ name, crc }: Entry, actual: number): void {
  if (actual !== crc) malformed(`${quoted(name)} fails its CRC-32`, { path: name, expected: crc, actual });
}

async function* inflate(source: Source, entry: Entry): AsyncGenerator<Buffer> {
  // zlib works on another thread, so it can't be given the source's reused buffer.
  function* copies() {
    for (let done = 0; done < entry.compressedSize; done += CHUNK) {
      const buffer = Buffer.allocUnsafe(Math.min(CHUNK, entry.compressedSize - done));
      yield readFully(source.fd, buffer, entry.dataStart + done);
    }
  }
  const engine = createInflateRaw({ chunkSize: CHUNK });
  // A failure on either side surfaces in the iteration.
  yield* pipeline(Readable.from(copies(), { highWaterMark: 1 }), engine, () => undefined) as AsyncIterable<Buffer>;
  checkAllConsumed(entry, engine);
}

/** Makes zlib's complaints the envelope's fault, and passes any other error on. */
function blame(entry: Entry, error: unknown): never {
  if (hasCode(error, 'ERR_BUFFER_TOO_LARGE')) wrongSize(entry, 'more');
  if (hasCode(error, 'Z_DATA_ERROR', 'Z_BUF_ERROR'))
    malformed(`${quoted(entry.name)} cannot be inflated`, { path: entry.name });
  throw error;
}

function checkAllConsumed({ name, compressedSize }: Entry, { bytesWritten }: InflateRaw): void {
  if (bytesWritten === compressedSize) return;
  malformed(`${quoted(name)} has bytes after its data`, { path: name, expected: compressedSize, actual: bytesWritten });
}

function wrongSize({ name, size }: Entry, actual: number | 'more'): never {
  const isPayloadFile = name.startsWith(PAYLOAD_PREFIX) && !name.endsWith('/');
  const path = isPayloadFile ? name.slice(PAYLOAD_PREFIX.length) : name;
  const detail = `${quoted(path)} does not have the size stated for it. Ask the sender to send it again.`;
  failCheck(isPayloadFile ? 'size-mismatch' : 'malformed-zip', detail, { path, expected: size, actual });
}
