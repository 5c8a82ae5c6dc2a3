import { existsSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { type Entry, fileHashOf, type FileList, isSilent } from '../envelope/file-list';
import { folderKey, identifyFolder, knownFolders } from '../selection/folders';
import { recordsDamaged } from '../store/record';
import { lockOf, type Store } from '../store/store';
import type { Call } from '../system/call';
import { makeFolder, syncFolder } from '../system/files';
import { readJsonIfValid, writeJson } from '../system/json';
import { realPath } from '../system/links';
import { withLock } from '../system/lock';
import { historyOf } from './ancestry';
import { History, projectsDir } from './history';
import { type Table, Tables } from './tables';
import { keyOf } from './tree';

/** A path that an apply did not write, with the entry that it should have had, or none for a removal. */
const Skipped = z.object({ path: z.string(), entry: z.string().optional() });
export type Skipped = z.infer<typeof Skipped>;

/** `copy.json`, which is replaced whole. An undo puts back the one from before its apply. */
export const CopyState = z.object({
  /** The newest versions whose changes the folder holds. */
  heads: z.array(z.string()).default([]),
  skipped: z.array(Skipped).default([]),
  /** The files that an apply wrote conflict markers in, and that have not been sent since. */
  marked: z.array(z.string()).optional(),
  isProject: z.boolean().default(false),
  /** A rule made it for tasks. An agent may have set up its repository, so Git is never run there, whoever asks. */
  isTaskFolder: z.boolean().optional(),
  /** It was saved only to be sent on under its own version. Nobody works in it, so nothing is applied to it. */
  isInTransit: z.boolean().optional(),
  /** A whole folder was put here, perhaps by a sender that records no versions. */
  cameWhole: z.boolean().default(false),
  /** For each peer, the table of what came from it, and when the newest of that was sent. */
  received: z.array(z.object({ peerId: z.string(), table: z.string(), sentAt: z.string() })).default([]),
  /** Where Git stood at the last send or apply. */
  git: z.object({ branch: z.string().optional(), commit: z.string().optional() }).optional(),
  /** The apply or decline that made this state, unless the folder has been sent since. */
  lastStep: z.string().optional(),
  at: z.string().optional(),
});
export type CopyState = z.infer<typeof CopyState>;

/** A folder and its recorded state. One that doesn't exist yet has no key. */
export interface Copy {
  store: Store;
  /** A real path. */
  dir: string;
  key?: string;
  state: CopyState;
}
export type KnownCopy = Copy & { key: string };

export const copyHome = (store: Store, key: string) => projectsDir(store, 'copies', key);
export const stateFile = (store: Store, key: string) => path.join(copyHome(store, key), 'copy.json');

function readState(store: Store, key: string | undefined): CopyState {
  if (key === undefined || !existsSync(stateFile(store, key))) return CopyState.parse({});
  const state = readJsonIfValid(stateFile(store, key), CopyState);
  if (state) return state;
  throw recordsDamaged(copyHome(store, key), 'Run `waybill project forget` on the working copy, then send it whole.');
}

/** Records nothing about a folder that has no state. Of one that has, it notes where it is now. */
export function openCopy(store: Store, dir: string): Copy {
  const key = existsSync(dir) ? folderKey(dir) : undefined;
  if (key !== undefined && existsSync(stateFile(store, key))) identifyFolder(store, dir);
  return { store, dir, key, state: readState(store, key) };
}

/** For a folder that exists, and is about to get a state. */
export const registerCopy = (copy: Copy): KnownCopy => ({ ...copy, key: identifyFolder(copy.store, copy.dir).key });

export function makeCopyHome({ store, key }: KnownCopy): string {
  const home = copyHome(store, key);
  if (makeFolder(home)) for (const dir of [path.dirname(home), projectsDir(store), store.root]) syncFolder(dir);
  return home;
}

export function writeState(copy: KnownCopy, state: CopyState): void {
  const home = makeCopyHome(copy);
  writeJson(stateFile(copy.store, copy.key), state);
  syncFolder(home);
}

/** Every folder that has a state, where it was last seen. One whose state is damaged is passed over. */
export function allCopies(store: Store): (KnownCopy & { isPresent: boolean })[] {
  return knownFolders(store).flatMap((folder) => {
    const state = readJsonIfValid(stateFile(store, folder.key), CopyState);
    return state ? { ...folder, store, state } : [];
  });
}

/** The working copies whose history meets that of a version, present or not. */
export function copiesMeeting(history: History, version: string) {
  const theirs = historyOf(history.graph, [version]);
  return allCopies(history.store).filter(({ state }) =>
    [...historyOf(history.graph, state.heads)].some((one) => theirs.has(one)),
  );
}

/** Runs `work` alone on a folder, whichever peer it is about. `dir` is a real path. */
export const withFolder = <T>(store: Store, dir: string, { signal }: Call, work: () => Promise<T>): Promise<T> =>
  withLock(lockOf(store, `copy-${keyOf(dir)}`), work, signal);

/** The lists of a folder's heads, as far as they are still kept. */
export const headLists = (history: History, { state }: Copy): FileList[] =>
  state.heads.flatMap((head) => history.listOf(head) ?? []);

export function pathsIn(lists: FileList[]): Set<string> {
  return new Set(lists.flatMap((list) => [...list].flatMap(([file, entry]) => (isSilent(entry) ? [] : file))));
}

/** The files and links of a folder's newest versions. */
export const pathsInHeads = (store: Store, dir: string): string[] => [
  ...pathsIn(headLists(new History(store), openCopy(store, realPath(dir)))),
];

/** What one peer's transfers did to a path: the entry that the peer gave it last, and those that it had before. */
export interface Received {
  entry?: Entry;
  before: (Entry | undefined)[];
}

/** Enough to tell that a switch of branch takes back several rounds. */
const MOST_BEFORE = 8;

const decodeReceived = (row: string): Received => {
  const [entry, ...before] = row.split('\t').map((field) => (field || undefined) as Entry | undefined);
  return { entry, before };
};

/** What came from one peer into one folder, by path. */
export class ReceivedFrom {
  readonly sentAt?: string;
  private readonly name?: string;
  private readonly tables?: Tables;
  private readonly table: Table;

  constructor(
    copy: Copy,
    private readonly peerId: string,
  ) {
    const own = copy.state.received.find((one) => one.peerId === peerId);
    this.sentAt = own?.sentAt;
    this.name = own?.table;
    this.tables = copy.key === undefined ? undefined : receivedTables(copy.store, copy.key);
    this.table = (own && this.tables?.read(own.table)) ?? new Map();
  }

  at(file: string): Received | undefined {
    const row = this.table.get(file);
    return row === undefined ? undefined : decodeReceived(row);
  }

  /** The hash of each file as it came. */
  hashes(): Map<string, string> {
    const hashes = new Map<string, string>();
    for (const [file, row] of this.table) {
      const sha256 = fileHashOf(row.split('\t', 1)[0] as Entry);
      if (sha256) hashes.set(file, sha256);
    }
    return hashes;
  }

  /** Stores the table with more in it, under a step's ID, and gives the state's new `received`. */
  extend(copy: KnownCopy, step: { id: string; sentAt: string }, news: Map<string, Received>): CopyState['received'] {
    if (news.size === 0) return copy.state.received;
    const table = new Map(this.table);
    for (const [file, { entry, before }] of news) {
      const all = [...new Set([...before, ...(this.at(file)?.before ?? [])])].slice(0, MOST_BEFORE);
      table.set(file, [entry, ...all].join('\t'));
    }
    (this.tables ?? receivedTables(copy.store, copy.key)).write(step.id, table, this.name);
    const sentAt = this.sentAt && Date.parse(this.sentAt) > Date.parse(step.sentAt) ? this.sentAt : step.sentAt;
    const others = copy.state.received.filter(({ peerId }) => peerId !== this.peerId);
    return [...others, { peerId: this.peerId, table: step.id, sentAt }];
  }
}

const receivedTables = (store: Store, key: string) => new Tables(path.join(copyHome(store, key), 'received'));

export const isTaskFolder = ({ state }: Copy, { caller }: Call) => state.isTaskFolder === true || caller === 'rule';

/** In a task's folder the heads stand in for Git's index. */
export const trackedWithoutGit = (history: History, copy: Copy, call: Call) =>
  isTaskFolder(copy, call) ? pathsIn(headLists(history, copy)) : undefined;

/** What the rules for a send need to know of a folder. */
export function scopeOf(history: History, copy: Copy, received: ReceivedFrom, peerId: string, call: Call) {
  return { peerId, fromPeer: received.hashes(), tracked: trackedWithoutGit(history, copy, call) };
}
