import type { TFunction } from 'i18next';
import { forgetUndo, tell } from '../state/notices';
import { act } from '../state/requests';
import { showTab, unlessMovedOn } from '../state/selection';
import { choicesOf, settlements } from './settle';
import { type ChangesState, compareAgain, useReconsidered } from './use-changes';

const undoing = (t: TFunction, id: string) => ({ action: `changes ${id}`, undo: () => undoChanges(t, id) });

export async function undoChanges(t: TFunction, id: string): Promise<void> {
  const result = (await act('undoChanges', { id }).finally(compareAgain))?.value;
  if (!result) return;
  forgetUndo(undoing(t, id).action);
  const kept = result.keptIn ? ` ${t('changes.keptIn', { folder: result.keptIn })}` : '';
  if (result.left > 0) tell({ tone: 'warn', text: t('changes.partlyUndone', { count: result.left }) + kept });
  else tell({ tone: 'good', text: t('changes.undone') });
}

/** True if they were written. */
export async function applyChanges(t: TFunction, changes: ChangesState): Promise<boolean> {
  const { id, folder, again, otherBranch, settlement, conflicts } = changes;
  // The button has named the other branch, if there is one.
  const request = { id, folder, again, anyBranch: !!otherBranch, ...choicesOf(settlement, conflicts) };
  const result = (await act('applyChanges', request).finally(compareAgain))?.value;
  if (result?.written) {
    settlements.set(id);
    useReconsidered.setState({ [id]: undefined });
    tell({ tone: 'good', text: t('changes.appliedTo', { folder }), ...undoing(t, id) });
  } else if (result) tell({ tone: 'warn', text: t('changes.notWritten') });
  return !!result?.written;
}

export async function declineChanges(t: TFunction, { id, folder }: ChangesState): Promise<void> {
  if (await act('declineChanges', { id, folder }).finally(compareAgain))
    tell({ tone: 'good', text: t('changes.declined'), ...undoing(t, id) });
}

export const pickCopy = (id: string, candidate?: number) => act('pickCopy', { id, candidate }).finally(compareAgain);

export async function makeWorkingCopy(t: TFunction, id: string): Promise<void> {
  const ifStillHere = unlessMovedOn();
  const { folder, isMade } = (await act('makeCopy', { id }).finally(compareAgain))?.value ?? {};
  if (!folder) return;
  if (isMade) tell({ tone: 'good', text: t('copy.made', { folder }) });
  else {
    ifStillHere(() => showTab(id, 'changes'));
    tell({ tone: 'warn', text: t('copy.exists', { folder }) });
  }
}
