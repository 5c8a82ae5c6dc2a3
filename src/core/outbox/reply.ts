import { Readable } from 'node:stream';
import type { Engine } from '../engine';
import { settledVerdict, type Verdict } from '../envelope/manifest';
import { LIMITS } from '../envelope/refusal';
import { requirePeerOf } from '../peers/choose';
import { findRecord } from '../store/find';
import { loadRecord, readManifest, type TransferRecord } from '../store/record';
import { isPlain } from '../store/state';
import { addEvents } from '../store/write';
import type { Call } from '../system/call';
import { misuse } from '../system/errors';
import { shortId } from '../text/format';
import { Parcel } from './gather';
import { dispatch, type Sent } from './send';

export function peerToAnswer(engine: Engine, record: TransferRecord) {
  if (!isPlain(record.events)) return requirePeerOf(engine.settings.read(), record);
  const what = `Taildrop doesn't say who sent ${shortId(record.transferId)}, so it can't be answered.`;
  throw misuse('sender-unknown', what, { fix: 'Send to a peer by name instead.' });
}

export async function reply(
  engine: Engine,
  { id, verdict, ...parcel }: Parcel & { id: string; verdict?: Verdict },
  call: Call,
): Promise<Sent> {
  const record = findRecord(engine.store(), id, 'inbox');
  const peer = peerToAnswer(engine, record);
  const { intent, thread } = readManifest(record) ?? {};
  if (verdict && (intent !== 'review' || !thread)) {
    throw misuse('not-a-review', `${shortId(record.transferId)} does not ask for a review.`, {
      fix: 'Reply without a verdict.',
    });
  }
  const fields = { inReplyTo: record.transferId, ...(verdict && { thread, verdict: settledVerdict(verdict) }) };
  const sent = await dispatch(engine, { peer, parcel, fields }, call);
  // It may have been deleted or quarantined meanwhile.
  const answered = verdict || intent !== 'review' ? loadRecord(engine.store(), record.ref) : undefined;
  if (answered)
    addEvents(engine.store(), answered, { event: 'replied', by: sent.transferId, automatic: sent.automatic });
  return sent;
}

/** Replies with text of any length: what is too long for a note goes as a file. */
export function replyWithText(engine: Engine, to: { id: string; automatic?: boolean }, text: string, { signal }: Call) {
  const bytes = Buffer.from(text);
  const words = bytes.length > LIMITS.note.most ? { stdinName: 'answer.md' } : { note: text };
  return reply(engine, { ...Parcel.parse(words), ...to }, { signal, stdin: Readable.from([bytes]) });
}
