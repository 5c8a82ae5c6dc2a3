import { randomUUID } from 'node:crypto';
import type { CodexItem } from '../../store/codex-item';
import { type ApprovalRequest, itemOf, type Notification } from './protocol';

type ItemNews = Extract<Notification, { method: `item/${string}` }>;
type Items = ReadonlyMap<string, CodexItem>;

/** The item as it stands after this news. */
export function advance(items: Items, news: ItemNews): CodexItem {
  if (news.method === 'item/agentMessage/delta') {
    const { itemId: id, delta } = news.params;
    return { id, kind: 'message', status: 'running', text: (items.get(id)?.text ?? '') + delta };
  }
  const item = { ...items.get(news.params.item.id), ...itemOf(news.params.item, news.method === 'item/completed') };
  // Codex reports a declined tool call as failed.
  return item.approved === false ? { ...item, status: 'declined' } : item;
}

/** What the person is asked: the thing that would be done, and not only the model's account of it. */
export function questionOf(items: Items, { method, params }: ApprovalRequest): CodexItem {
  if (method === 'mcpServer/elicitation/request') {
    const calls = [...items.values()].filter(
      ({ kind, status, text }) => kind === 'tool' && status === 'running' && text.startsWith(`${params.serverName}: `),
    );
    // The request names no item, so with several calls under way it stands alone, with all that it says.
    const alone = { id: randomUUID(), text: params.serverName, detail: JSON.stringify(params._meta) };
    return { ...((calls.length === 1 && calls[0]) || alone), kind: 'tool', status: 'asking', reason: params.message };
  }
  const started = items.get(params.itemId);
  const asked = { ...started, id: params.itemId, status: 'asking', reason: params.reason ?? undefined } as const;
  if (method === 'item/fileChange/requestApproval') return { ...asked, kind: 'fileChange', text: started?.text ?? '' };
  const host = params.networkApprovalContext?.host;
  const detail = [params.cwd && `cwd: ${params.cwd}`, host && `network: ${host}`].filter(Boolean).join('\n');
  return { ...asked, kind: 'command', text: params.command ?? started?.text ?? '', detail };
}

export function responseTo({ method }: ApprovalRequest, approved: boolean): object {
  const word = approved ? 'accept' : 'decline';
  return method === 'mcpServer/elicitation/request' ? { action: word } : { decision: word };
}
