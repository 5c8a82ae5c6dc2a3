import { hash } from 'node:crypto';
import { closeSync, futimesSync, mkdirSync, openSync, writeFile, writeFileSync } from 'node:fs';
import { posix, sep } from 'node:path';
import { promisify } from 'node:util';
import { forLater } from '../system/abort';
import { hasCode, misuse } from '../system/errors';
import { makeFolder } from '../system/files';
import { candidateNames, firstFree } from '../text/names';
import { printableLine } from '../text/printable';
import type { FileEntry, Manifest } from './manifest';
import { foldName, parentOf } from './paths';

export interface UnpackTarget {
  dir: string;
  /** Whether files that the manifest marks as executable get that bit. */
  executables: boolean;
  /** Picks the files and folders to write, by their paths in the manifest. The rest are only checked. */
  only?: (path: string) => boolean;
}

/** Takes a chunk no larger than the write buffers, which may be reused once this has resolved. */
export type Append = (chunk: Buffer) => Promise<void>;

const BUFFER_BYTES = 4 * 2 ** 20;

/** How a disk turns down a name: too long, a character it lacks, or the same to it as another. */
const NAME_REFUSED = ['ENAMETOOLONG', 'EINVAL', 'EILSEQ', 'EEXIST', 'EISDIR', 'ENOTDIR', 'ENOENT'];

const WINDOWS_DEVICE = /^(con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[\d¹²³])(?= *(?:\.|$))/i;

/** The nearest name that Windows, exFAT and SMB all take. */
export const portableName = (name: string) => name.replace(/[<>:"|?*]|[. ]$/g, '_').replace(WINDOWS_DEVICE, '$1_');

/** A short ASCII name, for a disk with a narrow character set or little room in a name. */
const asciiName = (path: string) =>
  `${hash('sha256', path).slice(0, 8)}-${posix
    .basename(path)
    .replace(/[^\w.-]|\.$/g, '_')
    .slice(-40)}`;

/**
 * Writes a checked manifest's files and folders under one folder, overwriting nothing. A name that the disk refuses
 * gets a substitute in the same folder, and the same one each time.
 */
export class Unpacker {
  /** Manifest path to stored path, where they differ, for each file and declared folder. */
  readonly renamed = new Map<string, string>();
  /** The stored path of each folder made so far, by its path in the manifest. */
  private readonly folders = new Map([['', '']]);
  /** The folded paths that a substitute must not take, spelled with the manifest's folder names. */
  private taken?: Set<string>;
  /** By folded path, the numbered names not yet tried, so that thousands of alike names don't each count from 2. */
  private readonly numbering = new Map<string, Generator<string, never>>();

  constructor(
    private readonly target: UnpackTarget,
    private readonly manifest: Pick<Manifest, 'files' | 'folders'>,
    private readonly platform = process.platform,
  ) {
    makeFolder(target.dir, 0o777);
  }

  /** Itself if this path is to be written, as in `unpacker.for(path)?.folder(path)`. */
  for(path: string): this | undefined {
    return (this.target.only?.(path) ?? true) ? this : undefined;
  }

  folder(path: string): void {
    this.note(path, this.storedFolder(path));
  }

  smallFile(file: FileEntry, data: Buffer): void {
    const fd = this.open(file);
    try {
      writeFileSync(fd, data);
      restoreTime(fd, file);
    } finally {
      closeSync(fd);
    }
  }

  /** Gives `fill` a function that appends to the file. */
  async largeFile(file: FileEntry, fill: (append: Append) => Promise<void>): Promise<void> {
    const fd = this.open(file);
    try {
      await writeBehind(fd, file.size, fill);
      restoreTime(fd, file);
    } finally {
      closeSync(fd);
    }
  }

  private open(file: FileEntry): number {
    const mode = (file.executable && this.target.executables ? 0o777 : 0o666) & (file.private ? 0o700 : 0o777);
    const [stored, fd] = this.create(file.path, (place) => openSync(place, 'wx', mode));
    this.note(file.path, stored);
    return fd;
  }

  private note(path: string, stored: string): void {
    if (stored !== path) this.renamed.set(path, stored);
  }

  /** One level at a time: Node's `recursive` never returns from a disk that refuses a name with ENOENT. */
  private storedFolder(path: string): string {
    const stored = this.folders.get(path) ?? this.create(path, (place) => mkdirSync(place))[0];
    this.folders.set(path, stored);
    return stored;
  }

  private create<T>(path: string, make: (place: string) => T): [stored: string, made: T] {
    let refusal: unknown;
    for (const stored of this.candidates(path)) {
      try {
        return [stored, make(this.target.dir + sep + stored)];
      } catch (error) {
        if (!hasCode(error, ...NAME_REFUSED)) throw error;
        refusal = error;
      }
    }
    const params = { path: printableLine(path), folder: this.target.dir, detail: printableLine(String(refusal)) };
    throw misuse('name-refused', `${params.folder} takes ${params.path} under no name (${params.detail}).`, {
      fix: 'Check that the disk is still there, or use a folder on another one.',
      params,
    });
  }

  /** The stored paths to try, best first. */
  private *candidates(path: string): Generator<string> {
    const parent = parentOf(path);
    const folder = this.storedFolder(parent);
    const inFolder = (name: string) => (folder ? `${folder}/${name}` : name);
    const name = parent ? path.slice(parent.length + 1) : path;
    // Windows would not refuse: it opens `aux.c` as a device, and `a:b` as a hidden stream of `a`.
    if (this.platform !== 'win32' || portableName(name) === name) yield inFolder(name);
    yield inFolder(this.freeName(parent, portableName(name)));
    yield inFolder(this.freeName(parent, asciiName(path)));
    // Only when the folder's own path leaves no room for any name, as can happen within macOS's 1,024 bytes.
    yield this.freeName('', asciiName(path));
  }

  /** `name`, numbered if anything else in that folder of the manifest has it. */
  private freeName(folder: string, name: string): string {
    const taken = (this.taken ??= foldedPaths(this.manifest));
    const keyOf = (candidate: string) => foldName(posix.join(folder, candidate));
    const candidates = this.numbering.get(keyOf(name)) ?? candidateNames(name, { first: 2 });
    this.numbering.set(keyOf(name), candidates);
    const free = firstFree(candidates, (candidate) => !taken.has(keyOf(candidate)));
    taken.add(keyOf(free));
    return free;
  }
}

function foldedPaths({ files, folders = [] }: Pick<Manifest, 'files' | 'folders'>): Set<string> {
  const keys = new Set<string>();
  for (const path of [...files.map((file) => file.path), ...folders]) {
    for (let key = foldName(path); key && !keys.has(key); key = parentOf(key)) keys.add(key);
  }
  return keys;
}

function restoreTime(fd: number, { modifiedAt }: FileEntry): void {
  if (!modifiedAt) return;
  // Date has no leap second.
  const time = new Date(modifiedAt.replace(':60', ':59'));
  try {
    futimesSync(fd, time, time);
  } catch {
    // exFAT has no time before 1980, and a share may let only its owner set one. Neither is a reason to lose the file.
  }
}

/** Two buffers take turns, so that one is written while `fill` works on the other. */
async function writeBehind(fd: number, size: number, fill: (append: Append) => Promise<void>): Promise<void> {
  const length = Math.min(BUFFER_BYTES, size);
  let current = Buffer.allocUnsafe(length);
  let spare = Buffer.allocUnsafe(length);
  let filled = 0;
  let writing = Promise.resolve();
  async function flush() {
    await writing;
    writing = forLater(promisify(writeFile)(fd, current.subarray(0, filled)));
    [current, spare, filled] = [spare, current, 0];
  }
  try {
    await fill(async (chunk) => {
      if (filled + chunk.length > length) await flush();
      filled += chunk.copy(current, filled);
    });
    await flush();
  } finally {
    // Also after a failure, since the caller is about to close the file.
    await writing;
  }
}
