import { useTranslation } from 'react-i18next';
import type { FileChange } from '../../main/ipc/file-changes';
import { markOpened } from '../card/reading';
import { useAnswer } from '../state/requests';
import { Button } from '../ui/Button';
import { Callout, ProblemCallout } from '../ui/Callout';
import { pickCopy } from './apply';
import { ApplyActions, type Props } from './ApplyActions';
import { ChangedFiles, PatchView } from './ChangedFiles';
import { Conflict } from './Conflict';
import { settle } from './settle';

/** What stands in the way of applying, or should be known first. */
export function ChangesTrouble({ transfer, changes }: Props) {
  const { t } = useTranslation();
  const { id, fate, folder, branch, otherBranch, problem } = changes;
  if (problem) {
    return (
      <ProblemCallout problem={problem}>
        {folder && fate === 'open' && <Button onPress={() => pickCopy(id)}>{t('changes.otherFolder')}</Button>}
      </ProblemCallout>
    );
  }
  if (fate !== 'open') return null;
  if (transfer.identity !== 'proven') return <Callout tone="warn" lead={t('changes.unproven')} />;
  if (!otherBranch) return null;
  return (
    <Callout tone="warn" lead={t('changes.otherBranch', { folder, was: otherBranch, branch: branch ?? 'HEAD' })} />
  );
}

/** How the changes stand. Over a conversation, which hides the card's buttons, it has those too. */
function Standing({ transfer, changes, hasButtons }: Props & { hasButtons: boolean }) {
  const { t } = useTranslation();
  const { id, fate, folder, files, conflicts, unsettled } = changes;
  const buttons = hasButtons && <ApplyActions {...{ transfer, changes }} isInView />;
  if (!fate || changes.problem) return null;
  if (fate === 'applied') {
    return (
      <Callout tone="good" lead={t('changes.appliedTo', { folder })}>
        {buttons}
      </Callout>
    );
  }
  if (unsettled.length > 0) {
    const movable = unsettled.filter(({ label }) => label !== 'immovable');
    return (
      <Callout tone="warn" lead={t('changes.conflicts', { count: unsettled.length })} text={t('changes.resolveEach')}>
        <Button onPress={() => settle(id, unsettled, 'mine')}>{t('changes.all.mine')}</Button>
        <Button onPress={() => settle(id, movable, 'theirs')}>{t('changes.all.theirs')}</Button>
      </Callout>
    );
  }
  const open = !folder ? 'noFolder' : conflicts.length > 0 ? 'settled' : files.length > 0 ? 'ready' : 'none';
  const standing = fate === 'open' ? open : fate;
  if (standing === 'ready' && !hasButtons) return null;
  return (
    <Callout tone={standing === 'settled' ? 'good' : 'plain'} lead={t(`changes.standing.${standing}`)}>
      {buttons}
    </Callout>
  );
}

/** A transfer's changes, file by file. */
export function Changes({ transfer, changes, hasButtons }: Props & { hasButtons: boolean }) {
  const { id, files, conflicts, unsettled } = changes;
  const settled = conflicts.filter((file) => !unsettled.includes(file));
  return (
    <>
      <div className="changes-standing stack tight">
        {hasButtons && <ChangesTrouble {...{ transfer, changes }} />}
        <Standing {...{ transfer, changes, hasButtons }} />
      </div>
      <ChangedFiles {...{ id, files, settled }} tab="changes" onRead={() => markOpened(transfer)}>
        {(file) => <OneFile {...{ transfer, changes, file }} />}
      </ChangedFiles>
    </>
  );
}

function OneFile({ transfer, changes, file }: Props & { file: FileChange }) {
  const { t } = useTranslation();
  const { id, again, fate, folder, revision } = changes;
  const { value } = useAnswer('patchOf', [{ id, again, path: file.path }], `${revision} ${String(fate)}`);
  const patch = value?.path === file.path ? value : undefined;
  const { peer } = transfer;
  if (changes.conflicts.includes(file)) {
    // The lines on show must be those of the conflict that a choice is recorded for.
    const isCurrent = patch && patch.fingerprint === file.fingerprint;
    return isCurrent && <Conflict key={`${file.path} ${file.fingerprint ?? ''}`} {...{ changes, file, patch, peer }} />;
  }
  const inCopy = fate === 'open' && folder && file.fate !== 'conflicts' ? file.fate : 'alone';
  const kind = !fate ? 'sent' : fate === 'applied' ? 'applied' : inCopy;
  return <PatchView patch={patch} about={t(`changes.about.${kind}`, { peer })} />;
}
