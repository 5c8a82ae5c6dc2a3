import type { Command } from 'commander';
import type { Pruned } from '../../core/history/prune';
import { counted, formatBytes, shortId } from '../../core/text/format';
import { wholeNumber } from '../arguments';
import { age, type FilterOptions, queryOf, withHistoryFilters } from '../filters';
import { lines, table } from '../render/layout';
import { problemText } from '../render/problem';
import { savedAsText } from '../render/transfer';
import type { Session } from '../session';

const WHY_KEPT: Record<Pruned['kept'][number]['why'], string> = {
  unread: 'unread',
  edited: 'holding your own files',
  unsent: 'sent but not confirmed',
  unsaved: 'plain and never saved elsewhere',
  unapplied: 'with a task’s changes that you have neither applied nor declined',
  busy: 'being sent or worked on',
};

type PruneOptions = FilterOptions & { olderThan?: number; keep?: number; dryRun?: boolean; includeUnread?: boolean };

const failuresText = (failed: Pruned['failed']) =>
  lines(...failed.map(({ id, problem }) => `Could not delete ${id}: ${problemText(problem)}`));

function stillNeededText({ stillNeeded }: Pick<Pruned, 'stillNeeded'>): string | undefined {
  if (!stillNeeded) return undefined;
  const { bytes, projects } = stillNeeded;
  if (projects.length === 0)
    return `${formatBytes(bytes)} of their files stay, since other transfers hold changes to them.`;
  return lines(
    `${formatBytes(bytes)} of their files stay for merging, until \`waybill project forget DIR\`:`,
    table(
      projects.map((dir) => [dir]),
      '  ',
    ),
  );
}

function prunedText(
  { pruned, kept, failed, freedBytes, unreadBytes, stillNeeded, taskFolders }: Pruned & { taskFolders?: string[] },
  dryRun = false,
): string {
  const reasons = Object.entries(WHY_KEPT).flatMap(([reason, words]) => {
    const count = kept.filter(({ why }) => why === reason).length;
    return count > 0 ? `${count} ${words}` : [];
  });
  return lines(
    `${dryRun ? 'Would prune' : 'Pruned'} ${counted(pruned.length, 'transfer')}, ${formatBytes(freedBytes)}.`,
    dryRun && pruned.map(shortId).join(' '),
    taskFolders &&
      lines(
        'That includes these task folders:',
        table(
          taskFolders.map((dir) => [dir]),
          '  ',
        ),
      ),
    kept.length > 0 && `Kept ${counted(kept.length, 'other transfer')}: ${reasons.join(', ')}.`,
    unreadBytes > 0 && `With --include-unread it would free ${formatBytes(unreadBytes)} more.`,
    stillNeededText({ stillNeeded }),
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
      const renamed = savedAsText(result.renamed);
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
        session.print(result, lines(said(result), stillNeededText(result)));
        return;
      }
      const result = await session.call('deleteMany', { ids: [id, ...more], force });
      const { deleted, failed } = result;
      session.print(
        result,
        lines(...deleted.map(said), stillNeededText(result), failuresText(failed)),
        failed.length > 0 ? 'refused' : 'done',
      );
    });

  withHistoryFilters(program.command('prune'))
    .description('delete old transfers, or those that `list` would find; unread, edited and unconfirmed ones stay')
    .addHelpText('after', '\nA sent transfer loses its files and stays in the list. `waybill delete` removes it.')
    .option('--older-than <age>', 'such as 12h, 30d, 2w or 6mo; a bare number is days', age)
    .option('--keep <n>', 'spare this many of the newest that match', wholeNumber)
    .option('--include-unread', 'delete unread ones too')
    .option('--dry-run', 'only say what would go')
    .action(async (words: string[], options: PruneOptions) => {
      const { olderThan: olderThanSeconds, keep, dryRun, includeUnread } = options;
      const input = { ...queryOf(words, options), olderThanSeconds, keep, dryRun, includeUnread };
      const result = await session.call('prune', input);
      session.print(result, prunedText(result, dryRun), result.failed.length > 0 ? 'refused' : 'done');
    });
}
