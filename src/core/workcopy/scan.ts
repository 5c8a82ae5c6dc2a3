import type { Stats } from 'node:fs';
import path from 'node:path';
import { type Entry, fileEntry, fileHashOf, type FileList, isInGit, linkEntry } from '../envelope/file-list';
import { reading, type SourceFile } from '../envelope/pack';
import type { Survey } from '../selection/survey';
import { pacer } from '../system/pace';
import { printableLine } from '../text/printable';
import { type Copy, copyHome } from './copy';
import { StatCache } from './stat-cache';
import { hashOf } from './tree';

/** Gives a survey of a working copy its hashes, reading only the files that may have changed since the last time. */
export class Scan {
  private readonly cache?: StatCache;
  private readonly hashes = new Map<string, string>();
  private readonly secrets = new Set<string>();
  private readonly withLf = new Set<string>();
  private readonly startedAt = Date.now();

  /** `top` is the folder's name in the survey, and `start` what the peer is known to have. */
  constructor(
    { store, key }: Copy,
    readonly top: string,
    private readonly start?: FileList,
  ) {
    this.cache = key === undefined ? undefined : new StatCache(path.join(copyHome(store, key), 'hashes'));
  }

  readonly inside = (named: string) => named.slice(this.top.length + 1);

  /** For the survey, which doesn't open a file that the peer has already. */
  readonly isKnown = (inside: string, stats: Stats): boolean => {
    const sha256 = this.cache?.see(inside, stats, this.startedAt);
    if (sha256) this.hashes.set(inside, sha256);
    return sha256 !== undefined && sha256 === fileHashOf(this.start?.get(inside));
  };

  /** The hash of a file that is as it was when it was last read. */
  readonly hashAt = (inside: string): string | undefined => this.hashes.get(inside);

  /** A secret that may go this once must be looked at again the next time, so its hash is not cached. */
  noteSecrets({ secrets }: Pick<Survey, 'secrets'>): void {
    for (const secret of secrets) this.secrets.add(this.inside(secret.path));
  }

  learn(inside: string, sha256: string): void {
    if (!this.secrets.has(printableLine(inside)) && !this.withLf.has(inside)) this.cache?.learn(inside, sha256);
  }

  /** From here on a file counts with the hash of its LF form, which the cache must not take for that of its bytes. */
  takeWithLf(inside: string, sha256: string): void {
    this.withLf.add(inside);
    this.hashes.set(inside, sha256);
  }

  readonly goesWithLf = (inside: string) => this.withLf.has(inside);

  /** All that the survey found but Git's own folder, with the modes that the disk shows. */
  async listOf({ files, links }: Pick<Survey, 'files' | 'links'>, signal?: AbortSignal): Promise<Map<string, Entry>> {
    const list = new Map(links.map((link) => [this.inside(link.path), linkEntry(link.target)]));
    const pause = pacer(signal);
    for (const file of files) {
      const inside = this.inside(file.path);
      if (isInGit(inside)) continue;
      list.set(inside, fileEntry(this.hashes.get(inside) ?? (await this.hashOfFile(file, signal)), file.executable));
      await pause();
    }
    return list;
  }

  save(): void {
    this.cache?.save();
  }

  async hashOfFile({ path: named, source, size }: SourceFile, signal?: AbortSignal): Promise<string> {
    const inside = this.inside(named);
    const sha256 = this.hashes.get(inside) ?? (await reading(source, () => hashOf(source, size, signal)));
    this.hashes.set(inside, sha256);
    this.learn(inside, sha256);
    return sha256;
  }
}
