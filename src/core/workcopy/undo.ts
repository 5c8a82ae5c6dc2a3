import { lstatSync, statSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { parentOf } from '../envelope/paths';
import type { Store } from '../store/store';
import { refused } from '../system/errors';
import { entriesUnder, removeTree } from '../system/files';
import { printableLine } from '../text/printable';
import { allCopies, logStep, readPart, type Step, stepDir } from './journal';
import { type Change, type Plan, planChanges, type Policy } from './plan';
import { hashOf, isInGit, Tree } from './tree';
import { carryOut, removeParts, savedAt } from './write';

const Folders = z.array(z.object({ file: z.string(), mode: z.number().optional() }));

/** The work of one apply, as it is written down before any of it is done. */
const Written = z.object({
  edits: z.array(
    z.object({
      path: z.string(),
      file: z.string(),
      before: z.object({ sha256: z.string(), mode: z.number() }).optional(),
      after: z.object({ sha256: z.string(), mode: z.number().optional() }).optional(),
      forced: z.boolean().optional(),
    }),
  ),
  drop: Folders,
  make: Folders,
});

export const replacedDir = (store: Store, step: Step) => path.join(stepDir(store, step), 'replaced');

/** Undefined once `prune` has removed it. */
export const workOf = (store: Store, step: Step) => readPart(store, step, 'edits', Written);

/** Whether an edit replaces or removes the user's own work, which no transfer has. */
export const displacesWork = ({ forced, before }: { forced?: boolean; before?: object }) => forced && before;

/** Whether a `.git` that the apply made has a file that it didn't write. */
function gitHasGrown(dir: string, { edits, make }: z.infer<typeof Written>): boolean {
  const [tree, written] = [new Tree(dir), new Set(edits.map(({ file }) => file))];
  return make
    .filter(({ file }) => isInGit(file) && !isInGit(parentOf(file)))
    .flatMap(({ file }) => tree.walk(tree.find(file).found))
    .some((entry) => entry?.stats.isFile() && !written.has(entry.file));
}

/** Puts back what one apply replaced, judging every file again: one that was edited since is a conflict, and stays. */
export async function undoStep(store: Store, step: Step): Promise<Plan> {
  const { dir } = step;
  const replaced = replacedDir(store, step);
  const gone = () =>
    refused('cannot-undo', `What that apply replaced in ${printableLine(dir)} is no longer kept whole.`, {
      params: { folder: printableLine(dir) },
    });
  const work = workOf(store, step);
  if (!work) throw gone();
  removeParts(dir, work.edits);
  const changes = work.edits.map(({ path, before, after }): Change => {
    return { path, to: before?.sha256, from: [after?.sha256], mode: before?.mode };
  });
  const planHolding = (isHeld: Policy['isHeld']) =>
    planChanges(new Tree(dir), changes, [], { isHeld, resolve: () => 'mine' });
  let plan = await planHolding(() => false);
  // Commits made since rest on the objects that came with the folder, so a `.git` that was used stays whole.
  if (plan.conflicts.some(isInGit) || gitHasGrown(dir, work)) plan = await planHolding(isInGit);

  const saved = new Map(work.edits.map((edit) => [edit.path, savedAt(replaced, edit)]));
  const sourceOf = (edit: { path: string }) => saved.get(edit.path) ?? '';
  for (const edit of plan.edits.filter(({ after }) => after)) {
    const stats = statSync(sourceOf(edit), { throwIfNoEntry: false });
    if (!stats || (await hashOf(sourceOf(edit), stats.size)) !== edit.after?.sha256) throw gone();
  }
  // A file comes back under the very name that it had, which matters where a disk tells Unicode forms apart.
  const names = new Map(work.edits.map((edit) => [edit.path, edit.file]));
  const edits = plan.edits.map((edit) => (edit.before ? edit : { ...edit, file: names.get(edit.path) ?? edit.file }));
  const inTheWay = plan.drop.filter(({ file }) =>
    edits.some((edit) => edit.after && `${file}/`.startsWith(`${edit.file}/`)),
  );

  logStep(store, { ...step, status: 'writing' });
  await carryOut(dir, { edits, drop: [...work.make, ...inTheWay], make: work.drop }, sourceOf);
  const isWhole = plan.conflicts.length + plan.held.length === 0;
  logStep(store, { ...step, status: isWhole ? 'undone' : 'partlyUndone' });
  if (isWhole) await removeTree(replaced);
  return plan;
}

/**
 * Gives up undoing the applies made before a time, and returns the bytes that this frees. Bases stay, and so does every
 * apply that displaced the user's own work or is only partly undone.
 */
export async function pruneReplaced(store: Store, before: number, dryRun: boolean): Promise<number> {
  let bytes = 0;
  for (const step of allCopies(store).flatMap(({ steps }) => steps)) {
    const edits = path.join(stepDir(store, step), 'edits.json');
    const isOld =
      step.status === 'done' && (lstatSync(edits, { throwIfNoEntry: false })?.mtimeMs ?? Infinity) <= before;
    if (!isOld || workOf(store, step)?.edits.some(displacesWork) !== false) continue;
    for (const { file, isFile } of entriesUnder(replacedDir(store, step))) if (isFile) bytes += lstatSync(file).size;
    if (!dryRun) for (const gone of [edits, replacedDir(store, step)]) await removeTree(gone);
  }
  return bytes;
}
