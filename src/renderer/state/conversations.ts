import { useEffect } from 'react';
import { create } from 'zustand';
import type { Output } from '../../core/api';
import type { Transfer } from '../../core/store/transfer';
import type { CodexEvent } from '../../main/windows/inbox';
import { useStatus } from './status';

export type Conversation = Output<'conversation'>;

/** Conversations with Codex, by transfer ID. */
export const useConversations = create<{ byId: Partial<Record<string, Conversation>> }>(() => ({ byId: {} }));

const put = (conversation: Conversation) =>
  useConversations.setState(({ byId }) => ({ byId: { ...byId, [conversation.transferId]: conversation } }));

const stateOf = (conversation: Conversation | undefined) =>
  conversation?.state === 'running' && conversation.items.some((item) => item.status === 'asking')
    ? 'asking'
    : (conversation?.state ?? 'idle');

/** What Codex is doing about a transfer just now. */
export const useCodexState = (id: string) => useConversations(({ byId }) => stateOf(byId[id]));

export async function isCodexAsking(id: string): Promise<boolean> {
  const outcome = await window.waybill.request('conversation', { id });
  return 'value' in outcome && stateOf(outcome.value) === 'asking';
}

export async function loadConversation(id: string): Promise<void> {
  const outcome = await window.waybill.request('conversation', { id });
  if ('value' in outcome) put(outcome.value);
}

/** Whether a transfer in view has been handed to Codex. It is asked again of each new engine process. */
export function useCodex({ transferId, payloadDir }: Transfer) {
  const workers = useStatus((status) => status.workers);
  useEffect(() => void (payloadDir && loadConversation(transferId)), [payloadDir, transferId, workers]);
  const hasTalked = useConversations(({ byId }) => !!byId[transferId]?.items.length);
  const state = useCodexState(transferId);
  return { hasTalked, state, isWorking: state !== 'idle' } as const;
}

export function hearCodex({ transferId, item }: CodexEvent): void {
  const known = useConversations.getState().byId[transferId];
  if (!item || !known) return void loadConversation(transferId);
  const index = known.items.findIndex(({ id }) => id === item.id);
  put({ ...known, items: index < 0 ? [...known.items, item] : known.items.with(index, item) });
}
