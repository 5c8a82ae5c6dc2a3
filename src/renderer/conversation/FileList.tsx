import { useTranslation } from 'react-i18next';
import { formatBytes } from '../../core/text/format';
import { printableLine } from '../../core/text/printable';
import { namesWords } from '../../locales/phrases';
import { draggingOut } from '../card/perform';
import type { ChangesState } from '../changes/use-changes';
import type { Details } from '../details/LoneTransfer';
import { showTab } from '../state/selection';
import { Name } from '../ui/Name';

/** More files than this get one line for all. */
const LISTED = 6;

/** What a transfer in a conversation carries. Choosing any of it opens the viewer. */
export function FileList({ transfer, changes }: { transfer: Details; changes?: ChangesState }) {
  const { t } = useTranslation();
  const { ref, files, fileCount, totalBytes, roots, rootCount, changeCount, payloadDir, project } = transfer;
  const leftOut = transfer.omittedCount > 0 && (
    <button type="button" className="link muted" onClick={() => showTab(ref, 'checks')}>
      {t('draft.othersOut', { count: transfer.omittedCount })}
    </button>
  );
  if (rootCount === 0) return leftOut && <p className="small">{leftOut}</p>;
  if (payloadDir && !project && !transfer.base && fileCount > 0 && fileCount <= LISTED) {
    return (
      <>
        <div className="file-rows">
          {files.map(({ path, size }) => (
            <button key={path} type="button" onClick={() => showTab(ref, 'files', path)} {...draggingOut(ref, path)}>
              <Name text={printableLine(path)} />
              <span className="figures muted">{formatBytes(size)}</span>
            </button>
          ))}
        </div>
        {leftOut && <p className="small">{leftOut}</p>}
      </>
    );
  }
  const facts = [
    changeCount === undefined ? t('card.files', { count: fileCount }) : t('changes.files', { count: changeCount }),
    formatBytes(totalBytes),
    changes?.fate && changes.fate !== 'open' && t(`changes.fate.${changes.fate}`),
  ];
  return (
    <p className="carried small">
      <button type="button" className="link" onClick={() => showTab(ref, changes?.hasFiles ? 'changes' : 'files')}>
        {namesWords(t, roots, rootCount)}
      </button>{' '}
      <span className="muted">
        {facts.filter(Boolean).join(' · ')}
        {leftOut && ' · '}
      </span>
      {leftOut}
    </p>
  );
}
