import { Argument, type Command } from 'commander';
import { AgentName, type AgentStatus } from '../../core/integrations/agents/known';
import { formatJson } from '../../core/system/json';
import { nameOf } from '../arguments';
import { lines, table } from '../render/layout';
import { problemText } from '../render/problem';
import { asciiJson, type Session } from '../session';

const agentArgument = () => new Argument('<agent>', AgentName.options.join(', ')).argParser(nameOf);

function standing({ agent, state, found, problem }: AgentStatus): string {
  if (problem) return 'not known';
  if (state === 'outdated') return `out of date: run \`waybill agent install ${agent}\``;
  if (state === 'installed') return state;
  return found ? 'not installed' : 'not installed, and the agent was not found here';
}

export function addAgentCommands(program: Command, session: Session): void {
  const command = program.command('agent').description('set Waybill up in Codex, Hermes Agent or Claude Code');
  command
    .command('install')
    .description('place the skill and register the MCP server; safe to repeat')
    .addArgument(agentArgument())
    .action(async (agent: AgentName) => {
      const status = await session.call('installAgent', { agent });
      const places = [
        ['Skill', status.skillFile],
        ['MCP server', status.configFile],
      ];
      session.print(status, lines(`Installed. Restart ${status.title} to use it.`, table(places, '  ')));
    });
  command
    .command('uninstall')
    .description('remove both again')
    .addArgument(agentArgument())
    .action(async (agent: AgentName) => {
      const status = await session.call('uninstallAgent', { agent });
      session.print(status, `${status.title} no longer has Waybill’s skill or MCP server.`);
    });
  command
    .command('list')
    .description('show where it is installed')
    .action(async () => {
      const { agents } = await session.call('agents', {});
      const problems = agents.map(({ problem }) => problem && problemText(problem));
      session.print({ agents }, lines(table(agents.map((status) => [status.agent, standing(status)])), ...problems));
    });

  program
    .command('mcp')
    .description('serve an agent’s tools over MCP, on stdio')
    .action(async () => {
      const { serveMcp } = await import('../mcp/server');
      await serveMcp(session.engine, session.signal);
    });

  program
    .command('serve')
    .description('serve every operation and event as JSON-RPC, on stdio')
    .option('--schema', 'print their JSON Schemas instead')
    .action(async ({ schema }: { schema?: true }) => {
      if (schema) {
        const protocol = (await import('../serve/protocol')).describeProtocol();
        session.print(protocol, formatJson(protocol).trimEnd());
        return;
      }
      const { serve } = await import('../serve/server');
      const write = (message: object) => void process.stdout.write(`${asciiJson(message)}\n`);
      await serve(session.engine, { input: process.stdin, write, signal: session.signal });
    });
}
