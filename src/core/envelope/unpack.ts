import { randomBytes } from 'node:crypto';
import { closeSync, futimesSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { join, posix, sep } from 'node:path';
import { hasCode } from '../system/errors';
import type { FileEntry, Manifest } from './manifest';
import { parentOf } from './paths';
import { substitutePaths } from './storable';
import { type Append, writeBehind } from './write-behind';
import { WriteThread } from './write-thread';

export interface UnpackTarget {
  dir: string;
  /** Whether files that the manifest marks as executable get that bit. */
  executables: boolean;
}

/** With fewer files than this, starting a thread costs more than it saves. */
const THREAD_FROM = 1000;

/** How a disk turns down a name: too long, a character it lacks, or the same to it as another. */
const NAME_REFUSED = ['ENAMETOOLONG', 'EINVAL', 'EILSEQ', 'EEXIST', 'EISDIR', 'ENOTDIR', 'ENOENT'];

/** Writes a checked manifest's files and folders under one folder, overwriting nothing. */
export class Unpacker {
  private readonly made = new Set(['']);

  private constructor(
    private readonly target: UnpackTarget,
    /** Manifest path to stored path, where they differ. */
    readonly renamed: Map<string, string>,
    private thread?: WriteThread,
  ) {}

  static async open(target: UnpackTarget, { files, folders = [] }: Manifest): Promise<Unpacker> {
    const renamed = substitutePaths([...files.map((file) => file.path), ...folders], process.platform);
    mkdirSync(target.dir, { recursive: true });
    return new Unpacker(target, renamed, files.length >= THREAD_FROM ? await WriteThread.start() : undefined);
  }

  folder(path: string): void {
    this.create(path, (place) => mkdirSync(place, { recursive: true }));
  }

  smallFile(file: FileEntry, data: Buffer): void {
    const { path, size } = file;
    const [mode, time] = [this.modeOf(file), timeOf(file)];
    const fd = this.create(path, (place) =>
      this.thread?.offer({ path, place, size, mode, time }, data) ? undefined : openSync(place, 'wx', mode),
    );
    if (fd === undefined) return;
    try {
      writeFileSync(fd, data);
      restoreTime(fd, time);
    } finally {
      closeSync(fd);
    }
  }

  /** Gives `fill` a function that appends to the file. */
  async largeFile(file: FileEntry, fill: (append: Append) => Promise<void>): Promise<void> {
    const fd = this.create(file.path, (place) => openSync(place, 'wx', this.modeOf(file)));
    try {
      await writeBehind(fd, file.size, fill);
      restoreTime(fd, timeOf(file));
    } finally {
      closeSync(fd);
    }
  }

  /** Waits for the small files, and returns the paths of those that must be given again. */
  async settle(): Promise<string[]> {
    const failed = (await this.thread?.finish()) ?? [];
    await this.close();
    return failed;
  }

  /** After this, nothing is written behind the caller's back. */
  async close(): Promise<void> {
    await this.thread?.stop();
    this.thread = undefined;
  }

  private modeOf(file: FileEntry): number {
    return file.executable && this.target.executables ? 0o777 : 0o666;
  }

  private create<T>(path: string, make: (place: string) => T): T {
    const stored = this.renamed.get(path) ?? path;
    try {
      const folder = parentOf(stored);
      if (!this.made.has(folder)) mkdirSync(join(this.target.dir, folder), { recursive: true });
      this.made.add(folder);
      return make(this.target.dir + sep + stored);
    } catch (error) {
      // A disk can be stricter than its system: exFAT under Linux, or a path too long once it is inside the store.
      if (!hasCode(error, ...NAME_REFUSED)) throw error;
      const plain = posix.basename(path).replace(/[^\w.-]|\.$/g, '_');
      const substitute = `${randomBytes(6).toString('hex')}-${plain.slice(-64)}`;
      this.renamed.set(path, substitute);
      return make(join(this.target.dir, substitute));
    }
  }
}

/** Date has no leap second. */
const timeOf = ({ modifiedAt }: FileEntry) => (modifiedAt ? Date.parse(modifiedAt.replace(':60', ':59')) : undefined);

function restoreTime(fd: number, time: number | undefined): void {
  try {
    if (time !== undefined) futimesSync(fd, new Date(time), new Date(time));
  } catch (error) {
    // A time outside the disk's range is no reason to lose the file.
    if (!hasCode(error, 'EINVAL')) throw error;
  }
}
