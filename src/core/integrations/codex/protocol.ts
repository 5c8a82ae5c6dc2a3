import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import type { CodexItem } from '../../store/codex-item';

/* The few shapes of Codex's App Server protocol that Waybill reads. Anything else in a message is ignored. */

const OUTPUT_CHARACTERS = 8000;
const STATUS = { inProgress: 'running', completed: 'done', failed: 'failed', declined: 'declined' } as const;

const step = {
  id: z.string(),
  status: z.enum(['inProgress', 'completed', 'failed', 'declined']).catch('failed'),
};
const Change = z.object({ path: z.string(), diff: z.string(), kind: z.object({ move_path: z.string().nullish() }) });

const ThreadItem = z.discriminatedUnion('type', [
  z.object({ type: z.literal('agentMessage'), id: z.string(), text: z.string(), phase: z.string().nullish() }),
  z.object({
    type: z.literal('commandExecution'),
    ...step,
    command: z.string(),
    aggregatedOutput: z.string().nullish(),
  }),
  z.object({ type: z.literal('fileChange'), ...step, changes: z.array(Change) }),
  z.object({ type: z.literal('mcpToolCall'), ...step, server: z.string(), tool: z.string(), arguments: z.unknown() }),
]);

function itemOf(item: z.infer<typeof ThreadItem>, completed: boolean): CodexItem {
  const { id } = item;
  if (item.type === 'agentMessage') {
    return { id, kind: 'message', status: completed ? 'done' : 'running', text: item.text };
  }
  const status = STATUS[item.status];
  switch (item.type) {
    case 'commandExecution':
      return {
        id,
        kind: 'command',
        status,
        text: item.command,
        detail: item.aggregatedOutput?.slice(-OUTPUT_CHARACTERS),
      };
    case 'fileChange': {
      const paths = item.changes.map(({ path, kind }) => (kind.move_path ? `${path} → ${kind.move_path}` : path));
      const detail = item.changes.map(({ diff }) => diff).join('\n');
      return { id, kind: 'fileChange', status, text: paths.join('\n'), detail };
    }
    case 'mcpToolCall':
      return { id, kind: 'tool', status, text: `${item.server}: ${item.tool}`, detail: JSON.stringify(item.arguments) };
  }
}

const TurnError = z.object({ message: z.string(), codexErrorInfo: z.unknown() });
const TurnEnd = z.object({ status: z.string(), error: TurnError.nullish() });
export type TurnEnd = z.infer<typeof TurnEnd>;

const message = <M extends string, S extends z.ZodRawShape>(methods: M[], params: S) =>
  z.object({ method: z.literal(methods), params: z.object({ threadId: z.string(), ...params }) });

export const Notification = z.discriminatedUnion('method', [
  message(['item/started', 'item/completed'], { item: ThreadItem }),
  message(['item/agentMessage/delta'], { itemId: z.string(), delta: z.string() }),
  message(['turn/completed'], { turn: TurnEnd }),
  message(['error'], { error: TurnError }),
]);
export type Notification = z.infer<typeof Notification>;

const reason = z.string().nullish();

export const ApprovalRequest = z.discriminatedUnion('method', [
  message(['item/commandExecution/requestApproval'], {
    itemId: z.string(),
    reason,
    command: z.string().nullish(),
    cwd: z.string().nullish(),
    networkApprovalContext: z.object({ host: z.string() }).nullish(),
  }),
  message(['item/fileChange/requestApproval'], { itemId: z.string(), reason }),
  message(['mcpServer/elicitation/request'], { serverName: z.string(), message: z.string(), _meta: z.unknown() }),
]);
export type ApprovalRequest = z.infer<typeof ApprovalRequest>;

export const Initialized = z.object({ platformOs: z.string(), codexHome: z.string(), userAgent: z.string() }).partial();
export type Initialized = z.infer<typeof Initialized>;
export const SandboxReadiness = z.object({ status: z.string() });
export const AccountStatus = z.object({ account: z.unknown(), requiresOpenaiAuth: z.boolean() });
export const EffectiveConfig = z.object({
  config: z.object({ mcp_servers: z.record(z.string(), z.unknown()).nullish() }),
});
export const CommandRan = z.object({ exitCode: z.number(), stderr: z.string() });
export const ThreadOpened = z.object({
  thread: z.object({ id: z.string() }),
  activePermissionProfile: z.object({ id: z.string() }).nullish(),
});
export const TurnStarted = z.object({ turn: z.object({ id: z.string() }) });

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
