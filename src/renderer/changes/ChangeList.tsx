import type { TFunction } from 'i18next';
import { Check } from 'lucide-react';
import { useTranslation } from 'react-i18next';
import { printableLine } from '../../core/text/printable';
import type { FileChange, FileFate } from '../../main/ipc/file-changes';
import { showTab } from '../state/selection';
import type { Tone } from '../ui/Callout';
import { Name } from '../ui/Name';
import type { Props } from './ApplyActions';
import type { ChangesState } from './use-changes';

const LISTED = 8;

export const FATE_TONES: Record<FileFate, Tone> = {
  conflicts: 'bad',
  merged: 'info',
  changed: 'warn',
  added: 'good',
  removed: 'bad',
  held: 'plain',
};

/** What will become of a file, or what did. */
function fateOf(t: TFunction, { fate, unsettled }: ChangesState, file: FileChange): { text: string; tone?: Tone } {
  if (fate === 'applied') return { text: t(`changes.became.${file.settled ?? file.fate}`) };
  if (file.fate !== 'conflicts') return { text: t(`changes.will.${file.fate}`) };
  const isOpen = unsettled.includes(file);
  return isOpen ? { text: t('changes.will.conflicts'), tone: 'bad' } : { text: t('changes.tag.settled'), tone: 'info' };
}

/** The files that a reply changes, on its card. */
export function ChangeList({ changes }: Props) {
  const { t } = useTranslation();
  const { id, files, fate, folder } = changes;
  const shown = files.length > LISTED ? files.slice(0, LISTED - 1) : files;
  return (
    <div className="file-rows" role="group" aria-label={t('pane.tab.changes')}>
      {fate === 'applied' && (
        <p className="applied">
          <Check /> {t('changes.appliedTo', { folder })}
        </p>
      )}
      {shown.map((file) => {
        const { text, tone } = fateOf(t, changes, file);
        return (
          <button key={file.path} type="button" onClick={() => showTab(id, 'changes', file.path)}>
            <Name text={printableLine(file.path)} />
            <span className="fate muted" data-tone={tone}>
              {text}
            </span>
            <span className="figures">
              {!!file.addedLines && <span data-tone="good">+{file.addedLines}</span>}{' '}
              {!!file.removedLines && <span data-tone="bad">−{file.removedLines}</span>}
            </span>
          </button>
        );
      })}
      {shown.length < files.length && (
        <button type="button" className="muted" onClick={() => showTab(id, 'changes')}>
          {t('draft.more', { count: files.length - shown.length })}
        </button>
      )}
    </div>
  );
}
