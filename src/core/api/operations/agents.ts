import * as z from 'zod';
import { AgentStatus } from '../../integrations/agents/known';
import { AgentName } from '../../settings/agents';
import { operation } from '../operation';

const ByAgent = z.strictObject({ agent: AgentName });

/** Its parsers are too heavy to load for every command. */
const installer = () => import('../../integrations/agents/install');

export const agentOperations = {
  agents: operation({
    summary: 'The agents that Waybill can set itself up in, and whether it has.',
    input: z.strictObject({
      check: z.boolean().optional().describe('Also have Hermes Agent connect, which takes seconds'),
    }),
    output: z.object({ agents: z.array(AgentStatus) }),
    run: async (engine, input) => (await installer()).listAgents(engine, input),
  }),
  installAgent: operation({
    summary: 'Places the skill and registers the MCP server, leaving the rest of the config as it is. Safe to repeat.',
    input: ByAgent,
    output: AgentStatus,
    run: async (engine, { agent }) => (await installer()).installAgent(engine, agent),
  }),
  uninstallAgent: operation({
    summary: 'Removes the skill and the MCP server’s entry.',
    input: ByAgent,
    output: AgentStatus,
    run: async (engine, { agent }) => (await installer()).uninstallAgent(engine, agent),
  }),
};
