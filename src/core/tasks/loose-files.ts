import { lstatSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import type { Engine } from '../engine';
import { hashFile } from '../envelope/hash';
import { gatherPaths } from '../selection/gather';
import { Selection } from '../selection/survey';
import type { Call } from '../system/call';
import { hasCode } from '../system/errors';
import { readJsonIfValid, writeJson } from '../system/json';
import { ownFile, type TaskFolder } from './folder';

/*
 * Loose files have no version, and nor has a folder from 0.2. So their hashes are noted before a run, and its changes go
 * back with the hash that each file had, which lets the sender's `apply` tell an edit of its own from a clean update.
 */

const Hashes = z.array(z.tuple([z.string(), z.string()]));
const hashesFile = (folder: TaskFolder) => ownFile(folder, 'before.json');

/** What may be sent of the folder, by the paths inside it. With `tracked` given, no Git is run there. */
export async function filesIn(engine: Engine, { dir }: TaskFolder, tracked: Iterable<string>, call: Call) {
  const selection = Selection.parse({ paths: [dir], skipUnsendable: true });
  const found = await gatherPaths(engine, selection, call, { tracked: new Set(tracked) });
  const inside = <T extends { path: string }>(entry: T) => ({ ...entry, path: entry.path.replace(/^[^/]*\//, '') });
  const files = [];
  for (const file of found.files) files.push({ ...inside(file), sha256: await hashFile(file.source) });
  return { files, omitted: found.omitted.map(inside) };
}

export const pathsBefore = (folder: TaskFolder) =>
  (readJsonIfValid(hashesFile(folder), Hashes) ?? []).map(([file]) => file);

/** Notes the files as they are, for {@link changesSinceNoted}. `arrived` go back if they change, even where Git ignores them. */
export async function noteFiles(engine: Engine, folder: TaskFolder, arrived: string[], call: Call): Promise<void> {
  const { files } = await filesIn(engine, folder, [...pathsBefore(folder), ...arrived], call);
  writeJson(
    hashesFile(folder),
    files.map((file) => [file.path, file.sha256]),
  );
}

/** The files that have been added, changed or removed, under the paths that the sender knows them by. */
export async function changesSinceNoted(engine: Engine, folder: TaskFolder, call: Call) {
  const before = new Map(readJsonIfValid(hashesFile(folder), Hashes));
  const { files, omitted } = await filesIn(engine, folder, before.keys(), call);
  const asSent = (file: string) => path.posix.join(folder.facts.top ?? '', file);
  const present = new Set(files.map((file) => file.path));
  const isGone = (file: string) => !present.has(file) && !existsAsFile(path.join(folder.dir, file));
  return {
    files: files
      .filter((file) => file.sha256 !== before.get(file.path))
      .map(({ sha256, ...file }) => ({ ...file, path: asSent(file.path), previousSha256: before.get(file.path) })),
    removed: [...before].filter(([file]) => isGone(file)).map(([file, sha256]) => ({ path: asSent(file), sha256 })),
    omitted: omitted.map((entry) => ({ ...entry, path: asSent(entry.path) })),
  };
}

/** One that is still there but can't be sent has not been removed. */
function existsAsFile(file: string): boolean {
  try {
    return !lstatSync(file).isDirectory();
  } catch (error) {
    return !hasCode(error, 'ENOENT', 'ENOTDIR');
  }
}
