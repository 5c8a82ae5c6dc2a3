import * as z from 'zod';
import type { Engine } from '../engine';
import { readCatalog } from '../store/catalog';
import { holdsUsersWork } from '../store/ownership';
import { envelopeFile, loadRecord, parseRef, type TransferRecord } from '../store/record';
import { isOpenRequest } from '../store/requests';
import { happened, hasOpenJob, isConfirmed, isPlain, isSending, isUnread } from '../store/state';
import { withIncoming } from '../store/store';
import type { Call } from '../system/call';
import { misuse } from '../system/errors';
import { removeSync } from '../system/files';
import { pacer } from '../system/pace';
import { sweepProjects } from '../workcopy/keep';
import { matchingRows, Query } from './list';
import { Failures, forEach } from './remove';
import { bytesUnder, sizeOf } from './size';
import { withBulkErase } from './tombstones';

/* Freeing space: received transfers are deleted, and sent ones lose their envelope. Nothing goes that may be the last copy. */

export const PruneQuery = Query.pick({ filter: true, search: true, since: true, peer: true }).extend({
  olderThanSeconds: z.number().nonnegative().optional(),
  keep: z.int().nonnegative().optional().describe('Spare this many of the newest that match the filters'),
  dryRun: z.boolean().default(false),
  includeUnread: z.boolean().default(false),
});
type PruneQuery = z.infer<typeof PruneQuery>;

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
  if (isSending(record) || hasOpenJob(record) || isOpenRequest(record)) return 'busy';
  if (area === 'outbox') return isConfirmed(events) || isPlain(events) ? undefined : 'unsent';
  if (await holdsUsersWork(record)) return 'edited';
  if (isPlain(events) && !happened(events, 'saved')) return 'unsaved';
  // One that was admitted may be the last copy, in quarantine too. The sender of a refused one still has it.
  return happened(events, 'unpacked') && isUnread(events) ? 'unread' : undefined;
}

const isFiltered = ({ filter, search, since, peer }: PruneQuery) =>
  filter !== 'all' || !!search?.trim() || since !== undefined || peer !== undefined;

/** What `list` would show with the same filters, less the newest `keep` and all that is not old enough. */
async function chooseRefs(engine: Engine, query: PruneQuery, before: number): Promise<string[]> {
  const { olderThanSeconds, keep } = query;
  if (olderThanSeconds === undefined && keep === undefined && !isFiltered(query)) {
    throw misuse('bad-input', 'Say what to prune.', {
      fix: 'Give an age, a number to keep or a filter, as in `waybill prune --older-than 30d`.',
    });
  }
  const rows = await matchingRows(engine, readCatalog(engine.store()), { ...query, cards: false });
  return rows.slice(keep).flatMap(({ ref, at }) => (at <= before ? ref : []));
}

export async function prune(engine: Engine, query: PruneQuery, call: Call): Promise<Pruned> {
  const { olderThanSeconds, dryRun, includeUnread } = query;
  const store = engine.store();
  const pause = pacer(call.signal);
  const result: Omit<Pruned, 'failed'> = { pruned: [], kept: [], freedBytes: 0, unreadBytes: 0 };

  async function pruneOne(ref: string, erase?: (record: TransferRecord) => Promise<void>): Promise<void> {
    const record = loadRecord(store, ref);
    if (!record) return;
    const { transferId, area } = record;
    const bytes = area === 'outbox' ? sizeOf(envelopeFile(record)) : await bytesUnder(record.dir, pause);
    if (bytes === 0) return;
    const why = await reasonToKeep(record);
    if (why && !(why === 'unread' && includeUnread)) {
      result.kept.push({ transferId, why });
      if (why === 'unread') result.unreadBytes += bytes;
      return;
    }
    if (erase && area === 'outbox') removeSync(envelopeFile(record));
    else await erase?.(record);
    result.pruned.push(transferId);
    result.freedBytes += bytes;
  }

  const before = olderThanSeconds === undefined ? Infinity : Date.now() - olderThanSeconds * 1000;
  const refs = await chooseRefs(engine, query, before);
  const { failed } = dryRun
    ? await forEach(refs, call, pruneOne)
    : await withBulkErase(engine, (erase) =>
        forEach(refs, call, (ref) => withIncoming(store, parseRef(ref)?.transferId ?? '', () => pruneOne(ref, erase))),
      );
  // What an apply replaced belongs to no transfer, so only an age by itself reaches it.
  if (olderThanSeconds !== undefined && query.keep === undefined && !isFiltered(query))
    result.freedBytes += await sweepProjects(store, { before, dryRun });
  return { ...result, failed };
}
