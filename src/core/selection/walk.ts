import { constants, readdirSync, type Stats, statSync } from 'node:fs';
import { basename, relative, sep } from 'node:path';
import { endOf } from '../envelope/growing';
import { type Contents, reading, type SourceFile } from '../envelope/pack';
import { checkPath, PathTree } from '../envelope/paths';
import { hasCode, misuse } from '../system/errors';
import { isWithin } from '../system/files';
import { keepsModes } from '../system/host';
import { realPath } from '../system/links';
import { pacer, type Pause } from '../system/pace';
import { stampOf } from '../system/stamp';
import { printableLine } from '../text/printable';
import { isGitName, WHY } from './decide';
import { globsOf } from './globs';
import { type Guard, withheld } from './guard';
import { innerTarget } from './inner-links';
import { type Entry, Folder, type Decision } from './judge';
import { type NamedFolder, type SelectionRules, statsOf } from './named-folder';
import { type Obstacle, obstacleOf } from './obstacles';
import { childOf, type Item } from './roots';
import { noticeOf, type Remarks } from './stayed';

export interface WalkOptions {
  followLinks?: boolean;
  /** List the links that lead somewhere inside their folder in `links`, and not in `omitted`. */
  keepLinks?: boolean;
  /** Take only this path of a folder, as a send of the whole folder would see it, and name it by its last part. */
  within?: string;
  /** List only what is directly inside, with every subfolder that would go in `folders`. */
  shallow?: boolean;
  /** Go on past the number of files that one envelope holds, for a caller that sends only some. */
  unlimited?: boolean;
  /** Whether a pipe that is named directly is taken as input. */
  pipes?: boolean;
  /** Whether a file inside `.git` may be named directly. */
  mayNameInGit?: boolean;
  signal?: AbortSignal;
}

/** All that a walk found. `secrets` are listed whether or not they may go. */
export interface Survey extends Contents {
  links: { path: string; target: string }[];
  secrets: { path: string; kind: string }[];
  obstacles: Obstacle[];
  pipes: Item[];
  remarks: Remarks;
  /** Where each path of `omitted` is on disk. */
  omittedSources: Map<string, string>;
}

/** Where a walk is: the folder that was named, the one being listed, and the real paths that led there. */
interface Position {
  top: Folder;
  folder: Folder;
  sources: string[];
}

/** Works out what sending files and folders would pack, and all that is in the way. Each `add…` says if it went in. */
export class Walk {
  readonly namedFolders: NamedFolder[] = [];
  private readonly policy: SelectionRules & { guard: Guard };
  private readonly tree: PathTree;
  private readonly visited = new Set<string>();
  private readonly disksWithModes = new Map<number, boolean>();
  private readonly pause: Pause;
  private isPastLimit = false;

  constructor(
    private readonly found: Survey,
    policy: SelectionRules & { guard: Guard },
    private readonly options: WalkOptions,
  ) {
    const onUnanswered = (folder: string) => this.found.remarks.notices.push(noticeOf('git-unanswered', folder));
    this.policy = { ...policy, git: { ...policy.git, onUnanswered } };
    this.tree = new PathTree({ isLimited: !options.unlimited });
    this.pause = pacer(options.signal);
    // A bad glob is the caller's mistake, and no obstacle to be skipped.
    globsOf([...policy.exclude, ...policy.include]);
  }

  async addRoots(roots: Item[]): Promise<void> {
    for (const root of roots) await this.unlessObstructed(root, true, () => this.addRoot(root));
  }

  private async unlessObstructed(item: Item, isRoot: boolean, add: () => boolean | Promise<boolean>) {
    await this.pause();
    try {
      return !this.isPastLimit && (await add());
    } catch (error) {
      this.options.signal?.throwIfAborted();
      const obstacle = obstacleOf(item.path, error);
      this.isPastLimit = obstacle.error.code === 'too-large' && !obstacle.error.advice.params?.path;
      // Skipping fixes neither too many files nor a mistyped name.
      if (this.isPastLimit || (isRoot && obstacle.error.code === 'file-missing')) obstacle.why = undefined;
      this.found.obstacles.push(obstacle);
      return false;
    }
  }

  private omit({ path, source }: Item, isFolder: boolean, why: string): false {
    const shown = printableLine(path);
    this.found.omitted.push({ path: shown, why });
    this.found.omittedSources.set(shown, source);
    if (isFolder) this.found.remarks.folders.push(shown);
    return false;
  }

  /** Naming a path overrules what ignores it and what an earlier send excluded. Only this send's excludes count. */
  private async addRoot(root: Item): Promise<boolean> {
    const { guard, exclude } = this.policy;
    const stats = reading(root.typed, () => statSync(root.typed));
    const isFolder = stats.isDirectory();
    if (globsOf(exclude).some((glob) => glob.matches(root.path, isFolder)))
      return this.omit(root, isFolder, WHY.excluded);
    if (stats.isFIFO() && this.options.pipes) return this.found.pipes.push(root) > 0;
    if (!stats.isFile() && !isFolder) {
      const params = { path: printableLine(root.typed) };
      throw misuse('not-a-file', `${params.path} is not a file or a folder.`, {
        fix: 'Save its data to a file.',
        params,
      });
    }

    const finding = guard.check(root, stats);
    const path = printableLine(root.path);
    if (finding.kind) this.found.secrets.push({ path, kind: finding.kind });
    const error = guard.refusal(root.typed, finding) ?? this.gitRefusal(root, isFolder);
    if (error) {
      this.found.obstacles.push({ path, why: finding.never ?? (finding.kind ? WHY.secret : WHY.git), error });
      return false;
    }
    if (!isFolder) return this.addFile(root, stats);
    const top = await Folder.open(root, this.policy);
    this.namedFolders.push(top.root);
    const { within } = this.options;
    return within ? this.addWithin(top, within) : this.addFolder(root, { top, folder: top, sources: [] });
  }

  private gitRefusal({ typed, source }: Item, isFolder: boolean) {
    if (!source.split(sep).some(isGitName)) return undefined;
    if (!this.options.mayNameInGit) return withheld(typed, 'agents may not send Git’s own data');
    if (!isFolder && !isGitName(basename(source))) return undefined;
    if (!isFolder) return withheld(typed, 'it points at a repository on this computer');
    if (!globsOf(this.policy.include).some((glob) => glob.namesGit))
      return withheld(typed, 'it holds all that was ever committed', 'If you mean to send it, add `--include .git`.');
    this.found.remarks.notices.push(noticeOf('git-history', typed));
    return undefined;
  }

  private async addWithin(top: Folder, within: string): Promise<boolean> {
    const names = within.split('/');
    const path = names.at(-1)?.normalize() ?? '';
    checkPath(within);
    let position = { top, folder: top, sources: [top.item.source] };
    for (const [index, name] of names.entries()) {
      const { folder, sources } = position;
      this.listNames(folder.item, top);
      const entry = folder.entry(name);
      if (!entry) break;
      const asked = { ...entry, item: { ...entry.item, path } };
      if (index === names.length - 1) return this.addEntry(asked, position);
      const verdict = folder.judge(entry);
      const why = verdict.why ?? (entry.stats?.isSymbolicLink() ? WHY.link : undefined);
      if (why) return this.omit(asked.item, false, why);
      if (!entry.isFolder) break;
      position = { top, folder: folder.enter(entry, verdict), sources: [...sources, entry.item.source] };
    }
    const params = { path: printableLine(within) };
    throw misuse('file-missing', `Cannot find ${params.path}.`, { fix: 'Check the path.', params });
  }

  private addEntry(listed: Entry, position: Position): boolean | Promise<boolean> {
    const isLink = listed.stats?.isSymbolicLink() === true;
    const entry = isLink && this.options.followLinks ? followed(listed) : listed;
    const { item, isFolder, stats } = entry;
    const verdict = position.folder.judge(entry);
    if (verdict.secret) this.found.secrets.push({ path: printableLine(item.path), kind: verdict.secret });
    const { excludes, notices } = this.found.remarks;
    const isGiven = position.top.root.lesson.excludes.some(({ text }) => text === verdict.glob);
    if (verdict.glob && !isGiven && !excludes.includes(verdict.glob)) excludes.push(verdict.glob);
    const why = verdict.why ?? (entry === listed ? undefined : this.whyTargetStays(item, position));
    if (why) return this.omit(item, isFolder, why);

    if (!stats)
      return this.addFile(
        item,
        reading(item.source, () => statSync(item.source)),
      );
    if (stats.isSymbolicLink()) return this.addLink(item, position);
    if (stats.isFile()) return this.addFile(item, stats, verdict.isKnown);
    if (!isFolder) return this.omit(item, false, 'special file');
    if (isGitName(entry.name)) notices.push(noticeOf('git-history', item.path));
    return this.addFolder(item, { ...position, folder: position.folder.enter(entry, verdict) }, verdict);
  }

  /** A link that is followed releases nothing that would stay under its own name. */
  private whyTargetStays({ source }: Item, { top, sources }: Position): string | undefined {
    if (sources.some((folder) => isWithin(source, folder))) return 'link to a folder that holds it';
    if (!isWithin(top.item.source, source)) return source.split(sep).some(isGitName) ? WHY.git : undefined;
    const verdict = top.judgePath(relative(top.item.source, source).replaceAll(sep, '/'));
    return verdict?.why ?? (verdict?.isPartial ? verdict.ignored : undefined);
  }

  private addLink(item: Item, { top }: Position): boolean {
    if (this.options.followLinks) return this.omit(item, false, 'broken link');
    const target = this.options.keepLinks ? innerTarget(top.item.source, item.source) : undefined;
    if (target === undefined) return this.omit(item, false, WHY.link);
    if (this.claim(item, 'file')) this.found.links.push({ path: item.path, target });
    return true;
  }

  private addFile(item: Item, stats: Stats, isKnown = false): boolean {
    const end = isKnown ? {} : reading(item.source, () => endOf(item.source, stats));
    if (!this.claim(item, 'file')) return true;
    const hasModes = this.disksWithModes.get(stats.dev) ?? keepsModes(item.source);
    this.disksWithModes.set(stats.dev, hasModes);
    this.found.files.push(Object.assign(describeFile(item, stats, hasModes), end));
    return true;
  }

  private async addFolder(item: Item, position: Position, verdict?: Decision): Promise<boolean> {
    const { found } = this;
    const children = this.listNames(item, position.top);
    if (!this.claim(item, 'folder')) return true;
    const isBelowListing =
      !!this.options.shallow && position.sources.length >= (this.options.within?.split('/').length ?? 0) + 1;
    if (isBelowListing && !verdict?.isPartial) return found.folders.push(item.path) > 0;

    const before = { files: found.files.length, folders: found.folders.length, omitted: found.omitted.length };
    const inside = { ...position, sources: [...position.sources, item.source] };
    let isEmpty = true;
    for (const child of children) {
      const next = childOf(item, child.name);
      const stats = statsOf(next.source);
      const entry = { name: child.name, item: next, isFolder: (stats ?? child).isDirectory(), stats };
      if (await this.unlessObstructed(next, false, () => this.addEntry(entry, inside))) isEmpty = false;
    }

    // A virtual environment or a tool's cache has a `.gitignore` that ignores everything, itself included.
    const ownRules = found.omitted.slice(before.omitted).find(({ path }) => path === `${item.path}/.gitignore`);
    const why = verdict?.isPartial ? verdict.ignored : verdict && ownRules?.why === WHY.ignored && WHY.ignored;
    if (isEmpty && why) {
      found.omitted.length = before.omitted;
      return this.omit(item, true, why);
    }
    if (isBelowListing) {
      found.files.length = before.files;
      found.folders.length = before.folders;
    }
    if (isBelowListing || (isEmpty && item.path)) found.folders.push(item.path);
    return true;
  }

  /** A folder's entries by name. Its links are noted first, since one may make a file beside it a secret. */
  private listNames(folder: Item, { root }: Folder) {
    const { source } = folder;
    const children = root.listings.get(source) ?? reading(source, () => readdirSync(source, { withFileTypes: true }));
    for (const child of children) if (child.isSymbolicLink()) this.policy.guard.noteLink(childOf(folder, child.name));
    return children.sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  /** Takes a path in the envelope. False if this very file or folder has it already. */
  private claim({ path, source }: Item, use: 'file' | 'folder'): boolean {
    const key = `${path}\0${source}`;
    if (this.visited.has(key)) return false;
    if (path || use === 'file') {
      checkPath(path);
      this.tree.add(path, use);
    }
    this.visited.add(key);
    return true;
  }
}

/** A link as what it points at, or as it is if it is broken. */
function followed(link: Entry): Entry {
  const stats = reading(link.item.source, () => statUnlessBroken(link.item.source));
  if (!stats) return link;
  return { ...link, item: { ...link.item, source: realPath(link.item.source) }, stats, isFolder: stats.isDirectory() };
}

function statUnlessBroken(link: string): Stats | undefined {
  try {
    return statSync(link);
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR', 'ELOOP')) return undefined;
    throw error;
  }
}

function describeFile({ path, source }: Item, stats: Stats, hasModes: boolean): SourceFile {
  const year = stats.mtime.getUTCFullYear();
  return {
    path,
    source,
    size: stats.size,
    // RFC 3339 has four digits for the year.
    ...(year >= 0 && year <= 9999 && { modifiedAt: stats.mtime.toISOString() }),
    ...(hasModes && stats.mode & constants.S_IXUSR && { executable: true }),
    ...(hasModes && !(stats.mode & 0o044) && { private: true }),
    stamp: stampOf(stats),
  };
}
