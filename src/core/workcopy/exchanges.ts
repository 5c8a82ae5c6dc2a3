import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { versionId } from '../envelope/file-list';
import type { Manifest } from '../envelope/manifest';
import { MOST_ANCESTORS, type Project, type Version } from '../envelope/project';
import { loadRecord, type TransferRecord } from '../store/record';
import { identityOf, isConfirmed, stateOf } from '../store/state';
import type { Store } from '../store/store';
import { makeFolder } from '../system/files';
import { historyOf } from './ancestry';
import { type Exchange, History, projectsDir, refOf } from './history';

/* What a peer is known to hold, by having sent it or verified it. */

const MOST_HINTS = 50;
const HINT_LENGTH = 8;

export function exchangeFor(
  { transferId, files }: Pick<Manifest, 'transferId' | 'files'>,
  { version, start, list, parents, ancestors }: Project,
  facts: Pick<Exchange, 'direction' | 'peerId' | 'isClaimed' | 'copy'>,
): Exchange {
  const carries = files.length > MOST_HINTS ? undefined : files.map(({ sha256 }) => sha256.slice(0, HINT_LENGTH));
  return { transferId, ...facts, version, start, versions: [{ list, parents }, ...ancestors], carries };
}

/** Tells whether a transfer may have a file with one of these hashes. */
export function mayCarry(hashes: Iterable<string>): (exchange: Exchange) => boolean {
  const hints = new Set([...hashes].map((sha256) => sha256.slice(0, HINT_LENGTH)));
  return ({ carries }) => carries?.some((hint) => hints.has(hint)) ?? true;
}

const isVerified = (sent: TransferRecord) => isConfirmed(sent.events) && identityOf(sent) === 'proven';

/** A send counts by its present state, so a cancel, a rejection or a resend needs no bookkeeping. */
function whereabouts(store: Store, exchange: Exchange): 'there' | 'onItsWay' | undefined {
  if (exchange.direction === 'in') return exchange.isClaimed ? undefined : 'there';
  if (exchange.isWantedWhole) return undefined;
  const record = loadRecord(store, refOf(exchange));
  if (record ? isVerified(record) : exchange.wasVerified) return 'there';
  return record && !['cancelled', 'rejected', 'failed'].includes(stateOf(record)) ? 'onItsWay' : undefined;
}

/** Fixes what became of a send before its record is deleted. */
export function closeSend(store: Store, sent: TransferRecord): void {
  if (!isVerified(sent)) return;
  const history = new History(store);
  const exchange = history.exchangeOf(sent);
  if (exchange && !exchange.wasVerified) history.add({ ...exchange, wasVerified: true });
}

export const wantedDir = (store: Store) => projectsDir(store, 'wanted');

/** Records that a peer lacks the start of the changes that it was sent. The next pass sends their version whole. */
export function noteWholeWanted(store: Store, sent: TransferRecord): void {
  const history = new History(store);
  const exchange = history.exchangeOf(sent);
  // Every later ack repeats the request.
  if (!exchange?.start || exchange.isWantedWhole) return;
  makeFolder(wantedDir(store));
  writeFileSync(path.join(wantedDir(store), sent.transferId), '');
  history.add({ ...exchange, isWantedWhole: true });
}

/** What one peer has of one folder's history. */
export class PeerKnowledge {
  /** Newest first. */
  private readonly byVersion = new Map<string, Exchange[]>();
  private readonly inHistory: Set<string>;

  constructor(
    private readonly history: History,
    peerId: string,
    heads: string[],
  ) {
    this.inHistory = historyOf(history.graph, heads);
    for (const exchange of history.exchanges.filter((one) => one.peerId === peerId).reverse()) {
      // A peer that lacked one start may have lost everything, so nothing from before that counts.
      if (exchange.isWantedWhole && this.inHistory.has(exchange.version)) break;
      this.byVersion.set(exchange.version, [...(this.byVersion.get(exchange.version) ?? []), exchange]);
    }
  }

  /** The transfer by which this very version is there, or else on its way. */
  carrierOf(version: string): Exchange | undefined {
    return this.find(version, 'there') ?? this.find(version, 'onItsWay');
  }

  /** Where changes start: the newest version that the peer holds, or else a whole send that is still on its way. */
  start(): Exchange | undefined {
    const newestFirst = this.history.versions.filter((version) => this.inHistory.has(version)).reverse();
    for (const where of ['there', 'onItsWay'] as const) {
      for (const version of newestFirst) {
        const exchange = this.find(version, where);
        if (exchange && (where === 'there' || !exchange.start) && this.history.listOf(version)) return exchange;
      }
    }
    return undefined;
  }

  /** What a manifest lists: the ancestors back to those that the peer holds, or else to the first. `unrecorded` are new ones. */
  ancestorsToList(parents: string[], unrecorded: Version[] = []): Version[] {
    const added = new Map(unrecorded.map((version) => [versionId(version), version]));
    const unheard = new Map<string, Version>();
    const reached = new Set(parents);
    for (const id of reached) {
      const version = added.get(id) ?? this.history.versionOf(id);
      if (!version || this.find(id, 'there')) continue;
      if (unheard.size === MOST_ANCESTORS) break;
      unheard.set(id, version);
      for (const parent of added.get(id)?.parents ?? this.history.graph(id)) reached.add(parent);
    }
    return [...unheard.values()];
  }

  private find(version: string, where: 'there' | 'onItsWay'): Exchange | undefined {
    return this.byVersion.get(version)?.find((exchange) => whereabouts(this.history.store, exchange) === where);
  }
}
