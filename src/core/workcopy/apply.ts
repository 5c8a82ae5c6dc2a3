import { rmdirSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import type { Engine } from '../engine';
import { isInGit } from '../envelope/file-list';
import { totalSize } from '../envelope/manifest';
import { rememberIgnored } from '../selection/stays';
import { findRecord } from '../store/find';
import { markDownloaded } from '../store/payload';
import type { TransferRecord } from '../store/record';
import { type Call, isByPerson } from '../system/call';
import { misuse } from '../system/errors';
import { makeFolder, removeTree } from '../system/files';
import { printableLine } from '../text/printable';
import { gitPlaceOf, requireSameBranch } from './branch';
import { withByteFinder } from './byte-finder';
import { compare, type Comparison, type How } from './compare';
import { type KnownCopy, openCopy, registerCopy, withFolder, writeState } from './copy';
import { folderFor } from './destination-of';
import { notProven, openIncoming, startMissing, withProgress } from './incoming';
import { displacesWork, logStep, newStep, replacedDir, type Step, stepDir, writePart } from './journal';
import { isNews, stateAfterApply } from './next-state';
import { type Applied, conflictEditsOf } from './outcome';
import type { Edit } from './plan';
import { Choices, settle, type Settled } from './settle';
import { rollBackKilled, undoStep } from './undo';
import { carryOut, saveReplaced, type Source } from './write';

export const InFolder = z.strictObject({
  id: z.string().trim().min(1).describe('A transfer ID, any unique ending of one, or a ref'),
  dir: z
    .string()
    .min(1)
    .optional()
    .describe(
      'Stands for the transfer’s one folder, or the parent of loose files. Else the one working copy that fits',
    ),
});

export const HowToMerge = z.object({
  mirror: z.boolean().optional().describe('Make `dir` equal to the version, but for what either side leaves out'),
  again: z.boolean().optional().describe('Merge it against its parents once more, as after a stash or a decline'),
});

export const ApplyRequest = InFolder.extend({
  ...Choices.shape,
  ...HowToMerge.shape,
  anyBranch: z.boolean().optional().describe('Go on although the folder is on another Git branch than it was'),
});
export type ApplyRequest = z.infer<typeof ApplyRequest>;

export function checkHow({ mirror, again, dir }: How & { dir?: string }): void {
  if (mirror && dir === undefined) throw misuse('bad-input', 'A mirror overwrites a folder, so name that folder.');
  if (mirror && again) throw misuse('bad-input', 'A mirror merges nothing, so it cannot merge again.');
}

export function apply(engine: Engine, { id, ...request }: ApplyRequest, call: Call): Promise<Applied> {
  return applyTransfer(engine, findRecord(engine.store(), id, 'inbox'), request, call);
}

/** Merges a stored transfer, received or sent, into a folder. */
export async function applyTransfer(
  engine: Engine,
  record: TransferRecord,
  request: Partial<Omit<ApplyRequest, 'id'>>,
  call: Call,
): Promise<Applied> {
  const store = engine.store();
  checkHow(request);
  const dir = folderFor(store, record, request.dir);
  return withFolder(store, dir, call, async () => {
    const incoming = openIncoming(store, record);
    if (!isByPerson(call) && !incoming.isTrusted) throw notProven(record.transferId, record.peer);
    await rollBackKilled(store, dir);
    const copy = openCopy(store, dir);
    const git = gitPlaceOf(engine, copy, call);
    if (!request.anyBranch) requireSameBranch(engine, copy, git);
    const versions = [...copy.state.heads, incoming.version ?? []].flat();
    return withByteFinder(incoming.history, { ...incoming, versions, signal: call.signal }, async (finder) => {
      const comparison = await compare(engine, { incoming, copy, finder }, request, call);
      const settled = await settle(comparison, request, call.signal);
      const { plan, outcome, unresolved } = settled;
      const result = { ...outcome, dir, ...(comparison.alreadyApplied && { alreadyApplied: true }) };
      if (unresolved.length > 0) return { ...result, written: false, unresolved };
      if (!isNews(comparison, settled)) return { ...result, written: true };

      const sourceOf = await sourcesFor(comparison, plan.edits);
      await rememberIgnored(engine, dir, comparison.scope);
      const step = await write(engine, comparison, settled, { sourceOf, git }, call);
      const files = plan.edits.flatMap(({ file, after }) => (after && !after.link ? path.join(dir, file) : []));
      await markDownloaded(files, engine.log);
      const keptIn = plan.edits.some(displacesWork) ? replacedDir(step) : undefined;
      const conflictEdits = conflictEditsOf({ edits: plan.edits, conflicts: outcome.conflicts });
      return { ...result, written: true, keptIn, conflictEdits };
    });
  });
}

/** Far enough apart for any disk that keeps fractions of a second, and near enough for 100,000 files. */
const TIME_STEP_MS = 0.01;

/** Finds the bytes of every file that is to be written, and the time that it is to have. */
async function sourcesFor(comparison: Comparison, edits: Edit[]): Promise<(edit: Edit) => Source> {
  const { incoming, copy, tree, finder, results, isFresh } = comparison;
  const writes = edits.filter(({ after }) => after && after.link === undefined);
  for (const { path: file, before, after } of writes) {
    const here = results.get(file)?.movedFrom ?? (before?.sha256 === after?.sha256 ? file : undefined);
    if (here !== undefined && after) await finder.addFromFolder(tree, here, after.sha256);
  }
  const missing = await finder.find(writes.flatMap(({ after }) => after?.sha256 ?? []));
  const lost = writes.find(({ after }) => missing.has(after?.sha256 ?? ''));
  if (lost)
    throw startMissing(copy.store, incoming.record, `needs ${printableLine(lost.path)}, which is not kept here`);

  const own = new Map(incoming.manifest.files.map((file) => [incoming.inside(file.path), file]));
  const factsOf = ({ path: file, after }: Edit) => {
    const entry = own.get(file);
    return entry?.sha256 === after?.sha256 ? entry : finder.at(after?.sha256);
  };
  const now = Date.now();
  // Date has no leap second. A merged file is the newest.
  const sentAt = (edit: Edit) => Date.parse(factsOf(edit)?.modifiedAt?.replace(':60', ':59') ?? '') || Infinity;
  const newestFirst = [...new Set(writes.map(sentAt))].sort((a, b) => b - a);
  const ranks = new Map(newestFirst.map((time, rank) => [time, rank]));
  // Among other files they are dated now, in the sender's order, so that `make` sees what is stale.
  const timeOf = (sent: number) => (isFresh && sent < Infinity ? sent : now - (ranks.get(sent) ?? 0) * TIME_STEP_MS);
  return (edit) => ({
    file: finder.at(edit.after?.sha256)?.file ?? '',
    isPrivate: factsOf(edit)?.private,
    time: timeOf(sentAt(edit)),
  });
}

interface Writing {
  sourceOf: (edit: Edit) => Source;
  git: ReturnType<typeof gitPlaceOf>;
}

/** Saves what will be replaced, writes down the plan, and only then touches the folder. */
async function write(
  engine: Engine,
  comparison: Comparison,
  settled: Settled,
  how: Writing,
  call: Call,
): Promise<Step> {
  const { incoming, finder } = comparison;
  const { store, dir } = comparison.copy;
  const { plan } = settled;
  const { signal } = call;
  // A folder's identity is its inode, so a new one is made before its journal.
  const isNew = makeFolder(dir, 0o777);
  let copy: KnownCopy;
  let step: Step | undefined;
  try {
    copy = registerCopy(isNew ? openCopy(store, dir) : comparison.copy);
    step = newStep(copy, { kind: 'applied', transferId: incoming.record.transferId });
    await prepare(engine, comparison, settled, { copy, step }, signal);
  } catch (error) {
    if (step) await removeTree(stepDir(step));
    if (isNew) rmdirSync(dir);
    throw error;
  }
  try {
    const total = totalSize(plan.edits.flatMap(({ after }) => finder.at(after?.sha256) ?? []));
    await withProgress(engine, incoming, { phase: 'saving', total }, (advance) =>
      carryOut(dir, plan, how.sourceOf, { signal, advance }),
    );
    const bringsGit = plan.edits.some((edit) => isInGit(edit.path));
    const git = bringsGit ? gitPlaceOf(engine, copy, call) : how.git;
    writeState(copy, stateAfterApply({ ...comparison, copy }, settled, { step, git }, call));
  } catch (error) {
    await undoStep(store, dir, step);
    throw error;
  }
  logStep(step, 'done');
  return step;
}

async function prepare(
  engine: Engine,
  { incoming, alreadyApplied }: Comparison,
  { plan: { edits, drop, make }, outcome }: Settled,
  { copy, step }: { copy: KnownCopy; step: Step },
  signal?: AbortSignal,
): Promise<void> {
  const total = totalSize(edits.flatMap(({ before }) => before ?? []));
  await withProgress(engine, incoming, { phase: 'saving', total }, (advance) =>
    saveReplaced(copy.dir, edits, replacedDir(step), { signal, advance }),
  );
  writePart(step, 'edits', { edits, drop, make });
  writePart(step, 'before', { state: copy.state, outcome, continues: alreadyApplied });
  // With a state the folder is listed among the working copies, and so is found again if this apply is killed.
  if (copy.state.at === undefined) writeState(copy, copy.state);
  logStep(step, 'writing');
}
