import { rmSync, statSync } from 'node:fs';
import * as z from 'zod';
import type { Engine } from '../engine';
import { giveUp } from '../outbox/control';
import { readCatalog } from '../store/catalog';
import { findCopies } from '../store/find';
import { entriesUnder, hasKeptFiles, usersOwnFiles } from '../store/payload';
import { envelopeFile, loadRecord, type TransferRecord } from '../store/record';
import { happened, hasOpenJob, isSending, stateOf } from '../store/state';
import { withIncoming, withStaging } from '../store/store';
import { commit, removeRecord } from '../store/write';
import { misuse, refused } from '../system/errors';

const REMEMBERED = ['received', 'unpacked', 'read', 'duplicate', 'acked'];

async function remove(engine: Engine, record: TransferRecord, dispose?: Engine['discard']): Promise<void> {
  const store = engine.store();
  if (isSending(record)) await giveUp(engine, record);
  await withIncoming(engine.store(), record.transferId, async () => {
    const ref = `deleted/${record.transferId}`;
    const events = record.events.filter(({ event }) => REMEMBERED.includes(event));
    if (happened(events, 'unpacked') && !loadRecord(store, ref))
      await withStaging(store, (dir) => commit(store, { dir, ref, events }));
    await removeRecord(store, record, dispose);
  });
}

const holdsEdits = async (record: TransferRecord) => hasKeptFiles(record) || (await usersOwnFiles(record)).length > 0;

export async function deleteTransfer(engine: Engine, { id, force }: { id: string; force?: boolean }) {
  const copies = findCopies(engine.store(), id);
  if (copies.length > 1) {
    throw misuse('ambiguous-id', `There are ${copies.length} copies with this ID.`, {
      fix: `Name the one to delete: ${copies.map(({ ref }) => ref).join(' or ')}.`,
    });
  }
  const [record] = copies;
  if (!engine.discard && !force && (await holdsEdits(record))) {
    throw refused('has-edits', `${record.dir} holds files that you have edited or added.`, {
      fix: 'Move them out first, or pass `--force`.',
      params: { folder: record.dir },
    });
  }
  await remove(engine, record, engine.discard);
  return { transferId: record.transferId, deleted: true as const };
}

export const Pruned = z.object({
  pruned: z
    .array(z.string())
    .describe('The IDs of received transfers deleted, and of sent ones whose envelope was dropped'),
  kept: z.array(z.object({ transferId: z.string(), why: z.enum(['unread', 'edited', 'unsent', 'busy']) })),
  freedBytes: z.number(),
});
export type Pruned = z.infer<typeof Pruned>;

async function reasonToKeep(record: TransferRecord) {
  if (isSending(record) || hasOpenJob(record)) return 'busy';
  if (record.area === 'inbox' && !happened(record.events, 'read')) return 'unread';
  if (record.area === 'outbox' && ['packed', 'queued', 'rejected'].includes(stateOf(record))) return 'unsent';
  return (await holdsEdits(record)) ? 'edited' : undefined;
}

const sizeOf = (file: string) => statSync(file, { throwIfNoEntry: false })?.size ?? 0;

export async function prune(
  engine: Engine,
  { olderThanSeconds, dryRun }: { olderThanSeconds: number; dryRun: boolean },
): Promise<Pruned> {
  const result: Pruned = { pruned: [], kept: [], freedBytes: 0 };
  const before = Date.now() - olderThanSeconds * 1000;
  for (const { ref, at } of readCatalog(engine.store())) {
    const record = at <= before ? loadRecord(engine.store(), ref) : undefined;
    if (!record) continue;
    const sent = record.area === 'outbox';
    const files = sent
      ? [envelopeFile(record)]
      : entriesUnder(record.dir).flatMap(({ file, isFolder }) => (isFolder ? [] : file));
    const bytes = files.reduce((sum, file) => sum + sizeOf(file), 0);
    const why = await reasonToKeep(record);
    if (why) result.kept.push({ transferId: record.transferId, why });
    if (why || bytes === 0) continue;
    result.pruned.push(record.transferId);
    result.freedBytes += bytes;
    if (dryRun) continue;
    if (sent) rmSync(envelopeFile(record), { force: true });
    else await remove(engine, record);
  }
  return result;
}
