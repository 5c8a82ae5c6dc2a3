import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { makeFolder, syncFolder, unlessMissing } from '../system/files';
import { replaceFile } from '../system/replace';

/*
 * Tables of strings, such as file lists, that never change once written. One is stored as its difference from an
 * earlier one, until reading the chain would cost more than reading it whole. A file is a line with the hash of the
 * rest, then JSON.
 */

interface Stored {
  from?: string;
  /** What reading the chain costs, in rows. */
  weight: number;
  set: [key: string, value: string][];
  unset: string[];
}

/** Opening a file costs about as much as reading this many rows. */
const ROWS_A_FILE = 50;
const HASH_LENGTH = 64;

export type Table = ReadonlyMap<string, string>;

export class Tables {
  private readonly loaded = new Map<string, { table: Table; weight: number }>();

  constructor(readonly dir: string) {}

  /** Undefined if it, or one that it rests on, is missing or damaged. */
  read(name: string): Table | undefined {
    const chain: Stored[] = [];
    let next: string | undefined = name;
    while (next !== undefined && !this.loaded.has(next)) {
      const stored = this.readStored(next);
      if (!stored) return undefined;
      chain.push(stored);
      next = stored.from;
    }
    const known = next === undefined ? undefined : this.loaded.get(next)?.table;
    const [newest] = chain;
    if (!newest) return known;
    const table = new Map(known);
    for (const { set, unset } of chain.toReversed()) {
      for (const key of unset) table.delete(key);
      for (const [key, value] of set) table.set(key, value);
    }
    this.loaded.set(name, { table, weight: newest.weight });
    return table;
  }

  /** Durably. `from` names a table that this one differs little from. */
  write(name: string, table: Table, from?: string): void {
    if (this.read(name)) return;
    const stored = this.differenceFrom(from, table) ?? { weight: 0, set: [...table], unset: [] };
    const json = JSON.stringify(stored);
    if (makeFolder(this.dir)) syncFolder(path.dirname(this.dir));
    replaceFile(path.join(this.dir, name), `${hash('sha256', json)}\n${json}`, 0o600);
    syncFolder(this.dir);
    this.loaded.set(name, { table, weight: stored.weight });
  }

  /** These tables, and all that they rest on. */
  chainsOf(names: Iterable<string>): Set<string> {
    const all = new Set(names);
    for (const name of all) all.add(this.readStored(name)?.from ?? name);
    return all;
  }

  private differenceFrom(from: string | undefined, table: Table): Stored | undefined {
    const earlier = from === undefined ? undefined : this.read(from);
    if (from === undefined || !earlier) return undefined;
    const set = [...table].filter(([key, value]) => earlier.get(key) !== value);
    const unset = [...earlier.keys()].filter((key) => !table.has(key));
    const weight = (this.loaded.get(from)?.weight ?? 0) + set.length + unset.length + ROWS_A_FILE;
    return weight < table.size ? { from, weight, set, unset } : undefined;
  }

  private readStored(name: string): Stored | undefined {
    const bytes = unlessMissing(() => readFileSync(path.join(this.dir, name)));
    const json = bytes?.subarray(HASH_LENGTH + 1);
    if (!json || hash('sha256', json) !== bytes?.toString('latin1', 0, HASH_LENGTH)) return undefined;
    return JSON.parse(json.toString()) as Stored;
  }
}
