import { type Command, InvalidArgumentError, Option } from 'commander';
import { duration } from './arguments';

/* The options by which `list` and `prune` choose transfers. */

const FILTERS = ['unread', 'received', 'sent', 'quarantine'] as const;
const DAY_SECONDS = 86_400;

export type FilterOptions = Partial<Record<(typeof FILTERS)[number], boolean>> & { peer?: string; since?: string };

/** What `prune` deletes is gone for good, so an `m` is never guessed at. */
export function age(typed: string): number {
  const [, amount = '', unit = ''] = /^(\d+(?:\.\d+)?) ?(m|mo|months?|y|yrs?|years?)$/.exec(typed.toLowerCase()) ?? [];
  if (unit === 'm') throw new InvalidArgumentError(`Write ${amount}mo for months, or ${amount}min for minutes.`);
  return unit ? Number(amount) * (unit.startsWith('y') ? 366 : 31) * DAY_SECONDS : duration('d')(typed);
}

/** An age, or a date or time in this machine's zone unless it names another. */
function moment(typed: string): string {
  const isDate = /^\d{4}-\d\d-\d\d/.test(typed);
  const at = new Date(isDate ? typed.replace(/^.{10}$/, '$&T00:00') : Date.now() - age(typed) * 1000);
  if (at.getFullYear() >= 0) return at.toISOString();
  throw new InvalidArgumentError('Give a date such as 2026-03-01 or "2026-03-01 14:00", or an age such as 2d.');
}

export function withHistoryFilters(command: Command): Command {
  command.argument('[words...]', 'search names, notes, peers, IDs and small text files; "*.pdf" matches files');
  for (const filter of FILTERS) {
    const option = new Option(`--${filter}`, `only ${filter === 'quarantine' ? 'quarantined' : filter} transfers`);
    command.addOption(option.conflicts(FILTERS.filter((other) => other !== filter)));
  }
  return command
    .option('--peer <peer>', 'only with this peer')
    .option('--since <time>', 'only from then on: an age such as 90min or 2d, or a date', moment);
}

/** An operation's input, from the words and options of {@link withHistoryFilters}. */
export const queryOf = (words: string[], options: FilterOptions) => ({
  filter: FILTERS.find((filter) => options[filter]),
  search: words.join(' '),
  peer: options.peer,
  since: options.since,
});
