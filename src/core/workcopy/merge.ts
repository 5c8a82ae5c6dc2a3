import { hash } from 'node:crypto';
import { posix } from 'node:path';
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
  UNKNOWN,
} from '../envelope/file-list';
import { hasHashButForEndings, hasSameLines, type LineMerge, mergeLines, regionsOf, settleLines } from './merge-lines';

/* The three-way merge of file lists. It touches no disk: bytes are asked for by their hash. */

/** The ancestor of two folders that share no history. */
export const NO_ANCESTOR: FileList = new Map([['', LEFT_OUT]]);
/** An ancestor whose file list is gone. */
export const LOST_ANCESTOR: FileList = new Map([['', UNKNOWN]]);

export interface Sides {
  ancestor: FileList;
  /** It need only have the {@link pathsToMerge}. */
  ours: FileList;
  theirs: FileList;
  /** The lists of their version's parents. Where there is no ancestor, what these had gives way. */
  earlier?: FileList[];
  /** The paths that have no ancestor here, whatever `ancestor` says. */
  skipped?: ReadonlySet<string>;
  /** Whether our edit may follow a file that they moved. By default it may. */
  mayFollow?: (from: string, to: string) => boolean;
  /** The paths where our line endings stay even if only they changed the file. */
  keepsEndings?: (path: string) => boolean;
}

/** Makes some files' bytes readable. A file that is gone, or too large to merge, reads as undefined. */
export type LoadBytes = (hashes: Set<string>) => Promise<(sha256: string) => Buffer | undefined>;

/** What becomes of a path. One that stays as we have it has no result. */
export interface Result {
  kind: 'theirs' | 'merged' | 'conflict';
  /** Absent for a removal. In a conflict, what the sender has. */
  entry?: Entry;
  /** The file, if neither side has it. */
  bytes?: Buffer;
  /** In a conflict between two texts, its regions. */
  lines?: LineMerge;
  movedFrom?: string;
}

const ancestorAt = ({ ancestor, skipped }: Omit<Sides, 'ours'>, path: string) =>
  skipped?.has(path) ? LEFT_OUT : entryAt(ancestor, path);

/** The paths where our side matters, which are few when they changed little. `ourPaths` count if the ancestor is lost. */
export function pathsToMerge(sides: Omit<Sides, 'ours'>, ourPaths: Iterable<string> = []): Set<string> {
  const { ancestor, theirs, earlier = [], skipped = [] } = sides;
  const paths = new Set<string>();
  for (const keys of [theirs.keys(), ancestor.keys(), skipped, ourPaths, ...earlier.map((list) => list.keys())]) {
    for (const path of keys) {
      const their = entryAt(theirs, path);
      if (path && !isSilent(their) && their !== ancestorAt(sides, path)) paths.add(path);
    }
  }
  return paths;
}

/** One path's three entries. */
interface Versions {
  ancestor?: Entry;
  ours?: Entry;
  theirs?: Entry;
  earlier: (Entry | undefined)[];
}

/** Whether their content wins, ours does, or only the bytes can tell. */
function winnerOf({ ancestor, ours, theirs, earlier }: Versions): 'ours' | 'theirs' | undefined {
  const mine = contentOf(ours);
  if (mine === contentOf(theirs)) return 'ours';
  if (ancestor === UNKNOWN) return undefined;
  if (ancestor === LEFT_OUT) {
    if (!ours || earlier.some((entry) => contentOf(entry) === mine)) return 'theirs';
    return theirs ? undefined : 'ours';
  }
  // A change of mode is an edit, which a removal must not drop unasked.
  if (!ours || !theirs) return ours === ancestor ? 'theirs' : theirs === ancestor ? 'ours' : undefined;
  return mine === contentOf(ancestor) ? 'theirs' : contentOf(theirs) === contentOf(ancestor) ? 'ours' : undefined;
}

/** The executable bit merges by itself. With no ancestor, a side that set it is taken to mean it. */
function withMergedMode(content: Entry | undefined, { ancestor, ours, theirs, earlier }: Versions): Entry | undefined {
  const sha256 = fileHashOf(content);
  if (!sha256 || !fileHashOf(ours) || !fileHashOf(theirs)) return content;
  const original = ancestor === LEFT_OUT ? earlier.find((entry) => entry === ours) : ancestor;
  const weSwitched = isExecutableEntry(ours) !== isExecutableEntry(original);
  return fileEntry(sha256, isExecutableEntry(weSwitched ? ours : theirs));
}

type Read = Awaited<ReturnType<LoadBytes>>;

/** Their file, with our line endings if both are text. */
function theirsInOurEndings(versions: Versions, read: Read): Result {
  const [ours, theirs] = [versions.ours, versions.theirs].map((entry) => read(fileHashOf(entry) ?? ''));
  const lines = ours && theirs && mergeLines(ours, ours, theirs);
  const bytes = lines && settleLines(lines, () => 'theirs');
  const content = bytes ? fileEntry(hash('sha256', bytes)) : versions.theirs;
  return { kind: 'theirs', entry: withMergedMode(content, versions), bytes };
}

/** Settles a path that both sides changed, by its bytes. */
function mergeBytes(versions: Versions, read: Read): Result {
  const bytesOf = (entry: Entry | undefined) => read(fileHashOf(entry) ?? '');
  const taken = { entry: withMergedMode(versions.theirs, versions) };
  const ours = bytesOf(versions.ours);
  if (!ours) return { kind: 'conflict', ...taken };
  const ancestor = bytesOf(versions.ancestor);
  const originals = versions.ancestor === LEFT_OUT ? versions.earlier : [versions.ancestor];
  const hasOnlyOtherEndings = ancestor
    ? hasSameLines(ours, ancestor)
    : originals.some((entry) => hasHashButForEndings(ours, fileHashOf(entry) ?? ''));
  const keepsMode = isExecutableEntry(versions.ours) === isExecutableEntry(versions.ancestor);
  if (hasOnlyOtherEndings && (versions.theirs ?? keepsMode)) return theirsInOurEndings(versions, read);

  const theirs = bytesOf(versions.theirs);
  const lines = theirs && mergeLines(ancestor, ours, theirs);
  if (!lines || regionsOf(lines).length > 0) return { kind: 'conflict', ...taken, lines };
  const bytes = settleLines(lines, () => 'mine');
  return { kind: 'merged', entry: withMergedMode(fileEntry(hash('sha256', bytes)), versions), bytes };
}

const EMPTY_FILE = hash('sha256', '');

/** Where they moved the files that we edited, with their bytes unchanged. Among equal files the name must decide. */
function followedMoves(sides: Sides, paths: Set<string>): Map<string, string> {
  const { ancestor, ours, theirs, mayFollow = () => true } = sides;
  const byHash = new Map<string, { left: string[]; arrived: string[] }>();
  for (const path of paths) {
    const before = ancestorAt(sides, path);
    const after = theirs.get(path);
    const sha256 = before && after ? undefined : fileHashOf(before ?? after);
    if (!sha256 || sha256 === EMPTY_FILE) continue;
    const group = byHash.get(sha256) ?? { left: [], arrived: [] };
    byHash.set(sha256, group);
    group[after ? 'arrived' : 'left'].push(path);
  }
  const moves = new Map<string, string>();
  for (const { left, arrived } of byHash.values()) {
    for (const from of left.filter((path) => fileHashOf(ours.get(path)) && ours.get(path) !== ancestor.get(path))) {
      const isAlike = (path: string) =>
        left.length * arrived.length === 1 || posix.basename(path) === posix.basename(from);
      const [to, ...others] = arrived.filter(isAlike);
      const isCertain = others.length === 0 && left.filter(isAlike).length === 1;
      if (to !== undefined && isCertain && !ours.has(to) && mayFollow(from, to)) moves.set(from, to);
    }
  }
  return moves;
}

export async function merge(sides: Sides, load: LoadBytes): Promise<Map<string, Result>> {
  const { ancestor, ours, theirs, earlier = [] } = sides;
  const paths = pathsToMerge(sides, ours.keys());
  const results = new Map<string, Result>();

  for (const [from, to] of followedMoves(sides, paths)) {
    const versions = { ancestor: ancestor.get(from), ours: ours.get(from), theirs: theirs.get(to), earlier: [] };
    results.set(from, { kind: 'theirs' });
    results.set(to, { kind: 'merged', entry: withMergedMode(versions.ours, versions), movedFrom: from });
    paths.delete(from);
    paths.delete(to);
  }

  const contested = new Map<string, Versions>();
  const restyled = new Map<string, Versions>();
  for (const path of paths) {
    const versions = {
      ancestor: ancestorAt(sides, path),
      ours: ours.get(path),
      theirs: theirs.get(path),
      earlier: earlier.map((list) => list.get(path)),
    };
    const winner = winnerOf(versions);
    if (winner === 'theirs' && versions.ours && sides.keepsEndings?.(path)) restyled.set(path, versions);
    else if (winner) results.set(path, { kind: 'theirs', entry: withMergedMode(versions[winner], versions) });
    else contested.set(path, versions);
  }

  const entries = [...contested.values()].flatMap((one) => (one.ours ? [one.ancestor, one.ours, one.theirs] : []));
  for (const one of restyled.values()) entries.push(one.ours, one.theirs);
  const read = await load(new Set(entries.flatMap((entry) => fileHashOf(entry) ?? [])));
  for (const [path, versions] of contested) results.set(path, mergeBytes(versions, read));
  for (const [path, versions] of restyled) results.set(path, theirsInOurEndings(versions, read));
  for (const [path, { kind, entry }] of results)
    if (kind !== 'conflict' && entry === ours.get(path)) results.delete(path);
  return results;
}
