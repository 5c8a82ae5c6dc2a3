import { closeSync, existsSync, lstatSync } from 'node:fs';
import path from 'node:path';
import { fileHashOf } from '../envelope/file-list';
import { type Manifest, totalSize } from '../envelope/manifest';
import type { SourceFile } from '../envelope/pack';
import { readFully } from '../envelope/zip/read';
import { envelopeFile, KEPT_ENVELOPE_BYTES, loadRecord, readManifest, type TransferRecord } from '../store/record';
import { lockOf, type Store } from '../store/store';
import { openStoredFiles } from '../store/stored-files';
import { explain, hasCode } from '../system/errors';
import { entriesUnder, namesIn, openToRead, removeSync, removeTree, unlessMissing } from '../system/files';
import { withLock } from '../system/lock';
import { pacer } from '../system/pace';
import { commonAncestors, historyOf } from './ancestry';
import { learnVersion } from './arrivals';
import { MOST_MERGE_BYTES } from './byte-finder';
import { allCopies } from './copy';
import { mayCarry } from './exchanges';
import { type Exchange, History, projectsDir, refOf } from './history';
import { allSteps, displacesWork, partFile, readEdits, replacedDir } from './journal';
import { keepPieces, keptPacks, keptPieces, type Piece } from './kept';
import { isText } from './merge-lines';

/* What outlives `prune` and `delete`, and for how long. */

const SAMPLE_BYTES = 8000;

function looksLikeText({ file, offset, size }: Omit<Piece, 'sha256'>): boolean {
  const fd = size <= MOST_MERGE_BYTES ? unlessMissing(() => openToRead(file)) : undefined;
  if (fd === undefined) return false;
  try {
    return isText(readFully(fd, Buffer.allocUnsafe(Math.min(size, SAMPLE_BYTES)), offset));
  } finally {
    closeSync(fd);
  }
}

/** For a send whose envelope won't be kept: the text that a merge may need, smallest first and within the same limit. */
export async function keepText(store: Store, manifest: Manifest, sources: SourceFile[], signal?: AbortSignal) {
  const sourceOf = new Map(sources.map((file) => [file.path, file.source]));
  const seen = new Set(keptPieces(store).keys());
  const pieces: Piece[] = [];
  const pause = pacer(signal);
  let room = KEPT_ENVELOPE_BYTES;
  for (const { path: named, sha256, size } of manifest.files.toSorted((a, b) => a.size - b.size)) {
    const piece = { sha256, file: sourceOf.get(named) ?? '', offset: 0, size };
    if (size > room) break;
    await pause();
    if (seen.has(sha256) || !looksLikeText(piece)) continue;
    seen.add(sha256);
    pieces.push(piece);
    room -= size;
  }
  await keepPieces(store, pieces, signal);
}

/** A version that something still needs: all its files, or only the text that a merge may start from. */
interface Need {
  version: string;
  textOnly: boolean;
  /** The project that needs it, if it isn't a stored transfer that does. */
  dir?: string;
}

/** A peer may be working from an earlier version than the newest that it was sent. */
const RECENT_ROUNDS = 8;

function needsOfProjects(history: History): Need[] {
  const { graph, exchanges } = history;
  return allCopies(history.store).flatMap(({ dir, state: { heads, isProject } }) => {
    const own = historyOf(graph, heads);
    const related = history.descendantsOf(own);
    const shared = exchanges.filter(({ version }) => related.has(version));
    // Its peer's next changes start from one of these, and are merged from an ancestor that they share with the heads.
    const newest = new Map(shared.map((one) => [`${one.direction} ${one.peerId}`, one.version]));
    const ancestors = [...newest.values()].flatMap((version) => commonAncestors(graph, heads, [version]));
    const recent = shared.slice(-RECENT_ROUNDS).map(({ version }) => version);
    const waiting = shared.some(({ version, start }) => start && !own.has(version));
    return isProject || waiting
      ? [
          ...[...newest.values()].map((version) => ({ version, textOnly: false, dir })),
          ...[...heads, ...ancestors, ...recent].map((version) => ({ version, textOnly: true, dir })),
        ]
      : [];
  });
}

interface Wanted {
  textOnly: boolean;
  dirs: Set<string>;
}

/** The files that are needed and that no staying transfer holds, by hash. */
function neededFiles(history: History, leaving: Set<string>) {
  const staying = new Map<Exchange, TransferRecord>();
  for (const exchange of history.exchanges) {
    const dir = path.join(history.store.root, refOf(exchange));
    const record =
      !leaving.has(refOf(exchange)) && existsSync(envelopeFile({ dir })) && loadRecord(history.store, refOf(exchange));
    if (record) staying.set(exchange, record);
  }
  // Changes need their start. If a staying transfer has that version, what it needs in turn is counted for it.
  const stayingVersions = new Set(
    [...staying.keys()].filter((one) => one.start !== one.version).map((one) => one.version),
  );
  const starts = [...staying.keys()].flatMap(({ start }) => (start && !stayingVersions.has(start) ? start : []));
  const needs = [...needsOfProjects(history), ...starts.map((version): Need => ({ version, textOnly: false }))];

  const files = new Map<string, Wanted>();
  for (const version of new Set(needs.map((need) => need.version))) {
    const own = needs.filter((need) => need.version === version);
    const hashes = new Set([...(history.listOf(version)?.values() ?? [])].flatMap((entry) => fileHashOf(entry) ?? []));
    const inHistory = historyOf(history.graph, [version]);
    const mayHaveOne = mayCarry(hashes);
    for (const [exchange, record] of [...staying].reverse()) {
      if (hashes.size === 0 || !inHistory.has(exchange.version) || !mayHaveOne(exchange)) continue;
      for (const { sha256 } of readManifest(record)?.files ?? []) hashes.delete(sha256);
    }
    for (const sha256 of hashes) {
      const wanted = files.get(sha256) ?? { textOnly: true, dirs: new Set<string>() };
      for (const { textOnly, dir } of own) {
        wanted.textOnly &&= textOnly;
        if (dir !== undefined) wanted.dirs.add(dir);
      }
      files.set(sha256, wanted);
    }
  }
  return { files, versions: new Set(needs.map((need) => need.version)) };
}

/** Records what has arrived and is not in the history yet, since its manifest may be about to go or be built on. */
function learnAll(history: History, records: TransferRecord[]): void {
  const arrived = namesIn(projectsDir(history.store, 'arrived')).flatMap(
    (id) => loadRecord(history.store, `inbox/${id}`) ?? [],
  );
  for (const record of [...records, ...arrived].filter((one) => one.area === 'inbox' && !history.exchangeOf(one))) {
    const manifest = readManifest(record);
    try {
      if (manifest) learnVersion(history, record, manifest);
    } catch (error) {
      if (explain(error).kind !== 'refused') throw error;
    }
  }
}

const withKeptLocked = <T>(store: Store, work: () => Promise<T>) => withLock(lockOf(store, 'kept'), work);

/** Keeps what projects and stored transfers still need of transfers that are about to go, or to lose their envelope. */
export async function keepForProjects(
  store: Store,
  records: TransferRecord[],
  { dryRun, signal }: { dryRun?: boolean; signal?: AbortSignal } = {},
): Promise<{ keptBytes: number; projects: string[] }> {
  const history = new History(store);
  learnAll(history, records);
  const carriers = records.filter((record) => history.exchangeOf(record) && existsSync(envelopeFile(record)));
  if (carriers.length === 0) return { keptBytes: 0, projects: [] };
  return withKeptLocked(store, async () => {
    const { files, versions } = neededFiles(history, new Set(records.map(({ ref }) => ref)));
    for (const version of dryRun ? [] : versions) history.keepList(version);
    for (const sha256 of keptPieces(store).keys()) files.delete(sha256);
    const projects = new Set<string>();
    const pieces: Piece[] = [];
    for (const record of carriers) {
      const isWanted = ({ sha256, size }: Manifest['files'][number]) =>
        files.has(sha256) && !(files.get(sha256)?.textOnly && size > MOST_MERGE_BYTES);
      const paths =
        files.size > 0
          ? (readManifest(record)
              ?.files.filter(isWanted)
              .map((file) => file.path) ?? [])
          : [];
      for (const { sha256, file, size } of paths.length > 0 ? await openIfWhole(store, record, paths, signal) : []) {
        const wanted = files.get(sha256);
        const piece = { sha256, file, offset: 0, size };
        if (!wanted || (wanted.textOnly && !looksLikeText(piece))) continue;
        files.delete(sha256);
        pieces.push(piece);
        for (const dir of wanted.dirs) projects.add(dir);
      }
    }
    if (!dryRun) await keepPieces(store, pieces, signal);
    return { keptBytes: totalSize(pieces), projects: [...projects].sort() };
  });
}

/** A damaged transfer has nothing left to keep, and must still be deletable. */
function openIfWhole(store: Store, record: TransferRecord, paths: string[], signal?: AbortSignal) {
  return openStoredFiles(store, record, paths, { signal }).catch((error: unknown) => {
    if (!hasCode(error, 'record-damaged', 'no-envelope')) throw error;
    return [];
  });
}

export function bytesUnder(dir: string): number {
  let bytes = 0;
  for (const { file, isFile } of entriesUnder(dir)) if (isFile) bytes += unlessMissing(() => lstatSync(file).size) ?? 0;
  return bytes;
}

/** Gives up undoing the applies made before a time, but for those that displaced the user's own work. */
async function sweepReplaced(store: Store, before: number, dryRun: boolean): Promise<number> {
  let bytes = 0;
  for (const step of allSteps(store)) {
    const edits = partFile(step, 'edits');
    const madeAt = lstatSync(edits, { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
    if (step.status !== 'done' || madeAt > before || readEdits(step)?.edits.some(displacesWork) !== false) continue;
    bytes += bytesUnder(replacedDir(step));
    if (!dryRun) for (const gone of [edits, replacedDir(step)]) await removeTree(gone);
  }
  return bytes;
}

async function sweepPacks(history: History, dryRun: boolean): Promise<number> {
  const { store } = history;
  const packs = keptPacks(store);
  const files = packs.length > 0 ? neededFiles(history, new Set()).files : new Map<string, Wanted>();
  let bytes = 0;
  for (const { dir, pieces } of packs) {
    const isNeeded = (piece: Piece) =>
      files.has(piece.sha256) && (!files.get(piece.sha256)?.textOnly || looksLikeText(piece));
    const needed = pieces.filter(isNeeded);
    const freed = totalSize(pieces) - totalSize(needed);
    // Copying a pack to drop a small part of it would cost more than it gains.
    if (needed.length > 0 && freed <= totalSize(needed) / 4) continue;
    bytes += freed;
    if (dryRun) continue;
    await keepPieces(store, needed);
    await removeTree(dir);
  }
  return bytes;
}

/** Another process may have written a list, and be about to record it. */
const LIST_GRACE_MS = 60_000;

function sweepLists(history: History): void {
  const { store, lists, graph } = history;
  const inCopies = historyOf(
    graph,
    allCopies(store).flatMap(({ state }) => state.heads),
  );
  const stored = history.exchanges.filter((one) => existsSync(path.join(store.root, refOf(one))));
  const versions = [
    ...inCopies,
    ...needsOfProjects(history).map((need) => need.version),
    ...stored.flatMap((one) => [one.version, one.start ?? '']),
  ];
  const isRecent = (name: string) =>
    Date.now() - (lstatSync(path.join(lists.dir, name), { throwIfNoEntry: false })?.mtimeMs ?? 0) < LIST_GRACE_MS;
  const names = namesIn(lists.dir);
  const wanted = new Set(versions.flatMap((version) => history.versionOf(version)?.list ?? []));
  if (names.every((name) => wanted.has(name) || isRecent(name))) return;
  const kept = lists.chainsOf([...wanted, ...names.filter(isRecent)]);
  for (const name of names) if (!kept.has(name)) removeSync(path.join(lists.dir, name));
}

/** Removes what nothing needs any more, and with `before` the undo of older applies. Gives the bytes that this frees. */
export async function sweepProjects(
  store: Store,
  { before, dryRun = false }: { before?: number; dryRun?: boolean } = {},
) {
  const replaced = before === undefined ? 0 : await sweepReplaced(store, before, dryRun);
  if (!existsSync(projectsDir(store))) return replaced;
  return withKeptLocked(store, async () => {
    const history = new History(store);
    learnAll(history, []);
    if (!dryRun) sweepLists(history);
    return replaced + (await sweepPacks(history, dryRun));
  });
}

/** The kept bytes that each project needs, by its folder. */
export function keptBytesByProject(history: History): Map<string, number> {
  const pieces = keptPieces(history.store);
  const bytes = new Map<string, number>();
  for (const [sha256, { dirs }] of pieces.size > 0 ? neededFiles(history, new Set()).files : []) {
    for (const dir of dirs) bytes.set(dir, (bytes.get(dir) ?? 0) + (pieces.get(sha256)?.size ?? 0));
  }
  return bytes;
}
