import { closeSync, existsSync, fstatSync, lstatSync, readlinkSync, realpathSync, type Stats, statSync } from 'node:fs';
import type { Share } from '../settings/schema';
import { fullPath, openToRead } from '../system/files';
import { realPath } from '../system/links';
import { Denial } from './denials';

/*
 * A walk goes by path, so a folder that is swapped for a link in the middle of it leads the walk out of the share.
 * Before a name or a byte is given away, each thing that the walk found is therefore checked to be where it was thought.
 */

/** Linux says where an open file is, which no later swap can change. */
const OPEN_FILES = '/proc/self/fd';

function locate(file: string): { place: string; stats: Stats } {
  if (!existsSync(OPEN_FILES)) return { stats: lstatSync(file), place: realpathSync.native(file) };
  const fd = openToRead(file);
  try {
    return { stats: fstatSync(fd), place: readlinkSync(`${OPEN_FILES}/${fd}`).replace(/ \(deleted\)$/, '') };
  } finally {
    closeSync(fd);
  }
}

/** The status of what is at `file`, a real path inside a share. It denies the request if a link now leads there. */
export function statInPlace(file: string): Stats {
  const { place, stats } = locate(file);
  if (place.normalize() !== file.replace(/ \(deleted\)$/, '').normalize()) throw new Denial('not-shared');
  return stats;
}

/** A share is the folder that its owner named, so a link put in its place shares nothing. */
export function isInPlace({ dir }: Share): boolean {
  const folder = fullPath(dir);
  return realPath(folder) === folder && statSync(folder, { throwIfNoEntry: false })?.isDirectory() === true;
}
