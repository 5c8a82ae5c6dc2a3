import { lstatSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import type { Engine } from '../engine';
import { acknowledge } from '../inbox/acknowledge';
import { cancelRecord } from '../outbox/control';
import { readCatalog } from '../store/catalog';
import { findCopies, findRecord } from '../store/find';
import { holdsUsersWork } from '../store/ownership';
import { envelopeFile, LISTED_AREAS, loadRecord, parseRef, type TransferRecord } from '../store/record';
import { happened, hasOpenJob, isPlain, isSending, isConfirmed, isUnread, noReplyOf } from '../store/state';
import { withIncoming } from '../store/store';
import type { Call } from '../system/call';
import { misuse, Problem, problemOf, refused } from '../system/errors';
import { entriesUnder, removeSync } from '../system/files';
import { meter, pacer, type Pause } from '../system/pace';
import { pruneReplaced } from '../workcopy/undo';
import { takeOut, undelete } from './trash';

const Named = z.object({ transferId: z.string(), ref: z.string() });
const Failures = z
  .array(z.object({ id: z.string(), problem: Problem }))
  .describe('Each that could not be done, and why');

/** Does all that it can: one that fails stops no other. */
async function forEach<T>(ids: string[], { signal, onProgress }: Call, work: (id: string) => Promise<T>) {
  const [done, failed]: [T[], z.infer<typeof Failures>] = [[], []];
  const unique = new Set(ids);
  const advance = meter(unique.size, onProgress);
  for (const id of unique) {
    try {
      signal?.throwIfAborted();
      done.push(await work(id));
    } catch (error) {
      failed.push({ id, problem: problemOf(error) });
    }
    advance(1);
  }
  return { done, failed };
}

interface DeleteOptions {
  force?: boolean;
  undoable?: boolean;
  /** Never to the system's trash. */
  forGood?: boolean;
}

export async function deleteTransfer(
  engine: Engine,
  { id, force, undoable = false, forGood }: { id: string } & DeleteOptions,
) {
  const store = engine.store();
  const copies = findCopies(store, id);
  if (copies.length > 1) {
    throw misuse('ambiguous-id', `There are ${copies.length} copies with this ID.`, {
      fix: `Name the one to delete: ${copies.map(({ ref }) => ref).join(' or ')}.`,
    });
  }
  const [{ ref, transferId }] = copies;
  await withIncoming(store, transferId, async () => {
    const record = findRecord(store, ref);
    if (!engine.discard && !force && (await holdsUsersWork(record))) {
      throw refused('has-edits', `${record.dir} holds files that you have edited or added.`, {
        fix: 'Move them out first, or pass `--force`.',
        params: { folder: record.dir },
      });
    }
    await takeOut(engine, isSending(record) ? await cancelRecord(engine, record) : record, {
      trash: !forGood,
      undoable,
    });
  });
  const tombstone = loadRecord(store, `deleted/${transferId}`);
  if (tombstone && noReplyOf(tombstone)) await acknowledge(engine, tombstone);
  return { transferId, ref, deleted: true as const };
}

export const Deleted = z.object({ deleted: z.array(Named), failed: Failures });

export async function deleteMany(engine: Engine, { ids, ...options }: { ids: string[] } & DeleteOptions, call: Call) {
  const { done, failed } = await forEach(ids, call, (id) => deleteTransfer(engine, { id, ...options }));
  return { deleted: done.map(({ transferId, ref }) => ({ transferId, ref })), failed };
}

export const Undeleted = z.object({ restored: z.array(Named), failed: Failures });

export async function undeleteMany(engine: Engine, { refs }: { refs: string[] }, call: Call) {
  const { done, failed } = await forEach(refs, call, (ref) => undelete(engine, ref));
  return { restored: done.map(({ transferId, ref }) => ({ transferId, ref })), failed };
}

const sizeOf = (file: string) => lstatSync(file, { throwIfNoEntry: false })?.size ?? 0;

async function bytesUnder(dir: string, pause: Pause): Promise<number> {
  let bytes = 0;
  for (const { file, isFile } of entriesUnder(dir)) {
    if (isFile) bytes += sizeOf(file);
    await pause();
  }
  return bytes;
}

export async function storeSize(engine: Engine, _: unknown, { signal }: Call) {
  const [store, pause] = [engine.store(), pacer(signal)];
  let bytes = 0;
  for (const area of LISTED_AREAS) bytes += await bytesUnder(path.join(store.root, area), pause);
  return { bytes, transfers: readCatalog(store).length };
}

const WhyKept = z.enum(['unread', 'edited', 'unsent', 'unsaved', 'busy']);

export const Pruned = z.object({
  pruned: z
    .array(z.string())
    .describe('The IDs of received transfers deleted, and of sent ones whose envelope was dropped'),
  kept: z.array(z.object({ transferId: z.string(), why: WhyKept })),
  failed: Failures,
  freedBytes: z.number(),
  unreadBytes: z.number().describe('What `includeUnread` would free as well'),
});
export type Pruned = z.infer<typeof Pruned>;

/** `unread` comes last, so that it is given only for a transfer that `includeUnread` would take. */
async function reasonToKeep(record: TransferRecord): Promise<z.infer<typeof WhyKept> | undefined> {
  const { area, events } = record;
  if (isSending(record) || hasOpenJob(record)) return 'busy';
  if (area === 'outbox') return isConfirmed(events) || isPlain(events) ? undefined : 'unsent';
  if (await holdsUsersWork(record)) return 'edited';
  if (isPlain(events) && !happened(events, 'saved')) return 'unsaved';
  // One that was admitted may be the last copy, in quarantine too. The sender of a refused one still has it.
  return happened(events, 'unpacked') && isUnread(events) ? 'unread' : undefined;
}

export async function prune(
  engine: Engine,
  input: { olderThanSeconds: number; dryRun: boolean; includeUnread: boolean },
  call: Call,
): Promise<Pruned> {
  const [store, pause] = [engine.store(), pacer(call.signal)];
  const result: Omit<Pruned, 'failed'> = { pruned: [], kept: [], freedBytes: 0, unreadBytes: 0 };

  async function pruneOne(ref: string): Promise<void> {
    const record = loadRecord(store, ref);
    if (!record) return;
    const { transferId, area } = record;
    const bytes = area === 'outbox' ? sizeOf(envelopeFile(record)) : await bytesUnder(record.dir, pause);
    if (bytes === 0) return;
    const why = await reasonToKeep(record);
    if (why && !(why === 'unread' && input.includeUnread)) {
      result.kept.push({ transferId, why });
      if (why === 'unread') result.unreadBytes += bytes;
      return;
    }
    if (!input.dryRun && area === 'outbox') removeSync(envelopeFile(record));
    else if (!input.dryRun) await takeOut(engine, record, { trash: false, undoable: false });
    result.pruned.push(transferId);
    result.freedBytes += bytes;
  }

  const before = Date.now() - input.olderThanSeconds * 1000;
  const refs = readCatalog(store).flatMap(({ ref, at }) => (at <= before ? ref : []));
  const { failed } = await forEach(refs, call, (ref) =>
    input.dryRun ? pruneOne(ref) : withIncoming(store, parseRef(ref)?.transferId ?? '', () => pruneOne(ref)),
  );
  result.freedBytes += await pruneReplaced(store, before, input.dryRun);
  return { ...result, failed };
}
