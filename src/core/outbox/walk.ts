import { constants, type Dirent, lstatSync, readdirSync, type Stats, statSync } from 'node:fs';
import { dirname, posix, sep } from 'node:path';
import { asSendError, type Contents, reading, type SourceFile, versionOf } from '../envelope/pack';
import { checkPath, PathTree } from '../envelope/paths';
import { explain, hasCode, misuse, type WaybillError } from '../system/errors';
import { isWithin } from '../system/files';
import { keepsModes } from '../system/host';
import { realPath } from '../system/links';
import { pacer } from '../system/pace';
import { printableLine } from '../text/printable';
import type { GitRules } from './gitignore';
import type { Guard } from './guard';
import { type Item, nameRoots } from './roots';

export interface WalkOptions {
  /** Globs to leave out. One matches a name at any depth, or a path from the folder that was named. */
  exclude?: string[];
  gitignore?: boolean;
  /** The manifest paths of files, and of their folders, that go even if Git ignores them. */
  tracked?: Set<string>;
  /** Whether the peer has this very file already. Such a file is not opened again to look for a secret. */
  isKnown?: (file: Item, size: number) => boolean | Promise<boolean>;
  followLinks?: boolean;
  relativeTo?: string;
  /** Whether a pipe that is named directly is taken as input. */
  pipes?: boolean;
  guard?: Guard;
  env?: NodeJS.ProcessEnv;
  signal?: AbortSignal;
}

/** Something that stops a send. With a `why` it can be skipped, and is then listed under that reason. */
export interface Obstacle {
  path: string;
  why?: string;
  error: WaybillError;
}

/** All that a walk found. `secrets` are listed whether or not they may go. */
export interface Survey extends Contents {
  secrets: { path: string; kind: string }[];
  obstacles: Obstacle[];
  pipes: Item[];
}

/** A folder that is being listed. */
interface Level {
  root: Item;
  /** Where it and the folders that led to it really are. */
  sources: string[];
  rules?: GitRules;
  /** Git ignores it, and it is entered only for its tracked files. */
  ignored?: boolean;
}

const OS_LITTER =
  /^(?:\.DS_Store|Icon\r|\._.+|\.localized|\.Spotlight-V100|\.Trashes|\.fseventsd|Thumbs\.db|[Dd]esktop\.ini|\$RECYCLE\.BIN)$/;

/** The reason that `omitted` gives for a skipped obstacle, by its error's code. */
const WHY_SKIPPED: Partial<Record<string, string>> = {
  'duplicate-name': 'name clashes with another',
  'unsafe-path': 'name is not allowed',
  'too-large': 'name is too long',
  'name-not-utf8': 'name is not UTF-8',
  'file-unreadable': 'unreadable',
  'file-changed': 'changed while being packed',
  'file-missing': 'changed while being packed',
  'not-a-file': 'special file',
};

export function obstacleOf(path: string, thrown: unknown): Obstacle {
  const error = explain(asSendError(thrown));
  return { path: printableLine(path), why: WHY_SKIPPED[error.code], error };
}

/** Works out what sending these files and folders would pack, and all that is in the way. */
export async function walk(paths: string[], options: WalkOptions = {}): Promise<Survey> {
  const { guard, env = process.env } = options;
  const excluded = await globMatcher(options.exclude ?? []);
  const git = options.gitignore ? (await import('./gitignore')).GitRules : undefined;
  const found: Survey = { files: [], folders: [], omitted: [], secrets: [], obstacles: [], pipes: [] };
  const [tree, visited, pause] = [new PathTree(), new Set<string>(), pacer(options.signal)];
  const disksWithModes = new Map<number, boolean>();
  const secretsKept: string[] = [];
  let isPastLimit = false;

  /** Each of these functions says whether the item went in. */
  function omit({ path }: Item, why: string): false {
    found.omitted.push({ path: printableLine(path), why });
    return false;
  }

  async function unlessObstructed(item: Item, isRoot: boolean, add: () => Promise<boolean>): Promise<boolean> {
    await pause();
    try {
      return !isPastLimit && (await add());
    } catch (error) {
      options.signal?.throwIfAborted();
      const obstacle = obstacleOf(item.path, error);
      isPastLimit = obstacle.error.code === 'too-large' && !obstacle.error.advice.params?.path;
      // Skipping fixes neither too many files nor a mistyped name.
      if (isPastLimit || (isRoot && obstacle.error.code === 'file-missing')) obstacle.why = undefined;
      found.obstacles.push(obstacle);
      return false;
    }
  }

  async function addRoot(root: Item): Promise<boolean> {
    const stats = reading(root.typed, () => statSync(root.typed));
    if (excluded([root.path], stats.isDirectory())) return omit(root, 'excluded');
    if (stats.isFIFO() && options.pipes) {
      found.pipes.push(root);
      return true;
    }
    const rules = stats.isDirectory() ? git?.above(root.source, env) : undefined;
    return add(root, stats, { root, sources: [], rules });
  }

  async function addChild(item: Item, child: Dirent, level: Level): Promise<boolean> {
    const { root, rules } = level;
    const inRoot = root.path ? item.path.slice(root.path.length + 1) : item.path;
    if (excluded([item.path, inRoot], child.isDirectory())) return omit(item, 'excluded');
    const ignored = rules && (level.ignored === true || rules.ignores(item.source, child.isDirectory()));
    const isTracked = ignored && (rules.tracks(item.source) || options.tracked?.has(item.path));
    if (rules && (child.name === '.git' || (ignored && !isTracked))) return omit(item, 'ignored by Git');
    if (child.name === '.git' && child.isDirectory() && (await holdsSecretKept(item))) return omit(item, 'secret');
    if (OS_LITTER.test(child.name)) return omit(item, 'system file');
    const stats = reading(item.source, () => lstatSync(item.source));
    if (!stats.isSymbolicLink()) return add(item, stats, { ...level, ignored });

    if (!options.followLinks) return omit(item, 'symbolic link');
    const source = realPath(item.source);
    const target = reading(item.source, () => statUnlessBroken(item.source));
    if (!target) return omit(item, 'broken link');
    if (level.sources.some((folder) => isWithin(source, folder))) return omit(item, 'link to a folder that holds it');
    const rulesThere = target.isDirectory() ? git?.above(source, env) : undefined;
    return add({ ...item, source }, target, { root, sources: level.sources, rules: rulesThere });
  }

  async function add(item: Item, stats: Stats, level: Level): Promise<boolean> {
    const { path, source } = item;
    if (!stats.isFile() && !stats.isDirectory()) {
      if (item !== level.root) return omit(item, 'special file');
      const params = { path: printableLine(item.typed) };
      throw misuse('not-a-file', `${params.path} is not a file or a folder.`, {
        fix: 'Save its data to a file.',
        params,
      });
    }
    const isKnown = options.isKnown && stats.isFile() && (await options.isKnown(item, stats.size));
    if (!isKnown && isWithheld(item, stats, item === level.root)) return false;
    if (visited.has(`${path}\0${source}`)) return true;
    const children = stats.isDirectory() && reading(source, () => readdirSync(source, { withFileTypes: true }));
    const rules = children ? level.rules?.enter(source) : undefined;
    if (path || !children) {
      checkPath(path);
      tree.add(path, children ? 'folder' : 'file');
    }
    visited.add(`${path}\0${source}`);
    if (!children) {
      const hasModes = disksWithModes.get(stats.dev) ?? keepsModes(source);
      disksWithModes.set(stats.dev, hasModes);
      found.files.push(describeFile(item, stats, hasModes));
      return true;
    }

    const inside = { ...level, rules, sources: [...level.sources, source] };
    for (const child of children) if (child.isSymbolicLink()) guard?.noteLink(childOf(item, child.name));
    let isEmpty = true;
    for (const child of children.sort(inWalkingOrder)) {
      const next = childOf(item, child.name);
      if (await unlessObstructed(next, false, () => addChild(next, child, inside))) isEmpty = false;
    }
    if (isEmpty && level.ignored) return omit(item, 'ignored by Git');
    if (isEmpty && path) found.folders.push(path);
    return true;
  }

  function isWithheld(item: Item, stats: Stats, isRoot: boolean): boolean {
    const { kind, why, error } = guard?.check(item, stats) ?? {};
    if (kind) found.secrets.push({ path: printableLine(item.path), kind });
    if (!why || !error) return false;
    if (isRoot) found.obstacles.push({ path: printableLine(item.path), why, error });
    else omit(item, why);
    if (kind) secretsKept.push(item.source);
    return true;
  }

  /** A secret that stays would go all the same in the history of a repository that has had it. */
  async function holdsSecretKept({ path, source }: Item): Promise<boolean> {
    const top = dirname(source);
    const inside = secretsKept.filter((secret) => isWithin(top, secret));
    const holds = inside.length > 0 && (await import('./gitignore')).isInHistory(top, inside, env);
    if (holds) found.secrets.push({ path: printableLine(path), kind: 'Git history that holds a secret' });
    return holds;
  }

  for (const root of nameRoots(paths, options.relativeTo)) await unlessObstructed(root, true, () => addRoot(root));
  return found;
}

/** By name, but `.git` last: whether it may go depends on the secrets beside it. */
const inWalkingOrder = (a: Dirent, b: Dirent) =>
  Number(a.name === '.git') - Number(b.name === '.git') || (a.name < b.name ? -1 : 1);

function childOf(folder: Item, name: string): Item {
  const inside = (parent: string) => (parent.endsWith(sep) ? parent : parent + sep) + name;
  const path = (folder.path && `${folder.path}/`) + name.normalize('NFC');
  return { path, typed: inside(folder.typed), source: inside(folder.source) };
}

function statUnlessBroken(link: string): Stats | undefined {
  try {
    return statSync(link);
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR', 'ELOOP')) return undefined;
    throw error;
  }
}

function describeFile({ path, source }: Item, stats: Stats, hasModes: boolean): SourceFile {
  const year = stats.mtime.getUTCFullYear();
  return {
    path,
    source,
    size: stats.size,
    // RFC 3339 has four digits for the year.
    ...(year >= 0 && year <= 9999 && { modifiedAt: stats.mtime.toISOString() }),
    ...(hasModes && stats.mode & constants.S_IXUSR && { executable: true }),
    ...(hasModes && !(stats.mode & 0o044) && { private: true }),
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
    if (!bare) throw misuse('bad-glob', `"${printableLine(given)}" is not a glob.`, { fix: 'Use one like "*.log".' });
    return { matches: picomatch(bare, { dot: true }), anyDepth: !/\/./.test(glob), foldersOnly: glob.endsWith('/') };
  });
  return (spellings, isFolder) =>
    matchers.some(
      ({ matches, anyDepth, foldersOnly }) =>
        (isFolder || !foldersOnly) && spellings.some((path) => matches(anyDepth ? posix.basename(path) : path)),
    );
}
