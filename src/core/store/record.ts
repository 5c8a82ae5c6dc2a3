import { existsSync, statSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { type Manifest, Party } from '../envelope/manifest';
import { StoredManifest } from '../envelope/parse';
import { Identity, Refusal } from '../envelope/refusal';
import { peerWithId } from '../settings/schema';
import { refused } from '../system/errors';
import { namesIn } from '../system/files';
import { readJsonIfValid } from '../system/json';
import { strictStampOf } from '../system/stamp';
import type { Store } from './store';
import { lastEvent, readTimeline, type TimelineEvent } from './timeline';

const arrival = {
  transferId: z.string(),
  envelopeSha256: z.string(),
  receivedAt: z.string(),
  /** Where it was collected: a path, or `taildrop:NAME`. */
  source: z.string(),
};

/** `receipt.json`: what was known when the transfer was admitted. It is never rewritten. */
export const Receipt = z.object({
  ...arrival,
  sender: Party,
  recipient: Party,
  identity: Identity,
  identityNote: z.string(),
  signer: z.string().optional(),
  checks: z.array(z.string()),
  /** Manifest path to stored path, for names that this system can't store. */
  renamed: z.record(z.string(), z.string()),
});
export type Receipt = z.infer<typeof Receipt>;

/** `report.json`: why an envelope is in quarantine. */
export const Report = z.object({
  ...arrival,
  fileName: z.string(),
  ...Refusal.shape,
  signature: z
    .enum(['pinned', 'unpinned', 'invalid', 'none', 'unchecked'])
    .optional()
    .describe('What the checks had found out about its signature when they stopped. 0.2 did not record it'),
});
export type Report = z.infer<typeof Report>;

/** `deleted` holds only timelines, so that a deleted transfer arriving again is still a duplicate. */
export type Area = 'inbox' | 'outbox' | 'quarantine' | 'deleted';
export const LISTED_AREAS: Area[] = ['inbox', 'outbox', 'quarantine'];
export const INCOMING_AREAS: Area[] = ['inbox', 'quarantine', 'deleted'];

/** A transfer's folder. Its `ref` is its path in the store: `inbox/<id>`, or `quarantine/<id>.<copy>`. */
export interface TransferRecord {
  ref: string;
  area: Area;
  transferId: string;
  dir: string;
  events: TimelineEvent[];
  /** The other side. None for a stranger; a peer that was removed keeps its ID. */
  peerId: string | undefined;
  /** Its name today, or the one that it had then if it is no longer a peer. */
  peer: string;
}

const REF = /^(inbox|outbox|quarantine|deleted)\/([0-9a-f-]{36})(\.\w+)?$/;

export function parseRef(ref: string): { area: Area; transferId: string } | undefined {
  const [, area, transferId] = REF.exec(ref) ?? [];
  return transferId ? { area: area as Area, transferId } : undefined;
}

/** One ID may have several refused copies, told apart by hash. Only one copy can have been admitted and taken back. */
export const refusedRef = (transferId: string, sha256: string) => `quarantine/${transferId}.${sha256.slice(0, 12)}`;
export const manualRef = (transferId: string) => `quarantine/${transferId}.manual`;

/** May include a stranger such as `.DS_Store`, which {@link loadRecord} then finds to be no record. */
export const listRefs = (store: Pick<Store, 'root'>, areas: Area[] = LISTED_AREAS) =>
  areas.flatMap((area) => namesIn(path.join(store.root, area)).map((name) => `${area}/${name}`));

function recordedPeerId(events: TimelineEvent[], name: string | undefined): string | undefined {
  const stated = events.findLast((entry) => 'peerId' in entry && entry.peerId !== undefined);
  if (stated && 'peerId' in stated) return stated.peerId ?? undefined;
  // Format 1 marks a stranger on the refusal.
  const latest = lastEvent(events, 'quarantined', 'unpacked');
  return latest?.event === 'quarantined' && latest.stranger ? undefined : name;
}

export function recordAt(
  store: Store,
  place: Pick<TransferRecord, 'ref' | 'area' | 'transferId'>,
  events = readTimeline(path.join(store.root, place.ref)),
): TransferRecord {
  const dir = path.join(store.root, place.ref);
  const name = envelopeFacts({ dir, events })?.peer;
  const peerId = recordedPeerId(events, name);
  const peer = peerWithId(store.peers, peerId);
  return { ...place, dir, events, peerId: peer?.id ?? peerId, peer: peer?.name ?? name ?? 'unknown' };
}

export function loadRecord(store: Store, ref: string): TransferRecord | undefined {
  const parsed = parseRef(ref);
  return parsed && existsSync(path.join(store.root, ref)) ? recordAt(store, { ref, ...parsed }) : undefined;
}

/** The record of an incoming transfer that was once admitted, wherever it is now. */
export function loadAdmitted(store: Store, transferId: string): TransferRecord | undefined {
  return (
    loadRecord(store, `inbox/${transferId}`) ??
    loadRecord(store, manualRef(transferId)) ??
    loadRecord(store, `deleted/${transferId}`)
  );
}

/** A sent envelope up to this size is kept once the peer has verified it, and that peer counts on this. */
export const KEPT_ENVELOPE_BYTES = 64 * 2 ** 20;

type Folder = Pick<TransferRecord, 'dir'>;
export const envelopeFile = ({ dir }: Folder) => path.join(dir, 'envelope.zip');
export const payloadDir = ({ dir }: Folder) => path.join(dir, 'payload');
export const manifestFile = ({ dir }: Folder) => path.join(dir, 'manifest.json');
export const receiptFile = ({ dir }: Folder) => path.join(dir, 'receipt.json');
export const reportFile = ({ dir }: Folder) => path.join(dir, 'report.json');

/** Parsing a manifest of 25,000 files takes 0.1 s, and a `save` or an `apply` asks for it several times. */
const SHARE_FROM_FILES = 1000;
let lastLarge: { file: string; stamp: string; manifest: WeakRef<Manifest> } | undefined;

const stampAt = (file: string) => strictStampOf(statSync(file, { throwIfNoEntry: false }));

/** Callers must not change it: a large one is shared for as long as any of them holds it and its file is unchanged. */
export function readManifest(folder: Folder): Manifest | undefined {
  const file = manifestFile(folder);
  const shared = lastLarge?.file === file && lastLarge.stamp === stampAt(file) && lastLarge.manifest.deref();
  if (shared) return shared;
  const manifest = readJsonIfValid(file, StoredManifest);
  if (manifest) shareManifest(folder, manifest);
  return manifest;
}

/** Spares the next {@link readManifest} of this folder its parsing. It must be what the folder's file says. */
export function shareManifest(folder: Folder, manifest: Manifest): void {
  if (manifest.files.length < SHARE_FROM_FILES) return;
  const file = manifestFile(folder);
  lastLarge = { file, stamp: stampAt(file), manifest: new WeakRef(manifest) };
}

export const readReceipt = (folder: Folder) => readJsonIfValid(receiptFile(folder), Receipt);
export const readReport = (folder: Folder) => readJsonIfValid(reportFile(folder), Report);

/** The other side's name and the envelope's hash. The timeline has them; the receipt stands in if that is damaged. */
export function envelopeFacts(
  record: Pick<TransferRecord, 'dir' | 'events'>,
): { peer: string; envelopeSha256: string } | undefined {
  const stated = lastEvent(record.events, 'received', 'packed', 'readdressed');
  if (stated) return stated;
  const receipt = readReceipt(record);
  return receipt && { peer: receipt.sender.name, envelopeSha256: receipt.envelopeSha256 };
}

export const recordsDamaged = (folder: string, fix?: string) =>
  refused('record-damaged', `The records in ${folder} are damaged.`, { fix, params: { folder } });

export function requireManifest(record: TransferRecord) {
  const manifest = readManifest(record);
  if (!manifest) throw recordsDamaged(record.dir);
  return manifest;
}
