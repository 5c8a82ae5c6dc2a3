import { Argument, type Command } from 'commander';
import type { AgentStatus } from '../../core/integrations/agents/known';
import { AgentName } from '../../core/settings/agents';
import { formatJson } from '../../core/system/json';
import { shortId } from '../../core/text/format';
import { nameOf } from '../arguments';
import { lines, table } from '../render/layout';
import { problemText } from '../render/problem';
import { asciiJson, type Session } from '../session';

const agentArgument = () => new Argument('<agent>', AgentName.options.join(', ')).argParser(nameOf);

function standing({ agent, state, found, problem }: AgentStatus): string {
  if (state === 'unusable') return 'set up, but not working';
  if (state === 'outdated') return `out of date: run \`waybill agent install ${agent}\``;
  if (state === 'absent' && problem) return 'not known';
  return `${state === 'absent' ? 'not installed' : state}${found ? '' : ', and the agent was not found here'}`;
}

function installedText({ title, state, problem }: AgentStatus): string {
  if (!problem) return `Installed. Restart ${title} to use it.`;
  return `The skill and the MCP server are in place, ${state === 'unusable' ? 'but don’t work yet' : 'for when the agent is'}. ${problemText(problem)}`;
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
      session.print(
        status,
        lines(installedText(status), table(places, '  ')),
        status.state === 'unusable' ? 'misuse' : 'done',
      );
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
      const { agents } = await session.call('agents', { check: true });
      const problems = agents.map(({ problem }) => problem && problemText(problem));
      session.print({ agents }, lines(table(agents.map((status) => [status.agent, standing(status)])), ...problems));
    });

  program
    .command('rerun <id>')
    .description('run the sender’s arrival rule for a received transfer again, here and now')
    .action(async (id: string) => {
      const transfer = await session.call('rerun', { id });
      session.print(transfer, `The rule ran for ${shortId(transfer.transferId)}.`);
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
