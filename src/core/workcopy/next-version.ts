import { type Entry, entryAt, type FileList, LEFT_OUT } from '../envelope/file-list';
import { parentOf } from '../envelope/paths';
import { parentsOf } from './tree';

/* What a folder's next version lists, given what is in the folder and the lists of its heads. */

/** Every folder that has a file or a link of these lists in it. */
function foldersOf(lists: FileList[]): Set<string> {
  const folders = new Set<string>();
  for (const list of lists) {
    for (const [path, entry] of list) {
      if (entry === LEFT_OUT) continue;
      for (let folder = parentOf(path); folder && !folders.has(folder); folder = parentOf(folder)) folders.add(folder);
    }
  }
  return folders;
}

/**
 * `found` is what may go, and `stays` says whether a path is there but is left out. A version marks a path as left out
 * only where its absence could be read as a removal, so build output that comes and goes makes no new version.
 */
export function nextList(found: FileList, stays: (path: string) => boolean, heads: FileList[]): FileList {
  const list = new Map<string, Entry>(found);
  const unheardOf: string[] = [];
  for (const head of heads) {
    for (const [path, entry] of head) {
      if (found.has(path)) continue;
      const staying = [path, ...parentsOf(path)].findLast(stays);
      if (staying !== undefined) list.set(staying, LEFT_OUT);
      else if (entry === LEFT_OUT) unheardOf.push(path);
    }
  }
  // What a sender left out is still unknown here, and a third side that has it must not take it for removed.
  const known = [found, ...heads];
  const folders = unheardOf.length > 0 ? foldersOf(known) : undefined;
  for (const path of unheardOf) {
    const isListed = (one: string) => known.some((each) => (each.get(one) ?? LEFT_OUT) !== LEFT_OUT);
    if (!folders?.has(path) && ![path, ...parentsOf(path)].some(isListed)) list.set(path, LEFT_OUT);
  }
  return list;
}

/** Whether two lists have the same files and links, whatever they leave out. */
export function hasSameFiles(one: FileList, other: FileList): boolean {
  const isWithin = (a: FileList, b: FileList) => {
    for (const [path, entry] of a) if (entry !== LEFT_OUT && b.get(path) !== entry) return false;
    return true;
  };
  return isWithin(one, other) && isWithin(other, one);
}

/** How a list differs from one before it. What it leaves out is never removed. */
export function changesBetween(start: FileList, list: FileList) {
  const changes = { added: [] as string[], changed: [] as string[], removed: [] as string[] };
  for (const [path, entry] of list) {
    const before = start.get(path) ?? LEFT_OUT;
    if (entry !== LEFT_OUT && entry !== before) changes[before === LEFT_OUT ? 'added' : 'changed'].push(path);
  }
  for (const [path, entry] of start) if (entry !== LEFT_OUT && !entryAt(list, path)) changes.removed.push(path);
  return changes;
}
