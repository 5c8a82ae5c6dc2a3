import { hash } from 'node:crypto';
import {
  type Entry,
  entryAt,
  fileEntry,
  fileHashOf,
  type FileList,
  hashList,
  isSilent,
  versionId,
} from '../../envelope/file-list';
import { ancestorFrom, type Past } from '../ancestor';
import { commonAncestors, historyOf, newestOf } from '../ancestry';
import { merge, type Result } from '../merge';
import { settleLines } from '../merge-lines';
import { hasSameFiles, nextList } from '../next-version';
import { type Choice, type Files, HELD_PATH, type Player } from './model';

/** What all three sides can look up once they have heard of it. */
export interface Shared {
  parents: Map<string, string[]>;
  bytes: Map<string, Buffer>;
}

export interface PureLetter {
  version: string;
  list: FileList;
}

interface State {
  heads: string[];
  /** With the entry that each should have had. */
  skipped: Map<string, Entry | undefined>;
}

/** A side made of the pure functions alone, with its folder in memory. */
export class PurePlayer implements Player<PureLetter> {
  private folder = new Map<string, Entry>();
  private state: State = { heads: [], skipped: new Map() };
  private steps: { before: FileList; after: FileList; state?: State }[] = [];
  private readonly lists = new Map<string, FileList>();
  private readonly past: Past;

  constructor(private readonly shared: Shared) {
    this.past = {
      graph: (version) => shared.parents.get(version) ?? [],
      listOf: (version) => this.lists.get(version),
      load: () => Promise.resolve((sha256) => shared.bytes.get(sha256)),
      recall: (versions) => this.lists.get(versions.join()),
      remember: (versions, list, files) => {
        this.lists.set(versions.join(), list);
        for (const bytes of files.values()) this.entryOf(bytes);
        return Promise.resolve();
      },
    };
  }

  files(): Files {
    return Object.fromEntries([...this.folder].map(([path, entry]) => [path, this.textOf(entry)]));
  }

  write(path: string, text: string | undefined): void {
    this.put(path, text === undefined ? undefined : this.entryOf(Buffer.from(text)));
  }

  send(_to: number, { exclude }: { exclude?: string }) {
    const { heads, skipped } = this.state;
    const leftOut = [...skipped.keys(), ...(exclude ? [exclude] : [])];
    const found = new Map([...this.folder].filter(([path]) => !leftOut.includes(path)));
    const headLists = heads.flatMap((head) => this.lists.get(head) ?? []);
    const next = nextList(found, (path) => leftOut.includes(path), headLists);
    const kept = heads.length === 1 ? headLists.find((list) => hasSameFiles(list, next)) : undefined;
    const version = kept ? (heads[0] ?? '') : versionId({ list: hashList(next), parents: heads });
    if (!kept) this.shared.parents.set(version, heads);
    this.lists.set(version, kept ?? next);
    this.state = { heads: [version], skipped };
    this.steps = this.steps.map((step) => ({ ...step, state: undefined }));
    return Promise.resolve({ letter: { version, list: kept ?? next }, leftOut });
  }

  async apply(letter: PureLetter, choice: Choice, asAgent: boolean) {
    const { version, list: theirs } = letter;
    const { graph } = this.past;
    const before = new Map(this.folder);
    const { state } = this;
    this.lists.set(version, theirs);
    const isKnown = choice !== 'mirror' && historyOf(graph, state.heads).has(version);
    const due = [...state.skipped].filter(([path, entry]) => !isKnown || entry === theirs.get(path));
    const revisited = new Set(due.map(([path]) => path).filter((path) => !isSilent(entryAt(theirs, path))));
    const isHeld = (path: string) => asAgent && path === HELD_PATH;
    const results = choice === 'mirror' ? this.mirror(theirs) : await this.merge(letter, revisited, isHeld);

    const skipped = new Map([...state.skipped].filter(([path]) => !revisited.has(path)));
    const outcome = { conflicts: [] as string[], held: [] as string[], kept: [] as string[] };
    for (const [path, { kind, entry, bytes, lines }] of results) {
      if (isHeld(path)) {
        skipped.set(path, theirs.get(path));
        outcome.held.push(path);
        continue;
      }
      if (bytes) this.entryOf(bytes);
      const side = choice === 'mine' ? choice : 'theirs';
      if (kind === 'conflict') outcome.conflicts.push(path);
      if (kind === 'conflict' && side === 'theirs') outcome.kept.push(this.textOf(before.get(path)));
      if (lines) this.put(path, this.entryOf(settleLines(lines, () => side)));
      else if (kind !== 'conflict' || side === 'theirs') this.put(path, entry);
    }
    this.state = { heads: newestOf(graph, choice === 'mirror' ? [version] : [...state.heads, version]), skipped };
    this.steps.push({ before, after: new Map(this.folder), state });
    return { ...outcome, isNew: true };
  }

  decline({ version, list }: PureLetter) {
    const { state, folder, past } = this;
    if (commonAncestors(past.graph, state.heads, [version]).length === 0) return Promise.resolve(false);
    this.lists.set(version, list);
    this.steps.push({ before: new Map(folder), after: new Map(folder), state });
    this.state = { ...state, heads: newestOf(past.graph, [...state.heads, version]) };
    return Promise.resolve(true);
  }

  undo() {
    const { before = this.folder, after = this.folder, state } = this.steps.pop() ?? {};
    for (const path of new Set([...before.keys(), ...after.keys()]))
      if (this.folder.get(path) === after.get(path)) this.put(path, before.get(path));
    this.state = state ?? this.state;
    return Promise.resolve(state !== undefined);
  }

  /** One that is ignored has still arrived, so its list is here. */
  drop({ version, list }: PureLetter, fate: string) {
    if (fate === 'ignore') this.lists.set(version, list);
    return Promise.resolve();
  }

  /** Its `prune` is harsher than the real one: it loses every list but those of the heads that it may come back to. */
  upkeep(what: 'copy' | 'move' | 'prune') {
    if (what === 'copy') {
      this.state = { heads: [], skipped: new Map() };
      this.steps = [];
    }
    const heads = [this.state, ...this.steps.map((step) => step.state)].flatMap((state) => state?.heads ?? []);
    for (const version of what === 'prune' ? this.lists.keys() : [])
      if (!heads.includes(version)) this.lists.delete(version);
    return Promise.resolve();
  }

  private async merge({ version, list }: PureLetter, skipped: Set<string>, isHeld: (path: string) => boolean) {
    const { past, folder: ours } = this;
    const ancestor = await ancestorFrom(past, commonAncestors(past.graph, this.state.heads, [version]));
    const earlier = past.graph(version).flatMap((parent) => past.listOf(parent) ?? []);
    const mayFollow = (from: string, to: string) => !isHeld(from) && !isHeld(to);
    return merge({ ancestor, ours, theirs: list, earlier, skipped, mayFollow }, past.load);
  }

  private mirror(theirs: FileList): Map<string, Result> {
    const paths = [...theirs.keys(), ...this.folder.keys()].filter((path) => !isSilent(entryAt(theirs, path)));
    return new Map(paths.map((path) => [path, { kind: 'conflict', entry: theirs.get(path) }]));
  }

  private put(path: string, entry: Entry | undefined): void {
    if (entry) this.folder.set(path, entry);
    else this.folder.delete(path);
  }

  private entryOf(bytes: Buffer): Entry {
    const sha256 = hash('sha256', bytes);
    this.shared.bytes.set(sha256, bytes);
    return fileEntry(sha256);
  }

  private textOf(entry: Entry | undefined): string {
    return this.shared.bytes.get(fileHashOf(entry) ?? '')?.toString() ?? '';
  }
}
