import type { TFunction } from 'i18next';
import type { Transfer } from '../../core/store/transfer';
import { inTurn, tell } from '../state/notices';
import { act } from '../state/requests';
import { isReview, NOTHING_SELECTED, rowAt, select, showTransfer, useSelection } from '../state/selection';
import { transfersOf } from './reading';
import { noticeOfBatch } from './words';

/** `cards` are those of the refs that were selected, and are selected again unless the person has moved on. */
async function undelete(refs: string[], cards: string[]) {
  const before = useSelection.getState().cursor?.key;
  const { restored = [], failed = [] } = (await act('undelete', { refs }))?.value ?? {};
  if (failed[0]) tell({ tone: 'bad', problem: failed[0].problem });
  if (useSelection.getState().cursor?.key !== before) return;
  const back = new Set(restored.map(({ ref }) => ref));
  const selected = cards.filter((ref) => back.has(ref));
  if (selected[0]) await showTransfer(selected[0]);
  if (selected.length > 1) useSelection.setState({ refs: new Set(selected) });
}

/** Deletes transfers and offers to undo that. False if none went. */
async function remove(t: TFunction, refs: string[], cards: string[]): Promise<boolean> {
  const { deleted = [], failed = [] } = (refs.length > 0 ? (await act('delete', refs))?.value : undefined) ?? {};
  const problem = failed[0]?.problem;
  const gone = deleted.map(({ ref }) => ref);
  if (gone.length > 0) {
    const outcome = noticeOfBatch(t, t('done.deleted', { count: gone.length }), failed.length, problem);
    tell({ ...outcome, undo: () => undelete(gone, cards) });
  } else if (problem) tell({ tone: 'bad', problem });
  return gone.length > 0;
}

/** Deletes whole cards, and selects what takes their place unless the person has moved on. That one stays unread. */
async function removeCards(t: TFunction, cards: string[]): Promise<string[]> {
  const { anchor, cursor } = useSelection.getState();
  // A card goes by the ref of its newest transfer, so it stays the same card if that one goes last.
  const oldestFirst = (await transfersOf(cards, 'all')).toReversed();
  if (!(await remove(t, oldestFirst, cards))) return [];
  const next = await rowAt(Math.min(anchor, cursor?.index ?? 0));
  if (!oldestFirst.some((ref) => useSelection.getState().refs.has(ref))) return [];
  useSelection.setState(NOTHING_SELECTED);
  if (next) select(...next);
  return [...useSelection.getState().refs];
}

/** The newest delete of a selection that is not over, and the cards that it will leave selected. */
let underWay: Promise<string[]> | undefined;
const doomed = new Set<string>();

/** A press that comes while the selected card is still being deleted is for the card that takes its place. */
export async function deleteSelection(t: TFunction): Promise<void> {
  const selected = [...useSelection.getState().refs];
  const before = selected.some((ref) => doomed.has(ref)) ? underWay : undefined;
  for (const ref of selected) doomed.add(ref);
  const own = inTurn(async () => {
    const cards = (await before) ?? selected;
    for (const ref of cards) doomed.add(ref);
    return cards.length > 0 ? removeCards(t, cards) : [];
  });
  underWay = own;
  await own;
  if (underWay === own) doomed.clear();
}

/** Deletes one transfer out of its conversation. A review makes no sense with a round missing, so it goes whole. */
export const deleteTransfer = (t: TFunction, transfer: Transfer) =>
  inTurn(async () => {
    const { ref } = transfer;
    const all = await transfersOf([ref], 'all');
    const [newestOther] = all.filter((other) => other !== ref);
    if (!newestOther || isReview(transfer)) await removeCards(t, all.slice(0, 1));
    else if ((await remove(t, [ref], [ref])) && useSelection.getState().refs.has(ref)) await showTransfer(newestOther);
  });
