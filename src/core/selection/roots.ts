import path from 'node:path';
import { misuse } from '../system/errors';
import { fullPath, isWithin } from '../system/files';
import { asOnDisk, realPath } from '../system/links';

/** A file or folder on its way into an envelope. */
export interface Item {
  /** Its path in the manifest. It is empty for a folder whose contents go at the top. */
  path: string;
  /** Its full path by the way that it was reached, links and all. */
  typed: string;
  /** Where it is, with links resolved. */
  source: string;
}

export function childOf(folder: Item, name: string): Item {
  const inside = (parent: string) => (parent.endsWith(path.sep) ? parent : parent + path.sep) + name;
  return {
    path: (folder.path && `${folder.path}/`) + name.normalize('NFC'),
    typed: inside(folder.typed),
    source: inside(folder.source),
  };
}

/** A drive can end up as a top folder, where its colon is no part of a name. */
const partsOf = (file: string) =>
  file
    .replace(/^(\w):/, '$1')
    .normalize('NFC')
    .split(path.sep)
    .filter((part) => part !== '' && part !== '..');

/** Names what was asked for: each by its path from `relativeTo` if that is given, and otherwise by its last part. */
export function nameRoots(paths: string[], relativeTo?: string): Item[] {
  const start = relativeTo === undefined ? undefined : fullPath(relativeTo);
  const found = paths.map((given) => {
    // An empty argument, such as an unset shell variable, would otherwise mean the current folder.
    if (given === '')
      throw misuse('file-missing', 'A path is empty.', { fix: 'Check the path.', params: { path: '' } });
    const full = fullPath(given);
    const typed = asOnDisk(full);
    const source = realPath(typed);
    if (partsOf(full).length === 0) {
      throw misuse('whole-disk', 'The root folder cannot be sent.', { fix: 'Name what to send.' });
    }
    const isFromStart = start !== undefined && (isWithin(start, full) || !path.isAbsolute(given));
    return { typed, source, parts: partsOf(isFromStart ? path.relative(start, full) : full) };
  });
  if (start === undefined) return byLastPart(found);
  return found.map(({ parts, ...root }) => ({ ...root, path: parts.join('/') }));
}

/** Equal names keep as many parent folders as it takes to tell them apart. */
function byLastPart(found: (Omit<Item, 'path'> & { parts: string[] })[]): Item[] {
  const unique = new Map(found.map((root) => [`${root.source}\0${root.parts.at(-1) ?? ''}`, { ...root, depth: 1 }]));
  const roots = [...unique.values()];
  const topName = (root: (typeof roots)[number]) => root.parts.at(-root.depth) ?? '';
  for (let deepened = true; deepened;) {
    const places = new Map<string, Set<string>>();
    for (const root of roots) {
      const place = root.parts.slice(0, -root.depth).join('/');
      places.set(topName(root), (places.get(topName(root)) ?? new Set<string>()).add(place));
    }
    const crowded = roots.filter((root) => places.get(topName(root))?.size !== 1 && root.depth < root.parts.length);
    for (const root of crowded) root.depth++;
    deepened = crowded.length > 0;
  }
  return roots.map(({ parts, depth, ...root }) => ({ ...root, path: parts.slice(-depth).join('/') }));
}
