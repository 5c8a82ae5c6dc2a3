import { realpathSync, renameSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { removeSync, unlessMissing, whileBusySync } from './files';
import { newOwnerName, sweepAbandoned } from './owner';

const DRAFT = '.waybill-draft';

export const isDraft = (name: string) => name.endsWith(DRAFT);

/** Removes what was being written in a folder by processes that were killed. */
export const sweepDrafts = (dir: string) => void sweepAbandoned(dir, DRAFT);

/**
 * Replaces a file, or what it links to, whole or not at all. Without a `mode` it keeps the one it has.
 * write-file-atomic takes a short write for a whole one, so on a nearly full disk it puts half a file in place.
 */
export function replaceFile(file: string, data: string | Buffer, mode?: number): void {
  const target = unlessMissing(() => realpathSync(file)) ?? file;
  const draft = path.join(path.dirname(target), newOwnerName() + DRAFT);
  sweepDrafts(path.dirname(target));
  try {
    writeFileSync(draft, data, { mode: mode ?? statSync(target, { throwIfNoEntry: false })?.mode, flush: true });
    whileBusySync(() => renameSync(draft, target));
  } finally {
    removeSync(draft);
  }
}
