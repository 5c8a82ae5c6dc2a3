import { hash } from 'node:crypto';
import { appendFileSync, readFileSync, type Stats, statSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import type { Store } from '../store/store';
import { fullPath, makeFolder, syncFolder, unlessMissing } from '../system/files';
import { keepsModes } from '../system/host';
import { parseLines } from '../system/json';
import { realPath } from '../system/links';

/*
 * A folder is the same folder if its inode and its birth time both match, wherever it has moved. The inode alone would
 * not do, since a disk gives a freed one to the next new folder.
 *
 *   folders/places.jsonl   a line for each path at which a folder has been seen; its last line is where it is now
 *   folders/<key>.json     what the folder remembers (see memory.ts)
 */

const Place = z.object({ key: z.string().regex(/^[\w-]+$/), dir: z.string() });
export type Place = z.infer<typeof Place>;

export const foldersDir = (store: Store) => path.join(store.root, 'folders');
const placesFile = (store: Store) => path.join(foldersDir(store), 'places.jsonl');

/** What a rename keeps of a file or a folder, and a copy does not. */
export const inodeKey = ({ ino, birthtimeMs }: Stats) =>
  `${ino.toString(36)}-${Math.round(birthtimeMs * 1000).toString(36)}`;

export const pathKey = (dir: string) => `path-${hash('sha256', dir).slice(0, 20)}`;

/** Where a system can't give birth times, Node gives the time of the last change, for every folder alike. */
function hasBirthTimes(dir: string): boolean {
  const { birthtimeMs, ctimeMs } = statSync(dir);
  return birthtimeMs !== ctimeMs || (path.dirname(dir) !== dir && hasBirthTimes(path.dirname(dir)));
}

/** FAT and shares make up their inodes. They show by their lack of modes, or by a birth time that is coarse or zero. */
function hasLastingInode(dir: string, { ino, birthtimeMs }: Stats): boolean {
  if (ino === 0 || birthtimeMs % 10 === 0) return false;
  return process.platform !== 'linux' || (keepsModes(dir) && hasBirthTimes(dir));
}

/** The same for a folder after a move, and never for a copy. On a disk that can't tell, the path decides. */
export function folderKey(dir: string): string {
  const stats = statSync(dir);
  return hasLastingInode(dir, stats) ? inodeKey(stats) : pathKey(realPath(dir));
}

/** Oldest first. */
export const readPlaces = (store: Store): Place[] =>
  parseLines(unlessMissing(() => readFileSync(placesFile(store), 'utf8')) ?? '', Place);

/** The line starts with its line break, so one that a crash tore spoils no other. */
export function recordPlace(store: Store, place: Place): void {
  const places = readPlaces(store);
  if (places.findLast(({ key }) => key === place.key)?.dir === place.dir) return;
  makeFolder(foldersDir(store));
  appendFileSync(placesFile(store), `\n${JSON.stringify(place)}`, { flush: true });
  if (places.length === 0) for (const folder of [foldersDir(store), store.root]) syncFolder(folder);
}

/** A folder's key and real path. It records that the folder is there now. */
export function identifyFolder(store: Store, typed: string): Place {
  const dir = realPath(fullPath(typed));
  const place = { key: folderKey(dir), dir };
  recordPlace(store, place);
  return place;
}

/** Every folder that has been identified, where it was last seen, and whether it is still there. */
export function knownFolders(store: Store): (Place & { isPresent: boolean })[] {
  const latest = new Map(readPlaces(store).map((place) => [place.key, place]));
  return [...latest.values()].map((place) => ({ ...place, isPresent: keyIfPresent(place.dir) === place.key }));
}

export function keyIfPresent(dir: string): string | undefined {
  try {
    return statSync(dir).isDirectory() ? folderKey(dir) : undefined;
  } catch {
    // A folder on a disk that is unplugged or closed to us is as good as gone.
    return undefined;
  }
}
