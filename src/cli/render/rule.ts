import { TITLES } from '../../core/integrations/agents/known';
import { type ArrivalRule, type Peer, ruleReplies } from '../../core/settings/schema';
import { lines, table } from './layout';

const asWord = (word: string) => (/^[\w./:=~@%+-]+$/.test(word) ? word : JSON.stringify(word));

function sandboxText({ action, network }: ArrivalRule): string {
  if (action === 'hermes' || action === 'command')
    return 'none: there is no sandbox, so a task can do all that you can do on this machine';
  return `${TITLES[action]}’s own, with ${network ? 'the network open' : 'no network'}`;
}

/** All of a peer's arrival rule, if it has one. */
export function ruleText({ name, onArrival: rule }: Pick<Peer, 'name' | 'onArrival'>): string | undefined {
  if (!rule) return undefined;
  const { work, prompt, timeoutSeconds } = rule;
  const rows = [
    ['Runs', rule.action === 'command' ? rule.command.map(asWord).join(' ') : TITLES[rule.action]],
    work && ['Tasks', `each note is an instruction, carried out in a folder under ${work}`],
    work && ['Sandbox', sandboxText(rule)],
    prompt && ['Prompt', prompt],
    ['Replies', ruleReplies(rule) ? 'yes' : 'no'],
    timeoutSeconds && ['Time limit', `${timeoutSeconds} seconds`],
  ];
  return lines(
    `On arrival from ${name}:`,
    table(
      rows.filter((row) => Array.isArray(row)),
      '  ',
    ),
  );
}
