import { closeSync } from 'node:fs';
import { isCompressible } from '../envelope/zip/compression';
import { readFully } from '../envelope/zip/read';
import { openToRead } from '../system/files';
import type { KnownChunks } from './chunk-index';
import { Chunker } from './chunks';

/*
 * Whether files are worth sending as a stream, going by samples. Expanding one costs the receiver a second copy,
 * which new photos or a new archive would never earn back.
 */

/** Less than this leaves in TCP's first round trip as it is. */
export const LEAST_STREAM_BYTES = 16 * 1024;
/** What a file adds to an envelope in headers and in the manifest. It compresses well. */
const OVERHEAD_BYTES = 300;

const SAMPLES = 16;
const LARGE_BYTES = 64 * 2 ** 20;

interface Sample {
  source: string;
  position: number;
}

/** Evenly spread over all the bytes. Nothing stands for one that falls on a file's overhead. */
function* samplesOf(files: { source: string; size: number }[], total: number): Generator<Sample | undefined> {
  const step = total / SAMPLES;
  let next = step / 2;
  for (const { source, size } of files) {
    for (; next < size + OVERHEAD_BYTES; next += step)
      yield next < size ? { source, position: Math.floor(next) } : undefined;
    next -= size + OVERHEAD_BYTES;
  }
}

/** The bytes around a sample. A file that can't be read has none, and packing will say why. */
function readAround({ source, position }: Sample, length: number) {
  const start = Math.max(0, position - length / 2);
  try {
    const fd = openToRead(source);
    try {
      return { start, bytes: readFully(fd, Buffer.allocUnsafe(length), start) };
    } finally {
      closeSync(fd);
    }
  } catch {
    return { start, bytes: Buffer.alloc(0) };
  }
}

/** Files too small to judge are mostly text, and compress well together. */
function compresses(sample: Sample | undefined): boolean {
  const bytes = sample && readAround(sample, 4096).bytes;
  return !bytes || bytes.length < 1024 || isCompressible(bytes);
}

/** The window must hold enough chunks to meet one that the table has, also of a very long index. */
function isKnown(sample: Sample, known: KnownChunks, total: number): boolean {
  const { start, bytes } = readAround(sample, total < 2 ** 32 ? 2 ** 19 : 2 ** 21);
  for (const { fingerprint } of new Chunker(start).cut(bytes, true)) if (known.find(fingerprint)) return true;
  return false;
}

/** `withKnown` lends the peer's chunks, and is called only if the answer turns on them. */
export async function isWorthStreaming(
  files: { source: string; size: number }[],
  withKnown: (use: (known: KnownChunks) => boolean) => Promise<boolean>,
): Promise<boolean> {
  const total = files.reduce((sum, { size }) => sum + size + OVERHEAD_BYTES, 0);
  if (total < LEAST_STREAM_BYTES) return false;
  const samples = [...samplesOf(files, total)];
  // A ZIP deflates the text among large media nearly as well, with no second copy.
  if (samples.filter(compresses).length >= (total < LARGE_BYTES ? SAMPLES / 8 : SAMPLES / 2)) return true;
  return withKnown(
    (known) => known.sources.length > 0 && samples.some((sample) => sample && isKnown(sample, known, total)),
  );
}
