import path from 'node:path';
import * as z from 'zod';
import type { Engine } from '../engine';
import { FileEntry } from '../envelope/manifest';
import { findRecord } from '../store/find';
import { payloadFiles, substitutesOf } from '../store/payload';
import { payloadDir, readManifest, type TransferRecord } from '../store/record';
import { showTransfer, type Transfer, TransferDetails } from '../store/transfer';

const LISTED = 200;

const isTransfer = (answer: unknown): answer is Transfer =>
  answer instanceof Object && 'files' in answer && 'omitted' in answer;

/** A window copies whatever it is told, and a list of 100,000 files would stall it. */
export function withShortLists<T>(answer: T, most = LISTED): T {
  if (!isTransfer(answer)) return answer;
  return {
    ...answer,
    files: answer.files.slice(0, most),
    omitted: answer.omitted.slice(0, most),
    removed: answer.removed?.slice(0, most),
  };
}

export const Details = TransferDetails.omit({ folders: true }).extend({ omittedCount: z.number() });

export function details(engine: Engine, input: { id: string }): z.infer<typeof Details> {
  const { folders, ...transfer } = showTransfer(engine.store(), input);
  return { ...withShortLists(transfer), omittedCount: transfer.omitted.length };
}

export const TreeRow = z.object({
  path: z.string().describe('A folder’s ends in /'),
  size: z.number().describe('For a folder, of all that is under it'),
  sha256: z.string().optional(),
  storedAs: z.string().optional().describe('Its path on disk, if this disk could not store `path`'),
});
export type TreeRow = z.infer<typeof TreeRow>;

interface Folder {
  size: number;
  folders: Map<string, Folder>;
  files: FileEntry[];
}

const newFolder = (): Folder => ({ size: 0, folders: new Map(), files: [] });

/** Each folder is followed by its folders and then its files, with `2.png` before `10.png`. */
function treeOf(record: TransferRecord): TreeRow[] {
  const { files = [], folders = [] } = readManifest(record) ?? {};
  const renamed = new Map(Object.entries(substitutesOf(record)));
  const root = newFolder();
  const enter = (names: string[], size: number) =>
    names.reduce((parent, name) => {
      const folder = parent.folders.get(name) ?? newFolder();
      parent.folders.set(name, folder);
      folder.size += size;
      return folder;
    }, root);
  for (const file of files) enter(file.path.split('/').slice(0, -1), file.size).files.push(file);
  for (const folder of folders) enter(folder.split('/'), 0);

  const collator = new Intl.Collator(undefined, { numeric: true });
  const rows: TreeRow[] = [];
  const walk = (prefix: string, parent: Folder) => {
    for (const [name, folder] of [...parent.folders].sort(([a], [b]) => collator.compare(a, b))) {
      rows.push({ path: `${prefix}${name}/`, size: folder.size });
      walk(`${prefix}${name}/`, folder);
    }
    for (const { path, size, sha256 } of parent.files.sort((a, b) => collator.compare(a.path, b.path)))
      rows.push({ path, size, sha256, ...(renamed.has(path) && { storedAs: renamed.get(path) }) });
  };
  walk('', root);
  return rows;
}

/** A window asks about one transfer many times in a row. The result is held weakly, so an idle app lets it go. */
function cachedForLastRecord<T extends object>(make: (record: TransferRecord) => T) {
  let last: { key: string; made: WeakRef<T> } | undefined;
  return (record: TransferRecord): T => {
    // Unpacking again may store a file under another name, and always adds an event.
    const key = `${record.dir} ${record.events.length}`;
    const made = (last?.key === key && last.made.deref()) || make(record);
    last = { key, made: new WeakRef(made) };
    return made;
  };
}

const cachedTree = cachedForLastRecord(treeOf);
const cachedFiles = cachedForLastRecord(payloadFiles);

export function tree(engine: Engine, { id, offset, limit }: { id: string; offset: number; limit: number }) {
  const record = findRecord(engine.store(), id);
  const rows = cachedTree(record);
  return { rows: rows.slice(offset, offset + limit), total: rows.length, area: record.area };
}

export const Place = z.object({
  file: z.string().describe('The file that is meant, or else the transfer’s folder'),
  toReveal: z.string().describe('That file, or the first thing inside that folder'),
  entry: FileEntry.optional(),
});

/** Unlike `locate` it hashes nothing, so a drag starts at once however large the file. */
export function place(engine: Engine, target: { id: string; path?: string }): z.infer<typeof Place> {
  const record = findRecord(engine.store(), target.id);
  if (record.area !== 'inbox') return { file: record.dir, toReveal: record.dir };
  const dir = payloadDir(record);
  const files = cachedFiles(record);
  const wanted = target.path ?? (files.length === 1 ? files[0]?.path : undefined);
  const found = files.find((each) => each.path === wanted);
  if (found) {
    const { file, ...entry } = found;
    return { file, toReveal: file, entry };
  }
  const [root = ''] = path.relative(dir, files[0]?.file ?? dir).split(path.sep);
  return { file: dir, toReveal: path.join(dir, root) };
}
