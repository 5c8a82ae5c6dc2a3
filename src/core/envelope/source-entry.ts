import { createHash } from 'node:crypto';
import { closeSync, fstatSync } from 'node:fs';
import { orAbort } from '../system/abort';
import { refused } from '../system/errors';
import { openToRead } from '../system/files';
import { plainLine } from '../text/plain';
import { reading, type SourceFile, versionOf } from './contents';
import { type Hashing, startHashing } from './hash';
import { PAYLOAD_PREFIX } from './manifest';
import { totalSize } from './manifest-rules';
import type { Pause } from './pace';
import { CHUNK } from './zip/chunk';
import { readFully } from './zip/source';
import type { NewEntry } from './zip/write';

/** Each file would start a thread of its own, which below this costs more than it saves. */
const THREAD_FROM = 64 * 2 ** 20;
const SAMPLES = 16;
const SAMPLE_SIZE = 4096;

interface Work {
  pause: Pause;
  advance: (bytes: number) => void;
  signal?: AbortSignal;
}

/**
 * Yields the ZIP entry for one file, then returns its SHA-256. A large file is read a second time for that, on another
 * thread; if the two readings differed, the envelope would fail its self-check.
 */
export async function* entryFor(file: SourceFile, { pause, advance, signal }: Work): AsyncGenerator<NewEntry, string> {
  const { path, source, size, executable } = file;
  const fd = openSource(source);
  let hashing: Hashing | undefined;
  try {
    const before = fstatSync(fd);
    const version = file.version ?? versionOf(before);
    if (!before.isFile() || before.size !== size || versionOf(before) !== version) throw changed(file);

    if (size >= THREAD_FROM) hashing = await startHashing({ fd, size });
    const hash = createHash('sha256');
    const read = (position: number) => {
      const length = Math.min(CHUNK, size - position);
      // Asking for a byte more finds a file that is longer than its stated size.
      const chunk = readFully(fd, Buffer.allocUnsafeSlow(position + length === size ? length + 1 : length), position);
      if (chunk.length !== length) throw changed(file);
      if (!hashing) hash.update(chunk);
      advance(length);
      return chunk;
    };
    async function* chunks() {
      for (let position = 0; position < size; position += CHUNK) {
        yield read(position);
        await pause();
      }
    }

    const whole = size <= CHUNK ? read(0) : undefined;
    const compressionLevel = levelFor(whole ? [whole] : samplesOf(fd, size));
    const options = { compressionLevel, mtime: before.mtime, mode: executable ? 0o100755 : 0o100644 };
    yield { name: PAYLOAD_PREFIX + path, data: whole ?? chunks(), options };
    await orAbort(Promise.allSettled([hashing?.sha256]), signal);
    if (versionOf(fstatSync(fd)) !== version) throw changed(file);
    return await (hashing?.sha256 ?? hash.digest('hex'));
  } finally {
    await hashing?.stop();
    closeSync(fd);
  }
}

/** The bytes of the large files that won't be compressed. Text may shrink to almost nothing, so it isn't counted. */
export function leastPackedSize(files: SourceFile[]): number {
  function isStored({ source, size }: SourceFile) {
    const fd = openSource(source);
    try {
      return levelFor(samplesOf(fd, size)) === 0;
    } finally {
      closeSync(fd);
    }
  }
  return totalSize(files.filter((file) => file.size > CHUNK && isStored(file)));
}

const openSource = (source: string) => reading(source, () => openToRead(source));

function changed({ source }: SourceFile) {
  const path = plainLine(source);
  return refused('file-changed', `${path} changed while it was being packed, so nothing was sent.`, {
    fix: 'Send it again once nothing is writing to it, or send a copy.',
    params: { path },
  });
}

function samplesOf(fd: number, size: number): Buffer[] {
  const step = Math.floor(size / SAMPLES);
  return Array.from({ length: SAMPLES }, (_, index) => readFully(fd, Buffer.allocUnsafe(SAMPLE_SIZE), index * step));
}

/** The fastest level keeps text ahead of the network. */
const levelFor = (samples: Buffer[]) => (samples.filter(compressible).length > samples.length / 4 ? 1 : 0);

/** Whether the bytes are unevenly spread. Deflating media or archives is slow and saves nothing. */
function compressible(bytes: Buffer): boolean {
  if (bytes.length < 1024) return false;
  const counts = new Uint32Array(256);
  const stride = Math.ceil(bytes.length / SAMPLE_SIZE) | 1;
  let total = 0;
  for (let at = 0; at < bytes.length; at += stride, total++) {
    const byte = bytes[at] ?? 0;
    counts[byte] = (counts[byte] ?? 0) + 1;
  }
  const bitsPerByte = counts.reduce(
    (sum, count) => (count ? sum - (count / total) * Math.log2(count / total) : sum),
    0,
  );
  return bitsPerByte < 7;
}
