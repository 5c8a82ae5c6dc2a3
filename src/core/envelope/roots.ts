import { realpathSync } from 'node:fs';
import { resolve, sep } from 'node:path';
import { misuse } from '../system/errors';
import { reading } from './contents';

/** A file or folder that was named directly. */
export interface Root {
  /** Its path in the manifest. */
  path: string;
  /** Where it is, with links resolved. */
  source: string;
}

/** Names each path by its base name, with as many parent folders as it takes to tell equal names apart. */
export function nameRoots(paths: string[]): Root[] {
  const unique = new Map<string, { source: string; parts: string[]; depth: number }>();
  for (const given of paths) {
    // An empty argument, such as an unset shell variable, would otherwise mean the current folder.
    if (given === '')
      throw misuse('file-missing', 'A path is empty.', { fix: 'Check the path.', params: { path: '' } });
    const source = reading(given, () => realpathSync.native(given));
    // A drive can end up as a top folder, where its colon is no part of a name.
    const parts = resolve(given)
      .replace(/^(\w):/, '$1')
      .normalize('NFC')
      .split(sep)
      .filter(Boolean);
    if (parts.length === 0)
      throw misuse('whole-disk', 'The root folder cannot be sent.', { fix: 'Name what to send.' });
    const key = `${source}\0${parts.at(-1) ?? ''}`;
    if (!unique.has(key)) unique.set(key, { source, parts, depth: 1 });
  }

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
  return roots.map(({ source, parts, depth }) => ({ source, path: parts.slice(-depth).join('/') }));
}
