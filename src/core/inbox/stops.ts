import { readFileSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { Engine } from '../engine';
import type { Manifest } from '../envelope/manifest';
import { loadRecord, type TransferRecord } from '../store/record';
import { happened, hasOpenJob, isStopping, runOf } from '../store/state';
import type { Store } from '../store/store';
import { eventsSince, lastEvent } from '../store/timeline';
import { addEvents } from '../store/write';
import { makeFolder, namesIn, removeSync, syncFolder, unlessMissing } from '../system/files';
import { senderOfManifest } from './parties';

/*
 * A stop is the message by which a sender ends the run of its own transfer. It may overtake that transfer, and is then
 * remembered in a file until the transfer's job has seen it. A resend withdraws it with another, and the later ID counts.
 */
const REMEMBERED_MS = 30 * 86_400_000;

const earlyStops = (store: Store) => path.join(store.workDir, 'stops');
const earlyStopOf = (store: Store, { peerId = '', transferId }: { peerId?: string; transferId: string }) =>
  path.join(earlyStops(store), `${peerId}.${transferId}`);

const WITHDRAWN = ' withdrawn';
const readEarlyStop = (file: string) => unlessMissing(() => readFileSync(file, 'utf8'));

function rememberEarlyStop(store: Store, file: string, word: string): void {
  const dir = earlyStops(store);
  makeFolder(dir);
  for (const old of namesIn(dir).map((name) => path.join(dir, name))) {
    if (Date.now() - (statSync(old, { throwIfNoEntry: false })?.mtimeMs ?? 0) > REMEMBERED_MS) removeSync(old);
  }
  writeFileSync(file, word);
  syncFolder(dir);
}

/** A rule that doesn't reply is its owner's business alone: the sender neither hears of it nor can stop it. */
const senderMayStop = (record: TransferRecord) =>
  hasOpenJob(record) && lastEvent(record.events, 'jobDue')?.tell === true;

/** Makes a job due again if only its sender's stop has kept it from starting. One that has started may have acted. */
function withdrawStop(store: Store, record: TransferRecord): void {
  const due = lastEvent(record.events, 'jobDue');
  const since = eventsSince(record.events, 'jobDue');
  const isStoppedHere = since.some((entry) => entry.event === 'stopAsked' && !entry.messageId);
  if (!due?.tell || isStoppedHere || happened(since, 'jobStarted')) return;
  if (isStopping(record) || runOf(record)?.state === 'stopped')
    addEvents(store, record, { event: 'jobDue', job: due.job, reply: due.reply, tell: true });
}

export function receiveStop(engine: Engine, message: Manifest): void {
  const store = engine.store();
  const from = senderOfManifest(engine, message);
  const { stop: transferId, transferId: messageId, withdrawn } = message;
  if (!transferId || from?.identity !== 'proven') return;
  const peerId = from.peer.id;
  const ref = `inbox/${transferId}`;
  const early = earlyStopOf(store, { peerId, transferId });
  if ((readEarlyStop(early) ?? '') >= messageId) return;
  if (withdrawn || !loadRecord(store, ref)) rememberEarlyStop(store, early, messageId + (withdrawn ? WITHDRAWN : ''));
  // Loaded again, since it may have been stored meanwhile, and its job have found no early stop.
  const record = loadRecord(store, ref);
  if (record?.peerId !== peerId) return;
  if (withdrawn) withdrawStop(store, record);
  if (withdrawn || !senderMayStop(record)) return;
  // A second copy of the same message must not stop a later run.
  if (record.events.some((entry) => 'messageId' in entry && entry.messageId === messageId)) return;
  addEvents(store, record, { event: 'stopAsked', messageId });
}

/** Whether either side has asked for a received transfer's open job to stop. */
export const isStopAsked = (store: Store, record: TransferRecord) =>
  isStopping(record) ||
  (senderMayStop(record) && readEarlyStop(earlyStopOf(store, record))?.endsWith(WITHDRAWN) === false);

export const forgetEarlyStop = (store: Store, record: TransferRecord) => removeSync(earlyStopOf(store, record));
