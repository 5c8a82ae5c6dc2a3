import { lstatSync, type Stats, statSync } from 'node:fs';
import path from 'node:path';
import type { Store } from '../store/store';
import { entriesUnder } from '../system/files';
import { carryOverMemory } from './carry-over';
import type { Consent } from './decide';
import { folderKey, inodeKey, type Place } from './folders';
import { type Glob, globsOf } from './globs';
import type { Guard } from './guard';
import { type GitOptions, withParents } from './ignore-rules';
import { emptyLesson, type Lesson, Memories, type Memory, pathMark, remember } from './memory';
import type { Item } from './roots';
import type { Listings } from './secret-links';

/** What one send asks of every folder in it. */
export interface SelectionRules {
  store: Store;
  /** Absent where only the ignore rules and the excludes matter. */
  guard?: Guard;
  git: GitOptions;
  consent: Consent;
  exclude: string[];
  include: string[];
  /** The peer whose remembered includes count. */
  includesOf?: string;
  /** The hashes of what came from the peer, by path inside the folder. */
  fromPeer?: ReadonlyMap<string, string>;
  /** Asked once of every file, before it is read: whether it is unchanged since the peer got it. */
  isKnown?: (inside: string, stats: Stats) => boolean;
  /** The hash of a file that `isKnown` was asked about, if that is at hand. */
  hashAt?: (inside: string) => string | undefined;
}

/** A folder's memory, as it applies at some depth: `prefix` leads from that folder to here. */
export interface Scoped {
  memory: Memory;
  prefix: string;
  excludes: Glob[];
  /** False for a folder above the one that was named, unless the ignore rules from above count too. */
  countsIgnored: boolean;
  /** False where the named folder is itself one that was excluded, since all that is in it has a mark. */
  countsExcluded: boolean;
}

/** So many entries of a folder that stays are known again if they are moved out of it, nearest first. */
const MARKS_IN_A_FOLDER = 1000;
const MARKS_IN_ALL_FOLDERS = 10_000;

/** A folder that was named in a send, with what holds throughout it and what is learned on the way. */
export class NamedFolder {
  readonly place: Place;
  readonly lesson: Lesson = emptyLesson();
  readonly includes: Glob[];
  readonly gitIncludes: Glob[];
  readonly fromPeer: Set<string>;
  /** Folders that stay, each with how to mark what is in it. */
  readonly closed: { source: string; mark: (stats: Stats) => void }[] = [];
  /** The folders in it that have been listed already, so that a walk needn't list them again. */
  readonly listings: Listings = new Map();
  private readonly lifts: Glob[];

  static async open(item: Item, policy: SelectionRules): Promise<NamedFolder> {
    await carryOverMemory(policy.store);
    return new NamedFolder(item, policy, new Memories(policy.store, item.source));
  }

  private constructor(
    readonly item: Item,
    readonly policy: SelectionRules,
    private readonly memories: Memories,
  ) {
    const relative = (texts: string[]) => globsOf(texts).flatMap((glob) => glob.relativeTo(item));
    const asked = relative(policy.include);
    this.place = { key: folderKey(item.source), dir: item.source };
    const { stored, lifted } = memories.of(this.place.key);
    this.lesson.excludes = relative(policy.exclude);
    this.lesson.includes = asked.filter((glob) => !glob.namesGit);
    this.gitIncludes = asked.filter((glob) => glob.namesGit);
    this.includes = [...this.lesson.includes, ...globsOf(stored.includes[policy.includesOf ?? ''] ?? [])];
    this.lifts = [...this.lesson.includes, ...lifted];
    this.fromPeer = withParents(policy.fromPeer?.keys() ?? []);
  }

  /** The hash of what stayed when this folder last went to a peer. */
  lastOmitted = (peerId: string) => this.memories.of(this.place.key).stored.lastOmitted[peerId];

  isLifted = (glob: Glob) => this.lifts.some((lift) => lift.repeats(glob));

  /** The memories of a folder from which `prefix` leads to the named one, or of one at or below that. */
  memoriesAt(place: Place, prefix: string, countsIgnored: boolean): Scoped[] {
    return this.memories.at(place).map((memory) => {
      const excludes = memory.excludes.filter((glob) => !this.isLifted(glob));
      const onTheWay = [...withParents([prefix.slice(0, -1)])].map((inside) => pathMark(inside, true));
      return {
        memory,
        prefix,
        excludes,
        countsIgnored: countsIgnored && !onTheWay.some((mark) => memory.ignored.has(mark)),
        countsExcluded: !onTheWay.some((mark) => memory.excluded.has(mark)),
      };
    });
  }

  memoriesAbove(countsIgnored: boolean): Scoped[] {
    const scoped: Scoped[] = [];
    let prefix = '';
    for (let dir = this.item.source; path.dirname(dir) !== dir; dir = path.dirname(dir)) {
      prefix = `${path.basename(dir).normalize()}/${prefix}`;
      const parent = path.dirname(dir);
      scoped.push(...this.memoriesAt({ key: inodeKey(statSync(parent)), dir: parent }, prefix, countsIgnored));
    }
    return scoped;
  }

  /** Writes what was learned into the folder's memory. */
  async remember(send?: { peerId: string; omitted: string }): Promise<void> {
    let left = MARKS_IN_ALL_FOLDERS;
    for (const { source, mark } of this.closed.splice(0)) {
      const stopAt = Math.max(0, left - MARKS_IN_A_FOLDER);
      for (const { file } of entriesUnder(source)) {
        if (left === stopAt) break;
        left--;
        const stats = statsOf(file);
        if (stats) mark(stats);
      }
    }
    await remember(this.policy.store, this.place, this.lesson, send);
  }
}

/** Undefined for an entry that has just gone, or whose name is not UTF-8. That matters only if it was to be sent. */
export function statsOf(file: string): Stats | undefined {
  try {
    return lstatSync(file, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}
