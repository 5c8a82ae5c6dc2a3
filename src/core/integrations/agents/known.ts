import * as z from 'zod';
import { AgentName } from '../../settings/agents';
import { Problem } from '../../system/errors';

export const TITLES: Record<AgentName, string> = { codex: 'Codex', hermes: 'Hermes Agent', claude: 'Claude Code' };

export const AgentStatus = z.object({
  agent: AgentName,
  title: z.string(),
  found: z.boolean().describe('The agent’s program is on this computer, or has left files here'),
  state: z
    .enum(['absent', 'installed', 'outdated', 'unusable'])
    .describe(
      '`outdated`: a part is missing, old, or names a program that has moved; installing again fixes it. `unusable`: the agent can’t start the MCP server',
    ),
  skillFile: z.string(),
  configFile: z.string(),
  problem: Problem.optional().describe('Why it won’t work, or why its config can’t be read'),
});
export type AgentStatus = z.infer<typeof AgentStatus>;
