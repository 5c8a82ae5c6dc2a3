import './changes.css';
import { useTranslation } from 'react-i18next';
import type { Output } from '../../core/api';
import type { Transfer } from '../../core/store/transfer';
import { printableLine } from '../../core/text/printable';
import { problemWords } from '../../locales/phrases';
import type { WorkingCopy } from '../../main/ipc/working-copy';
import { isRunning } from '../card/standing';
import { act, useAnswer } from '../state/requests';
import { showNewest, showTab, unlessMovedOn } from '../state/selection';
import { Button } from '../ui/Button';
import { Name } from '../ui/Name';
import { useCopyRevision } from './use-changes';

/** The folder that a conversation is about, if there is one here. Any of its transfers may be the one that names it. */
export function useWorkingCopy({ latest, members }: Output<'card'>): WorkingCopy | undefined {
  const { ref: id, state, run } = latest;
  const revision = `${useCopyRevision()} ${members.length} ${state} ${String(run?.state)}`;
  return useAnswer('workingCopyOf', [{ id }], revision).value;
}

/** A rule is at work here, so its folder is in no state to be sent. */
export const isWorkedIn = (latest: Transfer) => latest.direction === 'in' && isRunning(latest);

/** Says where the working copy is and whether it has changed, and sends those changes in one click. */
export function CopyBar({ copy, transfer }: { copy: WorkingCopy; transfer: Transfer }) {
  const { t } = useTranslation();
  const { id, folder, branch, count, problem } = copy;
  const { ref, peer, actions } = transfer;
  const standing = count > 0 ? t('copy.changed', { count }) : t('copy.unchanged', { peer });
  const facts = [branch && t('copy.onBranch', { branch }), problem ? problemWords(t, problem).message : standing];
  const send = async () => {
    const ifStillHere = unlessMovedOn();
    if (await act('sendCopy', { id: ref })) ifStillHere(showNewest);
  };
  return (
    <div className="copy-bar row wrap" role="group" aria-label={t('copy.label')}>
      <div className="row wrap about">
        <strong>
          <Name text={printableLine(folder)} />
        </strong>
        <span className="muted">{facts.filter(Boolean).join(' · ')}</span>
      </div>
      <div className="row wrap">
        {count > 0 && <Button onPress={() => showTab(ref, 'copy')}>{t('copy.show')}</Button>}
        {count > 0 && actions.includes('reply') && !isWorkedIn(transfer) && (
          <Button onPress={send}>{t('copy.send')}</Button>
        )}
        <Button onPress={() => act('revealCopy', { id })}>{t('copy.open')}</Button>
      </div>
    </div>
  );
}
