import { lstatSync } from 'node:fs';
import path from 'node:path';
import type { Store } from '../store/store';
import { entriesUnder, removeTree } from '../system/files';
import { allCopies, stepDir } from './journal';
import { replacedDir, workOf } from './undo';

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
    if (!isOld || workOf(store, step)?.edits.some(({ forced, before }) => forced && before) !== false) continue;
    for (const { file, isFile } of entriesUnder(replacedDir(store, step))) if (isFile) bytes += lstatSync(file).size;
    if (!dryRun) for (const gone of [edits, replacedDir(store, step)]) await removeTree(gone);
  }
  return bytes;
}
