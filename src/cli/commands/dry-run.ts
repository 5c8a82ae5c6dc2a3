import type { Input } from '../../core/api';
import type { Preview } from '../../core/outbox/preview';
import { errorOf, misuse } from '../../core/system/errors';
import { counted, formatBytes } from '../../core/text/format';
import { someOf } from '../render/diff';
import { lines, table } from '../render/layout';
import type { Session } from '../session';
import { reportEach } from '../several';

function previewText(preview: Preview, to: string | undefined): string {
  const { fileCount, totalBytes, removed, wentWhole, unchanged, takesBack, listing, stayed, problem } = preview;
  const { goes = [], stays = [] } = listing ?? {};
  const rows = [
    ...goes.map(({ path, size }) => [formatBytes(size), path, '']),
    ...stays.map(({ path, size, why, fileCount: count }) =>
      count === undefined
        ? [formatBytes(size), path, why]
        : [formatBytes(size), `${path}/`, `${why}, ${counted(count, 'file')}`],
    ),
  ];
  const counts = [
    counted(fileCount, 'file'),
    preview.linkCount && counted(preview.linkCount, 'link'),
    removed?.length && counted(removed.length, 'removal'),
  ];
  const remedies = stayed.groups.flatMap(({ howToSend }) => howToSend ?? []);
  return lines(
    unchanged
      ? `Nothing has changed${to ? ` for ${to}` : ''}, so no file would go.`
      : `Would go${removed ? ' as changes' : ''}${to ? ` to ${to}` : ''}: ${counts.filter(Boolean).join(', ')}, ${formatBytes(totalBytes)}`,
    wentWhole && 'The whole folder would go, since the peer can’t take its changes alone.',
    table(rows.slice(0, goes.length), '  '),
    !!removed?.length &&
      lines(
        'Would be removed there:',
        table(
          removed.map((path) => [path]),
          '  ',
        ),
      ),
    takesBack && `It would take back changes that you had received: ${someOf(takesBack)}`,
    stays.length > 0 && lines('Would stay:', table(rows.slice(goes.length), '  '), ...new Set(remedies)),
    ...stayed.notices.map(({ message }) => message),
    problem
      ? lines(`It would be refused. ${errorOf(problem).message}`, ...(problem.details ?? []).map((line) => `  ${line}`))
      : 'Nothing was sent.',
  );
}

/** Lists what a send would take to each peer and what it would leave. A send that would be refused exits as refused. */
export function dryRun(session: Session, parcel: Input<'preview'>, peers: string[] | undefined): Promise<void> {
  if (!parcel.paths?.length || parcel.stdinName)
    throw misuse('bad-usage', '`--dry-run` goes with files or folders, and reads no standard input.');
  const attempts = (peers ?? [undefined]).map((to) => ({
    name: to ?? '',
    async run() {
      const preview = await session.call('preview', { ...parcel, to, list: true }, { pipes: true });
      return { value: preview, text: previewText(preview, to), ending: preview.problem && ('refused' as const) };
    },
  }));
  return reportEach(session, 'to', attempts);
}
