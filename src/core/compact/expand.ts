import { createHash } from 'node:crypto';
import { closeSync, createReadStream, openSync, writeFileSync } from 'node:fs';
import { pipeline } from 'node:stream';
import { createBrotliDecompress } from 'node:zlib';
import { CHUNK, readFully } from '../envelope/zip/read';
import { unlessMissing } from '../system/files';
import { meter, pacer, type Progress } from '../system/pace';
import {
  type CheckedStream,
  damaged,
  LITERAL,
  LITERAL_STEP_BYTES,
  MARK,
  mostSteps,
  REFERENCE_STEP_BYTES,
} from './format';

type Step = { literal: Buffer } | { reference: number; offset: number; length: number };

async function* decompress({ file, trailerStart }: CheckedStream): AsyncGenerator<Buffer> {
  if (trailerStart === MARK.length) throw damaged('it is empty');
  const compressed = createReadStream(file, { start: MARK.length, end: trailerStart - 1, highWaterMark: CHUNK });
  try {
    // A failure on either side surfaces in the iteration.
    yield* pipeline(compressed, createBrotliDecompress({ chunkSize: CHUNK }), () => undefined) as AsyncIterable<Buffer>;
  } catch (error) {
    throw error instanceof Error && 'syscall' in error ? error : damaged('it cannot be decompressed');
  }
}

/** Reads steps from bytes that come in pieces. A long literal is given as several. */
class StepReader {
  private rest: Buffer = Buffer.alloc(0);
  private literalLeft = 0;
  private steps = 0;
  private given = 0;

  get isBetweenSteps(): boolean {
    return this.rest.length === 0 && this.literalLeft === 0;
  }

  *read(piece: Buffer): Generator<Step> {
    const bytes = this.rest.length > 0 ? Buffer.concat([this.rest, piece]) : piece;
    let at = 0;
    while (at < bytes.length) {
      if (this.literalLeft > 0) {
        const literal = bytes.subarray(at, at + this.literalLeft);
        this.literalLeft -= literal.length;
        at += literal.length;
        yield { literal };
        continue;
      }
      const from = bytes.readUInt8(at);
      const end = at + (from === LITERAL ? LITERAL_STEP_BYTES : REFERENCE_STEP_BYTES);
      if (end > bytes.length) break;
      const length = bytes.readUInt32LE(at + 1);
      if (length === 0) throw damaged('it has an empty step');
      this.given += length;
      if (++this.steps > mostSteps(this.given)) throw damaged('it has too many steps for its size');
      if (from === LITERAL) this.literalLeft = length;
      else yield { reference: from - 1, offset: bytes.readUIntLE(at + LITERAL_STEP_BYTES, 6), length };
      at = end;
    }
    this.rest = bytes.subarray(at);
  }
}

export interface Expansion {
  /** Where the envelope goes. Nothing may be there yet. */
  file: string;
  /** The file of an envelope that the stream's signer may refer to. */
  locate: (transferId: string) => string | undefined;
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}

/**
 * Rebuilds the envelope, never writing more than the trailer states. Returns the references that are gone, or that
 * may no longer have the bytes that the sender knows: with none, the file has the trailer's hash. Throws a refusal if
 * the stream itself is at fault.
 */
export async function expandStream(stream: CheckedStream, expansion: Expansion): Promise<{ missing: string[] }> {
  const { references, envelopeSha256 } = stream.trailer;
  const sources = new Map<string, number>();
  try {
    // All are opened first, so that a prune from now on changes nothing.
    for (const transferId of new Set(references)) {
      const file = expansion.locate(transferId);
      const fd = file === undefined ? undefined : unlessMissing(() => openSync(file, 'r'));
      if (fd !== undefined) sources.set(transferId, fd);
    }
    const missing = references.filter((transferId) => !sources.has(transferId));
    if (missing.length > 0) return { missing };

    const sha256 = await runSteps(stream, sources, expansion);
    if (sha256 === envelopeSha256) return { missing: [] };
    if (references.length > 0) return { missing: references };
    throw damaged('it expands to another envelope than its trailer states');
  } finally {
    for (const fd of sources.values()) closeSync(fd);
  }
}

/** Writes and hashes a file through one buffer, since a step may be only a few bytes long. */
class Output {
  readonly hash = createHash('sha256');
  private readonly buffer = Buffer.allocUnsafe(CHUNK);
  private filled = 0;

  constructor(
    readonly fd: number,
    private readonly advance: (bytes: number) => void,
  ) {}

  /** Room for up to `length` more bytes, which the caller must fill before it asks again. */
  reserve(length: number): Buffer {
    if (this.filled === this.buffer.length) this.flush();
    const room = this.buffer.subarray(this.filled, this.filled + length);
    this.filled += room.length;
    return room;
  }

  flush(): void {
    const bytes = this.buffer.subarray(0, this.filled);
    this.hash.update(bytes);
    writeFileSync(this.fd, bytes);
    this.advance(bytes.length);
    this.filled = 0;
  }
}

/** The SHA-256 of what the steps give, or nothing if one reaches past the end of the envelope that it refers to. */
async function runSteps(stream: CheckedStream, sources: Map<string, number>, expansion: Expansion) {
  const { references, envelopeBytes } = stream.trailer;
  const reader = new StepReader();
  const pause = pacer(expansion.signal);
  const out = new Output(openSync(expansion.file, 'wx', 0o600), meter(envelopeBytes, expansion.onProgress));

  /** Fills `room` with a step's bytes from `start` on. False if it has too few. */
  function fill(room: Buffer, step: Step, start: number): boolean {
    if ('literal' in step) return step.literal.copy(room, 0, start) === room.length;
    const source = sources.get(references[step.reference] ?? '');
    if (source === undefined) throw damaged('it refers to an envelope that its trailer does not name');
    return readFully(source, room, step.offset + start).length === room.length;
  }

  try {
    let left = envelopeBytes;
    for await (const piece of decompress(stream)) {
      for (const step of reader.read(piece)) {
        const { length } = 'literal' in step ? step.literal : step;
        left -= length;
        if (left < 0) throw damaged('it expands to more than its trailer states');
        for (let done = 0; done < length;) {
          const room = out.reserve(length - done);
          if (!fill(room, step, done)) return undefined;
          done += room.length;
          await pause();
        }
      }
    }
    if (left > 0 || !reader.isBetweenSteps) throw damaged('it expands to less than its trailer states');
    out.flush();
    return out.hash.digest('hex');
  } finally {
    closeSync(out.fd);
  }
}
