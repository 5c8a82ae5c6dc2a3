import { isUtf8 } from 'node:buffer';
import { readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import type { Engine } from '../engine';
import { holdFor } from '../selection/hold';
import { secretFinder } from '../selection/secrets';
import { isIntact, payloadFiles, storedPath, unpackAfresh } from '../store/payload';
import { withStaging } from '../store/store';
import type { Call } from '../system/call';
import { pacer } from '../system/pace';
import { Outcome, outcomeOf } from './apply';
import { type Incoming, openIncoming, planIncoming, withProgress } from './incoming';
import { isExecutable, Tree } from './tree';
import { replacedDir, workOf } from './undo';
import { savedAt } from './write';

export const DiffRequest = z.strictObject({
  id: z.string().trim().min(1),
  dir: z.string().min(1),
  patches: z
    .union([z.boolean(), z.array(z.string())])
    .default(false)
    .describe('For every file, or for these'),
  asApplied: z.boolean().default(false).describe('What the last apply there did, in place of what another would do'),
});

export const Patch = z.object({
  path: z.string(),
  /** Whether the path is a file here now, and whether it would be afterwards. */
  before: z.boolean(),
  after: z.boolean(),
  hunks: z.string().describe('The hunks of a unified diff'),
  label: z.enum(['secret', 'binary', 'large', 'lineEndings', 'immovable']).optional().describe('Why there are none'),
  executable: z.boolean().optional().describe('What that bit becomes, if it changes'),
});
export type Patch = z.infer<typeof Patch>;

export const Diff = Outcome.extend({ patches: z.array(Patch) });
export type Diff = z.infer<typeof Diff>;

const MOST_BYTES = 2 * 2 ** 20;
/** Two unrelated texts take time in the square of their length, and their diff helps nobody. */
const MOST_EDITS = 4000;

const linesOf = (text: string) => text.match(/[^\n]*\n|[^\n]+/g) ?? [];

/** A file that is added or removed whole needs no search. */
function wholeHunk(sign: '+' | '-', text: string): string {
  const lines = linesOf(text);
  const ranges = sign === '+' ? `-0,0 +1,${lines.length}` : `-1,${lines.length} +0,0`;
  const ending = text.endsWith('\n') ? '' : '\n\\ No newline at end of file\n';
  return `@@ ${ranges} @@\n${lines.map((line) => sign + line).join('')}${ending}`;
}

async function compare(before: string | undefined, after: string | undefined): Promise<Pick<Patch, 'hunks' | 'label'>> {
  const sides = [before, after].map((file) => (file ? readFileSync(file) : Buffer.alloc(0)));
  if (sides.some((bytes) => bytes.includes(0) || !isUtf8(bytes))) return { hunks: '', label: 'binary' };
  const [mine = '', theirs = ''] = sides.map(String);
  if (mine === theirs) return { hunks: '' };
  if (!mine || !theirs) return { hunks: mine ? wholeHunk('-', mine) : wholeHunk('+', theirs) };
  if (mine.replaceAll('\r\n', '\n') === theirs.replaceAll('\r\n', '\n')) return { hunks: '', label: 'lineEndings' };
  const { createPatch, OMIT_HEADERS } = await import('diff');
  const options = { context: 3, maxEditLength: MOST_EDITS, headerOptions: OMIT_HEADERS };
  const hunks = createPatch('', mine, theirs, undefined, undefined, options);
  return hunks === undefined ? { hunks: '', label: 'large' } : { hunks };
}

type FindTheirs = (file: string) => Promise<string | undefined>;

/** Lends a way to find the sender's bytes: in the payload while that is as it arrived, and else unpacked afresh. */
function withTheirFiles<T>(
  { record, manifest, contents, copy }: Incoming,
  { signal }: Call,
  work: (find: FindTheirs) => Promise<T>,
): Promise<T> {
  const entries = payloadFiles(record, manifest);
  const byPath = new Map(contents.files.map((file, index) => [file.path, entries[index]]));
  return withStaging(copy.store, (dir) => {
    let unpacking: ReturnType<typeof unpackAfresh> | undefined;
    return work(async (file) => {
      const entry = byPath.get(file);
      if (!entry || (await isIntact(entry))) return entry?.file;
      const { renamed } = await (unpacking ??= unpackAfresh(record, { dir, executables: false }, signal));
      return path.join(dir, storedPath(renamed, entry.path));
    });
  });
}

/** What `apply` would write if every conflict went to the sender, and where this side's bytes are for each edit. */
async function asPlanned(engine: Engine, incoming: Incoming, call: Call) {
  const { dir } = incoming.copy;
  const hold = await holdFor(engine, dir, incoming.record.transferId, call);
  const policy = {
    isHeld: (file: string) => hold?.(file) ?? false,
    resolve: () => 'theirs' as const,
    signal: call.signal,
  };
  const { plan } = await planIncoming(engine, incoming, policy);
  // A file that only stands in a conflict's way is part of that conflict.
  const conflicts = new Set(plan.conflicts);
  const edits = plan.edits.filter((edit) => !edit.forced || conflicts.has(edit.path));
  return { ...plan, edits, root: dir };
}

function asApplied({ copy, record }: Incoming) {
  const step = copy.steps.findLast(
    (one) => one.transferId === record.transferId && one.kind === 'applied' && one.status === 'done',
  );
  const edits = (step && workOf(copy.store, step)?.edits) ?? [];
  return { edits, conflicts: [], held: [], immovable: [], root: step ? replacedDir(copy.store, step) : copy.dir };
}

export async function diff(engine: Engine, request: z.infer<typeof DiffRequest>, call: Call): Promise<Diff> {
  const incoming = openIncoming(engine, request);
  const plan = request.asApplied ? asApplied(incoming) : await asPlanned(engine, incoming, call);
  const isWanted = (file: string) => request.patches === true || (request.patches && request.patches.includes(file));
  const patches: Patch[] = plan.immovable
    .filter(isWanted)
    .map((file) => ({ path: file, before: false, after: false, hunks: '', label: 'immovable' }));
  const edits = plan.edits.filter((edit) => isWanted(edit.path));
  if (edits.length === 0) return { ...outcomeOf(plan), patches };

  const tree = new Tree(plan.root);
  const isSecret = await secretFinder(engine, incoming.copy.dir);
  const sizes = new Map(incoming.contents.files.map((file) => [file.path, file.size]));
  const sizeOf = (edit: { path: string }) => sizes.get(edit.path) ?? 0;

  async function patchOf({ before, after, ...edit }: (typeof edits)[number], findTheirs: FindTheirs): Promise<Patch> {
    const mine = before && tree.find(edit.path).found ? savedAt(plan.root, edit) : undefined;
    const mode = after?.mode;
    const switched = before && mode !== undefined && isExecutable(before) !== isExecutable({ mode });
    const facts = {
      path: edit.path,
      before: !!before,
      after: !!after,
      ...(switched && { executable: !isExecutable(before) }),
    };
    if (mine && [mine, path.join(incoming.copy.dir, edit.file)].some(isSecret))
      return { ...facts, hunks: '', label: 'secret' };
    // Asked first, since finding the sender's file hashes it.
    if (Math.max(sizeOf(edit), mine ? statSync(mine).size : 0) > MOST_BYTES)
      return { ...facts, hunks: '', label: 'large' };
    return { ...facts, ...(await compare(mine, after && (await findTheirs(edit.path)))) };
  }

  const [total, pause] = [edits.reduce((sum, edit) => sum + sizeOf(edit), 0), pacer(call.signal)];
  await withProgress(engine, incoming, { phase: 'verifying', total }, (advance) =>
    withTheirFiles(incoming, call, async (findTheirs) => {
      for (const edit of edits) {
        patches.push(await patchOf(edit, findTheirs));
        advance(sizeOf(edit));
        await pause();
      }
    }),
  );
  return { ...outcomeOf(plan), patches: patches.sort((a, b) => (a.path < b.path ? -1 : 1)) };
}
