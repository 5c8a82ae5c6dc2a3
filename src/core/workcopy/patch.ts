import { readFileSync } from 'node:fs';
import * as z from 'zod';
import { contentOf, type Entry, fileHashOf, isExecutableEntry, targetOf } from '../envelope/file-list';
import { decodeText } from '../text/decode';
import { type LineMerge, linesOf, regionsOf } from './merge-lines';

const Lines = z.array(z.string());
const Endings = z.enum(['LF', 'CRLF', 'mixed']);

const ConflictRegion = z.object({
  line: z.number().describe('Where it starts in this side’s file, from 1'),
  before: Lines,
  mine: Lines,
  theirs: Lines,
  after: Lines,
});

export const Patch = z.object({
  path: z.string(),
  /** Whether the path was a file or a link before the change, and whether it is one after. */
  before: z.boolean(),
  after: z.boolean(),
  hunks: z.string().describe('The hunks of a unified diff'),
  addedLines: z.number(),
  removedLines: z.number(),
  label: z
    .enum(['secret', 'binary', 'large', 'lineEndings', 'immovable', 'link', 'unavailable'])
    .optional()
    .describe('Why there are no hunks'),
  executable: z.boolean().optional().describe('What that bit becomes, if it changes'),
  sizes: z.object({ before: z.number(), after: z.number() }).partial().optional().describe('Of a file with no hunks'),
  link: z.object({ before: z.string(), after: z.string() }).partial().optional(),
  lineEndings: z.object({ before: Endings, after: Endings }).optional().describe('If they change. Hunks ignore that'),
  encodings: z.object({ before: z.string(), after: z.string() }).optional().describe('If nothing else changes'),
  movedFrom: z.string().optional().describe('It has the bytes that this path had. If it is `merged`, our edit follows'),
  movedTo: z.string().optional(),
  regions: z.array(ConflictRegion).optional().describe('Of a conflict in text. Any other conflict is settled whole'),
  fingerprint: z.string().optional().describe('Of a conflict, for `seen` in `apply`'),
});
export type Patch = z.infer<typeof Patch>;

export const MOST_DIFF_BYTES = 2 * 2 ** 20;
/** Two unrelated texts take time in the square of their length, and their diff helps nobody. */
const MOST_EDITS = 4000;
const CONTEXT = 3;

/** One side of a change. A file's bytes are at `file`, unless they are gone or too many to show. */
export interface DiffSide {
  entry?: Entry;
  file?: string;
  size?: number;
}

export const barePatch = (path: string, before: Entry | undefined, after: Entry | undefined): Patch => ({
  path,
  before: !!before,
  after: !!after,
  hunks: '',
  addedLines: 0,
  removedLines: 0,
});

export async function patchOf(path: string, before: DiffSide, after: DiffSide): Promise<Patch> {
  const sides = [before, after];
  const isSwitched = fileHashOf(before.entry) && fileHashOf(after.entry) && before.entry?.[0] !== after.entry?.[0];
  const patch = {
    ...barePatch(path, before.entry, after.entry),
    ...(isSwitched && { executable: isExecutableEntry(after.entry) }),
  };
  if (contentOf(before.entry) === contentOf(after.entry)) return patch;
  const link = { before: targetOf(before.entry), after: targetOf(after.entry) };
  if ((link.before ?? link.after) !== undefined) return { ...patch, label: 'link', link };
  const sizes = { before: before.size, after: after.size };
  if (sides.some(({ size = 0 }) => size > MOST_DIFF_BYTES)) return { ...patch, label: 'large', sizes };
  if (sides.some(({ entry, file }) => entry && !file)) return { ...patch, label: 'unavailable', sizes };
  const [was, now] = await Promise.all(
    sides.map(({ file }) => decodeText(file ? readFileSync(file) : Buffer.alloc(0))),
  );
  if (!was || !now) return { ...patch, label: 'binary', sizes };
  if (was.text === now.text && before.entry && after.entry)
    return { ...patch, encodings: { before: was.encoding, after: now.encoding } };

  const [endingsBefore, endingsAfter] = [was.text, now.text].map(endingsOf);
  const lineEndings = endingsBefore && endingsAfter && { before: endingsBefore, after: endingsAfter };
  const hunks = await hunksBetween(was.text.replaceAll('\r\n', '\n'), now.text.replaceAll('\r\n', '\n'));
  if (hunks === undefined) return { ...patch, label: 'large', sizes };
  return {
    ...patch,
    hunks,
    addedLines: hunks.split('\n+').length - 1,
    removedLines: hunks.split('\n-').length - 1,
    ...(lineEndings && (endingsBefore !== endingsAfter || !hunks) && { lineEndings }),
    ...(lineEndings && !hunks && { label: 'lineEndings' }),
  };
}

function endingsOf(text: string): z.infer<typeof Endings> | undefined {
  const hasLf = /(?<!\r)\n/.test(text);
  return text.includes('\r\n') ? (hasLf ? 'mixed' : 'CRLF') : hasLf ? 'LF' : undefined;
}

async function hunksBetween(before: string, after: string): Promise<string | undefined> {
  if (before === after) return '';
  if (!before || !after) return before ? wholeHunk('-', before) : wholeHunk('+', after);
  const { createPatch, OMIT_HEADERS } = await import('diff');
  const options = { context: CONTEXT, maxEditLength: MOST_EDITS, headerOptions: OMIT_HEADERS };
  return createPatch('', before, after, undefined, undefined, options);
}

/** A file that is added or removed whole needs no search. */
function wholeHunk(sign: '+' | '-', text: string): string {
  const lines = linesOf(text);
  const ranges = sign === '+' ? `-0,0 +1,${lines.length}` : `-1,${lines.length} +0,0`;
  const ending = text.endsWith('\n') ? '' : '\n\\ No newline at end of file\n';
  return `@@ ${ranges} @@\n${lines.map((line) => sign + line).join('')}${ending}`;
}

/** A conflict's regions as text. Each file is decoded whole, since a few lines may not show their encoding. */
export async function regionsAsText(lines: LineMerge, ourFile: string, theirFile: string): Promise<Patch['regions']> {
  const texts = await Promise.all([ourFile, theirFile].map((file) => decodeText(readFileSync(file))));
  const [ours, theirs] = texts.map(
    (decoded) => decoded && linesOf(decoded.text).map((line) => line.replace(/\r?\n$/, '')),
  );
  if (!ours || !theirs) return undefined;
  return regionsOf(lines).map((region) => {
    const end = region.mineAt + region.mine.length;
    return {
      line: region.mineAt + 1,
      before: ours.slice(Math.max(0, region.mineAt - CONTEXT), region.mineAt),
      mine: ours.slice(region.mineAt, end),
      theirs: theirs.slice(region.theirsAt, region.theirsAt + region.theirs.length),
      after: ours.slice(end, end + CONTEXT),
    };
  });
}
