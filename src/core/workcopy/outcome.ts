import * as z from 'zod';

const Paths = z.array(z.string());

export const Settlement = z.enum(['mine', 'theirs', 'mixed', 'markers']);
export type Settlement = z.infer<typeof Settlement>;

/** Paths are from inside the folder, and each is in one of the first six lists. */
export const Outcome = z.object({
  added: Paths,
  changed: Paths,
  removed: Paths,
  merged: Paths.describe('Both sides changed them, in different lines'),
  conflicts: Paths.describe('Both sides changed the same lines or a binary file, or one of them removed it'),
  held: Paths.describe(
    'Not written: they stay on this machine, are not this caller’s to write, or don’t fit this disk',
  ),
  moved: z
    .array(z.object({ from: z.string(), to: z.string() }))
    .optional()
    .describe('The files that they moved and that our edit followed'),
  settled: z.record(z.string(), Settlement).optional().describe('Which side each conflict went to'),
  leftOut: Paths.optional().describe('What the sender no longer sends, and so stays here as it is'),
});
export type Outcome = z.infer<typeof Outcome>;

export const Applied = Outcome.extend({
  dir: z.string(),
  written: z.boolean().describe('False if conflicts kept anything from being written'),
  unresolved: Paths.optional().describe('The conflicts that did so'),
  conflictEdits: z
    .record(z.string(), z.enum(['written', 'removed']))
    .optional()
    .describe('What became of each conflict’s file, if anything. Keeping our lines still merges their other changes'),
  keptIn: z.string().optional().describe('Where the user’s own versions are, if any were displaced or not put back'),
  alreadyApplied: z.boolean().optional().describe('The folder had this version, so only skipped paths were looked at'),
  asEdit: z.boolean().optional().describe('An undo left the history as it is, so the next send takes the changes back'),
});
export type Applied = z.infer<typeof Applied>;

export type Listed = Pick<Outcome, 'conflicts' | 'held'> &
  Partial<Pick<Outcome, 'merged' | 'moved' | 'leftOut'>> & {
    edits: { path: string; before?: object; after?: object }[];
  };

const sorted = (paths: string[]) => [...new Set(paths)].sort();

export function conflictEditsOf({ edits, conflicts }: Pick<Listed, 'edits' | 'conflicts'>): Applied['conflictEdits'] {
  const contested = new Set(conflicts);
  const edited = edits.filter((edit) => contested.has(edit.path));
  if (edited.length === 0) return undefined;
  return Object.fromEntries(edited.map(({ path, after }) => [path, after ? 'written' : 'removed']));
}

export function outcomeOf({ edits, conflicts, held, merged = [], moved = [], leftOut = [] }: Listed): Outcome {
  const apart = new Set([...conflicts, ...merged]);
  const where = (test: (edit: Listed['edits'][number]) => unknown) =>
    sorted(edits.filter((edit) => test(edit) && !apart.has(edit.path)).map((edit) => edit.path));
  return {
    added: where(({ before }) => !before),
    changed: where(({ before, after }) => before && after),
    removed: where(({ after }) => !after),
    merged: sorted(merged),
    conflicts: sorted(conflicts),
    held: sorted(held),
    ...(moved.length > 0 && { moved }),
    ...(leftOut.length > 0 && { leftOut: sorted(leftOut) }),
  };
}
