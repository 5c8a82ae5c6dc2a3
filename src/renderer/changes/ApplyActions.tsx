import './changes.css';
import { useTranslation } from 'react-i18next';
import type { Transfer } from '../../core/store/transfer';
import { closeContents, showTab, unlessMovedOn } from '../state/selection';
import { Button } from '../ui/Button';
import { Menu } from '../ui/Menu';
import { Name } from '../ui/Name';
import { applyChanges, declineChanges, makeWorkingCopy, pickCopy, undoChanges } from './apply';
import { openPlaces } from './settle';
import { type ChangesState, useReconsidered } from './use-changes';

export interface Props {
  transfer: Transfer;
  changes: ChangesState;
}

export function ApplyButton({ changes }: Pick<Props, 'changes'>) {
  const { t } = useTranslation();
  const { folder, branch, otherBranch, unsettled, problem } = changes;
  const label = t(otherBranch && branch ? 'changes.applyOnBranch' : 'changes.applyTo', { folder, branch });
  // What became of each file is told on the card, under whatever covers it.
  const apply = async () => {
    const ifStillHere = unlessMovedOn();
    if ((await applyChanges(t, changes)) && document.querySelector('.cover')) ifStillHere(closeContents);
  };
  return (
    <span className="apply">
      <Button look="primary" disabled={!!problem || unsettled.length > 0} onPress={apply}>
        <Name text={label} />
      </Button>
    </span>
  );
}

/** The next step with a transfer's changes: find or make the copy, settle, apply or decline, and take that back. */
export function ApplyActions({ changes, isInView }: Props & { isInView?: boolean }) {
  const { t } = useTranslation();
  const { id, fate, offer, candidates, unsettled, canUndo, canDecline, again, isPicked, problem } = changes;
  // A problem's callout has this button itself.
  const repick = isPicked && !problem && <Button onPress={() => pickCopy(id)}>{t('changes.otherFolder')}</Button>;
  if (canUndo && (fate === 'applied' || fate === 'declined'))
    return <Button onPress={() => undoChanges(t, id)}>{t(`changes.undo.${fate}`)}</Button>;
  if (fate === 'declined')
    return <Button onPress={() => useReconsidered.setState({ [id]: true })}>{t('changes.reconsider')}</Button>;
  switch (offer) {
    case 'make':
      return (
        <>
          <Button look="primary" onPress={() => makeWorkingCopy(t, id)}>
            {t('action.makeCopy')}
          </Button>
          <Button onPress={() => pickCopy(id)}>{t('changes.pick')}</Button>
        </>
      );
    case 'choose': {
      const known = candidates.map((label, index) => ({ label, run: () => pickCopy(id, index) }));
      return (
        <Menu
          className="button primary"
          items={[...known, { label: t('changes.otherFolder'), run: () => pickCopy(id) }]}
        >
          {t('changes.pick')}
        </Menu>
      );
    }
    case 'apply':
      return (
        <>
          {unsettled.length > 0 && !isInView ? (
            <Button look="primary" onPress={() => showTab(id, 'changes', unsettled[0]?.path)}>
              {t('changes.settle', { count: openPlaces(changes.settlement, unsettled) })}
            </Button>
          ) : (
            <ApplyButton changes={changes} />
          )}
          {canDecline && !again && <Button onPress={() => declineChanges(t, changes)}>{t('changes.decline')}</Button>}
          {repick}
        </>
      );
    case undefined:
      return fate === 'included' && repick;
  }
}
