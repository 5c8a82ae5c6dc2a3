import { randomBytes } from 'node:crypto';
import path from 'node:path';
import {
  contentOf,
  type Entry,
  entryAt,
  fileEntry,
  fileHashOf,
  type FileList,
  hashList,
  isExecutableEntry,
  isInGit,
  LEFT_OUT,
  linkEntry,
  linksIn,
  versionId,
} from '../envelope/file-list';
import { escapingLinks } from '../envelope/links';
import type { FileEntry, Manifest, Omitted } from '../envelope/manifest';
import { MOST_LINKS, MOST_PARENTS, type Project, type Version } from '../envelope/project';
import { WHY } from '../selection/decide';
import { WHY_SKIPPED } from '../selection/stayed';
import type { Survey } from '../selection/survey';
import type { Call } from '../system/call';
import { keepsModes } from '../system/host';
import { printableLine } from '../text/printable';
import { commonAncestors } from './ancestry';
import { gitPlaceOf } from './branch';
import { type Copy, headLists, pathsIn, ReceivedFrom, registerCopy, scopeOf, writeState } from './copy';
import { exchangeFor, PeerKnowledge } from './exchanges';
import { type Exchange, History } from './history';
import { changesBetween, hasSameFiles, nextList } from './next-version';
import { Scan } from './scan';
import { parentsOf } from './tree';

/** A folder's version, with its list and any versions that had to be made on the way to it. */
export interface NextVersion extends Version {
  id: string;
  files: FileList;
  between: Version[];
}

/** One folder on its way to one peer: its version, and what the peer has of its history. */
export class Outgoing {
  readonly history: History;
  readonly knowledge: PeerKnowledge;
  readonly scan: Scan;
  /** The transfer that changes would follow, and the list of its version. */
  readonly start?: { exchange: Exchange; files: FileList };
  readonly heads: FileList[];
  private readonly received: ReceivedFrom;

  /** `top` is the name that it goes under. */
  constructor(
    readonly copy: Copy,
    readonly top: string,
    private readonly peerId: string,
  ) {
    this.history = new History(copy.store);
    this.knowledge = new PeerKnowledge(this.history, peerId, copy.state.heads);
    this.heads = headLists(this.history, copy);
    this.received = new ReceivedFrom(copy, peerId);
    const exchange = this.knowledge.start();
    const files = exchange && this.history.listOf(exchange.version);
    this.start = files && { exchange, files };
    this.scan = new Scan(copy, top, files);
  }

  /** Whether the folder's history has files. A list that is gone may have had some. */
  get hadFiles(): boolean {
    const { heads, cameWhole } = this.copy.state;
    return heads.length === 0 ? cameWhole : this.heads.length < heads.length || pathsIn(this.heads).size > 0;
  }

  scope(call: Call) {
    const { isKnown, hashAt } = this.scan;
    return { ...scopeOf(this.history, this.copy, this.received, this.peerId, call), isKnown, hashAt };
  }

  /** Takes out of a survey the skipped paths, and the links that are past the limit or would lead outside on some disk. */
  withoutSkipped(found: Survey): Survey {
    const { inside } = this.scan;
    this.scan.noteSecrets(found);
    const skipped = new Set(this.copy.state.skipped.map((one) => one.path));
    const unsafe = new Set(escapingLinks(new Map(found.links.map((link) => [inside(link.path), link.target]))));
    for (const link of found.links.slice(MOST_LINKS)) unsafe.add(inside(link.path));
    if (skipped.size + unsafe.size === 0) return found;
    const goes = ({ path: named }: { path: string }) =>
      !unsafe.has(inside(named)) && ![inside(named), ...parentsOf(inside(named))].some((one) => skipped.has(one));
    const listed = new Set(found.omitted.map((one) => one.path));
    const named = (paths: Set<string>, why: string) =>
      [...paths]
        .map((one) => ({ path: printableLine(`${this.top}/${one}`), why }))
        .filter((one) => !listed.has(one.path));
    const omitted = [...found.omitted, ...named(unsafe, WHY.link), ...named(skipped, WHY_SKIPPED)];
    const files = found.files.filter(goes);
    const folders = files.length + found.folders.length > 0 ? found.folders : [this.top];
    return { ...found, files, folders, links: found.links.filter(goes), omitted };
  }

  /** An unchanged folder keeps its version. */
  versionOf(found: FileList, omitted: Omitted[]): NextVersion {
    const { history, heads } = this;
    const { heads: ids, skipped } = this.copy.state;
    const staying = new Set([
      ...omitted.map((one) => this.scan.inside(one.path)),
      ...skipped.map((one) => printableLine(one.path)),
    ]);
    const files = new Map(nextList(this.withModes(found), (one) => staying.has(printableLine(one)), heads));
    // Without a head's list, anything that stays may have been in it.
    if (heads.length < ids.length) for (const one of staying) if (one && !isInGit(one)) files.set(one, LEFT_OUT);

    const [only] = heads;
    const kept = ids.length === 1 && only && hasSameFiles(only, files) && history.versionOf(ids[0] ?? '');
    if (kept) return { ...kept, id: versionId(kept), files: only, between: [] };
    const list = hashList(files);
    const between: Version[] = [];
    // A first version gets a parent that is no version, or two folders made from one template would share a history.
    const parents = ids.length > 0 ? [...ids] : [randomBytes(32).toString('hex')];
    while (parents.length > MOST_PARENTS) {
      const joined = { list, parents: parents.splice(0, MOST_PARENTS).sort() };
      between.push(joined);
      parents.push(versionId(joined));
    }
    parents.sort();
    return { list, parents, id: versionId({ list, parents }), files, between };
  }

  /** A disk without modes takes each file's from the folder's history: by its path, or after a move by its hash. */
  withModes(found: FileList): FileList {
    if (keepsModes(this.copy.dir)) return found;
    const { history, heads } = this;
    const [first, ...others] = this.copy.state.heads;
    const [common] = first && others.length > 0 ? commonAncestors(history.graph, [first], others) : [];
    const ancestor = common === undefined ? undefined : history.listOf(common);
    const moved = new Set(
      heads.flatMap((head) => [...head].flatMap(([file, entry]) => (found.has(file) ? [] : entry))),
    );
    function isExecutableAt(file: string, sha256: string): boolean {
      const bits = heads
        .map((head) => head.get(file))
        .filter(fileHashOf)
        .map(isExecutableEntry);
      // Where the heads disagree, the one that changed it wins.
      if (new Set(bits).size > 1) return !isExecutableEntry(ancestor?.get(file));
      return bits[0] ?? moved.has(fileEntry(sha256, true));
    }
    return new Map(
      [...found].map(([file, entry]) => {
        const sha256 = fileHashOf(entry);
        return [file, sha256 ? fileEntry(sha256, isExecutableAt(file, sha256)) : entry];
      }),
    );
  }

  /** The list of what was packed, over the files that were not since the peer has them. */
  listOfPacked(files: FileEntry[], links: Survey['links'], unchanged: FileList = new Map()): FileList {
    const list = new Map<string, Entry>(unchanged);
    for (const link of links) list.set(this.scan.inside(link.path), linkEntry(link.target));
    for (const { path: named, sha256, executable } of files) {
      const inside = this.scan.inside(named);
      this.scan.learn(inside, sha256);
      if (!isInGit(inside)) list.set(inside, fileEntry(sha256, executable));
    }
    return list;
  }

  /** The manifest's fields that carry a version: whole, or as changes from `start`. */
  describe(version: NextVersion, packed: FileEntry[], isProject: boolean, start?: Outgoing['start']) {
    const ancestors = this.knowledge.ancestorsToList(version.parents, version.between);
    return describeVersion({ ...version, ancestors }, packed, { name: this.top, isProject }, start);
  }

  /** The received changes that a version takes back from the peer, as after a switch of branch. */
  takenBack({ files }: NextVersion): string[] {
    const start = this.start?.files ?? new Map<string, Entry>();
    const { added, changed, removed } = changesBetween(start, files);
    const tables = this.copy.state.received.map(({ peerId }) =>
      peerId === this.peerId ? this.received : new ReceivedFrom(this.copy, peerId),
    );
    const isTakenBack = (file: string) =>
      tables.some((table) => {
        const came = table.at(file);
        return came && came.entry === entryAt(start, file) && came.before.includes(files.get(file));
      });
    return this.start ? [...added, ...changed, ...removed].filter(isTakenBack).sort() : [];
  }

  /** Called before the send is committed. One whose record never appears is like one that was lost. */
  record(manifest: Manifest, version: NextVersion, git: ReturnType<typeof gitPlaceOf>): void {
    const { history, peerId } = this;
    const { project } = manifest;
    if (!project) return;
    const copy = registerCopy(this.copy);
    const { state } = copy;
    history.lists.write(version.list, version.files, history.versionOf(state.heads[0] ?? '')?.list);
    history.add(exchangeFor(manifest, project, { direction: 'out', peerId, copy: copy.key }));
    const isProject = state.isProject || project.isProject;
    const at = new Date().toISOString();
    const marked = state.marked?.filter((file) => !fileHashOf(version.files.get(file)));
    writeState(copy, { ...state, heads: [version.id], isProject, marked, git, lastStep: undefined, at });
    this.scan.save();
  }
}

export function describeVersion(
  { id, list, parents, ancestors, files }: Omit<NextVersion, 'between'> & { ancestors: Version[] },
  packed: FileEntry[],
  { name, isProject }: Pick<Project, 'name' | 'isProject'>,
  start?: Outgoing['start'],
): Pick<Manifest, 'files' | 'removed' | 'project'> {
  const before: FileList = start?.files ?? new Map();
  const links = [...linksIn(files)].filter(([file]) => before.get(file) !== files.get(file));
  const leftOut = [...files].flatMap(([file, entry]) => (entry === LEFT_OUT ? file : []));
  const removed = (start ? changesBetween(before, files).removed : []).map((file) => ({
    path: path.posix.join(name, file),
    sha256: contentOf(before.get(file)) ?? '',
  }));
  function entryFor(file: FileEntry): FileEntry {
    const inside = file.path.slice(name.length + 1);
    const isExecutable = files.has(inside) ? isExecutableEntry(files.get(inside)) : file.executable;
    // A reader that goes by `previousSha256` leaves a mode alone unless it is stated.
    const executable = isExecutable || (isExecutableEntry(before.get(inside)) ? false : undefined);
    return { ...file, executable, previousSha256: fileHashOf(before.get(inside)) };
  }
  return {
    files: packed.map(entryFor),
    ...(removed.length > 0 && { removed }),
    project: {
      ...{ name, version: id, list, parents, ancestors, start: start?.exchange.version, isProject },
      ...(links.length > 0 && { links: links.map(([file, target]) => ({ path: file, target })) }),
      ...(leftOut.length > 0 && { leftOut: leftOut.sort() }),
    },
  };
}
