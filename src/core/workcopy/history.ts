import { appendFileSync, readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { type FileList, hashList, versionId } from '../envelope/file-list';
import type { Version } from '../envelope/project';
import { listAfter } from '../envelope/version';
import { peerWithId } from '../settings/schema';
import { loadRecord, readManifest, type TransferRecord } from '../store/record';
import type { Store } from '../store/store';
import { makeFolder, syncFolder } from '../system/files';
import { parseLines } from '../system/json';
import { type Graph, historyOf } from './ancestry';
import { Tables } from './tables';

/*
 * All that the store knows of versions. Nothing is kept in a working copy itself.
 *
 *   projects/history.jsonl    a line for each transfer that carried a version, only ever appended to
 *   projects/lists/<hash>     file lists
 *   projects/copies/<key>/    a working copy's heads, and its applies (copy.ts, journal.ts)
 *   projects/kept/<name>/     bytes that outlive their transfers (kept.ts)
 */

export const projectsDir = (store: Pick<Store, 'root'>, ...parts: string[]) =>
  path.join(store.root, 'projects', ...parts);

/** A transfer that carried a version. A later line for the same transfer replaces the earlier one. */
const Exchange = z.object({
  transferId: z.string(),
  direction: z.enum(['in', 'out']),
  peerId: z.string(),
  /** Its sender is not proven, so the ancestry that it states does not count. */
  isClaimed: z.boolean().optional(),
  version: z.string(),
  start: z.string().optional(),
  /** The version itself and the ancestors that the manifest listed, but for those that earlier lines have. */
  versions: z.array(z.object({ list: z.string(), parents: z.array(z.string()) })),
  /** How the hashes of its files begin, if they are few. It saves opening every manifest to find one file. */
  carries: z.array(z.string()).optional(),
  /** Sent: the key of the working copy that it left. */
  copy: z.string().optional(),
  /** Sent, and since deleted here: whether the peer had verified it by then. */
  wasVerified: z.boolean().optional(),
  /** Sent: the peer lacked its start, and asked for the version whole. */
  isWantedWhole: z.boolean().optional(),
});
export type Exchange = z.infer<typeof Exchange>;

const logFile = (store: Store) => projectsDir(store, 'history.jsonl');

export const refOf = ({ direction, transferId }: Exchange) => `${direction}box/${transferId}`;

type Line = Exchange & { ids: string[] };

const withIds = (exchange: Exchange): Line => ({ ...exchange, ids: exchange.versions.map(versionId) });

/** A process that stays parses each line once. */
let parsed: { stamp: string; bytes: number; lines: Line[] } | undefined;

function readLog(file: string): Line[] {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats) return [];
  const stamp = `${file} ${stats.ino} ${stats.birthtimeMs}`;
  if (parsed?.stamp !== stamp || parsed.bytes > stats.size) parsed = { stamp, bytes: 0, lines: [] };
  if (parsed.bytes < stats.size) {
    const added = readFileSync(file).subarray(parsed.bytes);
    const whole = added.subarray(0, added.lastIndexOf('\n') + 1);
    parsed.lines = parsed.lines.concat(parseLines(whole.toString(), Exchange).map(withIds));
    parsed.bytes += whole.length;
  }
  return parsed.lines;
}

/** The history as one operation sees it, with the file lists that it has read. */
export class History {
  readonly lists: Tables;
  /** By ref, oldest first. */
  private readonly byRef = new Map<string, Exchange>();
  /** In the order in which they were first heard of, each with the proven peers that it was exchanged with. */
  private readonly nodes = new Map<string, Version & { peers: Set<string> }>();
  private readonly listsInManifests = new Map<string, FileList>();

  constructor(readonly store: Store) {
    this.lists = new Tables(projectsDir(store, 'lists'));
    for (const line of readLog(logFile(store))) this.take(line);
  }

  /** A parent counts only if it was exchanged with a peer that its child was, so no peer can name another's version. */
  readonly graph: Graph = (id) => {
    const { parents = [], peers = [] } = this.nodes.get(id) ?? {};
    return parents.filter((parent) => [...peers].some((peer) => this.nodes.get(parent)?.peers.has(peer)));
  };

  versionOf(id: string): Version | undefined {
    const node = this.nodes.get(id);
    return node && { list: node.list, parents: node.parents };
  }

  /** Oldest first. */
  get versions(): string[] {
    return [...this.nodes.keys()];
  }

  /** These versions and all that were made from them. */
  descendantsOf(versions: Iterable<string>): Set<string> {
    const children = new Map<string, string[]>();
    for (const id of this.nodes.keys()) {
      for (const parent of this.graph(id)) children.set(parent, [...(children.get(parent) ?? []), id]);
    }
    return historyOf((id) => children.get(id) ?? [], versions);
  }

  /** Oldest first. */
  get exchanges(): Exchange[] {
    return [...this.byRef.values()];
  }

  exchangeOf({ ref }: Pick<TransferRecord, 'ref'>): Exchange | undefined {
    return this.byRef.get(ref);
  }

  /** Undefined if it is gone. A whole folder's list is in its manifest, so that is stored only once it is built on. */
  listOf(id: string): FileList | undefined {
    const hash = this.nodes.get(id)?.list;
    if (hash === undefined) return undefined;
    const known = (this.lists.read(hash) as FileList | undefined) ?? this.listsInManifests.get(hash);
    if (known) return known;
    for (const exchange of this.exchanges.filter(({ version, start }) => version === id && !start)) {
      const record = loadRecord(this.store, refOf(exchange));
      const manifest = record && readManifest(record);
      const list = manifest?.project && listAfter(manifest, manifest.project);
      if (list && hashList(list) === hash) return this.listsInManifests.set(hash, list).get(hash);
    }
    return undefined;
  }

  /** Makes a version's list outlive its manifest. `near` is a version whose list is much the same. */
  keepList(id: string, near?: string): void {
    const hash = this.nodes.get(id)?.list;
    const list = this.listOf(id);
    if (hash && list) this.lists.write(hash, list, near && this.nodes.get(near)?.list);
  }

  /** Durably. The line starts with a line break, so one that a crash tore spoils no other. */
  add(stated: Exchange): void {
    // A peer whose acks never arrive is sent the whole ancestry each time.
    const isNews = (version: Version) => !this.nodes.get(versionId(version))?.peers.has(stated.peerId);
    const exchange = {
      ...stated,
      versions: stated.isClaimed ? stated.versions.slice(0, 1) : stated.versions.filter(isNews),
    };
    const isNew = makeFolder(projectsDir(this.store));
    appendFileSync(logFile(this.store), `\n${JSON.stringify(exchange)}\n`, { flush: true });
    if (isNew) syncFolder(this.store.root);
    if (this.byRef.size === 0) syncFolder(projectsDir(this.store));
    this.take(withIds(exchange));
  }

  private take({ ids, ...line }: Line): void {
    // A peer that was removed and added again carries on from what it had under its earlier ID.
    const exchange = { ...line, peerId: peerWithId(this.store.peers, line.peerId)?.id ?? line.peerId };
    // The request is news of its own time, and so takes its place in the order.
    if (exchange.isWantedWhole && !this.byRef.get(refOf(exchange))?.isWantedWhole) this.byRef.delete(refOf(exchange));
    this.byRef.set(refOf(exchange), exchange);
    for (const [at, version] of [...exchange.versions.entries()].reverse()) {
      const id = ids[at] ?? '';
      const node = this.nodes.get(id) ?? { ...version, peers: new Set<string>() };
      if (!exchange.isClaimed) node.peers.add(exchange.peerId);
      this.nodes.set(id, node);
    }
  }
}
