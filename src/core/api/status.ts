import { existsSync } from 'node:fs';
import * as z from 'zod';
import { unattendedPeers } from '../daemon/rule-checks';
import type { Engine } from '../engine';
import { describeRows, FILTERS } from '../history/list';
import { roughStoreSize } from '../history/size';
import { moveProblems } from '../peers/moves';
import { describeSelf } from '../peers/overview';
import { learnSelf } from '../peers/reach';
import { describeRequests, RequestView } from '../peers/requests';
import { type Peer, Via } from '../settings/schema';
import { isPaired, pairingWith } from '../settings/trust';
import { type CatalogRow, readCatalog } from '../store/catalog';
import { dueRecords } from '../store/due';
import { loadRecord, type TransferRecord } from '../store/record';
import { hasOpenJob, isPlain, isRunOpen, isSending, runOf, stateOf } from '../store/state';
import type { Store } from '../store/store';
import { describeTransfer, Transfer } from '../store/transfer';
import { isWatched } from '../store/watchers';
import type { Call } from '../system/call';
import { FixableProblem, problemOf } from '../system/errors';
import { fullPath } from '../system/files';
import { listProjects } from '../workcopy/projects';

/* How things stand, at a glance. It collects nothing and dials no peer, so it is quick and changes no transfer. */

const SHOWN = 5;
/** A send or a run that the peer has not reported on within so many later sends is not looked for. */
const RECENT_SENDS = 200;

const Some = z.object({
  count: z.number(),
  newest: z.array(Transfer).describe(`At most ${SHOWN}, without their lists of files`),
});

const PeerStatus = z.object({
  name: z.string(),
  node: z.string(),
  via: Via,
  online: z.boolean().optional().describe('By Tailscale’s word, or whether its folder is there. Absent if unknown'),
  paired: z.boolean(),
});

export const Status = z.discriminatedUnion('setUp', [
  z.object({ setUp: z.literal(false) }),
  z.object({
    setUp: z.literal(true),
    self: z.object({ name: z.string(), node: z.string() }),
    peers: z.array(PeerStatus),
    unread: Some,
    queued: Some.describe('Sends that have yet to leave'),
    unconfirmed: Some.describe('Sends that were handed off, and that the peer has yet to confirm'),
    running: Some.describe('Transfers that a rule is at or has yet to start on, here or at the peer'),
    repliesWaiting: z
      .array(z.object({ dir: z.string(), transferIds: z.array(z.string()) }))
      .describe('Working copies with received changes that are neither applied nor declined'),
    quarantined: z.number(),
    watcherRunning: z.boolean(),
    store: z.object({ dir: z.string(), bytes: z.number(), transfers: z.number() }),
    requests: z.array(RequestView),
    problems: z.array(FixableProblem),
  }),
]);
export type Status = z.infer<typeof Status>;

async function peersOf(engine: Engine) {
  const { peers } = engine.settings.read();
  const problems: FixableProblem[] = [];
  const machines = peers.some(({ via }) => via !== 'folder')
    ? await learnSelf(engine)
        .then(() => engine.tailscale.machines())
        .catch((error: unknown) => void problems.push(problemOf(error)))
    : undefined;
  const isOnline = ({ folder, node, nodeId }: Peer) =>
    folder
      ? existsSync(fullPath(folder))
      : machines?.some((machine) => machine.online && (nodeId ? machine.nodeId === nodeId : machine.node === node));
  const statuses = peers.map((peer) => {
    const { name, node, via } = peer;
    const pairing = pairingWith(engine.trust.read(), peer.id);
    return { name, node, via, online: isOnline(peer), paired: isPaired(pairing) };
  });
  return { peers: statuses, problems: [...problems, ...moveProblems(engine), ...unattendedPeers(engine)] };
}

const withoutLists = (transfer: Transfer): Transfer => ({ ...transfer, files: [], omitted: [], removed: undefined });

function someOf(store: Store, records: TransferRecord[]) {
  const newest = records.toSorted((a, b) => b.transferId.localeCompare(a.transferId)).slice(0, SHOWN);
  return { count: records.length, newest: newest.map((record) => withoutLists(describeTransfer(store, record))) };
}

function recentSends(store: Store, catalog: CatalogRow[]): TransferRecord[] {
  const recent = catalog.filter(FILTERS.sent).slice(0, RECENT_SENDS);
  return recent.flatMap(({ ref }) => loadRecord(store, ref) ?? []);
}

const isUnconfirmed = (record: TransferRecord) => stateOf(record) === 'handedOff' && !isPlain(record.events);

export async function status(engine: Engine, _: unknown, { signal }: Call): Promise<Status> {
  if (!engine.settings.exists()) return { setUp: false };
  const store = engine.store();
  const [network, bytes] = await Promise.all([peersOf(engine), roughStoreSize(store, signal)]);
  const { projects } = listProjects(engine);
  const catalog = readCatalog(store);
  const unread = catalog.filter(FILTERS.unread);
  const due = dueRecords(store, ['inbox', 'outbox']);
  const sent = recentSends(store, catalog);
  return {
    setUp: true,
    self: describeSelf(engine),
    ...network,
    unread: { count: unread.length, newest: describeRows(store, unread.slice(0, SHOWN)).map(withoutLists) },
    queued: someOf(store, due.filter(isSending)),
    unconfirmed: someOf(store, sent.filter(isUnconfirmed)),
    running: someOf(store, [...due.filter(hasOpenJob), ...sent.filter((record) => isRunOpen(runOf(record)))]),
    repliesWaiting: projects.flatMap(({ dir, exists, waiting }) =>
      exists && waiting.length > 0 ? { dir, transferIds: waiting } : [],
    ),
    quarantined: catalog.filter(FILTERS.quarantine).length,
    watcherRunning: isWatched(engine),
    store: {
      dir: store.root,
      bytes: projects.reduce((sum, project) => sum + project.bytes, bytes),
      transfers: catalog.length,
    },
    requests: describeRequests(engine),
  };
}
