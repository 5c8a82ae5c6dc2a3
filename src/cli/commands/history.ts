import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Query } from '../../core/history/list';
import type { Transfer } from '../../core/store/transfer';
import { isWatched } from '../../core/store/watchers';
import { wholeNumber } from '../arguments';
import { lines } from '../render/layout';
import { transferTable, transferText } from '../render/transfer';
import type { Session } from '../session';
import { forSeveral } from '../several';
import { age } from './store';

const FILTERS = ['unread', 'received', 'sent', 'quarantine'] as const;

type ListOptions = Partial<Record<(typeof FILTERS)[number], boolean>> &
  Partial<Pick<Query, 'peer' | 'since' | 'limit' | 'offset'>> & { all?: boolean; ids?: boolean };

/** An age, or a date or time in this machine's zone unless it names another. */
function moment(typed: string): string {
  const isDate = /^\d{4}-\d\d-\d\d/.test(typed);
  const at = new Date(isDate ? typed.replace(/^.{10}$/, '$&T00:00') : Date.now() - age(typed) * 1000);
  if (at.getFullYear() >= 0) return at.toISOString();
  throw new InvalidArgumentError('Give a date such as 2026-03-01 or "2026-03-01 14:00", or an age such as 2d.');
}

export function addHistoryCommands(program: Command, session: Session): void {
  const staleHint = (transfers: Transfer[]) =>
    transfers.some(({ state, plain }) => state === 'handedOff' && !plain) &&
    !isWatched(session.engine) &&
    'Nothing is watching, so acks may be waiting: `waybill receive` collects them.';

  const list = program
    .command('list')
    .description('history, newest first')
    .argument('[words...]', 'search file names, notes, peers and IDs; a glob such as "*.pdf" matches files');
  for (const filter of FILTERS) {
    list.addOption(
      new Option(`--${filter}`, `only ${filter === 'quarantine' ? 'quarantined' : filter} transfers`).conflicts(
        FILTERS.filter((other) => other !== filter),
      ),
    );
  }
  list
    .option('--peer <peer>', 'only with this peer')
    .option('--since <time>', 'only from then on: an age such as 90min or 2d, or a date', moment)
    .option('--ids', 'print only the IDs, one a line, from every page')
    .option('--limit <n>', 'how many (default: 50)', wholeNumber)
    .option('--offset <n>', 'how many to skip', wholeNumber)
    .addOption(new Option('--all', 'every page').conflicts('limit'))
    .action(async (words: string[], options: ListOptions) => {
      const {
        peer,
        since,
        ids,
        offset = 0,
        limit = (options.all ?? ids) ? Number.MAX_SAFE_INTEGER : undefined,
      } = options;
      const listing = await session.call('list', {
        filter: FILTERS.find((filter) => options[filter]),
        search: words.join(' '),
        peer,
        since,
        limit,
        offset,
      });
      if (ids) {
        const all = [...new Set(listing.transfers.map(({ transferId }) => transferId))];
        session.print({ ids: all }, all.join('\n'));
        return;
      }
      const shown = offset + listing.transfers.length;
      const more = listing.total > shown && `and ${listing.total - shown} more: add --offset ${shown}, or --all`;
      session.print(
        listing,
        lines(
          transferTable(listing.transfers) || (words.length > 0 || since || peer ? 'No match.' : 'No transfers.'),
          more,
          staleHint(listing.transfers),
        ),
      );
    });

  program
    .command('show <id>')
    .description('one transfer, without marking it read')
    .action(async (id: string) => {
      const transfer = await session.call('show', { id });
      session.print(transfer, lines(transferText(transfer), staleHint([transfer])));
    });

  program
    .command('read <ids...>')
    .description('show received transfers, mark them read and tell their senders')
    .action((ids: string[]) =>
      forSeveral(session, 'id', ids, async (id) => {
        const transfer = await session.call('read', { id });
        return { value: transfer, text: transferText(transfer) };
      }),
    );
}
