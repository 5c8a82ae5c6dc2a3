import { statSync } from 'node:fs';
import type { Engine } from '../engine';
import { type Manifest, settledVerdict } from '../envelope/manifest';
import { type EnvelopeName, formatEnvelopeName } from '../envelope/name';
import type { Identity } from '../envelope/refusal';
import type { Verification } from '../envelope/verify';
import { peerNamed } from '../peers/choose';
import { provenSender } from '../peers/proven';
import { type Peer, ruleReplies } from '../settings/schema';
import { addToCatalog, catalogRow } from '../store/catalog';
import { markDownloaded } from '../store/payload';
import {
  envelopeFile,
  loadAdmitted,
  loadRecord,
  manifestFile,
  payloadDir,
  readManifest,
  type Receipt,
  receiptFile,
  refusedRef,
  type Report,
  reportFile,
  type TransferRecord,
} from '../store/record';
import { requestEvents } from '../store/requests';
import { happened, identityOf } from '../store/state';
import { lockOf, type Store } from '../store/store';
import { answerTo, reviewStepOf, sentRounds, threadRecords } from '../store/threads';
import { appendTimeline, type NewEvent, type ReplyLabel } from '../store/timeline';
import { addEvents, commit, writeDurably } from '../store/write';
import { syncFile } from '../system/files';
import { formatJson, writeJson } from '../system/json';
import { withLock } from '../system/lock';
import { markArrived } from '../workcopy/arrivals';
import { contentIdOf } from './duplicates';
import { makeDurable } from './durability';
import { senderOfManifest } from './parties';

/** A private copy of an envelope, as `envelope.zip` in a staging folder. */
export interface Staged {
  dir: string;
  name: EnvelopeName;
  source: string;
  receivedAt: string;
  /** The envelope is our own, made around files that came with none. */
  plain?: boolean;
}

const IDENTITY_NOTES: Record<Identity, string> = {
  proven: 'The manifest is signed by the key pinned for this peer.',
  claimed: "The sender is not proven: Taildrop doesn't say who sent a file, and no pinned key signed this manifest.",
  unknown:
    'It came with no manifest, so there was nothing to check and the sender is unknown. The hashes are those that it had on arrival.',
};

function receivedEvent(staged: Staged, envelopeSha256: string, peerId: string | null): NewEvent {
  const envelopeBytes = statSync(envelopeFile(staged)).size;
  const { receivedAt: at, name, plain } = staged;
  return { event: 'received', at, peer: name.sender, peerId, envelopeSha256, envelopeBytes, plain };
}

/** Commits a verified transfer to the inbox. `inQuarantine` is its earlier stay in quarantine, whose timeline it continues. */
export async function admit(
  engine: Engine,
  staged: Staged,
  verification: Verification & { ok: true },
  inQuarantine?: TransferRecord,
) {
  const { manifest, signer, checks, renamed, sha256: envelopeSha256 } = verification;
  const { transferId, sender, recipient } = manifest;
  const { dir, source, receivedAt, plain } = staged;
  const from = plain ? undefined : senderOfManifest(engine, manifest);
  const { peer, identity = plain ? 'unknown' : 'claimed' } = from ?? {};
  // A transfer that was once admitted stays with its peer, also one that has been removed.
  const peerId = (inQuarantine && happened(inQuarantine.events, 'unpacked') ? inQuarantine.peerId : peer?.id) ?? null;
  const identityNote = IDENTITY_NOTES[identity];
  const receipt: Receipt = {
    transferId,
    sender,
    recipient,
    envelopeSha256,
    receivedAt,
    source,
    identity,
    identityNote,
    ...(plain ? { checks: [] } : { signer, checks }),
    renamed,
  };
  writeDurably(manifestFile(staged), verification.manifestBytes);
  writeDurably(receiptFile(staged), formatJson(receipt));
  await markDownloaded(payloadDir(staged), engine.log);
  await makeDurable(engine.store(), staged, manifest);

  const earlier = inQuarantine?.events ?? [];
  if (earlier.length > 0) appendTimeline(dir, earlier);
  const setOff = () => requestEvents(manifest) ?? (identity === 'proven' ? jobEvents(peer, manifest) : []);
  const jobs = happened(earlier, 'unpacked') ? [] : setOff();
  const record = await withReplyLabel(engine.store(), manifest, peer, (replyLabel) =>
    commit(engine.store(), {
      dir,
      ref: `inbox/${transferId}`,
      events: [
        earlier.length > 0 ? { event: 'released', peerId } : receivedEvent(staged, envelopeSha256, peerId),
        ...(plain ? [] : [{ event: 'verified', identity } as const]),
        { event: 'unpacked', replyLabel, contentId: contentIdOf(manifest) },
        ...jobs,
      ],
      manifest,
    }),
  );
  markArrived(engine.store(), manifest);
  // The key may have been pinned while this was being stored.
  return proveIfPinned(engine, record);
}

function signatureOf(
  engine: Engine,
  { refusal, manifest, signer }: Pick<Verification & { ok: false }, 'refusal' | 'manifest' | 'signer'>,
): Report['signature'] {
  if (!manifest) return 'unchecked';
  if (!manifest.signature) return 'none';
  if (!signer) return refusal.reason === 'bad-signature' ? 'invalid' : 'unchecked';
  return senderOfManifest(engine, manifest)?.identity === 'proven' ? 'pinned' : 'unpinned';
}

/** Commits a refused envelope to quarantine. The same bytes refused again are one copy, with a fresh report. */
export async function commitToQuarantine(
  engine: Engine,
  staged: Staged,
  { sha256: envelopeSha256, refusal, manifest, signer }: Omit<Verification & { ok: false }, 'ok'>,
): Promise<TransferRecord> {
  const { dir, name, source, receivedAt } = staged;
  const ref = refusedRef(name.transferId, envelopeSha256);
  const report: Report = {
    transferId: name.transferId,
    envelopeSha256,
    receivedAt,
    source,
    fileName: formatEnvelopeName(name),
    ...refusal,
    signature: signatureOf(engine, { refusal, manifest, signer }),
  };
  // Whom to tell. Only the file's name may be left to go by, and a wrong guess costs an ack that is dropped.
  const peer =
    (signer && manifest && senderOfManifest(engine, manifest)?.peer) || peerNamed(engine.settings.read(), name.sender);
  const peerId = peer && peer.via !== 'plain' ? peer.id : null;
  const quarantined = { event: 'quarantined', reason: refusal.reason, peerId } as const;
  engine.log(`Quarantined ${name.transferId} from ${name.sender}: ${refusal.reason}`);

  const earlier = loadRecord(engine.store(), ref);
  if (earlier) {
    writeJson(reportFile(earlier), report);
    return addEvents(engine.store(), earlier, quarantined);
  }
  writeDurably(reportFile(staged), formatJson(report));
  // Only so that its card can say what it claimed to hold.
  if (manifest) writeDurably(manifestFile(staged), formatJson(manifest));
  await syncFile(envelopeFile(staged));
  return commit(engine.store(), { dir, ref, events: [receivedEvent(staged, envelopeSha256, peerId), quarantined] });
}

const SENT_BY_A_RULE = { code: 'automatic', message: 'A rule sent it, and what a rule sends sets off no rule.' };

/** What a proven peer's transfer sets off. What a rule sent sets off no rule, so two machines can't keep each other going. */
function jobEvents(peer: Peer | undefined, manifest: Manifest): NewEvent[] {
  const { verdict, intent, thread, automatic, inReplyTo, note } = manifest;
  if (!peer || verdict) return [];
  if (intent === 'review') return peer.autoReview && thread ? [{ event: 'jobDue', job: 'review', tell: true }] : [];
  // The note is a task's instruction, so a transfer without one is no task.
  if (!peer.onArrival || (peer.onArrival.work && !note?.trim())) return [];
  const reply = ruleReplies(peer.onArrival);
  if (!automatic) return [{ event: 'jobDue', job: 'rule', reply, tell: reply }];
  return reply && !inReplyTo ? [{ event: 'noReply', ...SENT_BY_A_RULE }] : [];
}

/** Marks a transfer that was admitted as claimed proven, if the key that signed it is now the pinned one. */
export function proveIfPinned(engine: Engine, record: TransferRecord): TransferRecord {
  const peer = identityOf(record) === 'claimed' ? provenSender(engine, record) : undefined;
  if (!peer) return record;
  const manifest = happened(record.events, 'read', 'seen') ? undefined : readManifest(record);
  const store = engine.store();
  const proven = addEvents(store, record, { event: 'proven' }, ...(manifest ? jobEvents(peer, manifest) : []));
  // The conversation that it names counts from now on.
  addToCatalog(store, [catalogRow(store, proven, manifest)]);
  return proven;
}

function labelOf(store: Store, reply: Manifest, from: Peer | undefined, sent: TransferRecord | undefined): ReplyLabel {
  if (!from || sent?.peerId !== from.id) return 'unsolicited';
  const answer = answerTo(store, sent);
  if (answer?.by === reply.transferId) return 'answer';
  const thread = reviewStepOf(sent) && readManifest(sent)?.thread;
  if (thread) {
    if (!reply.verdict || reply.thread?.id !== thread.id || reply.thread.round !== thread.round) return 'unsolicited';
    if (sentRounds(threadRecords(store, from.id, thread.id)).at(-1)?.ref !== sent.ref) return 'stale';
  }
  return answer ? 'repeat' : 'answer';
}

/** Decides what a reply is and has it stored in the same step, so that exactly one is ever the answer. */
function withReplyLabel<T>(
  store: Store,
  reply: Manifest,
  from: Peer | undefined,
  storeIt: (label?: ReplyLabel) => Promise<T>,
): Promise<T> {
  const { inReplyTo, transferId, verdict, outcome } = reply;
  if (!inReplyTo) return storeIt(verdict && 'unsolicited');
  // It follows up what the same peer sent before, and answers nothing of ours.
  if (from && !verdict && loadAdmitted(store, inReplyTo)?.peerId === from.id) return storeIt();
  return withLock(lockOf(store, `answer-${inReplyTo}`), () => {
    const sent = loadRecord(store, `outbox/${inReplyTo}`);
    const label = labelOf(store, reply, from, sent);
    if (sent && label === 'answer')
      addEvents(store, sent, {
        event: 'answered',
        by: transferId,
        verdict: verdict && settledVerdict(verdict),
        outcome,
      });
    else if (sent && label === 'repeat' && !reviewStepOf(sent))
      addEvents(store, sent, { event: 'repliedAgain', by: transferId, outcome });
    else if (sent && sent.peerId === from?.id && reviewStepOf(sent) && !verdict)
      addEvents(store, sent, { event: 'repliedWithoutVerdict', by: transferId });
    return storeIt(label);
  });
}
