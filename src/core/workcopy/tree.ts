import { hash } from 'node:crypto';
import { closeSync, lstatSync, readdirSync, type Stats } from 'node:fs';
import path from 'node:path';
import { hashFile } from '../envelope/hash';
import type { Manifest } from '../envelope/manifest';
import { foldName, parentOf } from '../envelope/paths';
import { readFully } from '../envelope/zip/read';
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

export const READ_WHOLE_UP_TO = 2 ** 20;
let scratch: Buffer | undefined;

/** Most of a project is small files, which one read hashes several times faster than a stream. */
export function hashOf(file: string, size: number, signal?: AbortSignal): string | Promise<string> {
  if (size >= READ_WHOLE_UP_TO) return hashFile(file, signal);
  const fd = openToRead(file);
  try {
    return hash('sha256', readFully(fd, (scratch ??= Buffer.allocUnsafe(READ_WHOLE_UP_TO)), 0));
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
  private readonly listings = new Map<string, Map<string, string[]>>();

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
    const folder = parent.found.file;
    const spellings = this.namesIn(folder).get(foldName(name)) ?? [];
    const listed = spellings.find((one) => one.normalize('NFC') === name);
    const [other] = spellings;
    const onDisk = listed ?? (other ? this.ignoresCase(folder, spellings, name) && other : name);
    return {
      file: path.posix.join(parent.file, listed ?? name),
      found: onDisk ? this.entryAt(path.posix.join(folder, onDisk)) : undefined,
    };
  }

  /**
   * Asks for a third spelling where there is one. Under FUSE a name that has answered once seems to exist for a while
   * after its file is removed, and the wanted name may be about to be written.
   */
  private ignoresCase(folder: string, listed: string[], wanted: string): boolean {
    const [upper, lower] = [wanted.toUpperCase(), wanted.toLowerCase()];
    const probe = [upper, lower, upper.slice(0, 1) + lower.slice(1)].find(
      (one) => one !== wanted && !listed.includes(one),
    );
    return !!this.entryAt(path.posix.join(folder, probe ?? wanted));
  }

  private entryAt(file: string): Entry | undefined {
    const stats = unlessMissing(() => lstatSync(path.join(this.dir, file), { throwIfNoEntry: false }));
    return stats && { file, stats };
  }

  /** A folder's names, by their folded form. */
  private namesIn(folder: string): Map<string, string[]> {
    let names = this.listings.get(folder);
    if (names) return names;
    this.listings.set(folder, (names = new Map<string, string[]>()));
    for (const name of readdirSync(path.join(this.dir, folder))) {
      names.set(foldName(name), [...(names.get(foldName(name)) ?? []), name]);
    }
    return names;
  }
}
