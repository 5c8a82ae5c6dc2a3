import { existsSync, statSync } from 'node:fs';
import type { Engine } from '../engine';
import { isInGit } from '../envelope/file-list';
import { parentOf } from '../envelope/paths';
import { rememberIgnored } from '../selection/stays';
import type { Store } from '../store/store';
import type { Call } from '../system/call';
import { misuse, refused } from '../system/errors';
import { fullPath, removeTree } from '../system/files';
import { realPath } from '../system/links';
import { shortId } from '../text/format';
import { printableLine } from '../text/printable';
import { allCopies, type Copy, openCopy, trackedWithoutGit, withFolder, writeState } from './copy';
import { heldForCaller } from './held';
import { History } from './history';
import { format2Steps, logStep, type Part, readBefore, readEdits, replacedDir, type Step, stepsOf } from './journal';
import { type Applied, type Listed, outcomeOf } from './outcome';
import { type Change, planChanges, type Policy } from './plan';
import { hashOf, Tree } from './tree';
import { carryOut, removeParts, savedAt } from './write';

/** Whether a `.git` that the apply made has a file that it didn't write. */
function gitHasGrown(dir: string, { edits, make }: Part<'edits'>): boolean {
  const tree = new Tree(dir);
  const written = new Set(edits.map(({ file }) => file));
  return make
    .filter(({ file }) => isInGit(file) && !isInGit(parentOf(file)))
    .flatMap(({ file }) => tree.walk(tree.find(file).found))
    .some((entry) => entry?.stats.isFile() && !written.has(entry.file));
}

/** Works out how to put back what one apply replaced, judging every file again: one that was edited since stays. */
async function planUndo(dir: string, step: Step) {
  const params = { folder: printableLine(dir) };
  const gone = () =>
    refused('cannot-undo', `What that apply replaced in ${params.folder} is no longer kept whole.`, { params });
  const work = step.kind === 'declined' ? { edits: [], drop: [], make: [] } : readEdits(step);
  if (!work) throw gone();
  removeParts(dir, work.edits);
  const changes = work.edits.map(({ path, before, after }): Change => {
    return { path, to: before?.sha256, from: [after?.sha256], mode: before?.mode, link: before?.link };
  });
  const planHolding = (isHeld: Policy['isHeld']) =>
    planChanges(new Tree(dir), changes, [], { isHeld, resolve: () => 'mine' });
  let plan = await planHolding(() => false);
  // Commits made since rest on the objects that came with the folder, so a `.git` that was used stays whole.
  if (plan.conflicts.some(isInGit) || gitHasGrown(dir, work)) plan = await planHolding(isInGit);

  const saved = new Map(work.edits.map((edit) => [edit.path, savedAt(replacedDir(step), edit)]));
  const sourceOf = (edit: { path: string }) => ({ file: saved.get(edit.path) ?? '' });
  for (const edit of plan.edits.filter(({ after }) => after && after.link === undefined)) {
    const { file } = sourceOf(edit);
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats || (await hashOf(file, stats.size)) !== edit.after?.sha256) throw gone();
  }
  // A file comes back under the very name that it had, which matters where a disk tells Unicode forms apart.
  const names = new Map(work.edits.map((edit) => [edit.path, edit.file]));
  const edits = plan.edits.map((edit) => (edit.before ? edit : { ...edit, file: names.get(edit.path) ?? edit.file }));
  const inTheWay = plan.drop.filter(({ file }) =>
    edits.some((edit) => edit.after && `${file}/`.startsWith(`${edit.file}/`)),
  );
  return { plan, sourceOf, work: { edits, drop: [...work.make, ...inTheWay], make: work.drop } };
}

/** Takes one step back. The heads go back too, unless a send or another step has built on them. */
export async function undoStep(store: Store, dir: string, step: Step): Promise<Listed & { isRewound: boolean }> {
  const { key, state } = openCopy(store, dir);
  const { plan, sourceOf, work } = await planUndo(dir, step);
  const before = state.lastStep === step.id ? readBefore(step)?.state : undefined;
  logStep(step, 'writing');
  if (before && key !== undefined) writeState({ store, dir, key, state }, before);
  await carryOut(dir, work, sourceOf);
  const isWhole = plan.conflicts.length + plan.held.length === 0;
  logStep(step, isWhole ? 'undone' : 'partlyUndone');
  if (isWhole) await removeTree(replacedDir(step));
  return { ...plan, isRewound: !!before };
}

/** Rolls back an apply that was killed. */
export async function rollBackKilled(store: Store, dir: string, except: Step[] = []): Promise<void> {
  for (const step of stepsOf(openCopy(store, dir))) {
    if (step.status === 'writing' && !except.some(({ id }) => id === step.id)) await undoStep(store, dir, step);
  }
}

/** A folder that is half way through an apply has no state worth sending. */
export function requireFinished(copy: Copy): void {
  const killed = stepsOf(copy).find(({ status }) => status === 'writing');
  if (!killed) return;
  const params = { id: shortId(killed.transferId), folder: printableLine(copy.dir) };
  throw refused('apply-unfinished', `${params.id} is only partly applied to ${params.folder}.`, {
    fix: 'Apply it again, or undo it.',
    params,
  });
}

export const canBeTakenBack = ({ kind, status }: Step) => ['applied', 'declined'].includes(kind) && status !== 'undone';

/** The one folder in which a step is to be found. */
function folderWith(store: Store, id: string, isAsked: (step: Step) => boolean): string {
  const present = allCopies(store).filter((copy) => copy.isPresent && stepsOf(copy).some(isAsked));
  const dirs = [...new Set([...present, ...format2Steps(store).filter(isAsked)].map(({ dir }) => dir))];
  const [dir] = dirs;
  if (dir !== undefined && dirs.length === 1) return dir;
  const params = { id: printableLine(id), folders: printableLine(dirs.join(', ')) };
  if (dir === undefined) throw misuse('no-working-copy', `${params.id} is not applied to any folder.`, { params });
  throw misuse('several-working-copies', `${params.id} is applied to ${params.folders}.`, { fix: 'Name one.', params });
}

/** Needs only the folder's own journal, so it works after the transfer has been deleted. */
export async function undo(engine: Engine, request: { id: string; dir?: string }, call: Call): Promise<Applied> {
  const store = engine.store();
  const ending = request.id.toLowerCase().replace(/^inbox\//, '');
  const isAsked = (step: Step) => canBeTakenBack(step) && step.transferId.endsWith(ending);
  const dir = request.dir === undefined ? folderWith(store, request.id, isAsked) : realPath(fullPath(request.dir));
  return withFolder(store, dir, call, async () => {
    const journal = stepsOf(openCopy(store, dir)).filter(({ status }) => status !== 'undone');
    const asked = journal.filter(isAsked);
    const params = { id: printableLine(request.id), folder: printableLine(dir) };
    if (asked.length === 0) throw misuse('not-applied', `${params.id} is not applied to ${params.folder}.`, { params });
    if (new Set(asked.map(({ transferId }) => transferId)).size > 1) {
      throw misuse('ambiguous-id', `Several transfers have an ID that ends in "${params.id}".`, {
        fix: 'Give more of the ID.',
      });
    }
    const steps = lastRun(journal, isAsked);
    await requireNothingHeld(engine, dir, steps, call);
    await rollBackKilled(store, dir, steps);
    await rememberIgnored(engine, dir, { tracked: trackedWithoutGit(new History(store), openCopy(store, dir), call) });
    const all: Listed = { edits: [], conflicts: [], held: [] };
    let keptIn: string | undefined;
    let asEdit: true | undefined;
    for (const step of steps.toReversed()) {
      const { edits, conflicts, held, isRewound } = await undoStep(store, dir, step);
      all.edits = all.edits.concat(edits);
      all.conflicts = all.conflicts.concat(conflicts);
      all.held = all.held.concat(held);
      if (conflicts.length > 0 && existsSync(replacedDir(step))) keptIn = replacedDir(step);
      if (!isRewound && step.status === 'done' && readBefore(step)) asEdit = true;
    }
    return { ...outcomeOf(all), dir, written: true, keptIn, asEdit };
  });
}

/** An agent may take back only what it could have written. */
async function requireNothingHeld(engine: Engine, dir: string, steps: Step[], call: Call): Promise<void> {
  const id = shortId(steps[0]?.transferId ?? '');
  const isHeld = await heldForCaller(engine, openCopy(engine.store(), dir), { id }, call);
  const held =
    isHeld &&
    steps.flatMap((step) => readEdits(step)?.edits ?? []).find((edit) => isHeld(edit.path, edit.before?.link));
  if (!held) return;
  throw refused('not-allowed', `Undoing ${id} would change ${printableLine(held.path)}, which agents may not write.`, {
    fix: `The user can run \`waybill apply ${id} --undo\`.`,
  });
}

/** An apply and those that wrote its skipped paths are undone as one. One from before a send or other rounds stays. */
function lastRun(journal: Step[], isAsked: (step: Step) => boolean): Step[] {
  const upToLast = journal.slice(0, journal.findLastIndex(isAsked) + 1);
  const run = upToLast.slice(upToLast.findLastIndex((step) => !isAsked(step)) + 1);
  const start = run.findLastIndex((step, at) => {
    const before = readBefore(step);
    return !before?.continues || before.state.lastStep !== run[at - 1]?.id;
  });
  return run.slice(Math.max(0, start));
}
