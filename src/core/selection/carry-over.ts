import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { loadRecord, readManifest } from '../store/record';
import type { Store } from '../store/store';
import { makeFolder, namesIn, unlessMissing } from '../system/files';
import { parseLines } from '../system/json';
import { WHY } from './decide';
import { foldersDir, keyIfPresent, pathKey } from './folders';
import { globsOf } from './globs';
import { emptyLesson, type Lesson, pathMark, remember } from './memory';

/** A line of `copies/<key>/steps.jsonl` in a store of format 2. One with no `base` was of the whole folder. */
const Step = z.object({
  dir: z.string(),
  transferId: z.string(),
  base: z.string().optional(),
  exclude: z.array(z.string()).optional(),
});
type Step = z.infer<typeof Step>;

/** Gives each folder, once, what version 0.2 kept back of it: its excludes, and what `--gitignore` left out. */
export async function carryOverMemory(store: Store): Promise<void> {
  const copies = path.join(store.root, 'copies');
  const done = path.join(foldersDir(store), 'carried-over');
  if (!existsSync(copies) || existsSync(done)) return;
  for (const name of namesIn(copies)) {
    const steps = parseLines(
      unlessMissing(() => readFileSync(path.join(copies, name, 'steps.jsonl'), 'utf8')) ?? '',
      Step,
    );
    const dir = steps[0]?.dir;
    if (dir) await remember(store, { key: keyIfPresent(dir) ?? pathKey(dir), dir }, lessonOf(store, dir, steps));
  }
  makeFolder(foldersDir(store));
  writeFileSync(done, '');
}

/** In 0.2 each whole send replaced the excludes of those before it. */
function lessonOf(store: Store, dir: string, steps: Step[]): Lesson {
  const lastWhole = steps.findLastIndex(({ base, exclude }) => !base && exclude);
  const current = steps.slice(Math.max(0, lastWhole));
  const folder = { path: path.basename(dir).normalize(), typed: dir };
  const excludes = globsOf(current.flatMap(({ exclude = [] }) => exclude)).flatMap((glob) => glob.relativeTo(folder));
  const ignored = current
    .flatMap(({ transferId }) => loadRecord(store, `outbox/${transferId}`) ?? [])
    .flatMap((record) => readManifest(record)?.omitted ?? [])
    .filter(({ why }) => why === WHY.ignored)
    .map((omitted) => omitted.path.slice(omitted.path.indexOf('/') + 1))
    .flatMap((inside) => [pathMark(inside, true), pathMark(inside, false)]);
  return { ...emptyLesson(), excludes, ignored };
}
