import type { TFunction } from 'i18next';
import type { KeyboardEvent, MouseEvent } from 'react';
import type { Card } from '../../core/history/cards';
import { type Means, offersFor } from '../card/offers';
import { markCardsRead } from '../card/reading';
import { deleteSelection } from '../card/remove';
import { menuItems } from '../details/Actions';
import {
  EVERY_ROW,
  extendTo,
  moveCursor,
  NOTHING_SELECTED,
  rowAt,
  select,
  selectRows,
  toggle,
  useSelection,
} from '../state/selection';
import { indexAfter } from '../ui/focus';
import { openContextMenu } from '../ui/Menu';
import { actionsOnMany } from './Many';

const PAGE = 9;

/** The part of the list that has been fetched. */
export interface Page {
  cards: Card[];
  offset: number;
  total: number;
}

type Row = [Card, index: number];

const withCommand = ({ ctrlKey, metaKey }: MouseEvent | KeyboardEvent) => (window.waybill.isMac ? metaKey : ctrlKey);

/** A plain click or Enter. Nothing else in the list marks a transfer read, since its sender is told. */
function open(...[card, index]: Row) {
  select(card, index);
  useSelection.setState({ side: 'pane' });
  if (card.unread > 0) void markCardsRead([card.latest.ref]);
}

/** What the mouse and the keyboard do in the list of cards. */
export function listInput(t: TFunction, { cards, offset, total }: Page, means: Means) {
  const fetched = (index: number): Row | undefined => {
    const card = cards[index - offset];
    return card && [card, index];
  };
  const rowUnder = ({ target }: MouseEvent) =>
    fetched(Number((target as Element).closest('[role=option]')?.ariaPosInSet) - 1);
  const rowAtCursor = () => {
    const { cursor } = useSelection.getState();
    const row = cursor && fetched(cursor.index);
    return row && row[0].latest.ref === cursor.ref ? row : undefined;
  };

  function onClick(event: MouseEvent) {
    const row = rowUnder(event);
    if (!row) return;
    if (event.shiftKey) void extendTo(...row);
    else if (withCommand(event)) toggle(...row);
    else open(...row);
  }

  function onContextMenu(event: MouseEvent) {
    // The keyboard's menu key points at no card.
    const row = rowUnder(event) ?? (event.button === 2 ? undefined : rowAtCursor());
    if (!row) return;
    const [{ latest: transfer, count }] = row;
    if (!useSelection.getState().refs.has(transfer.ref)) select(...row);
    const { refs } = useSelection.getState();
    const { start, menu, end } = offersFor(transfer, means);
    openContextMenu(
      event,
      refs.size > 1 || count > 1 ? actionsOnMany(t, refs, means) : menuItems(t, transfer, [...start, ...menu, ...end]),
    );
  }

  async function move(index: number, how: (...row: Row) => unknown) {
    const row = fetched(index) ?? (await rowAt(index));
    if (row) how(...row);
  }

  function onKeyDown(event: KeyboardEvent) {
    const { key, code, shiftKey, repeat } = event;
    const { cursor } = useSelection.getState();
    const row = rowAtCursor();
    // When the cursor's card has left the list, the next one has already moved into its place.
    const hasLeft = cursor && !row && fetched(cursor.index);
    const from = cursor ? cursor.index - (hasLeft && key === 'ArrowDown' ? 1 : 0) : -1;
    const index = indexAfter(key, from, total, PAGE);
    const deletes = key === 'Delete' || (key === 'Backspace' && window.waybill.isMac);
    if (index !== undefined) void move(index, shiftKey ? extendTo : withCommand(event) ? moveCursor : select);
    else if (code === 'KeyA' && withCommand(event)) void selectRows(0, EVERY_ROW);
    else if (key === 'Enter' && row) open(...row);
    else if (key === ' ' && row) toggle(...row);
    else if (key === 'Escape') useSelection.setState({ refs: NOTHING_SELECTED.refs });
    // A key that is held down must not delete its way through the list.
    else if (deletes && !repeat) void deleteSelection(t);
    else return;
    event.preventDefault();
  }

  return { onClick, onContextMenu, onKeyDown };
}
