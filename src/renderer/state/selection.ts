import { create } from 'zustand';
import type { Transfer } from '../../core/store/transfer';
import { act } from './requests';
import { useView } from './view';

export type Tab = 'changes' | 'note' | 'files' | 'gallery' | 'rounds' | 'codex' | 'checks';

/** Which cards are selected, and what the pane shows of them. Nothing here marks a transfer read. */
interface Selection {
  refs: ReadonlySet<string>;
  /** The card that the keyboard is on. `index` is where it was last seen, and outlasts its leaving the list. */
  cursor?: { key: string; ref: string; index: number };
  /** Where a range starts. */
  anchor: number;
  /** The side that a narrow window shows. */
  side: 'list' | 'pane';
  tab?: Tab;
  /** The round of a review whose files are shown, if not the latest. */
  filesOf?: string;
  /** The pane's tabs have the whole window. */
  enlarged: boolean;
}

export const NOTHING_SELECTED: Selection = {
  refs: new Set(),
  cursor: undefined,
  anchor: 0,
  side: 'list',
  tab: undefined,
  filesOf: undefined,
  enlarged: false,
};
export const useSelection = create(() => NOTHING_SELECTED);

export const isReview = ({ thread, state, replyLabel = 'answer' }: Transfer) =>
  !!thread && state !== 'quarantined' && replyLabel === 'answer';

/** A card keeps its key while its ref changes: through the rounds of a review, and in and out of quarantine by hand. */
export function keyOf(transfer: Transfer): string {
  const { thread, peerId = '', direction, transferId, ref, refusal } = transfer;
  if (isReview(transfer)) return `${peerId} ${thread?.id ?? ''}`;
  return refusal && refusal.reason !== 'manual' ? ref : `${direction} ${transferId}`;
}

/** What the list is showing. */
function presentQuery() {
  const { filter, search } = useView.getState();
  return { filter, search: search.trim(), cards: true };
}

export const EVERY_ROW = Number.MAX_SAFE_INTEGER;

const cursorAt = (transfer: Transfer, index: number) => ({ key: keyOf(transfer), ref: transfer.ref, index });

export function select(transfer: Transfer, index = useSelection.getState().cursor?.index ?? 0): void {
  useSelection.setState(({ refs }) => ({
    refs: new Set([transfer.ref]),
    cursor: cursorAt(transfer, index),
    anchor: index,
    ...(!refs.has(transfer.ref) && { tab: undefined, filesOf: undefined }),
  }));
}

export function toggle(transfer: Transfer, index: number): void {
  const refs = new Set(useSelection.getState().refs);
  if (!refs.delete(transfer.ref)) refs.add(transfer.ref);
  useSelection.setState({ refs, cursor: cursorAt(transfer, index), anchor: index, tab: undefined, filesOf: undefined });
}

export const moveCursor = (transfer: Transfer, index: number) =>
  useSelection.setState({ cursor: cursorAt(transfer, index) });

/** Selects rows whether or not they have been fetched. */
export async function selectRows(offset: number, limit: number): Promise<void> {
  const before = useSelection.getState().cursor?.key;
  const found = await act('refs', { ...presentQuery(), offset, limit });
  if (found && useSelection.getState().cursor?.key === before)
    useSelection.setState({ refs: new Set(found.value.refs) });
}

export function extendTo(transfer: Transfer, index: number): Promise<void> {
  const { anchor, cursor } = useSelection.getState();
  const from = cursor ? anchor : index;
  useSelection.setState({ cursor: cursorAt(transfer, index), anchor: from });
  return selectRows(Math.min(from, index), Math.abs(from - index) + 1);
}

/** The row at this place now, or the last one if the list has become shorter. */
export async function rowAt(index: number): Promise<[Transfer, number] | undefined> {
  const { transfers = [], total = 0 } =
    (await act('list', { ...presentQuery(), offset: index, limit: 1 }))?.value ?? {};
  if (transfers[0]) return [transfers[0], index];
  return total > 0 && index >= total ? rowAt(total - 1) : undefined;
}

/** Shows a transfer by its ID or ref, wherever it is in the list. */
export async function showTransfer(id: string): Promise<void> {
  const [shown, all] = await Promise.all([
    act('details', { id }),
    act('refs', { ...presentQuery(), limit: EVERY_ROW }),
  ]);
  if (!shown) return;
  select(shown.value, Math.max(0, all?.value.refs.indexOf(shown.value.ref) ?? 0));
  useSelection.setState({ side: 'pane' });
}

export const showTab = (tab: Tab, filesOf?: string) => useSelection.setState({ tab, filesOf, side: 'pane' });
