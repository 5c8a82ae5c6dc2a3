import { createHash, type KeyObject } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { finished } from 'node:stream/promises';
import { constants, createBrotliCompress } from 'node:zlib';
import { ANNOUNCEMENT } from '../envelope/announcement';
import { forLater, orAbort } from '../system/abort';
import { IndexWriter, type KnownChunks, type Match } from './chunk-index';
import { forEachChunk, type OpenEnvelope } from './chunks';
import {
  LITERAL,
  LITERAL_STEP_BYTES,
  MARK,
  MOST_REFERENCES,
  mostSteps,
  REFERENCE_STEP_BYTES,
  signTrailer,
} from './format';
import { createMatcher, type Piece } from './match';

/** Brotli is flushed after each batch. The first is small, so that the link has work at once. */
const BATCH_BYTES = { first: 64 * 1024, most: 2 ** 20 };
const MOST_REFERENCE_BYTES = 2 ** 30;

const FAST_FROM_BYTES = 64 * 2 ** 20;

/**
 * Each setting costs about what deflating the same files in a ZIP does, so a fast link loses nothing. A window of 4 MiB
 * saves 5% across a project's small files, and only takes time in a few large ones.
 */
function brotliParams({ unpackedBytes, fileCount }: Pick<Encoding, 'unpackedBytes' | 'fileCount'>) {
  return {
    [constants.BROTLI_PARAM_QUALITY]: unpackedBytes < FAST_FROM_BYTES ? 5 : 1,
    [constants.BROTLI_PARAM_LGWIN]: unpackedBytes / fileCount < 2 ** 20 ? 22 : 18,
    [constants.BROTLI_PARAM_SIZE_HINT]: Math.min(unpackedBytes, 2 ** 30) + 1,
  };
}

/**
 * Every envelope that a stream refers to may have been pruned, which costs the whole upload again. So one is used only
 * once it has matched this share of the stream's bytes, or this many.
 */
const WORTH_REFERRING = { share: 1 / 4000, bytes: 2 ** 20 };

/** Kept back from {@link mostSteps} for the literal steps that follow a reference, which can't be done without. */
const SPARE_STEPS = 8;

/** Turns pieces into steps, joining neighbours, and gathers the steps into batches. */
class Steps {
  /** The envelopes referred to so far. */
  readonly references: string[] = [];
  private readonly matchedBytes = new Map<string, number>();
  private batch: Buffer[] = [];
  private batchBytes = 0;
  private count = 0;
  private given = 0;
  private batchLimit = BATCH_BYTES.first;
  /** The step that the next piece may lengthen. */
  private open: { step: Buffer; next?: Match } | undefined;

  constructor(private readonly worthReferring: number) {}

  add({ bytes, match: found }: Piece): void {
    this.given += bytes.length;
    const hasStepsLeft = this.count + SPARE_STEPS < mostSteps(this.given);
    const match = found && hasStepsLeft && this.mayReferTo(found.transferId, bytes.length) ? found : undefined;
    const { open } = this;
    const continues =
      open &&
      open.next?.transferId === match?.transferId &&
      open.next?.offset === match?.offset &&
      open.step.readUInt32LE(1) < MOST_REFERENCE_BYTES;
    const step = continues ? open.step : this.start(match);
    step.writeUInt32LE(step.readUInt32LE(1) + bytes.length, 1);
    this.open = { step, next: match && { ...match, offset: match.offset + bytes.length } };
    if (!match) this.push(Buffer.from(bytes));
  }

  private mayReferTo(transferId: string, bytes: number): boolean {
    if (this.references.includes(transferId)) return true;
    const matched = (this.matchedBytes.get(transferId) ?? 0) + bytes;
    this.matchedBytes.set(transferId, matched);
    if (matched < this.worthReferring || this.references.length === MOST_REFERENCES) return false;
    this.references.push(transferId);
    return true;
  }

  private start(match: Match | undefined): Buffer {
    const step = Buffer.alloc(match ? REFERENCE_STEP_BYTES : LITERAL_STEP_BYTES);
    step[0] = match ? this.references.indexOf(match.transferId) + 1 : LITERAL;
    if (match) step.writeUIntLE(match.offset, LITERAL_STEP_BYTES, 6);
    this.push(step);
    this.count++;
    return step;
  }

  private push(bytes: Buffer): void {
    this.batch.push(bytes);
    this.batchBytes += bytes.length;
  }

  get isFull(): boolean {
    return this.batchBytes >= this.batchLimit;
  }

  takeBatch(): Buffer {
    const batch = Buffer.concat(this.batch);
    this.batch = [];
    this.batchBytes = 0;
    this.batchLimit = Math.min(2 * this.batchLimit, BATCH_BYTES.most);
    this.open = undefined;
    return batch;
  }
}

export interface Encoding {
  envelope: OpenEnvelope;
  /** The size and number of the files in it, which are known before it is packed. */
  unpackedBytes: number;
  fileCount: number;
  known: KnownChunks;
  /** Where the stream goes, which is only ever appended to. */
  out: number;
  /** Where the envelope's own chunk index goes. */
  indexFile: string;
  signal?: AbortSignal;
  /** How much of the envelope has gone to the compressor. */
  onProgress?: (bytes: number) => void;
}

/** Changes whenever the same envelope might give another stream. */
export const recipeOf = ({ unpackedBytes, known }: Pick<Encoding, 'unpackedBytes' | 'known'>) =>
  JSON.stringify([ANNOUNCEMENT.version, process.versions.brotli, unpackedBytes, known.sources]);

/** Ends a stream with its trailer. Until then, no receiver expands it. */
export type EndStream = (
  envelope: { transferId: string; envelopeSha256: string; envelopeBytes: number },
  key: KeyObject,
) => void;

/**
 * Writes all of a stream but its trailer. The bytes depend on the envelope and the {@link recipeOf}, and never on
 * timing, so an upload can resume from a stream that is made again.
 */
export async function encodeStream(encoding: Encoding): Promise<EndStream> {
  const { envelope, unpackedBytes, known, out, signal } = encoding;
  const steps = new Steps(Math.min(unpackedBytes * WORTH_REFERRING.share, WORTH_REFERRING.bytes));
  const piecesOf = createMatcher(known);
  const index = new IndexWriter(encoding.indexFile);
  const hash = createHash('sha256');
  const append = (bytes: Buffer) => {
    hash.update(bytes);
    writeFileSync(out, bytes);
  };

  const brotli = createBrotliCompress({
    flush: constants.BROTLI_OPERATION_FLUSH,
    chunkSize: BATCH_BYTES.most,
    params: brotliParams(encoding),
  });
  brotli.on('data', (bytes: Buffer) => {
    try {
      append(bytes);
    } catch (error) {
      brotli.destroy(error as Error);
    }
  });
  const ended = forLater(finished(brotli));

  /** One batch is compressed, on another thread, while the next is cut. */
  let compressing: Promise<unknown> = Promise.resolve();
  async function compressBatch(): Promise<void> {
    const batch = steps.takeBatch();
    await compressing;
    encoding.onProgress?.(index.offset);
    if (brotli.destroyed) await ended;
    compressing = new Promise((resolve) => {
      brotli.once('close', resolve).write(batch, () => resolve(brotli.off('close', resolve)));
    });
  }

  try {
    append(MARK);
    await forEachChunk(
      envelope,
      (chunk) => {
        index.add(chunk);
        for (const piece of piecesOf(chunk)) steps.add(piece);
        return steps.isFull ? compressBatch() : undefined;
      },
      signal,
    );
    index.flush();
    await compressBatch();
    await compressing;
    brotli.end();
    await orAbort(ended, signal);
  } finally {
    brotli.destroy();
  }
  const trailer = { sha256: hash.digest('hex'), references: steps.references };
  return ({ transferId, envelopeSha256, envelopeBytes }, key) =>
    writeFileSync(out, signTrailer({ transferId, envelopeSha256, envelopeBytes, ...trailer }, key));
}
