import { homedir } from 'node:os';
import path from 'node:path';
import * as z from 'zod';
import { isWithin } from '../../core/system/files';
import { misuse, type Problem } from '../../core/system/errors';
import type { Outcome } from '../../core/workcopy/apply';
import { notProven } from '../../core/workcopy/incoming';
import { pickFolder } from '../files/pick';
import { asTask } from '../status/tasks';
import { call } from '../worker/owner';
import { outcomeOf } from './outcome';
import { ByFile, ById, request } from './request';

/** The folders that the person has picked, by transfer. The page never names one. */
const picked = new Map<string, string>();

const destinationOf = (id: string) => call('destination', { id, dir: picked.get(id) });

async function requireDestination(id: string) {
  const { dir, applied } = await destinationOf(id);
  if (dir === null) throw misuse('bad-input', 'Choose your copy of the folder first.');
  return { dir, applied };
}

const fromHome = (dir: string) =>
  process.platform !== 'win32' && isWithin(homedir(), dir) ? path.join('~', path.relative(homedir(), dir)) : dir;

interface ChangesView {
  id: string;
  folder?: string;
  applied?: boolean;
  lists?: Outcome;
  problem?: Problem;
}

/** Where a transfer would go, and what it would do there or has done. What keeps it out is part of the answer. */
async function changesOf({ id }: { id: string }): Promise<ChangesView> {
  const { dir, applied } = await destinationOf(id);
  if (dir === null) return { id };
  const outcome = await outcomeOf(() => asTask('compare', [id], () => call('diff', { id, dir, asApplied: applied })));
  return { id, folder: fromHome(dir), applied, ...('value' in outcome ? { lists: outcome.value } : outcome) };
}

async function patchOf({ id, path: file }: { id: string; path: string }) {
  const { dir, applied } = await requireDestination(id);
  return (await call('diff', { id, dir, asApplied: applied, patches: [file] })).patches[0];
}

async function pickCopy({ id }: { id: string }): Promise<void> {
  const dir = await pickFolder();
  if (dir) picked.set(id, dir);
}

const Resolved = ById.extend({ theirs: z.array(z.string()), mine: z.array(z.string()) });

async function applyChanges(resolved: z.infer<typeof Resolved>) {
  const { identity, transferId, peer } = await call('details', { id: resolved.id });
  if (identity !== 'proven') throw notProven(transferId, peer);
  return call('apply', { ...resolved, dir: (await requireDestination(resolved.id)).dir });
}

async function undoChanges({ id }: { id: string }) {
  const { dir } = await requireDestination(id);
  picked.set(id, dir);
  return call('undo', { id, dir });
}

export const changeRequests = {
  changesOf: request(ById.optional(), (asked) => asked && changesOf(asked)),
  patchOf: request(ByFile, patchOf),
  pickCopy: request(ById, pickCopy),
  applyChanges: request(Resolved, (resolved) => asTask('apply', [resolved.id], () => applyChanges(resolved))),
  undoChanges: request(ById, (which) => asTask('undo', [], () => undoChanges(which))),
};
