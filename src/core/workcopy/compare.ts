import path from 'node:path';
import type { Engine } from '../engine';
import {
  contentOf,
  type Entry,
  entryAt,
  fileEntry,
  fileHashOf,
  type FileList,
  isExecutableEntry,
  isSilent,
  LEFT_OUT,
  linkEntry,
} from '../envelope/file-list';
import { Selection, survey } from '../selection/survey';
import type { Call } from '../system/call';
import { misuse } from '../system/errors';
import { ifWritable, namesIn, nearestExisting } from '../system/files';
import { keepsModes } from '../system/host';
import { pacer } from '../system/pace';
import { shortId } from '../text/format';
import { printableLine } from '../text/printable';
import { ancestorFrom, type Past } from './ancestor';
import { commonAncestors, historyOf } from './ancestry';
import { type ByteFinder, MOST_MERGE_BYTES } from './byte-finder';
import { type Copy, headLists, ReceivedFrom, scopeOf } from './copy';
import { convertedByGit } from './endings';
import type { History } from './history';
import { heldIn, type IsHeld } from './held';
import { type Incoming, startMissing } from './incoming';
import { keepPieces } from './kept';
import { merge, NO_ANCESTOR, pathsToMerge, type Result, type Sides } from './merge';
import { Scan } from './scan';
import { isExecutable, keyOf, parentsOf, Tree } from './tree';

/* Chooses the three sides for a transfer and a folder, and merges them. Nothing in the folder is changed. */

export interface How {
  /** The folder as it was typed. */
  dir?: string;
  mirror?: boolean;
  again?: boolean;
}

export interface Comparison {
  incoming: Incoming;
  copy: Copy;
  tree: Tree;
  finder: ByteFinder;
  received: ReceivedFrom;
  scope: ReturnType<typeof scopeOf>;
  isHeld: IsHeld;
  /** Whether the disk keeps executable bits and links. */
  hasModes: boolean;
  /** The folder is new or empty, so whatever history it had is over. */
  isFresh: boolean;
  /** The version is to be its only head. */
  mirrors: boolean;
  alreadyApplied: boolean;
  ancestor: FileList;
  ours: FileList;
  results: Map<string, Result>;
  /** The skipped paths that were looked at again. */
  revisited: Set<string>;
}

type Setting = Omit<Comparison, 'ancestor' | 'ours' | 'results' | 'revisited'>;

export const holdsVersion = (history: History, { state }: Copy, version: string | undefined) =>
  version !== undefined && historyOf(history.graph, state.heads).has(version);

export async function compare(
  engine: Engine,
  { incoming, copy, finder }: Pick<Comparison, 'incoming' | 'copy' | 'finder'>,
  how: How,
  call: Call,
): Promise<Comparison> {
  const { history, record, previous, peerId, version } = incoming;
  const id = shortId(record.transferId);
  const isFresh = namesIn(copy.dir).length === 0;
  if (previous && how.mirror)
    throw misuse('bad-input', `${id} has only some changes and no version, so no folder can be made equal to it.`);
  if (previous?.size && isFresh)
    throw startMissing(copy.store, record, `holds only changes, and ${printableLine(copy.dir)} has no files`);

  const tree = new Tree(copy.dir);
  const received = new ReceivedFrom(isFresh ? { ...copy, key: undefined } : copy, peerId);
  const scope = scopeOf(history, copy, received, peerId, call);
  const hasModes = keepsModes(nearestExisting(copy.dir));
  const mirrors = how.mirror === true || isFresh;
  const setting: Setting = {
    ...{ incoming, copy, tree, finder, received, scope, hasModes, isFresh, mirrors },
    isHeld: await heldIn(engine, { incoming, copy, tree, scope, hasModes, typed: how.dir }, call),
    alreadyApplied: !mirrors && !how.again && holdsVersion(history, copy, version),
  };
  return { ...setting, ...(await (mirrors ? mirrored(engine, setting, call) : merged(engine, setting, how, call))) };
}

/** What the folder has at these paths. On a disk without modes, a file has the mode that `like` gives it. */
async function entriesAt({ tree, hasModes }: Setting, paths: Iterable<string>, like: FileList[], call: Call) {
  const ours = new Map<string, Entry>();
  const pause = pacer(call.signal);
  for (const file of paths) {
    const { found } = tree.find(file);
    await pause();
    // A disk that ignores case finds a file under a name that is not its own.
    if (found?.file.normalize('NFC') !== file || !(found.stats.isFile() || found.stats.isSymbolicLink())) continue;
    const { sha256, mode, link } = await tree.stateOf(found, call.signal);
    const executable = hasModes
      ? isExecutable({ mode })
      : isExecutableEntry(like.map((list) => list.get(file)).find(fileHashOf));
    ours.set(file, link === undefined ? fileEntry(sha256, executable) : linkEntry(link));
  }
  return ours;
}

export function pastOf(history: History, finder: ByteFinder): Past {
  const nameOf = (versions: string[]) => `merge-${keyOf(...versions)}`;
  return {
    graph: history.graph,
    listOf: (version) => history.listOf(version),
    load: finder.load,
    recall: (versions) => history.lists.read(nameOf(versions)) as FileList | undefined,
    async remember(versions, list, files) {
      const pieces = [...files.values()].map((bytes) => {
        const sha256 = finder.addBytes(bytes);
        return { sha256, file: finder.at(sha256)?.file ?? '', offset: 0, size: bytes.length };
      });
      await keepPieces(history.store, pieces);
      ifWritable(() => history.lists.write(nameOf(versions), list, history.versionOf(versions[0] ?? '')?.list));
    },
  };
}

/** Its parents, or the version that its changes start from where a parent never arrived. */
export function madeFrom({ history, manifest, version }: Incoming): string[] {
  const parents = version === undefined ? [] : [...history.graph(version)].sort();
  const start = manifest.project?.start;
  return start && start !== version && !parents.every((parent) => history.listOf(parent)) ? [start] : parents;
}

async function sidesFor(setting: Setting, { again }: How): Promise<Omit<Sides, 'ours'> & { skipped: Set<string> }> {
  const { incoming, copy, finder, received, alreadyApplied } = setting;
  const { history, version, previous, list, manifest, isTrusted } = incoming;
  // Of an older version only those are written that no later one has changed.
  const isDue = (one: { path: string; entry?: string }) => !alreadyApplied || one.entry === list.get(one.path);
  const skipped = new Set(copy.state.skipped.filter(isDue).map((one) => one.path));
  if (previous) return { ancestor: previous, theirs: list, skipped: new Set() };
  if (version === undefined || !isTrusted) {
    // With no ancestry to go by, only what came from the same sender before gives way.
    const isLate = Date.parse(manifest.createdAt) < Date.parse(received.sentAt ?? '');
    const came = [...(isLate ? [] : received.hashes())].filter(([file]) => list.has(file));
    const earlier = [new Map(came.map(([file, sha256]) => [file, fileEntry(sha256)]))];
    const due = new Set([...skipped].filter((file) => list.has(file)));
    return { ancestor: alreadyApplied ? list : NO_ANCESTOR, theirs: list, earlier, skipped: due };
  }
  const common = again ? madeFrom(incoming) : commonAncestors(history.graph, copy.state.heads, [version]);
  const ancestor = await ancestorFrom(pastOf(history, finder), common);
  const lacksSome = skipped.size > 0 || [...ancestor.values()].includes(LEFT_OUT);
  const earlier = lacksSome ? madeFrom(incoming).flatMap((parent) => history.listOf(parent) ?? []) : [];
  return { ancestor, theirs: list, earlier, skipped };
}

async function merged(engine: Engine, setting: Setting, how: How, call: Call) {
  const { incoming, copy, tree, finder, received, isHeld } = setting;
  const { history, manifest, previous, version, isTrusted } = incoming;
  const sides = await sidesFor(setting, how);
  const { ancestor, theirs, skipped } = sides;
  const known = isSilent(ancestor.get('')) ? headLists(history, copy).flatMap((list) => [...list.keys()]) : [];
  const removes = !!manifest.base || (manifest.project?.isProject === true && isTrusted);
  const paths = [...pathsToMerge(sides, known)].filter((file) => removes || theirs.has(file));
  const ours = await entriesAt(setting, paths, [ancestor, theirs], call);
  // Changes with no version don't say what mode a removed file had.
  for (const [file, entry] of previous ? ours : []) {
    const before = ancestor.get(file);
    if (before && !theirs.has(file) && contentOf(entry) === contentOf(before)) ours.set(file, before);
  }

  function mayFollow(from: string, to: string): boolean {
    const inTheWay = tree.find(to).found ?? tree.find(to).blocker;
    // It may be the file itself, as when only the case of its name changes on a disk that ignores case.
    return !isHeld(from) && !isHeld(to) && (!inTheWay || inTheWay.file === tree.find(from).found?.file);
  }
  let converted: Map<string, boolean> | undefined;
  const keepsEndings = (file: string) => (converted ??= convertedByGit(engine, copy, call)).get(file) === true;
  const results = await merge({ ...sides, ours, mayFollow, keepsEndings }, async (hashes) => {
    for (const [file, entry] of ours) {
      const sha256 = fileHashOf(entry) ?? '';
      if (hashes.has(sha256)) await finder.addFromFolder(tree, file, sha256, MOST_MERGE_BYTES);
    }
    return finder.load(hashes);
  });
  if (!previous && (version === undefined || !isTrusted)) {
    // The sender has not touched such a file since it last came, so our edit is no conflict.
    for (const [file, { kind, entry }] of results) {
      if (kind === 'conflict' && contentOf(entry) === contentOf(received.at(file)?.entry)) results.delete(file);
    }
  }
  const revisited = new Set([...skipped].filter((file) => !isSilent(entryAt(theirs, file))));
  return { ancestor, ours, results, revisited };
}

/** Everything becomes theirs. What no version of the folder holds is the user's own work, and so a conflict. */
async function mirrored(engine: Engine, setting: Setting, call: Call) {
  const { incoming, copy, scope, isFresh, hasModes } = setting;
  const { history, list, manifest, inside } = incoming;
  const scan = new Scan(copy, path.basename(copy.dir).normalize('NFC'));
  // Only names and hashes are wanted, and nothing leaves, so no unchanged file need be opened to look for a secret.
  const isKnown: Scan['isKnown'] = (file, stats) => scan.isKnown(file, stats) || scan.hashAt(file) !== undefined;
  const selection = Selection.parse({ paths: isFresh ? [] : [copy.dir] });
  const scanning = { ...scope, isKnown, hashAt: scan.hashAt, keepLinks: true, unlimited: true };
  const found = await survey(engine, selection, call, scanning);
  const ours = await scan.listOf(found, call.signal);
  scan.save();
  const unseen = [...list.keys()].filter((file) => !isFresh && !ours.has(file) && !isSilent(list.get(file)));
  for (const [file, entry] of await entriesAt(setting, unseen, [list], call)) ours.set(file, entry);

  const omitted = new Set(manifest.omitted?.map((one) => inside(one.path)));
  const isOmitted = (file: string) => [file, ...parentsOf(file)].some((one) => omitted.has(printableLine(one)));
  const heads = headLists(history, copy);
  const results = new Map<string, Result>();
  for (const file of new Set([...list.keys(), ...ours.keys()])) {
    const entry = entryAt(list, file);
    const mine = ours.get(file);
    const isSame = hasModes ? entry === mine : contentOf(entry) === contentOf(mine);
    if (isSame || isSilent(entry) || (!entry && isOmitted(file))) continue;
    const isSafe = !mine || [list, ...heads].some((head) => contentOf(head.get(file)) === contentOf(mine));
    results.set(file, { kind: isSafe ? 'theirs' : 'conflict', entry });
  }
  const revisited = new Set(copy.state.skipped.map((one) => one.path));
  return { ancestor: ours, ours, results, revisited };
}
