import { type Command, InvalidArgumentError } from 'commander';
import type { Pruned } from '../../core/history/remove';
import { counted, formatBytes, shortId } from '../../core/text/format';
import { duration } from '../arguments';
import { lines, table } from '../render/layout';
import { problemText } from '../render/problem';
import { renamedText } from '../render/transfer';
import type { Session } from '../session';

const WHY_KEPT: Record<Pruned['kept'][number]['why'], string> = {
  unread: 'unread',
  edited: 'holding your own files',
  unsent: 'sent but not confirmed',
  unsaved: 'plain and never saved elsewhere',
  busy: 'being sent or worked on',
};

const DAY_SECONDS = 86_400;

/** What `prune` deletes is gone for good, so an `m` is never guessed at. */
export function age(typed: string): number {
  const [, amount = '', unit = ''] = /^(\d+(?:\.\d+)?) ?(m|mo|months?|y|yrs?|years?)$/.exec(typed.toLowerCase()) ?? [];
  if (unit === 'm') throw new InvalidArgumentError(`Write ${amount}mo for months, or ${amount}min for minutes.`);
  return unit ? Number(amount) * (unit.startsWith('y') ? 366 : 31) * DAY_SECONDS : duration('d')(typed);
}

const failuresText = (failed: Pruned['failed']) =>
  lines(...failed.map(({ id, problem }) => `Could not delete ${id}: ${problemText(problem)}`));

function prunedText({ pruned, kept, failed, freedBytes, unreadBytes }: Pruned, dryRun = false): string {
  const reasons = Object.entries(WHY_KEPT).flatMap(([reason, words]) => {
    const count = kept.filter(({ why }) => why === reason).length;
    return count > 0 ? `${count} ${words}` : [];
  });
  return lines(
    `${dryRun ? 'Would prune' : 'Pruned'} ${counted(pruned.length, 'transfer')}, ${formatBytes(freedBytes)}.`,
    dryRun && pruned.map(shortId).join(' '),
    kept.length > 0 && `Kept ${counted(kept.length, 'older transfer')}: ${reasons.join(', ')}.`,
    unreadBytes > 0 && `With --include-unread it would free ${formatBytes(unreadBytes)} more.`,
    failuresText(failed),
  );
}

export function addStoreCommands(program: Command, session: Session): void {
  program
    .command('save <id> <dir>')
    .description('write fresh copies of the files from the envelope, overwriting nothing')
    .argument('[paths...]', 'only these files and folders of the transfer')
    .action(async (id: string, dir: string, paths: string[]) => {
      const result = await session.call('save', { id, dir, paths });
      const renamed = renamedText(result.renamed.map(({ path, savedAs }) => ({ path, storedAs: savedAs })));
      session.print(result, lines(table(result.saved.map((file) => [file])) || 'That transfer has no files.', renamed));
      const isPart = !session.json && paths.length === 0 && (await session.call('show', { id })).base;
      if (isPart) process.stderr.write('These are only the files that changed. `waybill apply` updates your copy.\n');
    });

  program
    .command('delete <ids...>')
    .description('delete transfers and their files for good')
    .option('--force', 'even if you have edited or added files in them')
    .action(async ([id, ...more]: [string, ...string[]], { force }: { force?: boolean }) => {
      const said = ({ transferId }: { transferId: string }) => `Deleted ${shortId(transferId)}.`;
      if (more.length === 0) {
        const result = await session.call('delete', { id, force });
        session.print(result, said(result));
        return;
      }
      const result = await session.call('deleteMany', { ids: [id, ...more], force });
      const { deleted, failed } = result;
      session.print(result, lines(...deleted.map(said), failuresText(failed)), failed.length > 0 ? 'refused' : 'done');
    });

  program
    .command('prune')
    .description('delete old transfers; unread, edited and unconfirmed ones stay')
    .requiredOption('--older-than <age>', 'such as 12h, 30d, 2w or 6mo; a bare number is days', age)
    .option('--include-unread', 'delete unread ones too')
    .option('--dry-run', 'only say what would go')
    .action(async ({ olderThan, ...options }: { olderThan: number; dryRun?: boolean; includeUnread?: boolean }) => {
      const result = await session.call('prune', { olderThanSeconds: olderThan, ...options });
      session.print(result, prunedText(result, options.dryRun), result.failed.length > 0 ? 'refused' : 'done');
    });
}
