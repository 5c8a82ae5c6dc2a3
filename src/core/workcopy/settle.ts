import * as z from 'zod';
import {
  contentOf,
  type Entry,
  entryAt,
  fileEntry,
  isExecutableEntry,
  isSilent,
  LEFT_OUT,
  linksIn,
  targetOf,
} from '../envelope/file-list';
import { misuse } from '../system/errors';
import { printableLine } from '../text/printable';
import type { Comparison } from './compare';
import { headLists } from './copy';
import { unsafeLinkEdits } from './held';
import type { Result } from './merge';
import { Choice, regionsOf, settleLines } from './merge-lines';
import { type Outcome, outcomeOf, type Settlement } from './outcome';
import { type Change, type Plan, planChanges } from './plan';
import { keyOf, parentsOf } from './tree';
import { changedMeanwhile } from './write';

/* From the result of a merge and the user's choices to a plan for the writer. */

const Side = z.enum(['theirs', 'mine']);

export const Choices = z.object({
  conflicts: z
    .enum([...Side.options, 'markers'])
    .optional()
    .describe('Which side the conflicting lines go to, or `markers` to write both between Git’s markers'),
  otherwise: Side.optional().describe('With `markers`, which side the conflicts that are not in text go to'),
  theirs: z.array(z.string()).default([]).describe('Conflicts that go to the sender'),
  mine: z.array(z.string()).default([]).describe('Conflicts that stay as they are here'),
  choices: z.record(z.string(), z.array(Choice)).optional().describe('For a path, a choice for each of its regions'),
  seen: z
    .record(z.string(), z.string())
    .optional()
    .describe('The fingerprint that `diff` gave for a path. If it has another by now, nothing is written'),
});
export type Choices = z.infer<typeof Choices>;

export interface Settled {
  plan: Plan;
  outcome: Outcome;
  /** The conflicts that nothing has resolved. With any, nothing may be written. */
  unresolved: string[];
}

/** Changes whenever a conflict's regions may have. */
export const fingerprintOf = ({ ancestor, ours, incoming }: Comparison, file: string) =>
  keyOf(...[ancestor, ours, incoming.list].map((list) => entryAt(list, file) ?? ''));

function chooser({ conflicts, otherwise, theirs, mine, choices = {} }: Partial<Choices>) {
  const byPath = new Map([
    ...(theirs ?? []).map((file) => [file, 'theirs'] as const),
    ...(mine ?? []).map((file) => [file, 'mine'] as const),
  ]);
  const byRegion = new Map(Object.entries(choices));
  const sideOf = (file: string) => byPath.get(file) ?? (conflicts === 'markers' ? otherwise : conflicts);
  function regionChoices(file: string, count: number): (Choice | 'markers')[] | undefined {
    const given = byRegion.get(file);
    if (given && given.length !== count) {
      const what = `${printableLine(file)} has ${count} conflicting regions, and ${given.length} choices were given.`;
      throw misuse('bad-input', what, { fix: 'Ask for its diff again.' });
    }
    const all = byPath.get(file) ?? conflicts;
    return given ?? (all && Array<typeof all>(count).fill(all));
  }
  return { sideOf, regionChoices };
}

/** What a conflict becomes, and which side that is. Undefined if no choice covers it. */
function settleConflict(comparison: Comparison, file: string, result: Result, choose: ReturnType<typeof chooser>) {
  const { lines, entry } = result;
  const ours = comparison.ours.get(file);
  const chosen = lines ? choose.regionChoices(file, regionsOf(lines).length) : [choose.sideOf(file)];
  if (!chosen?.[0]) return undefined;
  const side: Settlement = chosen[0] === 'both' || new Set(chosen).size > 1 ? 'mixed' : chosen[0];
  if (!lines) return { entry: side === 'mine' ? ours : entry, side };
  if (!lines.hasAncestor && side === 'theirs') return { entry, side };
  const bytes = settleLines(lines, (region) => chosen[region] ?? 'mine');
  return { entry: fileEntry(comparison.finder.addBytes(bytes), isExecutableEntry(entry)), side };
}

export async function settle(
  comparison: Comparison,
  choices: Partial<Choices>,
  signal?: AbortSignal,
): Promise<Settled> {
  const { incoming, tree, finder, ours, results, hasModes, mirrors, alreadyApplied } = comparison;
  for (const [file, fingerprint] of Object.entries(choices.seen ?? {})) {
    if (fingerprint !== fingerprintOf(comparison, file)) throw changedMeanwhile(file);
  }
  const choose = chooser(mirrors ? { conflicts: 'theirs' } : choices);
  const changes: Change[] = [];
  const held: string[] = [];
  const conflicts: string[] = [];
  const unresolved: string[] = [];
  const sides = new Map<string, Settlement>();
  const isOverruled = (file: string) => (sides.get(file) ?? 'mine') !== 'mine';

  function change(file: string, entry: Entry | undefined): void {
    const from = isOverruled(file) ? [] : [contentOf(ours.get(file))];
    const executable = hasModes && incoming.isTrusted ? isExecutableEntry(entry) : undefined;
    changes.push({ path: file, to: contentOf(entry), link: targetOf(entry), from, executable });
  }

  const gitFiles = alreadyApplied ? [] : [...incoming.git].map(([file, entry]) => [file, { kind: 'theirs', entry }]);
  for (const [file, result] of [...results, ...(gitFiles as [string, Result][])]) {
    if (comparison.isHeld(file, targetOf(result.entry))) held.push(file);
    else if (result.kind !== 'conflict') {
      if (result.bytes) finder.addBytes(result.bytes);
      change(file, result.entry);
    } else {
      conflicts.push(file);
      const settled = settleConflict(comparison, file, result, choose);
      if (settled) sides.set(file, settled.side);
      if (!settled) unresolved.push(file);
      else if (settled.entry !== ours.get(file)) change(file, settled.entry);
    }
  }

  const folders = alreadyApplied ? [] : (incoming.manifest.folders ?? []).map(incoming.inside).filter(Boolean);
  const resolve = (file: string) => (isOverruled(file) ? 'theirs' : choose.sideOf(file));
  const plan = await planWithSafeLinks(comparison, (isHeld) =>
    planChanges(tree, changes, folders, { isHeld, resolve, movesAnyLink: mirrors, signal }),
  );
  const isPlanned = new Set(plan.edits.map((edit) => edit.path));
  const merged = [...results].filter(([file, { kind }]) => kind === 'merged' && isPlanned.has(file));
  const allHeld = new Set([...held, ...plan.held]);
  const outcome = outcomeOf({
    edits: plan.edits,
    conflicts: [...conflicts, ...plan.conflicts].filter((file) => !allHeld.has(file)),
    held: [...allHeld],
    merged: merged.map(([file]) => file).filter((file) => !plan.conflicts.includes(file)),
    moved: merged.flatMap(([to, { movedFrom }]) => (movedFrom === undefined ? [] : { from: movedFrom, to })),
    leftOut: newlyLeftOut(comparison),
  });
  const open = [...new Set([...unresolved, ...plan.unresolved])].sort();
  if (open.length === 0 && outcome.conflicts.length > 0)
    outcome.settled = Object.fromEntries(
      outcome.conflicts.map((file) => [file, sides.get(file) ?? resolve(file) ?? 'mine']),
    );
  return { plan, outcome, unresolved: open };
}

async function planWithSafeLinks(
  { incoming, copy, tree, isHeld }: Comparison,
  planHolding: (isHeld: (file: string) => boolean) => Promise<Plan>,
): Promise<Plan> {
  const links = () =>
    [incoming.list, ...headLists(incoming.history, copy)].flatMap((list) => [...linksIn(list).keys()]);
  const unsafe = new Set<string>();
  for (;;) {
    const plan = await planHolding((file) => unsafe.has(file) || isHeld(file));
    const more = unsafeLinkEdits(tree, plan.edits, links).filter((file) => !unsafe.has(file));
    if (more.length === 0) return plan;
    for (const file of more) unsafe.add(file);
  }
}

/** What the ancestor had and the sender no longer sends, so that our copy of it is not taken to be current. */
function newlyLeftOut({ incoming: { list }, ancestor, tree }: Comparison): string[] {
  if (![...list.values()].includes(LEFT_OUT)) return [];
  const marks = [...ancestor].flatMap(([file, entry]) =>
    isSilent(entry) ? [] : [file, ...parentsOf(file)].filter((one) => list.get(one) === LEFT_OUT),
  );
  return [...new Set(marks)].filter((file) => tree.find(file).found);
}
