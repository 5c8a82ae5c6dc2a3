import type { TFunction } from 'i18next';
import type { Transfer } from '../../core/store/transfer';
import { inTurn, tell } from '../state/notices';
import { act } from '../state/requests';
import { EVERY_ROW, presentQuery } from '../state/selection';

/** The transfers that these cards stand for, newest first. */
export const transfersOf = async (cards: string[], filter: 'all' | 'received' | 'unread') =>
  (await act('wholeCards', { refs: cards, filter }))?.value.refs ?? [];

/** Their senders are told. */
export async function markRead(refs: string[]): Promise<void> {
  const received = refs.filter((ref) => ref.startsWith('inbox/'));
  const problem = (await act('markRead', received))?.value.problem;
  if (problem) tell({ tone: 'bad', problem });
}

/** The person has turned to this transfer themselves, which is what its sender may be told. */
export const markOpened = ({ unread, ref }: Transfer) => (unread ? markRead([ref]) : undefined);

export const markCardsRead = async (cards: string[]) => markRead(await transfersOf(cards, 'unread'));

export const markUnread = (ids: string[]) => (ids.length > 0 ? act('markUnread', { ids }) : undefined);

/** One transfer is enough to make a conversation unread: the newest that was received. */
export async function markCardsUnread(cards: string[]): Promise<void> {
  const found = await act('wholeCards', { refs: cards, filter: 'received', newestOnly: true });
  await markUnread(found?.value.refs ?? []);
}

/** Clears what the list is showing. Nobody has read these, so no sender is told, and that is why it can be undone. */
export const markAllRead = (t: TFunction) =>
  inTurn(async () => {
    const shown = await act('refs', { ...presentQuery(), limit: EVERY_ROW });
    const ids = await transfersOf(shown?.value.refs ?? [], 'unread');
    if (ids.length === 0) tell({ tone: 'good', text: t('done.noneUnread') });
    else if (await act('markSeen', { ids }))
      tell({ tone: 'good', text: t('done.markedRead', { count: ids.length }), undo: () => markUnread(ids) });
  });
