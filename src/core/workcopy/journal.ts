import { randomBytes } from 'node:crypto';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import type { Store } from '../store/store';
import { makeFolder, namesIn, syncFolder, unlessMissing } from '../system/files';
import { parseLines, readJsonIfValid } from '../system/json';
import { allCopies, type Copy, copyHome, CopyState, type KnownCopy, makeCopyHome } from './copy';
import { projectsDir } from './history';
import { Outcome } from './outcome';

/*
 * The applies and declines in a working copy, each written down before it is carried out:
 *
 *   projects/copies/<key>/steps.jsonl         a line per step; a later line for the same step replaces the earlier one
 *   projects/copies/<key>/<step>/before.json  the copy's state before it, and what it did
 *   projects/copies/<key>/<step>/edits.json   what an apply writes, and under replaced/ what was there before
 *
 * Format 2 has its steps and edits in the same form under `copies/`, by a folder's path.
 */

const Line = z.object({
  id: z.string().regex(/^\w+$/),
  /** Where the folder was then. */
  dir: z.string(),
  transferId: z.string(),
  /** `adopted`: `save` made the folder. Only format 2 has `sent`. */
  kind: z.enum(['applied', 'declined', 'adopted', 'sent']),
  status: z.enum(['open', 'writing', 'done', 'partlyUndone', 'undone']),
});

/** `home` is the folder of its journal. */
export type Step = z.infer<typeof Line> & { home: string };

const Folders = z.array(z.object({ file: z.string(), mode: z.number().optional() }));
const link = z.string().optional();

const PARTS = {
  before: z.object({
    state: CopyState,
    outcome: Outcome.optional(),
    /** It only finished what an earlier apply of the same transfer had skipped. */
    continues: z.boolean().optional(),
  }),
  edits: z.object({
    edits: z.array(
      z.object({
        path: z.string(),
        file: z.string(),
        before: z.object({ sha256: z.string(), mode: z.number(), link }).optional(),
        after: z.object({ sha256: z.string(), mode: z.number().optional(), link }).optional(),
        forced: z.boolean().optional(),
      }),
    ),
    drop: Folders,
    make: Folders,
  }),
};
export type Part<Name extends keyof typeof PARTS> = z.infer<(typeof PARTS)[Name]>;

export const stepDir = ({ home, id }: Step) => path.join(home, id);
export const replacedDir = (step: Step) => path.join(stepDir(step), 'replaced');

function readSteps(home: string): Step[] {
  const lines = parseLines(unlessMissing(() => readFileSync(path.join(home, 'steps.jsonl'), 'utf8')) ?? '', Line);
  return [...new Map(lines.map((line) => [line.id, { ...line, home }])).values()];
}

const stepsUnder = (dir: string) => namesIn(dir).flatMap((name) => readSteps(path.join(dir, name)));

export const format2Steps = (store: Store) => stepsUnder(path.join(store.root, 'copies'));

export const allSteps = (store: Store) => [...format2Steps(store), ...stepsUnder(projectsDir(store, 'copies'))];

/** Oldest first. */
export function stepsOf({ store, dir, key }: Pick<Copy, 'store' | 'dir' | 'key'>): Step[] {
  const own = key === undefined ? [] : readSteps(copyHome(store, key));
  return [...format2Steps(store).filter((step) => step.dir === dir), ...own];
}

/** Reads every journal once, and then tells where a transfer stands applied or declined. Undefined if nowhere. */
export function takenInto(store: Store) {
  const journals = allCopies(store).map((copy) => ({ dir: copy.dir, steps: stepsOf(copy) }));
  return (transferId: string) => {
    const taken = journals.flatMap(({ dir, steps }) => {
      const how = steps.findLast((step) => step.transferId === transferId && step.status === 'done')?.kind;
      return how === 'applied' || how === 'declined' ? { dir, how } : [];
    });
    return taken.length > 0 ? taken : undefined;
  };
}

/** Makes a step and its folder. It counts for nothing until it is logged. */
export function newStep(copy: KnownCopy, facts: Pick<Step, 'kind' | 'transferId'>): Step {
  const home = makeCopyHome(copy);
  const step: Step = { id: randomBytes(6).toString('hex'), dir: copy.dir, ...facts, status: 'writing', home };
  makeFolder(stepDir(step));
  return step;
}

/** The line starts with its line break, so one that a crash tore spoils no other. */
export function logStep({ home, ...step }: Step, status: Step['status']): void {
  appendFileSync(path.join(home, 'steps.jsonl'), `\n${JSON.stringify({ ...step, status })}`, { flush: true });
  syncFolder(home);
}

export const partFile = (step: Step, name: keyof typeof PARTS) => path.join(stepDir(step), `${name}.json`);

export function writePart<Name extends keyof typeof PARTS>(step: Step, name: Name, value: Part<Name>): void {
  writeFileSync(partFile(step, name), JSON.stringify(value), { flush: true });
  syncFolder(stepDir(step));
}

export const readBefore = (step: Step) => readJsonIfValid(partFile(step, 'before'), PARTS.before);

/** Undefined for a decline, and once `prune` has removed it. */
export const readEdits = (step: Step) => readJsonIfValid(partFile(step, 'edits'), PARTS.edits);

/** Whether an edit replaces or removes the user's own work, which no transfer has. */
export const displacesWork = ({ forced, before }: { forced?: boolean; before?: object }) => forced && before;
