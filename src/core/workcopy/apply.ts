import { existsSync, lstatSync } from 'node:fs';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import type { Engine } from '../engine';
import { totalSize } from '../envelope/manifest';
import { holdFor } from '../selection/hold';
import { withOwnActivity } from '../store/events';
import { markDownloaded, storedPath, unpackAfresh } from '../store/payload';
import { recordsDamaged } from '../store/record';
import { lockOf, type Store, withStaging } from '../store/store';
import { type Call, isByPerson } from '../system/call';
import { misuse } from '../system/errors';
import { fullPath, removeTree, requireSpace, unlessMissing } from '../system/files';
import { realPath } from '../system/links';
import { withLock } from '../system/lock';
import { printableLine } from '../text/printable';
import { adopt, baseOf } from './base';
import { type Incoming, notProven, openIncoming, planIncoming, withProgress } from './incoming';
import { allCopies, keyOf, type Known, logStep, newStep, type Step, stepDir, writePart } from './journal';
import type { Edit, Plan } from './plan';
import { isExecutable, isInGit } from './tree';
import { displacesWork, replacedDir, undoStep } from './undo';
import { carryOut, saveReplaced } from './write';

const Paths = z.array(z.string());

/** Paths are from inside the folder, and each is in one list. */
export const Outcome = z.object({
  added: Paths,
  changed: Paths,
  removed: Paths,
  conflicts: Paths.describe('Neither as the sender had them nor as they are sent'),
  held: Paths.describe('Not written, being Git’s own folder or otherwise not this caller’s to write'),
});
export type Outcome = z.infer<typeof Outcome>;

export const Applied = Outcome.extend({
  written: z.boolean().describe('False if conflicts kept anything from being written'),
  keptIn: z.string().optional().describe('Where the user’s own versions are, if any were displaced or not put back'),
});
export type Applied = z.infer<typeof Applied>;

export const ApplyRequest = z.strictObject({
  id: z.string().trim().min(1),
  dir: z.string().min(1).describe('Stands for the transfer’s one top folder, or for the parent of loose files'),
  conflicts: z.enum(['theirs', 'mine']).optional().describe('Which side every conflict goes to'),
  theirs: Paths.default([]).describe('Conflicts that go to the sender'),
  mine: Paths.default([]).describe('Conflicts that stay as they are here'),
});
type ApplyRequest = z.infer<typeof ApplyRequest>;

type Listed = Pick<Plan, 'conflicts' | 'held'> & { edits: { path: string; before?: object; after?: object }[] };

export function outcomeOf({ edits, conflicts, held }: Listed): Outcome {
  const contested = new Set(conflicts);
  const sorted = (paths: string[]) => [...new Set(paths)].sort();
  const where = (test: (edit: Listed['edits'][number]) => unknown) =>
    sorted(edits.filter((edit) => test(edit) && !contested.has(edit.path)).map((edit) => edit.path));
  return {
    added: where(({ before }) => !before),
    changed: where(({ before, after }) => before && after),
    removed: where(({ after }) => !after),
    conflicts: sorted(conflicts),
    held: sorted(held),
  };
}

const stepsIn = (store: Store, dir: string) => allCopies(store).flatMap((copy) => (copy.dir === dir ? copy.steps : []));

/** Runs `work` alone on a folder, whichever peer it is about. */
function withFolder<T>(store: Store, typed: string, { signal }: Call, work: (dir: string) => Promise<T>): Promise<T> {
  const dir = realPath(fullPath(typed));
  return withLock(lockOf(store, `copy-${keyOf(dir)}`), () => work(dir), signal);
}

/** A killed apply is rolled back. If this one is of the same transfer, going on then finishes it. */
async function rollBackKilled(store: Store, dir: string, except?: Step[]): Promise<void> {
  for (const step of stepsIn(store, dir)) {
    if (step.status === 'writing' && !except?.some(({ id }) => id === step.id)) await undoStep(store, step);
  }
}

export async function apply(engine: Engine, request: ApplyRequest, call: Call): Promise<Applied> {
  const store = engine.store();
  const [theirs, mine] = [new Set(request.theirs), new Set(request.mine)];
  const resolve = (file: string) => (mine.has(file) ? 'mine' : theirs.has(file) ? 'theirs' : request.conflicts);
  const hold = await holdFor(engine, fullPath(request.dir), request.id, call);
  return withFolder(store, request.dir, call, async (dir) => {
    const { record, isProven } = openIncoming(engine, request);
    if (!isByPerson(call) && !isProven) throw notProven(record.transferId, record.peer);
    await rollBackKilled(store, dir);
    const incoming = openIncoming(engine, request);
    const planned = await planIncoming(engine, incoming, {
      isHeld: (file) => hold?.(file) ?? false,
      resolve,
      signal: call.signal,
    });
    const { plan } = planned;
    if (plan.unresolved.length > 0) return { ...outcomeOf(plan), written: false };
    const step = await write(engine, incoming, planned, call.signal);
    await markDownloaded(
      plan.edits.flatMap(({ file, after }) => (after ? path.join(dir, file) : [])),
      engine.log,
    );
    const displaces = step && plan.edits.some(displacesWork);
    return { ...outcomeOf(plan), written: true, keptIn: displaces ? replacedDir(store, step) : undefined };
  });
}

type Planned = Awaited<ReturnType<typeof planIncoming>>;

/** Unpacks, saves what will be replaced, writes down the plan, and only then touches the folder. */
async function write(engine: Engine, incoming: Incoming, planned: Planned, signal?: AbortSignal) {
  const { record, manifest, contents, copy, isProven } = incoming;
  const { store, dir } = copy;
  const { plan, borrowed, isFresh } = planned;
  const isRepeat = planned.steps.some(({ transferId }) => transferId === record.transferId);
  if (isRepeat && plan.edits.length === 0 && newToBase(planned).length === 0) return undefined;

  return withStaging(store, async (staging) => {
    const sentAs = new Map(contents.files.map((file) => [file.path, file.sentAs]));
    const needed = new Set(plan.edits.map((edit) => edit.after && sentAs.get(edit.path)));
    const newBytes = totalSize(manifest.files.filter((file) => needed.has(file.path)));
    requireSpace(store.root, newBytes);
    const target = {
      dir: path.join(staging, 'files'),
      executables: isProven,
      only: (file: string) => needed.has(file),
    };
    const { renamed, manifest: checked } = await withOwnActivity(engine.bus, record, 'verifying', (onProgress) =>
      unpackAfresh(record, target, signal, onProgress),
    );
    // The plan was made from the stored manifest, which only the envelope vouches for.
    if (!isDeepStrictEqual([checked.files, checked.removed], [manifest.files, manifest.removed]))
      throw recordsDamaged(record.dir);

    const sourceOf = (edit: Edit) => path.join(staging, 'files', storedPath(renamed, sentAs.get(edit.path) ?? ''));

    if (borrowed && manifest.base) adopt(copy, manifest.base, [...borrowed.values()]);
    const { transferId, base } = manifest;
    const step = newStep(copy, { kind: 'applied', status: 'writing', transferId, base, fresh: isFresh });
    const oldBytes = totalSize(plan.edits.flatMap(({ before }) => before ?? []));
    try {
      await withProgress(engine, incoming, { phase: 'saving', total: oldBytes }, (advance) =>
        saveReplaced(dir, plan.edits, replacedDir(store, step), { signal, advance }),
      );
      writePart(store, step, 'edits', { edits: plan.edits, drop: plan.drop, make: plan.make });
    } catch (error) {
      await removeTree(stepDir(store, step));
      throw error;
    }
    logStep(store, step);
    try {
      await withProgress(engine, incoming, { phase: 'saving', total: newBytes }, (advance) =>
        carryOut(dir, plan, sourceOf, { signal, advance }),
      );
      writePart(store, step, 'files', knownAfter(incoming, planned));
    } catch (error) {
      await undoStep(store, step);
      throw error;
    }
    logStep(store, { ...step, status: 'done' });
    return step;
  });
}

/**
 * A conflict that stayed ours enters the base as theirs, so that our version goes back as a change. What was held does
 * not, or our next changes would take theirs back unasked.
 */
function newToBase({ plan, changes, recorded }: Planned) {
  const untouched = new Set([...plan.held, ...plan.skipped]);
  const edited = new Set(plan.edits.map((edit) => edit.path));
  return changes.filter(
    ({ path }) => !isInGit(path) && !untouched.has(path) && (edited.has(path) || !recorded.has(path)),
  );
}

function knownAfter({ copy }: Incoming, planned: Planned): Known[] {
  const before = planned.borrowed ?? baseOf(copy.store, planned.steps);
  const added = new Set(planned.plan.edits.flatMap((edit) => (edit.before ? [] : edit.path)));
  return newToBase(planned).map(({ path: file, to, executable }) => {
    if (!to) return { path: file };
    // A mode that the user has changed here is still theirs to send.
    const known = executable === undefined && !added.has(file) ? before.get(file) : undefined;
    const stats = unlessMissing(() => lstatSync(path.join(copy.dir, file)));
    return { path: file, sha256: to, executable: known ? known.executable : stats && isExecutable(stats) };
  });
}

/** Needs only the folder's own history, so it works after the transfer has been deleted. */
export function undo(engine: Engine, request: { id: string; dir: string }, call: Call): Promise<Applied> {
  const store = engine.store();
  const ending = request.id.toLowerCase().replace(/^inbox\//, '');
  return withFolder(store, request.dir, call, async (dir) => {
    const history = stepsIn(store, dir).filter(({ status }) => status !== 'undone');
    const isAsked = (step: Step) => step.kind === 'applied' && step.transferId.endsWith(ending);
    const asked = history.filter(isAsked);
    const params = { id: printableLine(request.id), folder: printableLine(dir) };
    if (asked.length === 0) throw misuse('not-applied', `${params.id} is not applied to ${params.folder}.`, { params });
    if (new Set(asked.map(({ transferId }) => transferId)).size > 1) {
      throw misuse('ambiguous-id', `Several transfers have an ID that ends in "${params.id}".`, {
        fix: 'Give more of the ID.',
      });
    }
    // Applies in a row are undone as one. One from before other rounds may have made the whole folder, and stays.
    const upToLast = history.slice(0, history.findLastIndex(isAsked) + 1);
    const steps = upToLast.slice(upToLast.findLastIndex((step) => !isAsked(step)) + 1);
    await rollBackKilled(store, dir, steps);
    const all: Listed = { edits: [], conflicts: [], held: [] };
    let keptIn: string | undefined;
    for (const step of steps.toReversed()) {
      const { edits, conflicts, held } = await undoStep(store, step);
      all.edits = all.edits.concat(edits);
      all.conflicts = all.conflicts.concat(conflicts);
      all.held = all.held.concat(held);
      if (conflicts.length > 0 && existsSync(replacedDir(store, step))) keptIn = replacedDir(store, step);
    }
    return { ...outcomeOf(all), written: true, keptIn };
  });
}
