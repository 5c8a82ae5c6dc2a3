import { v7 as uuid } from 'uuid';
import type { Engine } from '../engine';
import { totalSize } from '../envelope/manifest';
import type { Contents } from '../envelope/pack';
import { type FileAnswer, type FileRequest, requestIn } from '../envelope/request';
import { dispatch } from '../outbox/send';
import { provenSender } from '../peers/proven';
import { Parcel } from '../selection/gather';
import type { Peer } from '../settings/schema';
import { dueRecords } from '../store/due';
import { loadRecord, readManifest, type TransferRecord } from '../store/record';
import { isOpenRequest } from '../store/requests';
import { stateOf } from '../store/state';
import { lockOf, type Store } from '../store/store';
import { lastEvent, type NewEvent } from '../store/timeline';
import { addEvents } from '../store/write';
import { explain, hasCode } from '../system/errors';
import { tryLock } from '../system/lock';
import { shortId } from '../text/format';
import { MOST_WAITING, withRoomToAnswer } from './backlog';
import { listShared, sharedContents } from './contents';
import { Denial, denialFor } from './denials';
import { isInShares } from './recall';

/* The owner's side of `get`. A watcher answers each request once, with a reply or with an ack that says why there is none. */

/** A log that is rotated while it is packed is there to be had on the next try. */
const TRIES = 3;

const NOTHING: Contents = { files: [], folders: [], omitted: [] };

async function prepareAnswer(engine: Engine, peer: Peer, request: FileRequest, signal: AbortSignal) {
  const { path } = request;
  if (request.list)
    return { contents: NOTHING, answer: { path, ...(await listShared(engine, peer, request, signal)) } };
  const { contents, leftOut } = await sharedContents(engine, peer, path, signal);
  return { contents, answer: { path, leftOut } satisfies FileAnswer };
}

/** Adds to a request's timeline, unless it has been deleted or quarantined meanwhile. */
function addIfStored(store: Store, ref: string, event: NewEvent): void {
  const record = loadRecord(store, ref);
  if (record) addEvents(store, record, event);
}

/** The answer's ID is recorded before it is packed, so one that was stored just before a crash is not sent twice. */
function storedAnswer(store: Store, ref: string): string | undefined {
  const id = lastEvent(loadRecord(store, ref)?.events ?? [], 'answering')?.by;
  return id && loadRecord(store, `outbox/${id}`)?.transferId;
}

async function sendAnswer(engine: Engine, record: TransferRecord, signal: AbortSignal): Promise<void> {
  const store = engine.store();
  const peer = provenSender(engine, record);
  if (!peer) throw new Denial('not-proven');
  const request = requestIn(readManifest(record));
  if (!request) throw new Denial('failed');
  const { contents, answer } = await prepareAnswer(engine, peer, request, signal);
  const transferId = uuid();
  const parcel = Parcel.parse({ automatic: true });
  const fields = { inReplyTo: record.transferId, answer };
  const requireStillShared = () => {
    if (request.path && !isInShares(provenSender(engine, record)?.shares, request.path)) throw new Denial('not-shared');
  };
  await withRoomToAnswer(store, { peerId: peer.id, transferId, bytes: totalSize(contents.files) }, () => {
    addEvents(store, record, { event: 'answering', by: transferId });
    // `share --off` either finds this answer by that event, or has already changed the settings.
    requireStillShared();
    return dispatch(engine, { peer, parcel, contents, fields, transferId }, { signal }).catch((error: unknown) => {
      requireStillShared();
      throw error;
    });
  });
}

async function answerOnce(engine: Engine, record: TransferRecord, signal: AbortSignal): Promise<void> {
  const store = engine.store();
  const { ref } = record;
  let failure: unknown;
  for (let tries = 1; tries <= TRIES && !storedAnswer(store, ref); tries++) {
    failure = await sendAnswer(engine, record, signal).catch((error: unknown) => error);
    if (!hasCode(failure, 'file-changed', 'file-missing')) break;
  }
  const by = storedAnswer(store, ref);
  const answer = by && loadRecord(store, `outbox/${by}`);
  const isRecalled = answer && stateOf(answer) === 'cancelled';
  if (isRecalled) deny(engine, record, new Denial('not-shared'));
  else if (by) addIfStored(store, ref, { event: 'replied', by, automatic: true });
  // A watcher that is stopping leaves the request to the next one.
  else if (!signal.aborted) deny(engine, record, failure);
}

/** The requester is told only the kind of failure. Its particulars may name this machine's files, and go in the log. */
function deny(engine: Engine, { ref, transferId }: TransferRecord, failure: unknown): void {
  if (!(failure instanceof Denial)) engine.log(`Could not answer ${shortId(transferId)}: ${explain(failure).what}`);
  addIfStored(engine.store(), ref, { event: 'noReply', ...denialFor(failure) });
}

/** Runs `work` unless another process is at this request, or has already dealt with it. */
async function ifStillOpen(store: Store, { ref, transferId }: TransferRecord, work: (open: TransferRecord) => unknown) {
  const release = tryLock(lockOf(store, `request-${transferId}`));
  try {
    const record = release && loadRecord(store, ref);
    if (record && isOpenRequest(record)) await work(record);
  } finally {
    release?.();
  }
}

/** Answers the open requests, a few at a time for each peer. Those past a peer's allowance are refused at once. */
export async function answerRequests(engine: Engine): Promise<void> {
  const store = engine.store();
  const counts = new Map<string | undefined, number>();
  const oldestFirst = dueRecords(store, ['inbox'])
    .filter(isOpenRequest)
    .sort((a, b) => a.transferId.localeCompare(b.transferId));
  const runs = oldestFirst.map((record) => {
    const place = (counts.get(record.peerId) ?? 0) + 1;
    counts.set(record.peerId, place);
    if (place > MOST_WAITING) return ifStillOpen(store, record, (open) => deny(engine, open, new Denial('busy')));
    return engine.scheduler.run({ key: `request:${record.ref}`, lane: `requests:${record.peerId ?? ''}` }, (signal) =>
      ifStillOpen(store, record, (open) => !signal.aborted && answerOnce(engine, open, signal)),
    );
  });
  await Promise.all(runs);
}

/** For a watcher. A request is taken up as it is stored, and not at the next pass, so that `get` takes one round trip. */
export function serveRequests(engine: Engine) {
  const answer = () => void answerRequests(engine).catch((error: unknown) => engine.log(explain(error).what));
  const stop = engine.bus.subscribe((event) => {
    if (event.type === 'transfer' && lastEvent(event.events, 'requested')) answer();
  });
  return { answer, stop };
}
