import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { loadRecord, readManifest } from '../store/record';
import type { Store } from '../store/store';
import { makeFolder, namesIn, unlessMissing } from '../system/files';
import { parseLines } from '../system/json';
import { WHY } from './decide';
import { foldersDir, keyIfPresent, pathKey } from './folders';

/** A line of `copies/<key>/steps.jsonl` in a store of format 2. One with no `base` was of the whole folder. */
const Step = z.object({
  dir: z.string(),
  transferId: z.string(),
  base: z.string().optional(),
  exclude: z.array(z.string()).optional(),
});
type Step = z.infer<typeof Step>;

/**
 * Gives each folder, once, what version 0.2 kept back of it: its excludes, and what `--gitignore` left out. That version
 * knew a folder only by its path, so every pass calls this too, before the folder can be moved.
 */
export async function carryOverMemory(store: Store): Promise<void> {
  const copiesDir = path.join(store.root, 'copies');
  const done = path.join(foldersDir(store), 'carried-over');
  if (!existsSync(copiesDir) || existsSync(done)) return;
  const { globsOf } = await import('./globs');
  const { emptyLesson, pathMark, remember } = await import('./memory');
  const copies = namesIn(copiesDir).flatMap((name) => {
    const steps = currentSteps(path.join(copiesDir, name, 'steps.jsonl'));
    return steps[0] ? { dir: steps[0].dir, steps } : [];
  });
  // A folder that was renamed kept globs that start with its old name.
  const names = [...new Set(copies.map(({ dir }) => path.basename(dir).normalize()))];
  for (const { dir, steps } of copies) {
    const excludes = globsOf(new Set(steps.flatMap(({ exclude = [] }) => exclude))).flatMap((glob) =>
      names.flatMap((name) => glob.relativeTo({ path: name, typed: dir })),
    );
    const ignored = ignoredIn(store, steps).flatMap((inside) => [pathMark(inside, true), pathMark(inside, false)]);
    if (excludes.length + ignored.length > 0)
      await remember(store, { key: keyIfPresent(dir) ?? pathKey(dir), dir }, { ...emptyLesson(), excludes, ignored });
  }
  makeFolder(foldersDir(store));
  writeFileSync(done, '');
}

/** In 0.2 each whole send replaced the excludes of those before it. */
function currentSteps(file: string): Step[] {
  const steps = parseLines(unlessMissing(() => readFileSync(file, 'utf8')) ?? '', Step);
  const lastWhole = steps.findLastIndex(({ base, exclude }) => !base && exclude);
  return steps.slice(Math.max(0, lastWhole));
}

const ignoredIn = (store: Store, steps: Step[]) =>
  steps
    .flatMap(({ transferId }) => loadRecord(store, `outbox/${transferId}`) ?? [])
    .flatMap((record) => readManifest(record)?.omitted ?? [])
    .filter(({ why }) => why === WHY.ignored)
    .map((omitted) => omitted.path.slice(omitted.path.indexOf('/') + 1));
