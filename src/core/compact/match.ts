import type { KnownChunks, Match } from './chunk-index';
import type { Chunk } from './chunks';

/** A shorter run costs more as a reference than it does compressed. */
const LEAST_RUN_BYTES = 32;
/** After this many chunks with nothing in common, the bytes are new rather than edited. */
const MOST_MISSES = 8;

/** Some of a chunk, with where the peer has it if it does. */
export interface Piece {
  bytes: Buffer;
  match?: Match;
}

const past = (match: Match, bytes: number): Match => ({ ...match, offset: match.offset + bytes });

/** Splits `bytes` into the runs that `earlier`, which is at `place`, has at the same positions, and the rest. */
function compare(bytes: Buffer, earlier: Buffer, place: Match): Piece[] {
  const pieces: Piece[] = [];
  let done = 0;
  for (let start = 0; start < earlier.length;) {
    let end = start;
    while (end < earlier.length && bytes[end] === earlier[end]) end++;
    if (end - start >= LEAST_RUN_BYTES) {
      if (start > done) pieces.push({ bytes: bytes.subarray(done, start) });
      pieces.push({ bytes: bytes.subarray(start, end), match: past(place, start) });
      done = end;
    }
    start = end + 1;
  }
  return done < bytes.length ? [...pieces, { bytes: bytes.subarray(done) }] : pieces;
}

/**
 * Gives a function that finds what the peer has of each chunk, asked in order. An unknown chunk is compared with the
 * bytes that follow the last match, if this side still has that envelope. An edit in place, such as a database's row or
 * an offset in the ZIP's directory, then costs its own bytes and not its whole chunk.
 */
export function createMatcher(known: KnownChunks): (chunk: Chunk) => Piece[] {
  let next: Match | undefined;
  let misses = 0;
  return ({ bytes, fingerprint }) => {
    const match = known.find(fingerprint);
    const place = match ?? (misses < MOST_MISSES ? next : undefined);
    if (!place) return [{ bytes }];
    const pieces = match ? [{ bytes, match }] : compare(bytes, known.read(place, bytes.length), place);
    misses = pieces.some((piece) => piece.match) ? 0 : misses + 1;
    next = past(place, bytes.length);
    return pieces;
  };
}
