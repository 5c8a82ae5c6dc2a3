import { hash } from 'node:crypto';
import { closeSync, existsSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { fileHashOf } from '../envelope/file-list';
import type { FileEntry } from '../envelope/manifest';
import { envelopeFile, loadRecord, readManifest, type TransferRecord } from '../store/record';
import { withStaging } from '../store/store';
import { openStoredFiles } from '../store/stored-files';
import { hasCode } from '../system/errors';
import { requireSpace } from '../system/files';
import { pacer } from '../system/pace';
import { historyOf } from './ancestry';
import { allCopies } from './copy';
import { mayCarry } from './exchanges';
import { type History, refOf } from './history';
import { appendPiece, keptPieces, type Piece } from './kept';
import type { LoadBytes } from './merge';
import { Tree } from './tree';

/** A file that has the bytes that were asked for, and what its sender said of it. */
export interface Found extends Pick<FileEntry, 'size' | 'modifiedAt' | 'private'> {
  file: string;
}

/** A larger file is neither merged by lines nor kept for that. */
export const MOST_MERGE_BYTES = 16 * 2 ** 20;

interface Search {
  /** The transfers to try first. */
  records: TransferRecord[];
  /** Only the transfers and working copies with these versions' history are searched. */
  versions: string[];
  signal?: AbortSignal;
}

/** Finds files by their hash: in stored transfers, in what projects have kept, and last in working copies. */
export class ByteFinder {
  private readonly found = new Map<string, Found>();
  /** Of the files that were not fetched, being too large. */
  private readonly sizes = new Map<string, number>();
  private copied = 0;

  constructor(
    private readonly history: History,
    private readonly search: Search,
    private readonly staging: string,
  ) {}

  at(sha256: string | undefined): Found | undefined {
    return this.found.get(sha256 ?? '');
  }

  sizeOf(sha256: string | undefined): number | undefined {
    return this.at(sha256)?.size ?? this.sizes.get(sha256 ?? '');
  }

  /** Takes in a file that exists only in memory, such as the result of a merge. */
  addBytes(bytes: Buffer): string {
    const sha256 = hash('sha256', bytes);
    if (this.found.has(sha256)) return sha256;
    const file = this.newFile();
    writeFileSync(file, bytes, { mode: 0o600 });
    this.found.set(sha256, { file, size: bytes.length });
    return sha256;
  }

  /** Takes a private copy, since the original may be about to change. It is passed over if it has another hash. */
  async addCopy(piece: Piece, facts: Partial<Found> = {}): Promise<void> {
    if (this.found.has(piece.sha256)) return;
    if (piece.size > MOST_MERGE_BYTES) requireSpace(this.staging, piece.size);
    const file = this.newFile();
    const out = openSync(file, 'wx', 0o600);
    const { isRight } = await appendPiece(piece, out, pacer(this.search.signal)).finally(() => closeSync(out));
    if (isRight) this.found.set(piece.sha256, { ...facts, file, size: piece.size });
  }

  async addFromFolder(tree: Tree, inside: string, sha256: string, mostBytes = Infinity): Promise<void> {
    const { file, stats } = tree.find(inside).found ?? {};
    if (file === undefined || !stats?.isFile() || stats.size > mostBytes) return;
    const facts = { modifiedAt: stats.mtime.toISOString(), private: !(stats.mode & 0o044) };
    await this.addCopy({ sha256, file: path.join(tree.dir, file), offset: 0, size: stats.size }, facts);
  }

  /** Gives those that are nowhere to be found. One over `mostBytes` is not fetched. */
  async find(hashes: Iterable<string>, mostBytes = Infinity): Promise<Set<string>> {
    const { history, search } = this;
    const missing = new Set([...hashes].filter((sha256) => !this.found.has(sha256)));
    for (const record of search.records) await this.findInTransfer(record, missing, mostBytes);
    if (missing.size === 0) return missing;

    const related = historyOf(history.graph, search.versions);
    const mayHaveOne = mayCarry(missing);
    for (const exchange of history.exchanges.filter((one) => related.has(one.version) && mayHaveOne(one)).reverse()) {
      const record = missing.size > 0 && loadRecord(history.store, refOf(exchange));
      if (record && !search.records.some(({ ref }) => ref === record.ref))
        await this.findInTransfer(record, missing, mostBytes);
    }
    const kept = missing.size > 0 ? keptPieces(history.store) : undefined;
    for (const sha256 of missing) {
      const piece = kept?.get(sha256);
      if (piece && piece.size > mostBytes) this.sizes.set(sha256, piece.size);
      else if (piece) await this.addCopy(piece);
      if (this.found.has(sha256) || (piece && piece.size > mostBytes)) missing.delete(sha256);
    }
    if (missing.size > 0) await this.findInCopies(related, missing, mostBytes);
    return missing;
  }

  readonly load: LoadBytes = async (hashes) => {
    await this.find(hashes, MOST_MERGE_BYTES);
    return (sha256) => {
      const found = this.found.get(sha256);
      return found && found.size <= MOST_MERGE_BYTES ? readFileSync(found.file) : undefined;
    };
  };

  private async findInTransfer(record: TransferRecord, missing: Set<string>, mostBytes: number): Promise<void> {
    if (missing.size === 0 || (record.area === 'outbox' && !existsSync(envelopeFile(record)))) return;
    const entries = (readManifest(record)?.files ?? []).filter(({ sha256 }) => missing.has(sha256));
    const wanted = new Map(entries.filter(({ size }) => size <= mostBytes).map((entry) => [entry.sha256, entry]));
    const paths = [...wanted.values()].map((entry) => entry.path);
    try {
      const opened = paths.length > 0 ? await openStoredFiles(this.history.store, record, paths, this.search) : [];
      for (const { sha256, file } of opened) this.found.set(sha256, { size: 0, ...wanted.get(sha256), file });
      for (const { sha256, size } of entries) {
        this.sizes.set(sha256, size);
        missing.delete(sha256);
      }
    } catch (error) {
      // Another place may have what a damaged transfer has lost, unless it is the very one that is being applied.
      if (record === this.search.records[0] || !hasCode(error, 'record-damaged', 'no-envelope', 'ENOENT')) throw error;
    }
  }

  private async findInCopies(related: Set<string>, missing: Set<string>, mostBytes: number): Promise<void> {
    const { history } = this;
    for (const { dir, state, isPresent } of allCopies(history.store)) {
      if (!isPresent || ![...historyOf(history.graph, state.heads)].some((version) => related.has(version))) continue;
      const tree = new Tree(dir);
      for (const [inside, entry] of state.heads.flatMap((head) => [...(history.listOf(head) ?? [])])) {
        const sha256 = fileHashOf(entry) ?? '';
        if (missing.has(sha256)) await this.addFromFolder(tree, inside, sha256, mostBytes);
        if (this.found.has(sha256)) missing.delete(sha256);
      }
    }
  }

  private newFile(): string {
    return path.join(this.staging, `found-${this.copied++}`);
  }
}

export const withByteFinder = <T>(history: History, search: Search, work: (finder: ByteFinder) => Promise<T>) =>
  withStaging(history.store, (staging) => work(new ByteFinder(history, search, staging)));
