import type { Command } from 'commander';
import { unattendedPeers, unreadyAgents } from '../../core/daemon/rule-checks';
import { AgentName } from '../../core/settings/agents';
import type { ArrivalRule } from '../../core/settings/schema';
import { misuse } from '../../core/system/errors';
import { fullPath } from '../../core/system/files';
import { duration } from '../arguments';
import { lines } from '../render/layout';
import { problemText } from '../render/problem';
import { ruleText } from '../render/rule';
import type { Session } from '../session';

interface RuleOptions extends Partial<Record<AgentName | 'reply' | 'network' | 'off', boolean>> {
  prompt?: string;
  work?: string;
  timeout?: number;
}

/** A rule runs in another folder, where `./worker.sh` would not mean what it does here. */
const anchored = ([program = '', ...args]: string[]) => [
  /^\.\.?[\\/]/.test(program) ? fullPath(program) : program,
  ...args,
];

function ruleOf(command: string[], options: RuleOptions): ArrivalRule | null {
  const { prompt, reply, work, network, timeout: timeoutSeconds, off } = options;
  const [agent, ...more] = AgentName.options.filter((name) => options[name]);
  if ([agent, ...more, off, command.length > 0].filter(Boolean).length !== 1)
    throw misuse('bad-usage', 'Give one of `--codex`, `--hermes`, `--claude`, `--off` or `-- COMMAND`.');
  if (work?.trim() === '') throw misuse('bad-usage', '`--work` needs a folder.');
  const task = { prompt, reply: work ? true : reply, work: work && fullPath(work), network, timeoutSeconds };
  if (!off) return agent ? { action: agent, ...task } : { action: 'command', command: anchored(command), ...task };
  if (Object.values(task).some((value) => value !== undefined))
    throw misuse('bad-usage', '`--off` takes no other option.');
  return null;
}

const EXAMPLES = `
Examples:
  waybill peer on-arrival codex --claude --work ~/work
  waybill peer on-arrival codex --hermes --prompt "Check it and sum it up" --reply`;

export function addRuleCommand(peer: Command, session: Session): void {
  peer
    .command('on-arrival <name>')
    .argument('[cmd...]', 'a program and its arguments, after --')
    .description('hand each proven transfer from a peer to an agent, or to your command as JSON on stdin')
    .option('--codex', 'hand it to Codex')
    .option('--hermes', 'hand it to Hermes Agent')
    .option('--claude', 'hand it to Claude Code')
    .option('--prompt <text>', 'what to ask; a command gets it as `prompt` in its JSON')
    .option('--reply', "send the agent's answer, or the command's output, back as a reply")
    .option(
      '--work <dir>',
      'let the peer give tasks, which edit and run commands in folders made here; implies --reply',
    )
    .option('--network', "with --work, open the network to the agent's sandbox")
    .option(
      '--timeout <seconds>',
      'stop a run after this long (default: the setting codexTimeoutSeconds)',
      duration('s'),
    )
    .option('--off', 'do nothing on arrival')
    .addHelpText('after', EXAMPLES)
    .action(async (name: string, command: string[], options: RuleOptions) => {
      const view = await session.call('updatePeer', { name, onArrival: ruleOf(command, options) });
      const text = ruleText(view) ?? `Nothing is run when a transfer arrives from ${view.name}.`;
      session.print(view, lines(text, ...unattendedPeers(session.engine).map(problemText)));
      for (const problem of await unreadyAgents(session.engine)) process.stderr.write(`${problemText(problem)}\n`);
    });
}
