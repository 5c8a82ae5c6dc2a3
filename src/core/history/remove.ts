import * as z from 'zod';
import type { Engine } from '../engine';
import { acknowledge } from '../inbox/acknowledge';
import { cancelRecord } from '../outbox/control';
import { findCopies, findRecord } from '../store/find';
import { holdsUsersWork } from '../store/ownership';
import { loadRecord, type TransferRecord } from '../store/record';
import { isSending, noReplyOf } from '../store/state';
import { type Store, withIncoming } from '../store/store';
import type { Call } from '../system/call';
import { misuse, Problem, problemOf, refused } from '../system/errors';
import { meter } from '../system/pace';
import { sweepProjects } from '../workcopy/keep';
import { keepWhatIsNeeded, StillNeeded } from './still-needed';
import { takeOut, undelete } from './trash';

const Named = z.object({ transferId: z.string(), ref: z.string() });
export const Failures = z
  .array(z.object({ id: z.string(), problem: Problem }))
  .describe('Each that could not be done, and why');

/** Does all that it can: one that fails stops no other. */
async function forEach<T>(ids: string[], { signal, onProgress }: Call, work: (id: string) => Promise<T>) {
  const done: T[] = [];
  const failed: z.infer<typeof Failures> = [];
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

/** What projects need of it must have been kept by now. */
async function deleteOne(engine: Engine, { id, force, undoable = false, forGood }: { id: string } & DeleteOptions) {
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
  return { transferId, ref };
}

/** An ID that names nothing is left for the delete itself to report. */
function recordsOf(store: Store, ids: string[]): Map<string, TransferRecord> {
  const records = new Map<string, TransferRecord>();
  for (const id of ids) {
    try {
      records.set(id, findRecord(store, id));
    } catch {
      continue;
    }
  }
  return records;
}

/** Lends `work` a delete for each of `ids`, with what is still needed of them kept first, and tidied afterwards. */
async function withDeletes<T>(
  engine: Engine,
  { ids, ...options }: { ids: string[] } & DeleteOptions,
  { signal }: Call,
  work: (remove: (id: string) => Promise<z.infer<typeof Named>>) => Promise<T>,
) {
  const store = engine.store();
  const records = recordsOf(store, ids);
  const { stillNeeded, failures } = await keepWhatIsNeeded(store, [...records.values()], { signal });
  const result = await work((id) => {
    const ref = records.get(id)?.ref ?? '';
    if (failures.has(ref)) throw failures.get(ref);
    return deleteOne(engine, { id, ...options });
  });
  // A delete that may be undone leaves what its transfer needs for a later one to sweep.
  if (!options.undoable) await sweepProjects(store).catch((error: unknown) => engine.log(problemOf(error).message));
  return { ...result, stillNeeded };
}

export const DeletedOne = Named.extend({ deleted: z.literal(true), stillNeeded: StillNeeded.optional() });

export const deleteTransfer = (engine: Engine, { id, force }: { id: string; force?: boolean }, call: Call) =>
  withDeletes(engine, { ids: [id], force }, call, async (remove) => ({
    ...(await remove(id)),
    deleted: true as const,
  }));

export const Deleted = z.object({ deleted: z.array(Named), failed: Failures, stillNeeded: StillNeeded.optional() });

export const deleteMany = (engine: Engine, input: { ids: string[] } & DeleteOptions, call: Call) =>
  withDeletes(engine, input, call, async (remove) => {
    const { done, failed } = await forEach(input.ids, call, remove);
    return { deleted: done, failed };
  });

export const Undeleted = z.object({ restored: z.array(Named), failed: Failures });

export async function undeleteMany(engine: Engine, { refs }: { refs: string[] }, call: Call) {
  const { done, failed } = await forEach(refs, call, (ref) => undelete(engine, ref));
  return { restored: done.map(({ transferId, ref }) => ({ transferId, ref })), failed };
}
