import { hash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { v7 as uuid } from 'uuid';
import type { Engine } from '../engine';
import { hashFile } from '../envelope/hash';
import { totalSize } from '../envelope/manifest';
import { pack, type SourceFile } from '../envelope/pack';
import { hasGoodEnvelope } from '../store/payload';
import { loadAdmitted, type TransferRecord } from '../store/record';
import { type Store, withStaging } from '../store/store';
import { refused } from '../system/errors';
import { makeFolder, requireSpace, unlessMissing } from '../system/files';
import { isLarge } from '../system/scheduler';
import { formatBytes } from '../text/format';
import { plainNames } from '../transport/plain-names';
import type { Arrival } from '../transport/transport';
import { type Intake, intake } from './intake';
import { type PlainArrival, setFate, withoutNumber } from './sightings';

/* Taking in files that came with no envelope. They are wrapped in one here, and then go the way of any other arrival. */

/** Taildrop doesn't say who sent a file, and a manifest must name someone. */
const SENDER = { name: 'taildrop', node: 'unknown' };

interface Copied {
  arrival: PlainArrival;
  source: string;
  sha256: string;
  /** The transfer that has this very file already. */
  storedIn?: TransferRecord;
}

/** Names the transfer that took a file in, so that the source of one that was cut off is no second transfer. */
const claimFile = (store: Store, { arrival, sha256 }: Copied) =>
  path.join(store.indexDir, 'taken', hash('sha1', `${withoutNumber(arrival.name)}\n${sha256}`));

/** Only a transfer that still has good bytes counts. `checked` spares hashing one envelope for each of its files. */
async function transferWith(store: Store, copied: Copied, checked: Map<string, boolean>) {
  const transferId = unlessMissing(() => readFileSync(claimFile(store, copied), 'utf8'));
  const record = transferId ? loadAdmitted(store, transferId) : undefined;
  if (!record) return undefined;
  if (!checked.has(record.ref)) checked.set(record.ref, await hasGoodEnvelope(record));
  return checked.get(record.ref) ? record : undefined;
}

/** One that has gone meanwhile, as to `tailscale file get`, is left out. */
async function copyAll(store: Store, files: PlainArrival[], dir: string, onProgress?: (bytes: number) => void) {
  const copies: Copied[] = [];
  const checked = new Map<string, boolean>();
  let before = 0;
  for (const [index, arrival] of files.entries()) {
    const source = path.join(dir, String(index));
    if (await arrival.copyTo(source, (bytes) => onProgress?.(before + bytes))) {
      const copied = { arrival, source, sha256: await hashFile(source) };
      copies.push({ ...copied, storedIn: await transferWith(store, copied, checked) });
    }
    before += arrival.size;
  }
  return copies;
}

/**
 * Removes a stored file from Taildrop's inbox; one in Downloads is the user's, and stays. The inbox deletes by name, and
 * another program may have let a second file have that name, so a small one is read again. A large one's size tells.
 */
async function removeSource(store: Store, { arrival, sha256 }: Copied): Promise<void> {
  const isSame = async (dir: string) =>
    (await arrival.copyTo(path.join(dir, 'again'))) && (await hashFile(path.join(dir, 'again'))) === sha256;
  const isInInbox = !path.isAbsolute(arrival.location);
  if (isInInbox && (isLarge(arrival.size) || (await withStaging(store, isSame)))) await arrival.remove();
  setFate(arrival, 'taken');
}

/** Takes files in as one transfer, but for those that a transfer has already. Gives what became of each part. */
export async function takeInPlain(engine: Engine, files: PlainArrival[], signal: AbortSignal): Promise<Intake[]> {
  const store = engine.store();
  const { name, node, maxUnpackedBytes } = engine.settings.read();
  const transferId = uuid();
  const size = totalSize(files);
  if (size > maxUnpackedBytes) {
    const params = { size: formatBytes(size), limit: formatBytes(maxUnpackedBytes) };
    throw refused('too-large', `It has ${params.size}, and the limit is ${params.limit}.`, {
      fix: 'Raise it with `waybill config maxUnpackedBytes SIZE`, or fetch it with `tailscale file get`.',
      params,
    });
  }
  requireSpace(store.root, 2 * size);
  let copies: Copied[] = [];

  const wrap: Arrival['copyTo'] = (file, onProgress) =>
    withStaging(store, async (dir) => {
      copies = await copyAll(store, files, dir, onProgress);
      const fresh = copies.filter(({ storedIn }) => !storedIn);
      if (fresh.length === 0) return false;
      const names = plainNames(fresh.map(({ arrival }) => arrival.name));
      const entries = fresh.map(({ arrival, source }, index): SourceFile => {
        return { path: names[index] ?? '', source, size: arrival.size };
      });
      await pack(
        { transferId, createdAt: new Date().toISOString(), sender: SENDER, recipient: { name, node } },
        { files: entries, folders: [], omitted: [] },
        { file, key: engine.key(), maxUnpackedBytes, signal },
      );
      makeFolder(path.join(store.indexDir, 'taken'));
      for (const copied of fresh) writeFileSync(claimFile(store, copied), transferId);
      return true;
    });

  async function remove(): Promise<void> {
    for (const copied of copies) await removeSource(store, copied);
  }

  const location = files.map((file) => file.location).join(', ');
  const arrival = { name: '', size, location, isGrowing: () => Promise.resolve(false), copyTo: wrap, remove };
  const waiting = { arrival, name: { sender: SENDER.name, recipient: name, transferId }, plain: true };
  const outcome = await intake(engine, waiting, { signal, acknowledge: () => undefined });
  if (outcome.fate === 'gone') await remove();
  const earlier = new Map(copies.flatMap(({ storedIn }) => (storedIn ? [[storedIn.ref, storedIn] as const] : [])));
  return [outcome, ...[...earlier.values()].map((record) => ({ fate: 'duplicate', record }) as const)];
}
