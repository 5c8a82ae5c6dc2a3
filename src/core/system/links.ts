import { existsSync, lstatSync, readdirSync, readlinkSync, realpathSync } from 'node:fs';
import path from 'node:path';

/** As many links as Linux follows in one path. */
export const MOST_LINKS = 40;

function unlessFailing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    // A place that can't be looked into is taken as named, and whoever goes on to use it gets the error.
    return undefined;
  }
}

/** Where a path really leads, even if its last parts, or what a link points at, don't exist yet. */
export function realPath(file: string, linksLeft = MOST_LINKS): string {
  // Asked first, since a call that throws costs several times as much, and a save asks about each file to come.
  const real = existsSync(file) ? unlessFailing(() => realpathSync.native(file)) : undefined;
  if (real !== undefined || path.dirname(file) === file) return real ?? file;
  const parent = realPath(path.dirname(file), linksLeft);
  const isLink = linksLeft > 0 && unlessFailing(() => lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink());
  const target = isLink && unlessFailing(() => readlinkSync(file));
  return target ? realPath(path.resolve(parent, target), linksLeft - 1) : path.join(parent, path.basename(file));
}

/** Undefined for a folder that can't be listed. */
export const listingOf = (folder: string) => unlessFailing(() => readdirSync(folder, { withFileTypes: true }));

/** The links directly in a folder, each with where it really leads. */
export function linksIn(folder: string): { link: string; target: string }[] {
  return (listingOf(folder) ?? [])
    .filter((entry) => entry.isSymbolicLink())
    .map(({ name }) => ({ link: path.join(folder, name), target: realPath(path.join(folder, name)) }));
}

/** The folders of a project in which people put links to its own files, as with `.git/hooks/pre-commit`. */
const LINKED_FROM = ['', '.git', '.git/hooks', '.agents', '.agents/skills', '.claude', '.claude/skills', '.codex'];

/**
 * Gives the other names of a real path. People keep their dotfiles in one folder and link them into place, so
 * `~/dotfiles/ssh/config` may be `~/.ssh/config`, and only that name says what it is. So it is within a `project`.
 */
export function dotfileNames(home: string, project?: string): (real: string) => string[] {
  const inProject = project ? LINKED_FROM.map((folder) => path.join(project, folder)) : [];
  const links = [
    ...linksIn(home).filter(({ link }) => path.basename(link).startsWith('.')),
    ...[path.join(home, '.config'), ...inProject].flatMap(linksIn),
  ];
  return (real) =>
    links
      .filter(({ target }) => (real + path.sep).startsWith(target + path.sep))
      .map(({ link, target }) => link + real.slice(target.length));
}

/** The path as the disk spells it. A name that came from macOS is often decomposed, and keyboards type it composed. */
export function asOnDisk(file: string): string {
  if (!/[^ -~]/.test(file) || unlessFailing(() => realpathSync.native(file))) return file;
  const folder = path.dirname(file);
  const name = path.basename(file);
  if (folder === file) return file;
  const parent = asOnDisk(folder);
  const names = unlessFailing(() => readdirSync(parent)) ?? [];
  const found = names.includes(name) ? name : names.find((other) => other.normalize() === name.normalize());
  return path.join(parent, found ?? name);
}
