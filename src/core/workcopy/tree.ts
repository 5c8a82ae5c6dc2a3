import { hash } from 'node:crypto';
import { closeSync, lstatSync, readdirSync, readlinkSync, type Stats } from 'node:fs';
import path from 'node:path';
import { linkHash } from '../envelope/file-list';
import { hashFile } from '../envelope/hash';
import { resolveLink } from '../envelope/links';
import { foldName, parentOf } from '../envelope/paths';
import { readFully } from '../envelope/zip/read';
import { hasCode } from '../system/errors';
import { openToRead, unlessMissing } from '../system/files';
import { stampOf } from '../system/stamp';

/** A short name for a file that stands for some text. */
export const keyOf = (...parts: string[]) => hash('sha256', parts.join('\0')).slice(0, 20);

export const isExecutable = ({ mode }: { mode: number }) => (mode & 0o100) !== 0;

/** `a/b/c` has `a/b` and `a`. */
export function parentsOf(file: string): string[] {
  const parent = parentOf(file);
  return parent ? [parent, ...parentsOf(parent)] : [];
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

/** Under FUSE a file that was removed under one spelling still has a stat under another for a while, but won't open. */
export function statIfThere(file: string): Stats | undefined {
  const stats = unlessMissing(() => lstatSync(file, { throwIfNoEntry: false }));
  try {
    if (stats?.isFile()) closeSync(openToRead(file));
    return stats;
  } catch (error) {
    return hasCode(error, 'ENOENT') ? undefined : stats;
  }
}

/** Something on disk, by its path inside the working copy as the disk spells it. */
export interface OnDisk {
  file: string;
  stats: Stats;
}

/** A file or a link as it was when it was read. */
export interface FileState {
  sha256: string;
  size: number;
  mode: number;
  /** Its inode, size and time, which must still be the same when it is replaced. */
  stamp: string;
  link?: string;
}

export const PERMISSIONS = 0o777;

export interface Spot {
  /** Where to write the path: under the names on disk, where those differ only in Unicode form. */
  file: string;
  found?: OnDisk;
  /** What stands where one of its parent folders should be. */
  blocker?: OnDisk;
}

/** Looks paths up in a folder without ever following a link. It remembers what it saw, so use a new one after writing. */
export class Tree {
  private readonly spots = new Map<string, Spot>();
  private readonly listings = new Map<string, Map<string, string[]>>();
  private readonly states = new Map<string, FileState>();

  constructor(readonly dir: string) {}

  find(wanted: string): Spot {
    let spot = this.spots.get(wanted);
    if (!spot) this.spots.set(wanted, (spot = this.locate(wanted)));
    return spot;
  }

  /** Hashes a file or a link, once. */
  async stateOf({ file, stats }: OnDisk, signal?: AbortSignal): Promise<FileState> {
    const known = this.states.get(file);
    if (known) return known;
    const link = stats.isSymbolicLink() ? this.readLink(file) : undefined;
    const sha256 = link === undefined ? await hashOf(path.join(this.dir, file), stats.size, signal) : linkHash(link);
    const state = { sha256, size: stats.size, mode: stats.mode & PERMISSIONS, stamp: stampOf(stats), link };
    this.states.set(file, state);
    return state;
  }

  /** The target of the link at a path, if there is one. */
  readonly targetAt = (wanted: string): string | undefined => {
    const { found } = this.find(wanted.normalize('NFC'));
    return found?.stats.isSymbolicLink() ? this.readLink(found.file) : undefined;
  };

  /** Whether it is what a version can hold, and so what an apply may replace: a file, or a link that stays inside. */
  isMovable({ file, stats }: OnDisk): boolean {
    return stats.isFile() || (stats.isSymbolicLink() && resolveLink(file, this.targetAt) !== undefined);
  }

  /** A folder and everything in it. A name that can't be looked at, not being UTF-8, is `undefined`. */
  walk(entry: OnDisk | undefined): (OnDisk | undefined)[] {
    if (!entry?.stats.isDirectory()) return [entry];
    const names = readdirSync(path.join(this.dir, entry.file));
    return [entry, ...names.flatMap((name) => this.walk(this.entryAt(path.posix.join(entry.file, name))))];
  }

  private locate(wanted: string): Spot {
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
    const file = onDisk && path.posix.join(folder, onDisk);
    const isThere = file && (spellings.length > 0 || statIfThere(path.join(this.dir, file)));
    return {
      file: path.posix.join(parent.file, listed ?? name),
      found: isThere ? this.entryAt(file) : undefined,
    };
  }

  /**
   * Asks for a third spelling where there is one. Under FUSE a name that has answered once seems to exist for a while
   * after its file is removed, and the wanted name may be about to be written.
   */
  private ignoresCase(folder: string, listed: string[], wanted: string): boolean {
    const upper = wanted.toUpperCase();
    const lower = wanted.toLowerCase();
    const probe = [upper, lower, upper.slice(0, 1) + lower.slice(1)].find(
      (one) => one !== wanted && !listed.includes(one),
    );
    return !!this.entryAt(path.posix.join(folder, probe ?? wanted));
  }

  private readLink(file: string): string {
    return readlinkSync(path.join(this.dir, file)).replaceAll(path.sep, '/').normalize('NFC');
  }

  private entryAt(file: string): OnDisk | undefined {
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
