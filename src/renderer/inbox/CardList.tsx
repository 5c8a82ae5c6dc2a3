import { useVirtualizer } from '@tanstack/react-virtual';
import { CheckCheck, Inbox, Search, Send, ShieldCheck } from 'lucide-react';
import { useEffect, useRef, useState } from 'react';
import { useTranslation } from 'react-i18next';
import type { Card } from '../../core/history/cards';
import { cardId, ListCard, WorkCard } from '../card/Card';
import type { Means } from '../card/offers';
import { PlainCard } from '../card/PlainCard';
import { useCopyRevision } from '../changes/use-changes';
import { useLatestOnly } from '../state/requests';
import { cardKeyOf, followSelected, useSelection } from '../state/selection';
import { useStatus } from '../state/status';
import { type Filter, useView } from '../state/view';
import { Button } from '../ui/Button';
import { listInput, type Page } from './input';

const CARD_HEIGHT = 63;
const STEP = 10;

/** What to fetch so that rows `first` to `last` are there, with room to scroll either way. */
function rangeAround(first: number, last: number) {
  const offset = Math.max(0, Math.floor(first / STEP) - 1) * STEP;
  return { offset, limit: (Math.floor(last / STEP) + 2) * STEP - offset };
}

/** Keeps the cursor on its card as rows come and go above it, and as the card comes to stand for another ref. */
function followCursor(page: Card[], offset: number) {
  const { cursor, refs, anchor } = useSelection.getState();
  if (!cursor) return;
  const same = page.findIndex(({ latest }) => latest.ref === cursor.ref);
  const found = same >= 0 ? same : page.findIndex(({ latest }) => cardKeyOf(latest) === cursor.key);
  const ref = page[found]?.latest.ref;
  const index = offset + found;
  if (!ref || (ref === cursor.ref && index === cursor.index)) return;
  useSelection.setState({
    refs: ref === cursor.ref ? refs : new Set([...refs].map((each) => (each === cursor.ref ? ref : each))),
    cursor: { ...cursor, ref, index },
    anchor: Math.max(0, anchor + index - cursor.index),
  });
}

/** Draws and fetches only the cards near the view, so the length of the history doesn't matter. */
export function CardList({ filter, search, means }: { filter: Filter; search: string; means: Means }) {
  const { t } = useTranslation();
  const scroller = useRef<HTMLDivElement>(null);
  const revision = useStatus((status) => status.revision);
  const copyRevision = useCopyRevision();
  const work = useStatus((status) => status.work);
  const plain = useStatus((status) => status.plain);
  const recent = useStatus((status) => status.recent);
  const { refs, cursor, side, enlarged } = useSelection();
  const [rows, setRows] = useState<Page & { filter: Filter; search: string }>();
  const total = rows?.total ?? 0;

  // eslint-disable-next-line react-hooks/incompatible-library -- The React Compiler is not used.
  const list = useVirtualizer({
    count: total,
    getScrollElement: () => scroller.current,
    estimateSize: () => CARD_HEIGHT,
    // A list that is hidden measures as nothing.
    measureElement: (element) => (element as HTMLElement).offsetHeight || CARD_HEIGHT,
    overscan: 3,
  });
  const { offset, limit } = rangeAround(list.range?.startIndex ?? 0, list.range?.endIndex ?? 0);

  const ask = useLatestOnly();
  useEffect(() => {
    ask(async () => {
      const outcome = await window.waybill.request('cards', { filter, search, offset, limit });
      if ('problem' in outcome) return;
      setRows({ ...outcome.value, offset, filter, search });
      followCursor(outcome.value.cards, offset);
      await followSelected();
    });
  }, [ask, filter, search, offset, limit, revision, copyRevision]);

  useEffect(() => list.scrollToOffset(0), [list, filter, search]);
  const hasRows = total > 0;
  useEffect(() => {
    const index = useSelection.getState().cursor?.index;
    if (index !== undefined && hasRows) list.scrollToIndex(index);
  }, [list, cursor?.key, hasRows, side, enlarged]);

  const items = list.getVirtualItems();
  const rowAt = (index: number) => rows?.cards[index - rows.offset];
  const recorded = new Set(
    [...(rows?.cards.map(({ latest }) => latest) ?? []), ...recent].map((row) => row.transferId),
  );
  const unrecorded = work.filter(
    ({ transferId, direction }) =>
      !recorded.has(transferId) && !search && (filter === 'all' || (filter === 'sent' && direction === 'out')),
  );
  const waiting = !search && (filter === 'all' || filter === 'unread') ? plain.toReversed() : [];
  const hasOthers = unrecorded.length + waiting.length > 0;
  const isCursor = (index: number) => !!cursor && rowAt(index)?.latest.ref === cursor.ref;
  const active = items.find(({ index }) => isCursor(index));
  return (
    <>
      {hasOthers && (
        <div className="work">
          {unrecorded.map((each) => (
            <WorkCard key={each.transferId} work={each} />
          ))}
          {waiting.map((batch) => (
            <PlainCard key={batch.at} batch={batch} />
          ))}
        </div>
      )}
      {rows?.total === 0 && !hasOthers && <Empty filter={rows.filter} search={rows.search} />}
      {rows && hasRows && (
        <div
          ref={scroller}
          className="cards"
          role="listbox"
          tabIndex={0}
          aria-label={t('inbox.transfers')}
          aria-multiselectable
          aria-activedescendant={active && cardId(active.index)}
          {...listInput(t, rows, means)}
        >
          <div style={{ height: list.getTotalSize(), paddingTop: items[0]?.start }}>
            {items.map(({ index }) => {
              const card = rowAt(index);
              return (
                <div key={index} ref={list.measureElement} data-index={index}>
                  {card ? (
                    <ListCard
                      key={cardKeyOf(card.latest)}
                      {...{ card, index, total }}
                      selected={refs.has(card.latest.ref)}
                      isCursor={isCursor(index)}
                    />
                  ) : (
                    <div className="card" />
                  )}
                </div>
              );
            })}
          </div>
        </div>
      )}
    </>
  );
}

const ICONS = { all: Inbox, unread: CheckCheck, sent: Send, quarantine: ShieldCheck, search: Search };

function Empty({ filter, search }: { filter: Filter; search: string }) {
  const { t } = useTranslation();
  const kind = search ? 'search' : filter;
  const isNarrowed = !!search && filter !== 'all';
  const Icon = ICONS[kind];
  return (
    <div className="empty stack tight" role="status">
      <Icon />
      <h2>
        {t(isNarrowed ? 'inbox.noneHere' : `inbox.empty.${kind}.lead`, { search, tab: t(`inbox.filter.${filter}`) })}
      </h2>
      <p className="muted">{t(`inbox.empty.${kind}.text`)}</p>
      {isNarrowed && <Button onPress={() => useView.setState({ filter: 'all' })}>{t('inbox.searchAll')}</Button>}
    </div>
  );
}
