import { hash } from 'node:crypto';
import { diff3Merge, diffIndices, type MergeRegion } from 'node-diff3';
import * as z from 'zod';

/* The three-way merge of one file's lines. Nothing is decoded, so a merged file has the very bytes of its sources. */

/** Lines that both sides changed, and where they start in each side's file, counted from 0. */
export interface Region {
  mine: string[];
  theirs: string[];
  mineAt: number;
  theirsAt: number;
}

export interface LineMerge {
  /** Runs of settled lines, and the regions between them. No line has its CR. */
  parts: (string[] | Region)[];
  ours: Text;
  hasAncestor: boolean;
}

export const Choice = z.enum(['mine', 'theirs', 'both']);
export type Choice = z.infer<typeof Choice>;

/** One character for each byte, or for each unit of UTF-16, whose line breaks are two bytes wide. */
type Units = 'latin1' | 'utf16le' | 'utf16be';

interface Text {
  units: Units;
  /** UTF-8's byte-order mark, which some editors add. It is no part of the first line. */
  mark: string;
  /** Each with its own ending. */
  lines: string[];
}

/** The search for common lines takes up to a second or two for this many pairs of equal ones. */
const MOST_PAIRS = 10_000_000;
/** Past this, a file is first cut into pieces, which is faster but may place a moved block differently. */
const CUT_FROM_PAIRS = 1_000_000;

const UTF8_MARK = '\xef\xbb\xbf';

export const linesOf = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];
const withoutCr = (line: string) => (line.endsWith('\r\n') ? `${line.slice(0, -2)}\n` : line);
const withCr = (line: string) => withoutCr(line).replace(/\n$/, '\r\n');
const isSame = (a: string[], b: string[]) => a.length === b.length && a.every((line, at) => line === b[at]);

/** Undefined for a binary file: as in Git, one that has a NUL. */
function textOf(bytes: Buffer): Text | undefined {
  const start = bytes.length % 2 === 0 ? bytes.toString('hex', 0, 2) : '';
  const units = start === 'fffe' ? 'utf16le' : start === 'feff' ? 'utf16be' : 'latin1';
  const ordered = units === 'utf16be' ? Buffer.from(bytes).swap16() : bytes;
  const text = ordered.toString(units === 'latin1' ? 'latin1' : 'utf16le');
  const mark = text.startsWith(UTF8_MARK) ? UTF8_MARK : '';
  return text.includes('\0') ? undefined : { units, mark, lines: linesOf(text.slice(mark.length)) };
}

function bytesOf({ units, mark, lines }: Text): Buffer {
  const bytes = Buffer.from(mark + lines.join(''), units === 'latin1' ? 'latin1' : 'utf16le');
  return units === 'utf16be' ? bytes.swap16() : bytes;
}

export const isText = (bytes: Buffer) => textOf(bytes) !== undefined;

/** Whether a text with all its line endings changed to LF, or to CRLF, has this hash. */
export function hasHashButForEndings(bytes: Buffer, sha256: string): boolean {
  const text = textOf(bytes);
  const hashWith = (ending: typeof withCr) =>
    text && hash('sha256', bytesOf({ ...text, lines: text.lines.map(ending) }));
  return hashWith(withoutCr) === sha256 || hashWith(withCr) === sha256;
}

export function hasSameLines(a: Buffer, b: Buffer): boolean {
  const [one, other] = [a, b].map(textOf);
  return (
    !!one &&
    one.units === other?.units &&
    one.mark === other.mark &&
    isSame(one.lines.map(withoutCr), other.lines.map(withoutCr))
  );
}

type Three = [ours: string[], ancestor: string[], theirs: string[]];

/**
 * Undefined if a side is binary, or if merging would take too long. With no ancestor nothing is merged: all between the
 * first and the last line that differ is one region.
 */
export function mergeLines(ancestor: Buffer | undefined, ourBytes: Buffer, theirBytes: Buffer): LineMerge | undefined {
  const ours = textOf(ourBytes);
  const theirs = textOf(theirBytes);
  if (!ours || ours.units !== theirs?.units) return undefined;
  const original = ancestor && textOf(ancestor);
  const mine = ours.lines.map(withoutCr);
  const other = theirs.lines.map(withoutCr);
  if (original?.units !== ours.units)
    return { ours, hasAncestor: false, parts: narrowed({ mine, theirs: other, mineAt: 0, theirsAt: 0 }) };

  if (ours.mark === original.mark) ours.mark = theirs.mark;
  const whole: Three = [mine, original.lines.map(withoutCr), other];
  const uncut = pairsIn(whole) > CUT_FROM_PAIRS ? undefined : mergePiece(whole, 0, 0);
  if (uncut) return { ours, hasAncestor: true, parts: uncut };

  const pieces = cutAtUniqueLines(whole);
  if (pieces.reduce((sum, piece) => sum + pairsIn(piece), 0) > MOST_PAIRS) return undefined;
  const parts: LineMerge['parts'] = [];
  let mineAt = 0;
  let theirsAt = 0;
  for (const piece of pieces) {
    const merged =
      mergePiece(piece, mineAt, theirsAt) ?? narrowed({ mine: piece[0], theirs: piece[2], mineAt, theirsAt });
    for (const part of merged) parts.push(part);
    mineAt += piece[0].length;
    theirsAt += piece[2].length;
  }
  return { ours, hasAncestor: true, parts };
}

/** Undefined if it merges cleanly, but into one of several texts. */
function mergePiece(sides: Three, mineAt: number, theirsAt: number): LineMerge['parts'] | undefined {
  const [ours, ancestor, theirs] = sides;
  if (isSame(ancestor, theirs)) return [ours];
  if (isSame(ancestor, ours)) return [theirs];
  const merged = diff3Merge(ours, ancestor, theirs);
  const text = cleanLines(merged)?.join('');
  if (text !== undefined && text !== mergedBackwards(sides)) return undefined;
  return merged.flatMap(({ ok, conflict }) =>
    conflict
      ? narrowed({
          mine: conflict.a,
          theirs: conflict.b,
          mineAt: mineAt + conflict.aIndex,
          theirsAt: theirsAt + conflict.bIndex,
        })
      : [ok],
  );
}

const cleanLines = (merged: MergeRegion<string>[]) =>
  merged.some(({ conflict }) => conflict) ? undefined : merged.flatMap(({ ok = [] }) => ok);

/**
 * Among repeated lines an edit can be placed in several ways, and the merge then depends on which the search found.
 * This second opinion starts from the other end, and takes each run of equal lines as one.
 */
function mergedBackwards(sides: Three): string | undefined {
  const [ours = [], ancestor = [], theirs = []] = sides.map((lines) => {
    const runs: string[] = [];
    for (const [at, line] of lines.entries()) runs.push(line === lines[at - 1] ? (runs.pop() ?? '') + line : line);
    return runs.reverse();
  });
  return cleanLines(diff3Merge(ours, ancestor, theirs))
    ?.reverse()
    .join('');
}

/** As Git does, takes the lines that both sides agree on off the two ends of a region. */
function narrowed({ mine, theirs, mineAt, theirsAt }: Region): LineMerge['parts'] {
  if (isSame(mine, theirs)) return [mine];
  const most = Math.min(mine.length, theirs.length);
  let head = 0;
  let tail = 0;
  while (head < most && mine[head] === theirs[head]) head++;
  while (head + tail < most && mine.at(-1 - tail) === theirs.at(-1 - tail)) tail++;
  const middle = (lines: string[]) => lines.slice(head, lines.length - tail);
  const region = { mine: middle(mine), theirs: middle(theirs), mineAt: mineAt + head, theirsAt: theirsAt + head };
  return [mine.slice(0, head), region, mine.slice(mine.length - tail)];
}

function countsOf(lines: string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const line of lines) counts.set(line, (counts.get(line) ?? 0) + 1);
  return counts;
}

function equalPairs(a: string[], b: string[]): number {
  const counts = countsOf(a);
  return b.reduce((sum, line) => sum + (counts.get(line) ?? 0), 0);
}

/** What bounds the work of a merge. A piece that only one side changed needs no search. */
const pairsIn = ([ours, ancestor, theirs]: Three) =>
  isSame(ancestor, ours) || isSame(ancestor, theirs) ? 0 : equalPairs(ancestor, ours) + equalPairs(ancestor, theirs);

/** Cuts after each line that occurs once in every side, and that neither side has moved. */
function cutAtUniqueLines(sides: Three): Three[] {
  const counts = sides.map(countsOf);
  const isUnique = (line: string) => counts.every((count) => count.get(line) === 1);
  const [ours = [], ancestor = [], theirs = []] = sides.map((lines) => lines.filter(isUnique));
  const moved = [ours, theirs].flatMap((side) => diffIndices(ancestor, side).flatMap((hunk) => hunk.buffer1Content));
  const cuts = new Set(ancestor);
  for (const line of moved) cuts.delete(line);
  const [mine = [], original = [], other = []] = sides.map((lines) => {
    const pieces: string[][] = [[]];
    for (const line of lines) {
      pieces.at(-1)?.push(line);
      if (cuts.has(line)) pieces.push([]);
    }
    return pieces;
  });
  return original.map((piece, at) => [mine[at] ?? [], piece, other[at] ?? []]);
}

export const regionsOf = ({ parts }: LineMerge) => parts.filter((part): part is Region => !Array.isArray(part));

const ended = (lines: string[]) => lines.map((line) => (line.endsWith('\n') ? line : `${line}\n`));

const OPENING = '<<<<<<< mine\n';
const CLOSING = '>>>>>>> theirs\n';

/** Whether a text has a marker as {@link settleLines} writes it. */
export const hasMarkers = (bytes: Buffer) =>
  textOf(bytes)?.lines.some((line) => [OPENING, CLOSING].includes(withoutCr(line))) ?? false;

const SETTLED: Record<Choice | 'markers', (region: Region) => string[]> = {
  mine: ({ mine }) => mine,
  theirs: ({ theirs }) => theirs,
  both: ({ mine, theirs }) => (theirs.length > 0 ? [...ended(mine), ...theirs] : mine),
  markers: ({ mine, theirs }) => [OPENING, ...ended(mine), '=======\n', ...ended(theirs), CLOSING],
};

/** The merged file, with our line endings. `choose` is asked about each region, by its number from 0. */
export function settleLines({ parts, ours }: LineMerge, choose: (region: number) => Choice | 'markers'): Buffer {
  let region = 0;
  const lines = parts.flatMap((part) => (Array.isArray(part) ? part : SETTLED[choose(region++)](part)));
  return bytesOf({ ...ours, lines: withEndingsOf(ours.lines, lines) });
}

/** New lines get our commoner ending. In a file that mixes the two, each line of ours keeps its own. */
function withEndingsOf(ours: string[], lines: string[]): string[] {
  const crlf = ours.filter((line) => line.endsWith('\r\n')).length;
  const lf = ours.filter((line) => line.endsWith('\n')).length - crlf;
  const ending = crlf > lf ? withCr : withoutCr;
  const bare = ours.map(withoutCr);
  if (crlf === 0 || lf === 0 || equalPairs(bare, lines) > MOST_PAIRS) return lines.map(ending);
  const runs: string[][] = [];
  let at = 0;
  for (const { buffer1, buffer2Content } of diffIndices(bare, lines)) {
    runs.push(ours.slice(at, buffer1[0]), buffer2Content.map(ending));
    at = buffer1[0] + buffer1[1];
  }
  return [...runs, ours.slice(at)].flat();
}
