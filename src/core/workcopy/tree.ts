import { hash } from 'node:crypto';
import { closeSync, lstatSync, readdirSync, readFileSync, type Stats } from 'node:fs';
import path from 'node:path';
import { hashFile } from '../envelope/hash';
import type { Manifest } from '../envelope/manifest';
import { foldName, parentOf } from '../envelope/paths';
import { openToRead, unlessMissing } from '../system/files';

/** Windows opens `.git` as `git~1` and `.git.` too, and macOS skips some invisible characters in a name. */
export const isInGit = (file: string) => /(^|\/)(\.git[. ]*|git~1)(\/|$)/i.test(file.replace(/\p{Cf}/gu, ''));

export const isExecutable = ({ mode }: { mode: number }) => (mode & 0o100) !== 0;

/** `a/b/c` has `a/b` and `a`. */
export function parentsOf(file: string): string[] {
  const parent = parentOf(file);
  return parent ? [parent, ...parentsOf(parent)] : [];
}

/** A manifest's paths from inside its one top folder, which a working copy stands for. Loose files have no top. */
export function contentsOf(manifest: Pick<Manifest, 'files' | 'folders' | 'removed'>) {
  const { files, folders = [], removed = [] } = manifest;
  const paths = [...[...files, ...removed].map((file) => file.path), ...folders.map((folder) => `${folder}/`)];
  const first = paths[0]?.split('/')[0];
  const top = paths.every((one) => one.startsWith(`${first}/`)) ? first : undefined;
  const inside = (one: string) => (top === undefined ? one : one.slice(top.length + 1)).normalize('NFC');
  return {
    top,
    inside,
    files: files.map((file) => ({ ...file, path: inside(file.path), sentAs: file.path })),
    removed: removed.map((file) => ({ ...file, path: inside(file.path) })),
    folders: folders.map(inside).filter(Boolean),
  };
}

const READ_WHOLE_UP_TO = 2 ** 20;

/** Most of a project is small files, which one read hashes several times faster than a stream. */
export function hashOf(file: string, size: number): string | Promise<string> {
  if (size > READ_WHOLE_UP_TO) return hashFile(file);
  const fd = openToRead(file);
  try {
    return hash('sha256', readFileSync(fd));
  } finally {
    closeSync(fd);
  }
}

/** Something on disk, by its path inside the working copy as the disk spells it. */
export interface Entry {
  file: string;
  stats: Stats;
}

export interface Spot {
  /** Where to write the path: under the names on disk, where those differ only in Unicode form. */
  file: string;
  found?: Entry;
  /** What stands where one of its parent folders should be. */
  blocker?: Entry;
}

/** Looks paths up in a folder without ever following a link. It remembers what it saw, so use a new one after writing. */
export class Tree {
  private readonly spots = new Map<string, Spot>();
  private readonly listings = new Map<string, Map<string, string>>();

  constructor(readonly dir: string) {}

  find(wanted: string): Spot {
    let spot = this.spots.get(wanted);
    if (!spot) this.spots.set(wanted, (spot = this.look(wanted)));
    return spot;
  }

  /** A folder and everything in it. A name that can't be looked at, not being UTF-8, is `undefined`. */
  walk(entry: Entry | undefined): (Entry | undefined)[] {
    if (!entry?.stats.isDirectory()) return [entry];
    const names = readdirSync(path.join(this.dir, entry.file));
    return [entry, ...names.flatMap((name) => this.walk(this.entryAt(path.posix.join(entry.file, name))))];
  }

  private look(wanted: string): Spot {
    if (wanted === '') return { file: '', found: this.entryAt('') };
    const parent = this.find(parentOf(wanted));
    const name = path.posix.basename(wanted);
    if (!parent.found?.stats.isDirectory()) {
      return { file: path.posix.join(parent.file, name), blocker: parent.found ?? parent.blocker };
    }
    const names = this.namesIn(parent.found.file);
    const listed = names.get(name);
    const inParent = (child: string) => this.entryAt(path.posix.join(parent.found?.file ?? '', child));
    let found = inParent(listed ?? name);
    // A disk that ignores case has answered for another spelling.
    if (found && !listed) found = inParent([...names.values()].find((one) => foldName(one) === foldName(name)) ?? name);
    return { file: path.posix.join(parent.file, listed ?? name), found };
  }

  private entryAt(file: string): Entry | undefined {
    const stats = unlessMissing(() => lstatSync(path.join(this.dir, file), { throwIfNoEntry: false }));
    return stats && { file, stats };
  }

  private namesIn(folder: string): Map<string, string> {
    let names = this.listings.get(folder);
    names ??= new Map(readdirSync(path.join(this.dir, folder)).map((name) => [name.normalize('NFC'), name]));
    this.listings.set(folder, names);
    return names;
  }
}
