import { useVirtualizer } from '@tanstack/react-virtual';
import { type ComponentProps, useEffect, useEffectEvent, useMemo, useRef, useState } from 'react';
import { printable } from '../../../core/text/printable';
import type { Passage, Token } from '../highlight';
import type { Row, Span } from '../rows/lines';
import { coloured, useColours } from './colours';
import { useFind } from './find';
import { useParts } from './Parts';
import type { Reader } from './reader';

const ROW_HEIGHT = 20;
const ROWS_IN_A_BLOCK = 25;

interface Props {
  reader: Reader;
  count: number;
  passages: Passage[];
}

/** Numbered, wrapped lines, of which only those near the view are drawn. */
export function Lines({ reader, count, passages }: Props) {
  const match = useFind({ search: (words) => reader.request('find', { words }) });
  const wanted = useMemo(() => match && { row: match.place }, [match]);
  const { first, end, chooser } = useParts(count, wanted);
  const colours = useColours(passages);
  return (
    <>
      <Part key={first} {...{ reader, first, end, colours, wanted }} />
      {chooser && <div className="tools row">{chooser}</div>}
    </>
  );
}

interface Stretch {
  reader: Reader;
  first: number;
  end: number;
  colours?: Token[][];
}

function Part({ reader, first, end, colours, wanted }: Stretch & { wanted?: { row: number } }) {
  const scroller = useRef<HTMLDivElement>(null);
  // eslint-disable-next-line react-hooks/incompatible-library -- The React Compiler is not used.
  const blocks = useVirtualizer({
    count: Math.ceil((end - first) / ROWS_IN_A_BLOCK),
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT * ROWS_IN_A_BLOCK,
    overscan: 2,
  });
  // This only gets the row drawn. The find bar then brings the match itself into view.
  useEffect(() => {
    if (!wanted || wanted.row < first || wanted.row >= end) return;
    const block = Math.floor((wanted.row - first) / ROWS_IN_A_BLOCK);
    if (blocks.getVirtualIndexes().includes(block)) return;
    scroller.current?.scrollTo(0, blocks.getOffsetForIndex(block, 'start')?.[0] ?? 0);
  }, [blocks, wanted, first, end]);

  const [mostDigits, setMostDigits] = useState(Math.max(3, String(end).length));
  // A diff's line numbers are those of its file, and so can be higher than its count of rows.
  const onRows = (rows: Row[]) =>
    setMostDigits((digits) => Math.max(digits, ...rows.map(({ number = 0 }) => String(number).length)));
  const items = blocks.getVirtualItems();
  return (
    <div ref={scroller} className="scroller lines" tabIndex={0} style={{ ['--digits' as string]: mostDigits }}>
      <div style={{ height: blocks.getTotalSize(), paddingTop: items[0]?.start }}>
        {items.map(({ index, size }) => {
          const start = first + index * ROWS_IN_A_BLOCK;
          const stretch = { reader, colours, first: start, end: Math.min(end, start + ROWS_IN_A_BLOCK) };
          return (
            <Block key={index} ref={blocks.measureElement} data-index={index} {...stretch} {...{ size, onRows }} />
          );
        })}
      </div>
    </div>
  );
}

type BlockProps = Stretch & ComponentProps<'div'> & { size: number; onRows: (rows: Row[]) => void };

function Block({ reader, first, end, colours, size, onRows, ...block }: BlockProps) {
  const [rows, setRows] = useState<Row[]>();
  const take = useEffectEvent((fetched: Row[]) => {
    setRows(fetched);
    onRows(fetched);
  });
  useEffect(() => void reader.request('rows', { first, end }).then((fetched) => take(fetched)), [reader, first, end]);
  return (
    <div {...block} style={rows ? undefined : { height: size }}>
      {rows?.map(({ text, number, kind, spans }, row) => {
        const tokens = colours?.[first + row];
        const Line = kind === 'added' ? 'ins' : kind === 'removed' ? 'del' : 'div';
        return (
          <Line key={row} className="line" data-kind={kind} data-number={number || undefined} data-place={first + row}>
            <code>{text ? (spans?.map(styled) ?? (tokens?.length ? coloured(tokens) : printable(text))) : <br />}</code>
          </Line>
        );
      })}
    </div>
  );
}

/** The style sheet adapts a terminal's colours to the theme, so that none can hide its text. */
function styled({ text, ink, ground, decorations }: Span, index: number) {
  const colours = { ['--ink' as string]: ink && `rgb(${ink})`, ['--ground' as string]: ground && `rgb(${ground})` };
  return (
    <span key={index} className={['ansi', ...decorations.map((each) => `ansi-${each}`)].join(' ')} style={colours}>
      {printable(text)}
    </span>
  );
}
