import { type Command, Option } from 'commander';
import type { Query } from '../../core/history/list';
import { isWatched } from '../../core/store/bus';
import type { Transfer } from '../../core/store/transfer';
import { wholeNumber } from '../arguments';
import { lines } from '../render/layout';
import { transferTable, transferText } from '../render/transfer';
import type { Session } from '../session';

const FILTERS = ['unread', 'received', 'sent', 'quarantine'] as const;

type ListOptions = Partial<Record<(typeof FILTERS)[number], boolean>> &
  Partial<Pick<Query, 'peer' | 'limit' | 'offset'>> & { all?: boolean };

export function addHistoryCommands(program: Command, session: Session): void {
  const staleHint = (transfers: Transfer[]) =>
    transfers.some(({ state }) => state === 'handedOff') &&
    !isWatched(session.engine) &&
    'Nothing is watching, so acks may be waiting: `waybill receive` collects them.';

  const list = program
    .command('list')
    .description('history, newest first')
    .argument('[words...]', 'search file names, notes, peers and IDs');
  for (const filter of FILTERS) {
    list.addOption(
      new Option(`--${filter}`, `only ${filter === 'quarantine' ? 'quarantined' : filter} transfers`).conflicts(
        FILTERS.filter((other) => other !== filter),
      ),
    );
  }
  list
    .option('--peer <peer>', 'only with this peer')
    .option('--limit <n>', 'how many (default: 50)', wholeNumber)
    .option('--offset <n>', 'how many to skip', wholeNumber)
    .addOption(new Option('--all', 'every page').conflicts('limit'))
    .action(async (words: string[], options: ListOptions) => {
      const { peer, offset = 0, limit = options.all ? Number.MAX_SAFE_INTEGER : undefined } = options;
      const listing = await session.call('list', {
        filter: FILTERS.find((filter) => options[filter]),
        search: words.join(' '),
        peer,
        limit,
        offset,
      });
      const shown = offset + listing.transfers.length;
      const more = listing.total > shown && `and ${listing.total - shown} more: add --offset ${shown}, or --all`;
      session.print(
        listing,
        lines(
          transferTable(listing.transfers) || (words.length > 0 ? 'No match.' : 'No transfers.'),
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
    .command('read <id>')
    .description('show a received transfer, mark it read and tell its sender')
    .action(async (id: string) => {
      const transfer = await session.call('read', { id });
      session.print(transfer, transferText(transfer));
    });
}
