import * as z from 'zod';
import type { Engine } from '../engine';
import { Refusal } from '../envelope/refusal';
import { describeRows, FILTERS } from '../history/list';
import { plainFileOf } from '../inbox/sightings';
import { retryOutbox } from '../outbox/deliver';
import { describeRequests, RequestView } from '../peers/requests';
import { type CatalogRow, readCatalog } from '../store/catalog';
import { PlainFile } from '../store/events';
import { loadAdmitted, loadRecord } from '../store/record';
import { describeTransfer, Transfer } from '../store/transfer';
import { isWatched } from '../store/watchers';
import type { Call } from '../system/call';
import { FixableProblem, problemOf } from '../system/errors';
import { startPass } from './pass';

const RECENT = 10;

export const Received = z.object({
  received: z.array(Transfer),
  quarantined: z.array(Refusal.extend({ transferId: z.string(), ref: z.string(), peer: z.string() })),
  duplicates: z.array(z.string()),
  pending: z.array(z.string()).describe('Files that may still be growing, left for the next pass'),
  misaddressed: z.array(z.string()).describe('Envelopes for another name, left alone; `problems` has the fix'),
  plain: z.array(PlainFile).describe('Files that came with no envelope, left where they are until taken in'),
  unread: z.array(Transfer).describe('Every unread transfer, whichever process collected it'),
  unreadCount: z.number(),
  recent: z.array(Transfer).describe('The last ten arrivals, read, unread or quarantined'),
  requests: z.array(RequestView),
  problems: z.array(FixableProblem),
});
export type Received = z.infer<typeof Received>;

/** One pass, and a report of it. Large uploads go on without it. */
export async function receive(
  engine: Engine,
  { maxUnread, plain }: { maxUnread?: number; plain?: boolean },
  call: Call,
): Promise<Received> {
  const store = engine.store();
  const deferLarge = () => {
    if (isWatched(engine)) return;
    if (call.retryLater) call.retryLater();
    else retryOutbox(engine).catch((error: unknown) => engine.log(problemOf(error).message));
  };
  const found = await startPass(engine, { deferLarge, plain }).finished;
  const { stored: intakes, pending, misaddressed, problems } = found;

  // As they stand now: a pairing that completed in this run may have released what was first refused.
  const stored = intakes.flatMap((intake) => {
    if (intake.fate === 'message' || intake.fate === 'duplicate') return [];
    const record = loadRecord(store, intake.record.ref) ?? loadAdmitted(store, intake.record.transferId);
    return record && record.area !== 'deleted' ? describeTransfer(store, record, intake.manifest) : [];
  });
  // They are collected side by side, and changes must be applied in the order of sending.
  stored.sort((a, b) => a.transferId.localeCompare(b.transferId));
  const arrivals = readCatalog(store).filter((row) => !FILTERS.sent(row));
  const unread = arrivals.filter(FILTERS.unread);
  // One transfer may be in all three lists, and its manifest may name 100,000 files.
  const described = new Map(stored.map((transfer) => [transfer.ref, [transfer]]));
  const describeOnce = (row: CatalogRow) => {
    const transfers = described.get(row.ref) ?? describeRows(store, [row]);
    described.set(row.ref, transfers);
    return transfers;
  };
  return {
    received: stored.filter(({ refusal }) => !refusal),
    quarantined: stored.flatMap(({ transferId, ref, peer, refusal }) =>
      refusal ? { transferId, ref, peer, ...refusal } : [],
    ),
    duplicates: intakes.flatMap((intake) => (intake.fate === 'duplicate' ? intake.record.transferId : [])),
    pending,
    misaddressed,
    plain: found.plain.flatMap(({ files }) => files.map(plainFileOf)),
    unread: unread
      .slice(0, maxUnread)
      .flatMap(describeOnce)
      .filter(({ state }) => state !== 'read'),
    unreadCount: unread.length,
    recent: arrivals.slice(0, RECENT).flatMap(describeOnce),
    requests: describeRequests(engine),
    problems,
  };
}
