import { hash, randomBytes } from 'node:crypto';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { peerWithId } from '../settings/schema';
import { recordsDamaged, type TransferRecord } from '../store/record';
import type { Store } from '../store/store';
import { makeFolder, namesIn, syncFolder, unlessMissing } from '../system/files';
import { parseLines, readJsonIfValid } from '../system/json';

/*
 * What Waybill knows of a working copy, in the store and never in the folder itself:
 *
 *   copies/<key>/steps.jsonl        a line per step; a later line for the same step replaces the earlier one
 *   copies/<key>/<step>/files.json  what the step does to the base
 *   copies/<key>/<step>/edits.json  what an apply writes, and under replaced/ what was there before
 */

/** One transfer that left a folder or went into it. */
const Step = z.object({
  id: z.string().regex(/^\w+$/),
  peerId: z.string(),
  dir: z.string(),
  transferId: z.string(),
  /** `adopted`: the folder got these files some other way, as by `save` or by being moved. */
  kind: z.enum(['sent', 'applied', 'adopted']),
  /** A sent step stands or falls with its record in the outbox. It is `open` until that is deleted. */
  status: z.enum(['open', 'writing', 'done', 'partlyUndone', 'undone']),
  /** The transfer that it follows. A whole folder has none. */
  base: z.string().optional(),
  /** The folder was new or empty, so earlier steps were about another folder of this name. */
  fresh: z.boolean().optional(),
  exclude: z.array(z.string()).optional(),
});
export type Step = z.infer<typeof Step>;

/** A file as both sides last had it. `executable` is as this side's disk showed it, where that is known. */
const Known = z.object({ path: z.string(), sha256: z.string().optional(), executable: z.boolean().optional() });
export type Known = z.infer<typeof Known>;

/** One folder's steps with one peer, oldest first. `dir` is a real path. */
export interface Copy {
  store: Store;
  peerId: string;
  dir: string;
  steps: Step[];
}

/** A sender that is no longer a peer still has a history of its own. */
export const peerIdOf = ({ peerId, peer }: TransferRecord) => peerId ?? peer;

const copiesDir = (store: Store) => path.join(store.root, 'copies');
export const keyOf = (...parts: string[]) => hash('sha256', parts.join('\0')).slice(0, 20);
const homeOf = (store: Store, { peerId, dir }: Pick<Step, 'peerId' | 'dir'>) =>
  path.join(copiesDir(store), keyOf(peerId, dir));
export const stepDir = (store: Store, step: Step) => path.join(homeOf(store, step), step.id);

function readSteps(home: string): Step[] {
  const lines = parseLines(unlessMissing(() => readFileSync(path.join(home, 'steps.jsonl'), 'utf8')) ?? '', Step);
  return [...new Map(lines.map((step) => [step.id, step])).values()];
}

/** A peer that was removed and added again carries on from the steps under its earlier IDs. */
export function openCopy(store: Store, id: string, dir: string): Copy {
  const { id: peerId, formerIds = [] } = peerWithId(store.peers, id) ?? { id };
  const steps = [...formerIds, peerId].flatMap((one) => readSteps(homeOf(store, { peerId: one, dir })));
  return { store, peerId, dir, steps };
}

export function allCopies(store: Store): Copy[] {
  const copies = namesIn(copiesDir(store)).flatMap((key) => {
    const [first] = readSteps(path.join(copiesDir(store), key));
    return first ? openCopy(store, first.peerId, first.dir) : [];
  });
  return [...new Map(copies.map((copy) => [homeOf(store, copy), copy])).values()];
}

/** Makes a step and its folder. It counts for nothing until it is logged. */
export function newStep({ store, peerId, dir }: Copy, facts: Omit<Step, 'id' | 'peerId' | 'dir'>): Step {
  const step = { id: randomBytes(6).toString('hex'), peerId, dir, ...facts };
  const isFirst = makeFolder(homeOf(store, step));
  makeFolder(stepDir(store, step));
  if (isFirst) for (const parent of [copiesDir(store), store.root]) syncFolder(parent);
  return step;
}

/** The line starts with its line break, so one that a crash tore spoils no other. */
export function logStep(store: Store, step: Step): void {
  const home = homeOf(store, step);
  appendFileSync(path.join(home, 'steps.jsonl'), `\n${JSON.stringify(step)}`, { flush: true });
  syncFolder(home);
}

export function writePart(store: Store, step: Step, name: 'files' | 'edits', value: unknown): void {
  writeFileSync(path.join(stepDir(store, step), `${name}.json`), JSON.stringify(value), { flush: true });
  syncFolder(stepDir(store, step));
}

export const readPart = <T>(store: Store, step: Step, name: 'files' | 'edits', schema: z.ZodType<T>) =>
  readJsonIfValid(path.join(stepDir(store, step), `${name}.json`), schema);

/** A file without a hash is one that the step removed. */
export function filesOf(store: Store, step: Step): Known[] {
  const files = readPart(store, step, 'files', z.array(Known));
  if (files) return files;
  throw recordsDamaged(homeOf(store, step), 'Move that folder away, then send the whole working copy again.');
}

export function addStep(copy: Copy, facts: Parameters<typeof newStep>[1], files: Known[]): void {
  const step = newStep(copy, facts);
  writePart(copy.store, step, 'files', files);
  logStep(copy.store, step);
}
