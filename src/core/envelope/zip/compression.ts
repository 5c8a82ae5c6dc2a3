import { readFully } from './read';

// How hard to deflate a file, going by samples of its bytes.

const FAST_LEVEL_FROM = 64 * 2 ** 20;
const SAMPLES = 16;
const SAMPLE_SIZE = 4096;

export function samplesOf(fd: number, size: number): Buffer[] {
  const step = Math.floor(size / SAMPLES);
  return Array.from({ length: SAMPLES }, (_, index) => readFully(fd, Buffer.allocUnsafe(SAMPLE_SIZE), index * step));
}

/** Level 6 saves a tenth or more over level 1, at under half its speed: too slow for a huge log on a fast link. */
export function levelFor(size: number, samples: Buffer[]): number {
  if (samples.filter(isCompressible).length <= samples.length / 4) return 0;
  return size < FAST_LEVEL_FROM ? 6 : 1;
}

/** Whether the bytes are unevenly spread. Deflating media or archives is slow and saves nothing. */
export function isCompressible(bytes: Buffer): boolean {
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
