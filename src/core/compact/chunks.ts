import { setTimeout as sleep } from 'node:timers/promises';
import { crc32 } from 'node:zlib';
import { readFully } from '../envelope/zip/read';
import { pacer } from '../system/pace';

/*
 * Content-defined chunking: bytes are cut where their own content says, so an insertion moves only the nearest cuts.
 * These rules are no part of the protocol. Only the sender cuts, and a reference names a plain range of bytes.
 */

/** With one cut in 2 KiB past the least length, a chunk has about 3 kB. */
const LEAST_BYTES = 1024;
const CUT_SHIFT = 32 - 11;
const MOST_BYTES = 16 * 1024;

/** Each ZIP entry's header is a chunk of its own, so that a file is cut the same way under any name. */
const ENTRY_HEADER = Buffer.from('PK\x03\x04', 'latin1');
const FIXED_HEADER_BYTES = 30;

/**
 * Deep in a large file, a chunk runs to the next of these two bytes if they come soon, as they do in media and
 * archives. The native search makes indexing a gibibyte of video several times cheaper. UTF-8 never has them.
 */
const ANCHOR = Buffer.from([0xf9, 0x5c]);
const DEEP_BYTES = 32 * 2 ** 20;
const MOST_DEEP_BYTES = 256 * 1024;

const WINDOW_BYTES = 2 * 2 ** 20;
const FOLLOW_MS = 4;

/** A fixed, well-mixed number for each byte value, for the Gear rolling hash. */
const GEAR = Int32Array.from({ length: 256 }, (_, byte) => Math.imul(crc32(String(byte)), 0x9e3779b1));

export interface Chunk {
  /** Valid only until the next chunk is asked for. */
  bytes: Buffer;
  fingerprint: number;
  /** Whether it follows an entry's header. */
  startsFile: boolean;
}

/**
 * 53 bits, from two CRCs, at half the cost of SHA-256. It needn't resist attack: the receiver checks the envelope's
 * SHA-256, so a collision costs only a second upload.
 */
function fingerprintOf(bytes: Buffer): number {
  const middle = bytes.length >> 1;
  const half = crc32(bytes.subarray(0, middle));
  return crc32(bytes.subarray(middle), half) * 2 ** 21 + (half >>> 11);
}

function gearCut(bytes: Buffer, start: number, end: number): number {
  let hash = 0;
  for (let at = start + LEAST_BYTES; at < end; at++) {
    hash = ((hash << 1) + (GEAR[bytes[at] ?? 0] ?? 0)) | 0;
    if (hash >>> CUT_SHIFT === 0) return at + 1;
  }
  return end;
}

/** The next place of `pattern` at or after a position that only ever grows. No byte is searched twice. */
function finder(bytes: Buffer, pattern: Buffer): (from: number) => number {
  let found = -1;
  return (from) => {
    if (found < from) found = bytes.indexOf(pattern, from);
    if (found < 0) found = Infinity;
    return found;
  };
}

/** Cuts a file that is shown to it a window at a time. Where the windows end has no effect on the cuts. */
export class Chunker {
  /** @param intoFile How far the next chunk is from the start of the file, or ZIP entry, that it is in. */
  constructor(private intoFile = 0) {}

  /** Unless it `isLast`, the window's end is left uncut, and the next window must start with it. */
  *cut(window: Buffer, isLast: boolean): Generator<Chunk> {
    const nextHeader = finder(window, ENTRY_HEADER);
    const nextAnchor = finder(window, ANCHOR);
    for (let start = 0; start < window.length;) {
      const isDeep = this.intoFile >= DEEP_BYTES;
      const reach = start + (isDeep ? MOST_DEEP_BYTES : MOST_BYTES);
      if (!isLast && reach + ENTRY_HEADER.length > window.length) return;

      const isHeader = nextHeader(start) === start && start + FIXED_HEADER_BYTES <= window.length;
      let end = Math.min(start + MOST_BYTES, window.length);
      if (isHeader) {
        const nameAndExtra = window.readUInt16LE(start + 26) + window.readUInt16LE(start + 28);
        end = Math.min(end, start + FIXED_HEADER_BYTES + nameAndExtra);
      } else if (isDeep && nextAnchor(start + LEAST_BYTES) < reach) {
        end = Math.min(nextAnchor(start + LEAST_BYTES), nextHeader(start + 1));
      } else {
        end = gearCut(window, start, Math.min(end, nextHeader(start + 1)));
      }

      const bytes = window.subarray(start, end);
      const startsFile = this.intoFile === 0 && !isHeader;
      this.intoFile = isHeader ? 0 : this.intoFile + bytes.length;
      start = end;
      yield { bytes, fingerprint: fingerprintOf(bytes), startsFile };
    }
  }
}

/** An open envelope. While it is still being packed, it only grows. */
export interface OpenEnvelope {
  fd: number;
  isWhole: () => boolean;
}

/** Hands each chunk of an envelope to `take`, in order, following the packer if that is still at work. */
export async function forEachChunk(
  { fd, isWhole }: OpenEnvelope,
  take: (chunk: Chunk) => Promise<void> | undefined,
  signal?: AbortSignal,
): Promise<void> {
  const chunker = new Chunker();
  const buffer = Buffer.allocUnsafe(WINDOW_BYTES);
  const pause = pacer(signal);
  for (let position = 0, isLast = false; !isLast;) {
    const wasWhole = isWhole();
    const window = readFully(fd, buffer, position);
    isLast = wasWhole && window.length < buffer.length;
    for (const chunk of chunker.cut(window, isLast)) {
      position += chunk.bytes.length;
      const waiting = take(chunk) ?? pause();
      if (waiting) await waiting;
    }
    if (!wasWhole && window.length < buffer.length) await sleep(FOLLOW_MS, undefined, { signal });
  }
}
