import { create } from 'zustand';
import type { Card } from '../../core/history/cards';
import type { Transfer } from '../../core/store/transfer';
import { isCodexAsking } from './conversations';
import { act } from './requests';
import { useView } from './view';

export type Tab = 'changes' | 'files' | 'gallery' | 'copy' | 'codex' | 'checks';

/** What the pane shows of the selected card. */
interface Shown {
  /** The transfer whose contents are open over its conversation. */
  opened?: string;
  tab?: Tab;
  /** The file that the tab starts on. */
  file?: string;
  /** The search that led to that file. */
  find?: string;
  /** Where a conversation is scrolled to, if not its first unread: a transfer, or with no ref its end. */
  target?: { ref?: string };
  /** A lone transfer has its reply box out. */
  replying?: boolean;
}

/** Which cards are selected, and what the pane shows of them. Nothing here marks a transfer read. */
interface Selection extends Shown {
  /** Each card goes by the ref of its newest transfer. */
  refs: ReadonlySet<string>;
  /** The card that the keyboard is on. `index` is where it was last seen, and outlasts its leaving the list. */
  cursor?: { key: string; ref: string; index: number };
  /** Where a range starts. */
  anchor: number;
  /** The side that a narrow window shows. */
  side: 'list' | 'pane';
  /** The pane's tabs have the whole window. */
  enlarged: boolean;
}

const FILES_CLOSED: Shown = { opened: undefined, tab: undefined, file: undefined, find: undefined };
const NOTHING_SHOWN: Shown = { ...FILES_CLOSED, target: undefined, replying: false };

export const NOTHING_SELECTED: Selection = {
  ...NOTHING_SHOWN,
  refs: new Set(),
  cursor: undefined,
  anchor: 0,
  side: 'list',
  enlarged: false,
};
export const useSelection = create(() => NOTHING_SELECTED);

export const isReview = ({ thread, state, replyLabel = 'answer' }: Transfer) =>
  !!thread && state !== 'quarantined' && replyLabel === 'answer';

/** A card keeps its key while its ref changes: as its conversation grows, and in and out of quarantine by hand. */
export function cardKeyOf({ conversation, peerId = '', ref, refusal }: Transfer): string {
  return refusal && refusal.reason !== 'manual' ? ref : `${peerId} ${conversation}`;
}

/** Call it as an action starts. What it gives runs a last step, unless the person has turned to something else since. */
export function unlessMovedOn(): (step: () => unknown) => void {
  const place = ({ cursor, refs, opened } = useSelection.getState()) => [cursor?.key, refs.size, opened].join();
  const before = place();
  return (step) => {
    if (place() === before) step();
  };
}

/** Keeps the selection on its cards as they get newer transfers, in view or not. A ref that has gone stays as it is. */
export async function followSelected(): Promise<void> {
  const { refs, cursor } = useSelection.getState();
  const asked = [...refs];
  if (asked.every((ref) => ref === cursor?.ref)) return;
  const ofCards = async (newestOnly: boolean) => {
    const outcome = await window.waybill.request('wholeCards', { refs: asked, newestOnly });
    return new Set('value' in outcome ? outcome.value.refs : []);
  };
  const newest = await ofCards(true);
  if ([...newest].every((ref) => refs.has(ref))) return;
  const stored = await ofCards(false);
  const gone = asked.filter((ref) => !stored.has(ref));
  if (useSelection.getState().refs === refs) useSelection.setState({ refs: new Set([...newest, ...gone]) });
}

/** What the list is showing. */
export function presentQuery() {
  const { filter, search } = useView.getState();
  return { filter, search: search.trim() };
}

export const EVERY_ROW = Number.MAX_SAFE_INTEGER;

/** A card, as far as selecting it goes. */
export type Selectable = Pick<Card, 'latest' | 'match'>;

const cursorAt = ({ latest }: Selectable, index: number) => ({ key: cardKeyOf(latest), ref: latest.ref, index });

function shownFor({ match }: Selectable): Shown {
  if (!match?.path) return { target: match && { ref: match.ref } };
  const find = match.isInText ? presentQuery().search : undefined;
  return { target: { ref: match.ref }, opened: match.ref, tab: 'files', file: match.path, find };
}

/** A card that a search found opens at the transfer, or the file, that matched. */
export function select(card: Selectable, index = useSelection.getState().cursor?.index ?? 0): void {
  const cursor = cursorAt(card, index);
  useSelection.setState((before) => ({
    refs: new Set([cursor.ref]),
    cursor,
    anchor: index,
    ...(before.cursor?.key !== cursor.key && NOTHING_SHOWN),
    ...shownFor(card),
  }));
}

export function toggle(card: Selectable, index: number): void {
  const refs = new Set(useSelection.getState().refs);
  if (!refs.delete(card.latest.ref)) refs.add(card.latest.ref);
  useSelection.setState({ ...NOTHING_SHOWN, refs, cursor: cursorAt(card, index), anchor: index });
}

export const moveCursor = (card: Selectable, index: number) => useSelection.setState({ cursor: cursorAt(card, index) });

/** Selects rows whether or not they have been fetched. */
export async function selectRows(offset: number, limit: number): Promise<void> {
  const before = useSelection.getState().cursor?.key;
  const found = await act('refs', { ...presentQuery(), offset, limit });
  if (found && useSelection.getState().cursor?.key === before)
    useSelection.setState({ refs: new Set(found.value.refs) });
}

export function extendTo(card: Selectable, index: number): Promise<void> {
  const { anchor, cursor } = useSelection.getState();
  const from = cursor ? anchor : index;
  useSelection.setState({ ...NOTHING_SHOWN, cursor: cursorAt(card, index), anchor: from });
  return selectRows(Math.min(from, index), Math.abs(from - index) + 1);
}

/** The row at this place now, or the last one if the list has become shorter. */
export async function rowAt(index: number): Promise<[Card, number] | undefined> {
  const { cards = [], total = 0 } = (await act('cards', { ...presentQuery(), offset: index, limit: 1 }))?.value ?? {};
  if (cards[0]) return [cards[0], index];
  return total > 0 && index >= total ? rowAt(total - 1) : undefined;
}

/** Shows a transfer by its ID or ref, in its conversation, wherever that is in the list. */
export async function showTransfer(id: string): Promise<void> {
  const [found, all] = await Promise.all([act('card', { id }), act('refs', { ...presentQuery(), limit: EVERY_ROW })]);
  if (!found) return;
  const { ref, latest } = found.value;
  select({ latest, match: { ref } }, Math.max(0, all?.value.refs.indexOf(latest.ref) ?? 0));
  useSelection.setState({ ...FILES_CLOSED, side: 'pane' });
  if (await isCodexAsking(ref)) showTab(ref, 'codex');
}

/** Shows one tab of a transfer's contents. In a conversation they open over it. */
export const showTab = (ref: string, tab: Tab, file?: string) =>
  useSelection.setState({ opened: ref, tab, file, find: undefined, side: 'pane' });

export const closeContents = () => useSelection.setState({ ...FILES_CLOSED, enlarged: false });

/** The person has sent something, and its card is about to appear at the end. */
export const showNewest = () => useSelection.setState({ ...FILES_CLOSED, enlarged: false, target: {} });
