import { type Command, Option } from 'commander';
import type { Transfer } from '../../core/store/transfer';
import { isWatched } from '../../core/store/watchers';
import { shortId } from '../../core/text/format';
import { wholeNumber } from '../arguments';
import { type FilterOptions, queryOf, withHistoryFilters } from '../filters';
import { conversationText } from '../render/conversation';
import { lines } from '../render/layout';
import { transferTable, transferText } from '../render/transfer';
import type { Session } from '../session';
import { forSeveral } from '../several';

type ListOptions = FilterOptions & { limit?: number; offset?: number; all?: boolean; ids?: boolean };

export function addHistoryCommands(program: Command, session: Session): void {
  const staleHint = (transfers: Transfer[]) =>
    transfers.some(({ state, plain }) => state === 'handedOff' && !plain) &&
    !isWatched(session.engine) &&
    'Nothing is watching, so acks may be waiting: `waybill receive` collects them.';

  withHistoryFilters(program.command('list'))
    .description('history, newest first')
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
        ...queryOf(words, options),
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
    .option('--conversation', 'all of its conversation, oldest first')
    .action(async (id: string, options: { conversation?: boolean }) => {
      if (options.conversation) {
        const page = await session.call('showConversation', { id });
        session.print(page, conversationText(page));
        return;
      }
      const transfer = await session.call('show', { id });
      session.print(transfer, lines(transferText(transfer), staleHint([transfer])));
    });

  program
    .command('read <ids...>')
    .description('show received transfers, mark them read and tell their senders')
    .action((ids: string[]) =>
      forSeveral(session, ids, async (id) => {
        const transfer = await session.call('read', { id });
        return { value: transfer, text: transferText(transfer) };
      }),
    );

  program
    .command('unread <ids...>')
    .description('mark received transfers unread here; their senders are not told')
    .action(async (ids: string[]) => {
      await session.call('markUnread', { ids });
      await forSeveral(session, ids, async (id) => {
        const transfer = await session.call('show', { id });
        return { value: transfer, text: `${shortId(transfer.transferId)} is unread.` };
      });
    });
}
