import { existsSync, type Stats } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { recordsDamaged } from '../store/record';
import { lockOf, type Store } from '../store/store';
import { makeFolder, syncFolder } from '../system/files';
import { readJsonIfValid } from '../system/json';
import { withLock } from '../system/lock';
import { replaceFile } from '../system/replace';
import { foldersDir, inodeKey, keyIfPresent, type Place, readPlaces, recordPlace } from './folders';
import { type Glob, globsOf } from './globs';
import { isCopyOf, recordSample, sampledKeys } from './likeness';

const Texts = z.array(z.string()).default([]);

/** What a folder remembers. A mark names something that stayed: see {@link marksOf}. */
const Stored = z.object({
  excludes: Texts,
  /** The includes that have lifted an exclude. They also lift one that another folder's memory would impose. */
  lifted: Texts,
  /** By peer ID. */
  includes: z.record(z.string(), Texts).default({}),
  ignored: Texts,
  secrets: Texts,
  /** Each mark with the glob that matched it. */
  excluded: z.array(z.tuple([z.string(), z.string()])).default([]),
  /** By peer ID, a hash of what the last send left out. */
  lastOmitted: z.record(z.string(), z.string()).default({}),
});
type Stored = z.infer<typeof Stored>;

/** What one survey of a folder adds to its memory. */
export interface Lesson {
  excludes: Glob[];
  includes: Glob[];
  ignored: string[];
  secrets: string[];
  excluded: [string, string][];
}

export const emptyLesson = (): Lesson => ({ excludes: [], includes: [], ignored: [], secrets: [], excluded: [] });

/** Builds make new files without end, so only this many of the newest are followed through a rename. Paths all stay. */
const MOST_INODE_MARKS = 20_000;

export const pathMark = (inside: string, isFolder: boolean) => `/${inside}${isFolder ? '/' : ''}`;

/**
 * The ways to know an entry again after a move: by its inode if it was renamed, and by its parent's inode and its name
 * if that folder was renamed and an editor has replaced the file since.
 */
export const marksOf = (stats: Stats | undefined, parentKey: string, name: string) =>
  stats ? [inodeKey(stats), `${parentKey}/${name}`] : [];

/** A secret that was renamed is still one, until it is edited. */
export const secretMark = (stats: Stats) => `${inodeKey(stats)}:${stats.size}:${stats.mtimeMs}`;

/** One folder's memory, ready for lookups. */
export class Memory {
  readonly excludes: Glob[];
  readonly lifted: Glob[];
  readonly ignored: Set<string>;
  readonly secrets: Set<string>;
  readonly excluded: Map<string, string>;

  constructor(readonly stored: Stored) {
    this.excludes = globsOf(stored.excludes);
    this.lifted = globsOf(stored.lifted);
    this.ignored = new Set(stored.ignored);
    this.secrets = new Set(stored.secrets);
    this.excluded = new Map(stored.excluded);
  }
}

const memoryFile = (store: Store, key: string) => path.join(foldersDir(store), `${key}.json`);

/** A memory that can't be read stops the send, since going on without it would release what it kept back. */
function readStored(store: Store, key: string): Stored {
  const file = memoryFile(store, key);
  const stored = existsSync(file) ? readJsonIfValid(file, Stored) : Stored.parse({});
  if (stored) return stored;
  throw recordsDamaged(file, 'It lists what a folder keeps back. Remove it, then check with `waybill send --dry-run`.');
}

/** What the folders that Waybill has seen remember. It reads each memory once, when it is first asked for. */
export class Memories {
  private readonly latest = new Map<string, Place>();
  private readonly keysByDir = new Map<string, Set<string>>();
  private readonly loaded = new Map<string, Memory>();
  private readonly sampled: Place[];

  /** `named` is the folder that is being sent or applied to. */
  constructor(
    private readonly store: Store,
    private readonly named: string,
  ) {
    for (const place of readPlaces(store)) {
      this.latest.set(place.key, place);
      this.keysByDir.set(place.dir, (this.keysByDir.get(place.dir) ?? new Set<string>()).add(place.key));
    }
    this.sampled = [...sampledKeys(store)].flatMap((key) => this.latest.get(key) ?? []);
  }

  of(key: string): Memory {
    let memory = this.loaded.get(key);
    if (!memory) this.loaded.set(key, (memory = new Memory(readStored(this.store, key))));
    return memory;
  }

  /** The folder's own memory, that of every folder that has been at its path, and for a new one those of its originals. */
  at({ key, dir }: Place): Memory[] {
    const keys = new Set(this.keysByDir.get(dir));
    for (const one of this.latest.has(key) ? [key] : this.originalsOf(dir)) keys.add(one);
    return [...keys].map((one) => this.of(one));
  }

  /**
   * The folders that a new one may be a copy of: it has their files, or the name of one with excludes that is gone. A
   * folder that is only passed on the way must have both the name and the files.
   */
  private originalsOf(dir: string): string[] {
    const hasName = (place: Place) => path.basename(place.dir) === path.basename(dir);
    const hasFiles = ({ key }: Place) => isCopyOf(this.store, key, dir);
    if (dir !== this.named) return this.sampled.filter((one) => hasName(one) && hasFiles(one)).map(({ key }) => key);
    const moved = [...this.latest.values()].filter(
      (one) => hasName(one) && keyIfPresent(one.dir) !== one.key && this.of(one.key).excludes.length > 0,
    );
    return [...moved, ...this.sampled.filter(hasFiles)].map(({ key }) => key);
  }
}

const textsOf = (globs: Glob[]) => [...new Set(globs.map(({ text }) => text))];
const unrepeated = (globs: Glob[], by: Glob[]) => globs.filter((glob) => !by.some((other) => other.repeats(glob)));

/** Keeps the order of first sight, so that a folder in which nothing is new is not written again. */
function newest<T>(known: T[], seen: T[], markOf: (item: T) => string): T[] {
  const seenNow = new Set(seen.map(markOf));
  const all = [...new Map([...known, ...seen].map((item) => [markOf(item), item])).values()];
  const old = all.map(markOf).filter((mark) => !mark.startsWith('/') && !seenNow.has(mark));
  const dropped = new Set(old.slice(0, -MOST_INODE_MARKS));
  return all.filter((item) => !dropped.has(markOf(item)));
}

/** The folder takes over what it knew by its path or its likeness, so that this moves with it. Includes are never taken over. */
function learn(own: Memory, all: Memory[], lesson: Lesson, peerId: string | undefined): Stored {
  const lifted = unrepeated([...own.lifted, ...lesson.includes], lesson.excludes);
  const remembered = all.flatMap(({ excludes }) => excludes);
  const includes = Object.entries(own.stored.includes).map(([id, texts]) => [id, globsOf(texts)] as const);
  const byPeer = new Map(includes);
  if (peerId !== undefined) byPeer.set(peerId, [...(byPeer.get(peerId) ?? []), ...lesson.includes]);
  const known = all.map(({ stored }) => stored);
  return {
    excludes: textsOf([...unrepeated(remembered, lifted), ...lesson.excludes]),
    lifted: textsOf(lifted),
    includes: Object.fromEntries([...byPeer].map(([id, globs]) => [id, textsOf(unrepeated(globs, lesson.excludes))])),
    ignored: newest(
      known.flatMap(({ ignored }) => ignored),
      lesson.ignored,
      String,
    ),
    secrets: newest(
      known.flatMap(({ secrets }) => secrets),
      lesson.secrets,
      String,
    ),
    excluded: newest(
      known.flatMap(({ excluded }) => excluded),
      lesson.excluded,
      ([mark]) => mark,
    ),
    lastOmitted: own.stored.lastOmitted,
  };
}

/** Adds to a folder's memory, durably. `send` is the peer that the folder went to, with the hash of what stayed. */
export async function remember(
  store: Store,
  place: Place,
  lesson: Lesson,
  send?: { peerId: string; omitted: string },
): Promise<void> {
  await withLock(lockOf(store, `folder-${place.key}`), () => {
    const memories = new Memories(store, place.dir);
    const own = memories.of(place.key);
    const learned = learn(own, memories.at(place), lesson, send?.peerId);
    if (send) learned.lastOmitted = { ...learned.lastOmitted, [send.peerId]: send.omitted };
    const text = JSON.stringify(learned);
    if (text !== JSON.stringify(own.stored)) {
      makeFolder(foldersDir(store));
      replaceFile(memoryFile(store, place.key), text, 0o600);
      syncFolder(foldersDir(store));
    }
    if (learned.excludes.length + learned.ignored.length > 0) {
      const stayed = new Set([...learned.ignored, ...learned.excluded.map(([mark]) => mark)]);
      recordSample(store, place, (folder) => stayed.has(pathMark(folder, true)));
    }
    // Last, since a folder that has a place takes nothing more from its originals.
    recordPlace(store, place);
  });
}
