import path from 'node:path';
import * as z from 'zod';
import type { Engine } from '../engine';
import { readCatalog } from '../store/catalog';
import { holdsUsersWork } from '../store/ownership';
import { envelopeFile, loadRecord, readManifest } from '../store/record';
import { isOpenRequest } from '../store/requests';
import { happened, hasOpenJob, isConfirmed, isPlain, isSending, isUnread } from '../store/state';
import { timelineFile } from '../store/timeline';
import type { Call } from '../system/call';
import { misuse, problemOf } from '../system/errors';
import { entriesUnder } from '../system/files';
import { meter, pacer } from '../system/pace';
import { sweepProjects } from '../workcopy/keep';
import { listProjects } from '../workcopy/projects';
import { matchingRows, Query } from './list';
import { Failures } from './remove';
import { bytesOf, sizeOf } from './size';
import { addStillNeeded, keepWhatIsNeeded, StillNeeded } from './still-needed';
import { type Erase, type Judged, withBulkErase } from './tombstones';

/* Freeing space: received transfers are deleted, and sent ones lose their envelope. Nothing goes that may be the last copy. */

export const PruneQuery = Query.pick({ filter: true, search: true, since: true, peer: true }).extend({
  olderThanSeconds: z.number().nonnegative().optional(),
  keep: z.int().nonnegative().optional().describe('Spare this many of the newest that match the filters'),
  dryRun: z.boolean().default(false),
  includeUnread: z.boolean().default(false),
});
type PruneQuery = z.infer<typeof PruneQuery>;

const WhyKept = z.enum(['unread', 'edited', 'unsent', 'unsaved', 'unapplied', 'busy']);

export const Pruned = z.object({
  pruned: z
    .array(z.string())
    .describe('The IDs of received transfers deleted, and of sent ones whose envelope was dropped'),
  kept: z.array(z.object({ transferId: z.string(), why: WhyKept })),
  failed: Failures,
  freedBytes: z.number(),
  unreadBytes: z.number().describe('What `includeUnread` would free as well'),
  stillNeeded: StillNeeded.optional(),
});
export type Pruned = z.infer<typeof Pruned>;

/** `unread` comes last, so that it is given only for a transfer that `includeUnread` would take. */
async function reasonToKeep(
  { record, manifest, entries }: Judged,
  waiting: Set<string>,
): Promise<z.infer<typeof WhyKept> | undefined> {
  const { area, events } = record;
  if (isSending(record) || hasOpenJob(record) || isOpenRequest(record)) return 'busy';
  if (area === 'outbox') return isConfirmed(events) || isPlain(events) ? undefined : 'unsent';
  if (await holdsUsersWork(record, manifest, entries)) return 'edited';
  if (isPlain(events) && !happened(events, 'saved')) return 'unsaved';
  // `ask` marks a task's reply read, and the next task replaces that work in the peer's folder.
  if (manifest?.outcome && waiting.has(record.transferId)) return 'unapplied';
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

/** Transfers are judged and then deleted in rounds, so that none is deleted on what was true of it long before. */
const ROUND_MS = 500;

type Chosen = Judged & { bytes: number };

export async function prune(engine: Engine, query: PruneQuery, call: Call): Promise<Pruned> {
  const { olderThanSeconds, dryRun, includeUnread } = query;
  const { signal } = call;
  const store = engine.store();
  const pause = pacer(signal);
  const result: Pruned = { pruned: [], kept: [], failed: [], freedBytes: 0, unreadBytes: 0 };
  const noteFailure = (id: string) => (error: unknown) => void result.failed.push({ id, problem: problemOf(error) });

  async function judge(ref: string): Promise<Chosen | undefined> {
    const timelineBytes = sizeOf(timelineFile(path.join(store.root, ref)));
    const record = loadRecord(store, ref);
    if (!record) return undefined;
    const entries = record.area === 'outbox' ? [] : [...entriesUnder(record.dir)];
    const bytes = record.area === 'outbox' ? sizeOf(envelopeFile(record)) : await bytesOf(entries, pause);
    if (bytes === 0) return undefined;
    const chosen = { record, manifest: readManifest(record), entries, timelineBytes, bytes };
    const why = await reasonToKeep(chosen, waiting);
    if (!why || (why === 'unread' && includeUnread)) return chosen;
    result.kept.push({ transferId: record.transferId, why });
    if (why === 'unread') result.unreadBytes += bytes;
    return undefined;
  }

  async function remove(round: Chosen[], erase?: Erase): Promise<void> {
    const records = round.flatMap(({ record, manifest }) => (!manifest || manifest.project ? record : []));
    const { stillNeeded, failures } = await keepWhatIsNeeded(store, records, { dryRun, signal });
    result.stillNeeded = addStillNeeded(result.stillNeeded, stillNeeded);
    for (const chosen of round) {
      const { record, bytes } = chosen;
      try {
        if (failures.has(record.ref)) throw failures.get(record.ref);
        if (erase && !(await erase(chosen))) {
          result.kept.push({ transferId: record.transferId, why: 'busy' });
          continue;
        }
        result.pruned.push(record.transferId);
        result.freedBytes += bytes;
      } catch (error) {
        noteFailure(record.ref)(error);
      }
    }
  }

  async function goThrough(refs: string[], erase?: Erase): Promise<void> {
    const advance = meter(refs.length, call.onProgress);
    const round: Chosen[] = [];
    let due = performance.now() + ROUND_MS;
    for (const ref of refs) {
      signal?.throwIfAborted();
      const chosen = await judge(ref).catch(noteFailure(ref));
      if (chosen) round.push(chosen);
      advance(1);
      if (!erase || performance.now() < due) continue;
      await remove(round.splice(0), erase);
      due = performance.now() + ROUND_MS;
    }
    await remove(round, erase);
  }

  const before = olderThanSeconds === undefined ? Infinity : Date.now() - olderThanSeconds * 1000;
  const refs = await chooseRefs(engine, query, before);
  const waiting = new Set(listProjects(engine).projects.flatMap((project) => (project.exists ? project.waiting : [])));
  await (dryRun ? goThrough(refs) : withBulkErase(engine, (erase) => goThrough(refs, erase)));
  // What an apply replaced belongs to no transfer, so only an age by itself reaches it.
  const isByAge = olderThanSeconds !== undefined && query.keep === undefined && !isFiltered(query);
  const swept = await sweepProjects(store, { before: isByAge ? before : undefined, dryRun });
  return { ...result, freedBytes: Math.max(0, result.freedBytes + swept - (result.stillNeeded?.bytes ?? 0)) };
}
