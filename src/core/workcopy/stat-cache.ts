import { appendFileSync, readFileSync, type Stats } from 'node:fs';
import path from 'node:path';
import { ifWritable, makeFolder, unlessMissing } from '../system/files';
import { replaceFile } from '../system/replace';
import { strictStampOf } from '../system/stamp';

/*
 * The hashes of a folder's files, each with the stat that the file had, so that an unchanged file is not read again.
 * A line is `HASH STAMP<tab>PATH`, and a later one for the same path wins. Losing any of it costs only time.
 */

/** A second edit within one tick of the disk's clock leaves the stamp as it was. FAT's tick is two seconds. */
const tickOf = ({ ctimeMs }: Stats) => (ctimeMs % 1000 === 0 ? 3000 : 50);

const HASH_LENGTH = 64;

export class StatCache {
  private readonly rows = new Map<string, string>();
  /** The stamps of this scan, where the file had last changed over a tick before it was looked at. */
  private readonly settled = new Map<string, string>();
  private readonly added = new Map<string, string>();
  private readonly lineCount: number;

  constructor(private readonly file: string) {
    const lines = unlessMissing(() => readFileSync(file, 'utf8'))?.split('\n') ?? [];
    for (const line of lines) {
      const tab = line.indexOf('\t');
      if (tab > 0) this.rows.set(line.slice(tab + 1), line.slice(0, tab));
    }
    this.lineCount = lines.length;
  }

  /** Notes a file's stat, which must be from before it is read, and gives its hash if it can't have changed. */
  see(inside: string, stats: Stats, lookedAt: number): string | undefined {
    const stamp = strictStampOf(stats);
    if (stats.ctimeMs < lookedAt - tickOf(stats)) this.settled.set(inside, stamp);
    const row = this.rows.get(inside);
    return row?.slice(HASH_LENGTH + 1) === stamp ? row.slice(0, HASH_LENGTH) : undefined;
  }

  learn(inside: string, sha256: string): void {
    const stamp = this.settled.get(inside);
    const row = stamp && `${sha256} ${stamp}`;
    if (row && this.rows.get(inside) !== row) this.added.set(inside, row);
  }

  /** Appends what was learned, and starts afresh once most lines are out of date. */
  save(): void {
    if (this.added.size === 0) return;
    const text = (rows: Iterable<[string, string]>) => [...rows].map(([inside, row]) => `\n${row}\t${inside}`).join('');
    ifWritable(() => {
      makeFolder(path.dirname(this.file));
      if (this.lineCount <= 2 * this.settled.size) appendFileSync(this.file, text(this.added), { mode: 0o600 });
      else
        replaceFile(this.file, text([...this.rows].filter(([inside]) => this.settled.has(inside))) + text(this.added));
    });
    this.added.clear();
  }
}
