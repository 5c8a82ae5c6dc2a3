import { useVirtualizer } from '@tanstack/react-virtual';
import { useCallback, useEffect, useRef, useState } from 'react';
import { useTranslation } from 'react-i18next';
import type { Transfer } from '../../core/store/transfer';
import { Card, WorkCard } from '../card/Card';
import { useClock } from '../state/clock';
import { useLatestOnly } from '../state/requests';
import { useStatus } from '../state/status';
import { type Filter, useView } from '../state/view';
import { focusNeighbour } from '../ui/focus';
import { Empty } from './Empty';
import { rangeAround, type Rows, withPage } from './rows';

const CARD_HEIGHT = 180;

/** A review is one card through all its rounds. */
const keyOf = ({ thread, ref, state }: Transfer) => (thread && state !== 'quarantined' ? thread.id : ref);

/** Draws and fetches only the cards near the view, so the length of the history doesn't matter. */
export function CardList({ filter, search }: { filter: Filter; search: string }) {
  const { t } = useTranslation();
  const scroller = useRef<HTMLDivElement>(null);
  const now = useClock(30_000);
  const revision = useStatus((status) => status.revision);
  const work = useStatus((status) => status.work);
  const [rows, setRows] = useState<Rows<Transfer> & { search: string; revision: number }>();

  // eslint-disable-next-line react-hooks/incompatible-library -- The React Compiler is not used.
  const list = useVirtualizer({
    count: rows?.total ?? 0,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback(
      (index: number) => {
        const row = rows?.byIndex.get(index);
        return row ? keyOf(row) : index;
      },
      [rows],
    ),
    estimateSize: () => CARD_HEIGHT,
    overscan: 2,
  });
  const { offset, limit } = rangeAround(list.range?.startIndex ?? 0, list.range?.endIndex ?? 0);

  const ask = useLatestOnly();
  useEffect(() => {
    ask(async () => {
      const outcome = await window.waybill.request('list', { filter, search, offset, limit, cards: true });
      if ('problem' in outcome) return;
      const { transfers, total } = outcome.value;
      const kept = (old: typeof rows) => (old?.search === search ? old : undefined);
      setRows((old) => ({ ...withPage(kept(old), offset, transfers, total, keyOf), search, revision }));
    });
  }, [ask, filter, search, offset, limit, revision]);

  useEffect(() => list.scrollToOffset(0), [list, search]);

  // A wanted card that isn't among those fetched is searched for.
  const wanted = useView((view) => view.wanted);
  useEffect(() => {
    if (!wanted || rows?.search !== search || rows.revision !== revision) return;
    const [index] = search ? [0] : ([...rows.byIndex].find(([, row]) => row.transferId === wanted) ?? []);
    if (index === undefined) {
      useView.setState({ search: wanted });
      return;
    }
    useView.setState({ wanted: undefined });
    list.scrollToIndex(index, { align: 'center' });
    setTimeout(() => scroller.current?.querySelector<HTMLElement>(`[data-index="${index}"] article`)?.focus(), 100);
  }, [wanted, rows, search, revision, list]);

  const recorded = new Set([...(rows?.byIndex.values() ?? [])].map((row) => row.transferId));
  const unrecorded = work.filter(
    ({ transferId, direction }) =>
      !recorded.has(transferId) && !search && (filter === 'all' || (filter === 'sent' && direction === 'out')),
  );
  const items = list.getVirtualItems();
  return (
    <div
      ref={scroller}
      className="cards"
      onKeyDown={(event) => focusNeighbour(event, scroller.current?.querySelectorAll('article'))}
    >
      {unrecorded.map((each) => (
        <WorkCard key={each.transferId} work={each} />
      ))}
      {rows?.total === 0 && unrecorded.length === 0 && <Empty filter={filter} search={rows.search} />}
      {items.length > 0 && (
        <div
          role="feed"
          aria-label={t('inbox.transfers')}
          style={{ height: list.getTotalSize(), paddingTop: items[0]?.start }}
        >
          {items.map(({ index, key }) => {
            const transfer = rows?.byIndex.get(index);
            return (
              <div key={key} ref={list.measureElement} data-index={index}>
                {transfer ? (
                  <Card transfer={transfer} now={now} position={index + 1} total={rows?.total ?? 0} />
                ) : (
                  <div className="card" style={{ height: CARD_HEIGHT }} />
                )}
              </div>
            );
          })}
        </div>
      )}
    </div>
  );
}
