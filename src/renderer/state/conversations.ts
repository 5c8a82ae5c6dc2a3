import { create } from 'zustand';
import type { Output } from '../../core/api';
import type { CodexEvent } from '../../main/windows/inbox';

export type Conversation = Output<'conversation'>;

/** Conversations with Codex, by transfer ID. */
export const useConversations = create<{ byId: Partial<Record<string, Conversation>> }>(() => ({ byId: {} }));

const put = (conversation: Conversation) =>
  useConversations.setState(({ byId }) => ({ byId: { ...byId, [conversation.transferId]: conversation } }));

/** What Codex is doing about a transfer just now. */
export function useCodexState(id: string) {
  return useConversations(({ byId: { [id]: conversation } }) =>
    conversation?.state === 'running' && conversation.items.some((item) => item.status === 'asking')
      ? 'asking'
      : (conversation?.state ?? 'idle'),
  );
}

export async function loadConversation(id: string): Promise<void> {
  const outcome = await window.waybill.request('conversation', { id });
  if ('value' in outcome) put(outcome.value);
}

export function hearCodex({ transferId, item }: CodexEvent): void {
  const known = useConversations.getState().byId[transferId];
  if (!item || !known) return void loadConversation(transferId);
  const index = known.items.findIndex(({ id }) => id === item.id);
  put({ ...known, items: index < 0 ? [...known.items, item] : known.items.with(index, item) });
}
