import path from 'node:path';
import * as z from 'zod';
import type { Output } from '../../core/api';
import { misuse, type Problem } from '../../core/system/errors';
import { namesIn } from '../../core/system/files';
import { pickFolder } from '../files/pick';
import { asTask } from '../status/tasks';
import { call } from '../worker/owner';
import { type FileChange, fileChangesOf, fromHome } from './file-changes';
import { outcomeOf } from './outcome';
import { ByFile, ById, request } from './request';

/* A transfer's changes, against the working copy that they belong in. The page names transfers, never a folder. */

/** Lines are counted for this many files, which is more than a card lists. */
const COUNTED = 50;

/** The folders that the person has picked, by transfer. */
const picked = new Map<string, string>();

type Destination = Output<'destination'>;
export const destinationOf = (id: string) => call('destination', { id, dir: picked.get(id) });

/** `folder` is the one that the page has shown. Another may have been picked since. */
async function requireDestination({ id, folder }: { id: string; folder?: string }): Promise<string> {
  const { dir } = await destinationOf(id);
  if (dir === null) throw misuse('bad-input', 'Choose your copy of the folder first.');
  if (folder !== undefined && folder !== fromHome(dir))
    throw misuse('already-fixed', 'That has changed in the meantime.');
  return dir;
}

export interface ChangesView extends Pick<Destination, 'canUndo' | 'canDecline' | 'branch' | 'otherBranch'> {
  id: string;
  /** `open` changes have been neither applied nor declined. A sent transfer has no fate. */
  fate?: 'open' | 'applied' | 'declined' | 'included';
  folder?: string;
  /** The person chose `folder`, and may have chosen wrongly. */
  isPicked: boolean;
  /** The working copies to choose from, if several share its history. */
  candidates: string[];
  /** What applying would do to each file, or did. Without a folder, what the sender changed. */
  files: FileChange[];
  problem?: Problem;
}

const Asked = ById.extend({ again: z.boolean().optional() });
type Asked = z.infer<typeof Asked>;

/** How a transfer is compared: with the copy as it is, as it was before the apply, or only with its own start. */
async function comparisonOf({ id, again }: Asked) {
  const found = await destinationOf(id);
  const { dir, applied, declined, included } = found;
  const settled = applied ? 'applied' : declined ? 'declined' : included ? 'included' : undefined;
  const fate: ChangesView['fate'] = id.startsWith('inbox/') ? (!again && settled) || 'open' : undefined;
  const how = dir === null || !fate || fate === 'declined' || fate === 'included' ? { alone: true } : { dir, again };
  return { found, fate, asked: { id, ...how, ...(fate === 'applied' && found.canUndo && { asApplied: true }) } };
}

async function compare(asked: Awaited<ReturnType<typeof comparisonOf>>['asked']): Promise<FileChange[]> {
  const lists = await call('diff', asked);
  const counted = fileChangesOf(lists).filter(({ fate }, index) => index < COUNTED || fate === 'conflicts');
  if (counted.length === 0) return [];
  const { patches, ...again } = await call('diff', { ...asked, patches: counted.map((file) => file.path) });
  return fileChangesOf(again, patches);
}

async function changesOf(which: Asked): Promise<ChangesView> {
  const { found, fate, asked } = await comparisonOf(which);
  const { dir, outcome, canUndo, canDecline, branch, otherBranch } = found;
  const candidates = dir === null ? found.candidates.map(fromHome) : [];
  const view = { id: which.id, fate, folder: dir === null ? undefined : fromHome(dir), candidates, files: [] };
  const facts = { ...view, isPicked: picked.has(which.id), canUndo, canDecline, branch, otherBranch };
  if (fate === 'applied') return { ...facts, files: outcome ? fileChangesOf(outcome) : [] };
  // A whole folder is all new to whoever has no copy, which its list of files says better.
  if ('alone' in asked && !(await call('details', { id: which.id })).base) return facts;
  const compared = await outcomeOf(() => asTask('compare', [which.id], () => compare(asked)));
  return { ...facts, ...('value' in compared ? { files: compared.value } : compared) };
}

async function patchOf({ path: file, ...which }: Asked & { path: string }) {
  const { fate, asked } = await comparisonOf(which);
  const how = fate === 'applied' && !('asApplied' in asked) ? { id: which.id, alone: true } : asked;
  return (await call('diff', { ...how, patches: [file] })).patches[0];
}

/** `candidate` counts into the working copies that `changesOf` gave. Without it the person picks a folder. */
async function pickCopy({ id, candidate }: { id: string; candidate?: number }): Promise<void> {
  const dir = candidate === undefined ? await pickFolder() : (await call('destination', { id })).candidates[candidate];
  if (dir) picked.set(id, dir);
}

/** The person picks where the folder goes. A folder that is already there is never written to unseen. */
async function makeCopy({ id }: { id: string }) {
  const { project } = await call('details', { id });
  const parent = project && (await pickFolder());
  if (!parent) return null;
  const isMadeForIt = path.basename(parent) === project.name;
  const dir = isMadeForIt ? parent : path.join(parent, project.name);
  picked.set(id, dir);
  if (namesIn(dir).length > 0) return { folder: fromHome(dir), isMade: false };
  const { written } = await asTask('apply', [id], () => call('apply', { id, dir })).catch((error: unknown) => {
    picked.delete(id);
    throw error;
  });
  return { folder: fromHome(dir), isMade: written };
}

const Settled = Asked.extend({
  folder: z.string().optional(),
  theirs: z.array(z.string()),
  mine: z.array(z.string()),
  choices: z.record(z.string(), z.array(z.enum(['mine', 'theirs', 'both']))),
  seen: z.record(z.string(), z.string()),
  anyBranch: z.boolean().optional(),
});

async function applyChanges({ folder, ...settled }: z.infer<typeof Settled>) {
  const { written } = await call('apply', { ...settled, dir: await requireDestination({ id: settled.id, folder }) });
  return { written };
}

async function undoChanges({ id }: { id: string }) {
  const dir = await requireDestination({ id });
  picked.set(id, dir);
  const { conflicts, held, keptIn } = await call('undo', { id, dir });
  return { left: conflicts.length + held.length, keptIn };
}

async function declineChanges({ id, folder }: { id: string; folder?: string }): Promise<void> {
  await call('decline', { id, dir: await requireDestination({ id, folder }) });
}

export const changeRequests = {
  changesOf: request(Asked.optional(), (asked) => asked && changesOf(asked)),
  patchOf: request(ByFile.extend(Asked.shape), patchOf),
  pickCopy: request(ById.extend({ candidate: z.int().optional() }), pickCopy),
  makeCopy: request(ById, makeCopy),
  applyChanges: request(Settled, (settled) => asTask('apply', [settled.id], () => applyChanges(settled))),
  declineChanges: request(ById.extend({ folder: z.string().optional() }), declineChanges),
  undoChanges: request(ById, (which) => asTask('undo', [], () => undoChanges(which))),
};
