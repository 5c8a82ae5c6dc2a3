import * as z from 'zod';
import { Problem } from '../system/errors';

/** One step of a conversation with Codex. Its text may echo a peer's, so it is only ever shown as text. */
export const CodexItem = z.object({
  id: z.string(),
  kind: z.enum(['prompt', 'message', 'command', 'fileChange', 'tool', 'problem']),
  status: z.enum(['running', 'asking', 'done', 'failed', 'declined', 'stopped']),
  text: z.string().describe('The words, the command line, the changed paths, or the tool’s name'),
  detail: z
    .string()
    .optional()
    .describe('A command’s folder while it asks and then its output, a diff, or a tool’s arguments'),
  reason: z.string().optional().describe('Why approval is asked, in the model’s own words, which prove nothing'),
  approved: z.boolean().optional().describe('Present once an approval has been answered'),
  problem: Problem.optional(),
});
export type CodexItem = z.infer<typeof CodexItem>;

const ConversationState = z
  .enum(['idle', 'running', 'elsewhere'])
  .describe('`elsewhere`: another process runs the turn, and only that one can stop it or answer its approvals');

export const Conversation = z.object({
  transferId: z.string(),
  state: ConversationState,
  items: z.array(CodexItem),
  answer: z.string().optional().describe('The last word of the latest turn, if that turn finished'),
  sentAs: z.string().optional().describe('The ID of the reply that carried this answer to the peer'),
});
export type Conversation = z.infer<typeof Conversation>;

export const isOpen = ({ status }: CodexItem) => status === 'running' || status === 'asking';
