import { homedir } from 'node:os';
import path from 'node:path';
import type { Output } from '../../core/api';
import { isWithin } from '../../core/system/files';

/** In the order in which they most need to be seen. A file that is in two lists goes by the first. */
const FATES = ['conflicts', 'merged', 'changed', 'added', 'removed', 'held'] as const;
export type FileFate = (typeof FATES)[number];

type Settled = NonNullable<Output<'apply'>['settled']>;

export type Patch = Output<'diff'>['patches'][number];

/** One line of a list of changes. The lines themselves are fetched for one file at a time. */
export interface FileChange extends Partial<Pick<Patch, 'addedLines' | 'removedLines' | 'fingerprint' | 'label'>> {
  path: string;
  fate: FileFate;
  /** How many places in a text conflict. Any other conflict is settled whole. */
  regionCount?: number;
  /** How an apply settled its conflict. */
  settled?: Settled[string];
}

export function fileChangesOf(
  lists: Partial<Record<FileFate, string[]>> & { settled?: Settled },
  patches: Patch[] = [],
): FileChange[] {
  const patchAt = new Map(patches.map((patch) => [patch.path, patch]));
  const settled = new Map(Object.entries(lists.settled ?? {}));
  const files = new Map<string, FileChange>();
  for (const fate of FATES) {
    for (const file of (lists[fate] ?? []).filter((each) => !files.has(each))) {
      const { addedLines, removedLines, fingerprint, label, regions } = patchAt.get(file) ?? {};
      files.set(file, {
        path: file,
        fate,
        addedLines,
        removedLines,
        fingerprint,
        label,
        regionCount: regions?.length,
        settled: settled.get(file),
      });
    }
  }
  return [...files.values()];
}

/** A folder as people write it. */
export const fromHome = (dir: string) =>
  process.platform !== 'win32' && isWithin(homedir(), dir) ? path.join('~', path.relative(homedir(), dir)) : dir;
