import * as z from 'zod';
import { findRecord } from '../store/find';
import { loadRecord } from '../store/record';
import type { Store } from '../store/store';
import { conversationRefs } from '../store/threads';
import { describeTransfer, Transfer } from '../store/transfer';

export const ConversationPage = z.object({
  conversation: z.string().describe('The ID of its first transfer, which may have been deleted'),
  peer: z.string(),
  total: z.number(),
  transfers: z.array(Transfer).describe('Oldest first'),
});
export type ConversationPage = z.infer<typeof ConversationPage>;

/** The stored transfers of the conversation that `id` is in. Showing them is not reading them. */
export function showConversation(
  store: Store,
  { id, offset = 0, limit = Infinity }: { id: string; offset?: number; limit?: number },
): ConversationPage {
  const record = findRecord(store, id);
  const refs = conversationRefs(store, record);
  const records = refs.slice(offset, offset + limit).flatMap((ref) => loadRecord(store, ref) ?? []);
  const transfers = records.map((one) => describeTransfer(store, one));
  const { conversation } = transfers[0] ?? describeTransfer(store, record);
  return { conversation, peer: record.peer, total: refs.length, transfers };
}
