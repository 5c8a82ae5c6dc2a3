import { createHash } from 'node:crypto';
import { closeSync, type Stats, statSync } from 'node:fs';
import path from 'node:path';
import { reading } from '../envelope/pack';
import { Source } from '../envelope/zip/read';
import { openToRead } from '../system/files';
import { asOnDisk } from '../system/links';
import { type Facts, isGitName, litterKind, WHY, whyItStays } from './decide';
import { inodeKey } from './folders';
import { Glob } from './globs';
import type { Familiarity, Finding } from './guard';
import { IgnoreRules } from './ignore-rules';
import { marksOf, pathMark, secretMark } from './memory';
import { NamedFolder, type SelectionRules, type Scoped, statsOf } from './named-folder';
import { childOf, type Item } from './roots';
import { noteNearestLinks } from './secret-links';

/** A file, folder or link in a folder. `stats` is missing if it could not be looked at. */
export interface Entry {
  name: string;
  item: Item;
  isFolder: boolean;
  stats?: Stats;
}

/** What a folder passes on to all that is in it. */
type Inherited = Pick<Facts, 'ignored' | 'isIncluded'> & {
  isInGit: boolean;
  /** Absent if it goes. */
  why?: string;
};

export interface Decision extends Inherited {
  /** What kind of secret it is, whether or not it goes. */
  secret?: string;
  /** The exclude that keeps it. */
  glob?: string;
  /** An ignored folder that is entered only for the files in it that go anyway. */
  isPartial: boolean;
  /** The peer has this very file, so it need not be opened. */
  isKnown: boolean;
}

/** One folder at or below one that was named. It gathers the facts about each of its entries, and has the table decide. */
export class Folder {
  private constructor(
    readonly root: NamedFolder,
    readonly item: Item,
    /** The path from the root to here, with a closing slash. */
    private readonly prefix: string,
    private readonly key: string,
    private readonly rules: IgnoreRules,
    private readonly scoped: Scoped[],
    private readonly inherited: Inherited,
  ) {}

  static async open(item: Item, policy: SelectionRules): Promise<Folder> {
    const root = await NamedFolder.open(item, policy);
    const { rules, hasOuterRules, isIgnored } = IgnoreRules.open(item.source, policy.git);
    if (policy.guard) noteNearestLinks(item, rules, policy.guard, root.listings);
    const scoped = [...root.memoriesAt(root.place, '', true), ...root.memoriesAbove(hasOuterRules)];
    return new Folder(root, item, '', inodeKey(statSync(item.source)), rules, scoped, {
      ignored: isIgnored ? WHY.ignored : undefined,
      isIncluded: false,
      isInGit: item.source.split(path.sep).some(isGitName),
    });
  }

  /** The entry of this name as it is on disk, if there is one. */
  entry(typed: string): Entry | undefined {
    const name = /[^ -~]/.test(typed) ? path.basename(asOnDisk(childOf(this.item, typed).source)) : typed;
    const item = childOf(this.item, name);
    const stats = statsOf(item.source);
    return stats && { name, item, stats, isFolder: stats.isDirectory() };
  }

  judge(entry: Entry): Decision {
    const { root, inherited } = this;
    const { isFolder } = entry;
    const { consent } = root.policy;
    const name = entry.name.normalize();
    const inside = this.prefix + name;
    const source = childOf(this.item, entry.name).source;
    const marks = once(() => marksOf(entry.stats, this.key, name));

    const isKnown = !!entry.stats?.isFile() && !!root.policy.isKnown?.(inside, entry.stats);
    const isInGit = inherited.isInGit || isGitName(name);
    const isTracked = this.rules.tracks(source);
    const isFromPeer = once(() => this.isFromPeer(inside, entry));
    const isIncluded = inherited.isIncluded || isInGit || this.isNamedByInclude(inside, isFolder);
    const isBeyondRules = isInGit || (isTracked && !isFolder);
    const ignored = isBeyondRules ? undefined : (inherited.ignored ?? this.ignoring(source, name, isFolder, marks));
    const glob =
      this.excludeFor(name, isFolder) ?? (isIncluded ? undefined : this.excludeBeforeMove(name, isFolder, marks));

    const wouldGo = () => !ignored || consent.ignored || isIncluded || isTracked || isFromPeer();
    const isShared = () => isInGit || (!isFolder && (isTracked || isFromPeer()));
    let finding: Finding = {};
    const decided = whyItStays(
      {
        isGitData: isGitName(name) && !(isFolder && root.gitIncludes.some((one) => one.matches(inside, true))),
        litter: litterKind(name, isInGit),
        isExcluded: glob !== undefined,
        isSecret: () => {
          // Nothing is taken out of an ignored folder for being a secret, so its files are not read.
          if (!inherited.ignored || wouldGo()) finding = this.inspect(entry, { isShared, isKnown }, wouldGo);
          return finding.kind !== undefined;
        },
        isIncluded: isIncluded || (isFolder && !!ignored && root.includes.some((one) => one.mayMatchInside(inside))),
        isTracked,
        isFromPeer,
        ignored,
      },
      consent,
    );

    const why = inherited.why ?? finding.never ?? decided;
    const verdict = {
      why,
      secret: finding.kind,
      glob: why === WHY.excluded ? glob : undefined,
      ignored,
      isInGit,
      isKnown,
      isIncluded: isIncluded || finding.kind !== undefined,
      isPartial: isFolder && !!ignored && !isIncluded && !consent.ignored,
    };
    // One mark on an ignored folder covers all that is in it.
    const isToBeMarked = !!ignored && (!inherited.ignored || !this.prefix);
    if (isToBeMarked || verdict.glob !== undefined || verdict.secret)
      this.learn(entry, [pathMark(inside, isFolder), ...marks()], verdict, isToBeMarked);
    return verdict;
  }

  /** The verdict on a path from here, or on the first folder on the way that stays. Undefined if it is missing. */
  judgePath(inside: string): Decision | undefined {
    const [name = '', ...rest] = inside.split('/');
    const entry = this.entry(name);
    const verdict = entry && this.judge(entry);
    if (!verdict || verdict.why || rest.length === 0) return verdict;
    return entry.isFolder ? this.enter(entry, verdict).judgePath(rest.join('/')) : undefined;
  }

  /** Whether Git ignores a path from here, or did, even if the path does not exist yet. */
  wouldIgnore(inside: string): boolean {
    const names = inside.split('/');
    let source = this.item.source;
    let isIgnored = this.inherited.ignored !== undefined;
    for (const [index, name] of names.entries()) {
      source = path.join(source, name);
      isIgnored ||= !!this.ignoring(source, names.slice(0, index + 1).join('/'), index < names.length - 1, () => []);
    }
    return isIgnored && !this.rules.tracks(source);
  }

  enter({ name, item, stats }: Entry, verdict: Decision): Folder {
    const { root } = this;
    const step = `${name.normalize()}/`;
    const key = stats ? inodeKey(stats) : '';
    const rules = this.rulesInside(childOf(this.item, name).source, item.source, verdict);
    const scoped = [
      ...this.scoped.map((one) => ({ ...one, prefix: one.prefix + step })),
      ...root.memoriesAt({ key, dir: item.source }, '', true),
    ];
    return new Folder(root, item, this.prefix + step, key, rules, scoped, verdict);
  }

  /** `real` is another path than `listed` where a link is followed. */
  private rulesInside(listed: string, real: string, { isPartial }: Decision): IgnoreRules {
    if (isPartial && !this.rules.tracks(listed)) return this.rules.withNothingTracked();
    if (real !== listed) return IgnoreRules.open(real, this.root.policy.git).rules;
    return this.rules.enter(real, this.root.listings.get(real));
  }

  /** `--include dist` means the project's, and not the one in every package of an ignored `node_modules`. */
  private isNamedByInclude(inside: string, isFolder: boolean): boolean {
    const needsItsPath = isFolder && this.inherited.ignored !== undefined;
    return this.root.includes.some((glob) => glob.matches(inside, isFolder) && !(needsItsPath && glob.isAnyDepth));
  }

  private ignoring(source: string, name: string, isFolder: boolean, marks: () => string[]): Facts['ignored'] {
    if (this.rules.ignores(source, isFolder)) return WHY.ignored;
    const wasIgnored = this.scoped.some(
      ({ memory: { ignored }, prefix, countsIgnored }) =>
        countsIgnored &&
        ignored.size > 0 &&
        (ignored.has(pathMark(prefix + name, isFolder)) || marks().some((mark) => ignored.has(mark))),
    );
    return wasIgnored ? WHY.ignoredBefore : undefined;
  }

  private excludeFor(name: string, isFolder: boolean): string | undefined {
    const matchIn = (globs: Glob[], prefix: string) => globs.find((glob) => glob.matches(prefix + name, isFolder));
    let found = matchIn(this.root.lesson.excludes, this.prefix);
    for (const { excludes, prefix } of this.scoped) found ??= matchIn(excludes, prefix);
    return found?.text;
  }

  /** The exclude that matched an entry under the name that it had then. */
  private excludeBeforeMove(name: string, isFolder: boolean, marks: () => string[]): string | undefined {
    for (const { memory, prefix, countsExcluded } of this.scoped) {
      if (!countsExcluded || memory.excluded.size === 0) continue;
      for (const mark of [pathMark(prefix + name, isFolder), ...marks()]) {
        const text = memory.excluded.get(mark);
        const glob = text === undefined ? undefined : new Glob(text);
        if (glob && !this.root.isLifted(glob) && !memory.lifted.some((lift) => lift.repeats(glob))) return text;
      }
    }
    return undefined;
  }

  /** For a folder, whether anything in it came from the peer. */
  private isFromPeer(inside: string, { item, isFolder, stats }: Entry): boolean {
    if (isFolder) return this.root.fromPeer.has(inside);
    const sha256 = this.root.policy.fromPeer?.get(inside);
    if (sha256 === undefined || !stats?.isFile()) return false;
    return (this.root.policy.hashAt?.(inside) ?? sha256Of(item.source)) === sha256;
  }

  private inspect({ item, stats }: Entry, known: Required<Familiarity>, wouldGo: () => boolean): Finding {
    const { guard } = this.root.policy;
    if (!stats || !guard) return {};
    try {
      const finding = guard.check(item, stats, known);
      const wasSecret = this.scoped.some(
        ({ memory }) => memory.secrets.size > 0 && memory.secrets.has(secretMark(stats)),
      );
      return finding.kind || finding.never || !wasSecret || known.isShared()
        ? finding
        : { kind: 'a secret that was renamed' };
    } catch (error) {
      // A file that stays anyway need not be readable.
      if (wouldGo()) throw error;
      return {};
    }
  }

  private learn({ item, isFolder, stats }: Entry, marks: string[], verdict: Decision, isIgnored: boolean): void {
    const { lesson, closed } = this.root;
    const { why, glob, secret } = verdict;
    const add = (some: string[], found: Stats | undefined) => {
      if (isIgnored) lesson.ignored.push(...some);
      if (glob !== undefined) for (const mark of some) lesson.excluded.push([mark, glob]);
      if (secret && found) lesson.secrets.push(secretMark(found));
    };
    add(marks, stats);
    if (isFolder && (why ?? isIgnored))
      closed.push({ source: item.source, mark: (found) => add([inodeKey(found)], found) });
  }
}

function once<T>(compute: () => T): () => T {
  let value: T | undefined;
  return () => (value ??= compute());
}

function sha256Of(file: string): string {
  const fd = reading(file, () => openToRead(file));
  try {
    const source = new Source(fd);
    const hash = createHash('sha256');
    for (const chunk of source.views(0, source.size)) hash.update(chunk);
    return hash.digest('hex');
  } finally {
    closeSync(fd);
  }
}
