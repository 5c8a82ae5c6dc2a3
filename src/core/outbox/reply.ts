import { Readable } from 'node:stream';
import type { Engine } from '../engine';
import { type RunOutcome, type Removed, settledVerdict, type Verdict } from '../envelope/manifest';
import type { Contents } from '../envelope/pack';
import { LIMITS } from '../envelope/refusal';
import { requirePeerOf } from '../peers/choose';
import { Parcel } from '../selection/gather';
import { conversationOf } from '../store/conversation-id';
import { findRecord } from '../store/find';
import { loadRecord, readManifest, type TransferRecord } from '../store/record';
import { isPlain } from '../store/state';
import { addEvents } from '../store/write';
import type { Call } from '../system/call';
import { misuse } from '../system/errors';
import { shortId } from '../text/format';
import { dispatch, type Sent } from './send';

export function peerToAnswer(engine: Engine, record: TransferRecord) {
  if (record.area === 'outbox' || !isPlain(record.events)) return requirePeerOf(engine.settings.read(), record);
  const what = `Taildrop doesn't say who sent ${shortId(record.transferId)}, so it can't be answered.`;
  throw misuse('sender-unknown', what, { fix: 'Send to a peer by name instead.' });
}

export interface Reply extends Parcel {
  id: string;
  verdict?: Verdict;
  /** Set by a rule, for the reply that ends its run. */
  outcome?: RunOutcome;
  /** Changes to files that have no version, which go in place of `paths`. */
  looseChanges?: { contents: Contents; base: string; removed: Removed[] };
}

/** Adds to a transfer's conversation: answers one that was received, or follows up one that was sent. */
export async function reply(
  engine: Engine,
  { id, verdict, outcome, looseChanges, ...parcel }: Reply,
  call: Call,
): Promise<Sent> {
  const store = engine.store();
  const found = findRecord(store, id);
  const record = found.area === 'outbox' && !verdict ? found : findRecord(store, found.ref, 'inbox');
  const peer = peerToAnswer(engine, record);
  const manifest = readManifest(record);
  const { intent, thread } = manifest ?? {};
  if (verdict && (intent !== 'review' || !thread)) {
    throw misuse('not-a-review', `${shortId(record.transferId)} does not ask for a review.`, {
      fix: 'Reply without a verdict.',
    });
  }
  const fields = {
    inReplyTo: record.transferId,
    conversation: conversationOf(store, record, manifest),
    ...(outcome && { outcome }),
    ...(looseChanges && { base: looseChanges.base, removed: looseChanges.removed }),
    ...(verdict && { thread, verdict: settledVerdict(verdict) }),
  };
  const sent = await dispatch(engine, { peer, parcel, fields, contents: looseChanges?.contents }, call);
  const answers = record.area === 'inbox' && (verdict !== undefined || intent !== 'review');
  // It may have been deleted or quarantined meanwhile.
  const answered = answers ? loadRecord(store, record.ref) : undefined;
  if (answered) addEvents(store, answered, { event: 'replied', by: sent.transferId, automatic: sent.automatic });
  return sent;
}

export const LONG_ANSWER = 'answer.md';

/** Replies with text of any length: what is too long for a note goes as a file. */
export function replyWithText(
  engine: Engine,
  to: Pick<Reply, 'id' | 'automatic' | 'outcome'>,
  text: string,
  call: Call,
) {
  const bytes = Buffer.from(text);
  const words = bytes.length > LIMITS.note.most ? { stdinName: LONG_ANSWER } : { note: text };
  return reply(engine, { ...Parcel.parse(words), ...to }, { ...call, stdin: Readable.from([bytes]) });
}
