import type { Manifest } from '../envelope/manifest';
import { loadAdmitted, loadRecord, readManifest, type TransferRecord } from './record';
import { isTrusted } from './state';
import type { Store } from './store';
import { lastEvent } from './timeline';

/* A conversation is a transfer and all that replies to it. Its ID is that of its first transfer. */

/** The ID of the review that a transfer is a round or a verdict of. A verdict that didn't answer its round is neither. */
export function reviewOf({ area, events }: TransferRecord, manifest: Manifest | undefined): string | undefined {
  const label = lastEvent(events, 'unpacked')?.replyLabel ?? 'answer';
  return area !== 'quarantine' && label === 'answer' ? manifest?.thread?.id : undefined;
}

/**
 * The ID of a transfer's conversation. One that names a conversation with another peer stands alone. A reply from 0.2
 * names only the transfer before it, so that chain is followed for as long as it is stored.
 */
export function conversationOf(store: Store, record: TransferRecord, manifest: Manifest | undefined): string {
  const followed = new Set<string>();
  for (let at = record, said = manifest; ; said = readManifest(at)) {
    const review = reviewOf(at, said);
    if (review) return review;
    const first = said?.conversation ?? said?.thread?.id;
    const named = isTrusted(at) ? (first ?? said?.inReplyTo) : undefined;
    if (!named || followed.has(named)) return at.transferId;
    const earlier = loadRecord(store, `outbox/${named}`) ?? loadAdmitted(store, named);
    if (earlier && earlier.peerId !== record.peerId) return at.transferId;
    if (first || !earlier) return named;
    followed.add(named);
    at = earlier;
  }
}
