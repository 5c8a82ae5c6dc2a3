import { useTranslation } from 'react-i18next';
import type { FileChange } from '../../main/ipc/file-changes';
import type { WorkingCopy } from '../../main/ipc/working-copy';
import { useAnswer } from '../state/requests';
import { ChangedFiles, PatchView } from './ChangedFiles';
import { useCopyRevision } from './use-changes';

/** What has changed in the working copy that the peer doesn't have yet. */
export function OwnChanges({ copy }: { copy: WorkingCopy }) {
  const { t } = useTranslation();
  if (copy.count === 0) return <p className="reading muted">{t('copy.none', { folder: copy.folder })}</p>;
  return (
    <ChangedFiles id={copy.id} tab="copy" files={copy.files}>
      {(file) => <OneFile copy={copy} file={file} />}
    </ChangedFiles>
  );
}

function OneFile({ copy: { id, folder }, file: { path } }: { copy: WorkingCopy; file: FileChange }) {
  const { t } = useTranslation();
  const { value } = useAnswer('ownPatchOf', [{ id, path }], useCopyRevision());
  return <PatchView patch={value?.path === path ? value : undefined} about={t('copy.about', { folder })} />;
}
