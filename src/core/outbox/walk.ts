import { accessSync, constants, type Dirent, lstatSync, readdirSync, realpathSync, type Stats } from 'node:fs';
import { join, posix, resolve, sep } from 'node:path';
import { asSendError, type Contents, reading, type SourceFile, versionOf } from '../envelope/pack';
import { checkPath, PathTree } from '../envelope/paths';
import { misuse, refused } from '../system/errors';
import { pacer } from '../system/pace';
import { plainLine } from '../text/plain';
import type { GitRules } from './gitignore';

export type { Contents, SourceFile } from '../envelope/pack';

interface GatherOptions {
  /** Globs to leave out. One matches a name at any depth, or a path from the folder that was named. */
  exclude?: string[];
  gitignore?: boolean;
  /** Says why the file or folder at this real path must never be sent, if so. */
  withhold?: (realPath: string) => string | undefined;
}

const OS_LITTER =
  /^(?:\.DS_Store|Icon\r|\._.+|\.localized|\.Spotlight-V100|\.Trashes|\.fseventsd|Thumbs\.db|[Dd]esktop\.ini|\$RECYCLE\.BIN)$/;

/** Works out what sending these files and folders would pack, without reading any of them. */
export async function gather(paths: string[], options: GatherOptions): Promise<Contents> {
  const excluded = await globMatcher(options.exclude ?? []);
  const git = options.gitignore ? (await import('./gitignore')).GitRules : undefined;
  const contents: Contents = { files: [], folders: [], omitted: [] };
  const [tree, visited, pause] = [new PathTree(), new Set<string>(), pacer()];
  const omit = (path: string, why: string) => contents.omitted.push({ path: plainLine(path), why });

  function whyOmitted(child: Dirent, { path, source }: Root, root: Root, rules?: GitRules): string | undefined {
    if (excluded([path, path.slice(root.path.length + 1)], child.isDirectory())) return 'excluded';
    if (rules && (child.name === '.git' || rules.ignores(source, child.isDirectory()))) return 'ignored by Git';
    // Windows lists every reparse point as a link, files in OneDrive too; `lstat` tells them apart.
    const kind = child.isSymbolicLink() ? reading(source, () => lstatSync(source)) : child;
    if (kind.isSymbolicLink()) return 'symbolic link';
    if (!kind.isFile() && !kind.isDirectory()) return 'special file';
    return OS_LITTER.test(child.name) ? 'system file' : options.withhold?.(source);
  }

  async function add({ path, source }: Root, root: Root, outerRules?: GitRules): Promise<void> {
    if (visited.has(`${path}\0${source}`)) return;
    visited.add(`${path}\0${source}`);
    await pause();
    checkPath(path);
    const stats = reading(source, () => lstatSync(source));
    tree.add(path, stats.isDirectory() ? 'folder' : 'file');
    if (!stats.isDirectory()) {
      contents.files.push(describeFile(path, source, stats));
      return;
    }
    const children = reading(source, () => readdirSync(source, { withFileTypes: true }));
    const rules = outerRules?.enter(source);
    let isEmpty = true;
    for (const child of children.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      const item = { path: `${path}/${child.name.normalize('NFC')}`, source: join(source, child.name) };
      const why = whyOmitted(child, item, root, rules);
      if (why) omit(item.path, why);
      else await add(item, root, rules);
      isEmpty &&= Boolean(why);
    }
    if (isEmpty) contents.folders.push(path);
  }

  try {
    for (const root of nameRoots(paths)) {
      const why = options.withhold?.(root.source);
      const params = { path: plainLine(root.source), why: why ?? '' };
      if (why) throw refused('withheld', `${params.path} is never sent: ${why}.`, { fix: 'Leave it out.', params });
      const isFolder = reading(root.source, () => lstatSync(root.source)).isDirectory();
      if (excluded([root.path], isFolder)) omit(root.path, 'excluded');
      else await add(root, root, isFolder ? git?.above(root.source) : undefined);
    }
  } catch (error) {
    throw asSendError(error);
  }
  return contents;
}

function describeFile(path: string, source: string, stats: Stats): SourceFile {
  if (!stats.isFile()) {
    const params = { path: plainLine(source) };
    throw misuse('not-a-file', `${params.path} is not a file or a folder.`, {
      fix: 'Save its data to a file.',
      params,
    });
  }
  reading(source, () => accessSync(source, constants.R_OK));
  const year = stats.mtime.getUTCFullYear();
  return {
    path,
    source,
    size: stats.size,
    // RFC 3339 has four digits for the year.
    ...(year >= 0 && year <= 9999 && { modifiedAt: stats.mtime.toISOString() }),
    ...(stats.mode & constants.S_IXUSR && { executable: true }),
    // Windows reports every file as readable by all.
    ...(!(stats.mode & 0o044) && { private: true }),
    version: versionOf(stats),
  };
}

/** Tells whether a glob matches any spelling of a path. As in Git, a glob that ends in a slash matches only folders. */
async function globMatcher(globs: string[]): Promise<(spellings: string[], isFolder: boolean) => boolean> {
  if (globs.length === 0) return () => false;
  const { default: picomatch } = await import('picomatch');
  const matchers = globs.map((given) => {
    const glob = (process.platform === 'win32' ? given.replaceAll('\\', '/') : given).normalize('NFC');
    const bare = glob.replace(/^\.?\/|\/$/g, '');
    if (!bare) throw misuse('bad-glob', `"${plainLine(given)}" is not a glob.`, { fix: 'Use one like "*.log".' });
    return { matches: picomatch(bare, { dot: true }), anyDepth: !/\/./.test(glob), foldersOnly: glob.endsWith('/') };
  });
  return (spellings, isFolder) =>
    matchers.some(
      ({ matches, anyDepth, foldersOnly }) =>
        (isFolder || !foldersOnly) && spellings.some((path) => matches(anyDepth ? posix.basename(path) : path)),
    );
}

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
