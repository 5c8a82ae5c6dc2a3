import './table.css';
import { type KeyboardEvent, useEffect, useEffectEvent, useLayoutEffect, useMemo, useRef, useState } from 'react';
import { printable, printableLine } from '../../../core/text/printable';
import { range } from '../rows/lines';
import type { Area, RowMethods } from '../rows/rows-worker';
import type { TableShape } from '../rows/table';
import { useFind } from './find';
import { useParts } from './Parts';
import type { Reader } from './reader';
import { filledIn, useWords } from './window';
import { useFrameSize } from './Zoom';

const ROW_HEIGHT = 22;
const DIGIT_WIDTH = 7.6;
const CELL_PADDING = 22;
const COLUMN_WIDTH = { least: 48, most: 340 };
/** Drawn beyond the view, in rows and in pixels sideways. The area moves in steps, so most scrolling draws nothing. */
const MARGIN = { rows: 12, sideways: 240 };

/** Row 0 is the header. */
interface Cell {
  row: number;
  column: number;
}

type Props = TableShape & { reader: Reader };

const clamp = (value: number, least: number, most: number) => Math.max(least, Math.min(most, value));
const widthOf = (characters: number) =>
  Math.round(clamp(characters * DIGIT_WIDTH + CELL_PADDING, COLUMN_WIDTH.least, COLUMN_WIDTH.most));

/** A grid of one-line cells under a header. The chosen cell is shown whole beneath it. */
export function Table({ reader, rowCount, columns, brokenRow }: Props) {
  const words = useWords();
  const [chosen, choose] = useState<Cell>();
  useFind({
    search: (text) => reader.request('find', { words: text }),
    onMatch: (place) => choose({ row: Math.floor(place / columns.length), column: place % columns.length }),
  });
  const wanted = useMemo(() => (chosen?.row ? { row: chosen.row - 1 } : undefined), [chosen]);
  const { first, end, chooser } = useParts(rowCount - 1, wanted);
  return (
    <>
      {brokenRow !== undefined && <p className="notice muted small">{filledIn(words.brokenRow, { row: brokenRow })}</p>}
      <Grid key={first} {...{ reader, rowCount, columns, chosen, choose }} first={first + 1} end={end + 1} />
      <div className="table-foot row small">
        {chosen ? (
          <WholeCell reader={reader} cell={chosen} place={chosen.row * columns.length + chosen.column} />
        ) : (
          <span className="grow" />
        )}
        <span className="muted">{filledIn(words.tableSize, { rows: rowCount - 1, columns: columns.length })}</span>
        {chooser}
      </div>
    </>
  );
}

function WholeCell({ reader, cell, place }: { reader: Reader; cell: Cell; place: number }) {
  const words = useWords();
  const [shown, setShown] = useState({ text: '', place: -1 });
  useEffect(() => void reader.request('cell', cell).then((text) => setShown({ text, place })), [reader, cell, place]);
  return (
    <output className="grow prose" aria-label={words.cell} tabIndex={0} data-place={shown.place}>
      {printable(shown.text)}
    </output>
  );
}

/** The cells of an area, once the worker has them. The last ones stay until then. */
function useCells(reader: Reader, { firstRow, endRow, firstColumn, endColumn }: Area) {
  const [cells, setCells] = useState<ReturnType<RowMethods['cells']> & { area: Area }>();
  useEffect(() => {
    const area = { firstRow, endRow, firstColumn, endColumn };
    void reader.request('cells', area).then((fetched) => setCells({ ...fetched, area }));
  }, [reader, firstRow, endRow, firstColumn, endColumn]);
  return cells;
}

interface GridProps extends Props {
  first: number;
  end: number;
  chosen?: Cell;
  choose: (cell: Cell) => void;
}

function Grid({ reader, rowCount, columns, first, end, chosen, choose }: GridProps) {
  const words = useWords();
  const scroller = useRef<HTMLDivElement>(null);
  const frame = useFrameSize();
  const gutter = widthOf(String(end).length);
  /** Where each column starts, and last where the table ends. */
  const edges = useMemo(() => {
    const found = [0];
    for (const { length } of columns) found.push((found.at(-1) ?? 0) + widthOf(length));
    return found;
  }, [columns]);
  const edgeOf = (column: number) => edges[column] ?? 0;
  const columnAt = (x: number) =>
    clamp(
      edges.findLastIndex((edge) => edge <= x),
      0,
      columns.length - 1,
    );

  const [rowStep, setRowStep] = useState(0);
  const [sideStep, setSideStep] = useState(0);
  const rowsInView = Math.ceil(frame.height / ROW_HEIGHT);
  const cells = useCells(reader, {
    firstRow: clamp(first + (rowStep - 1) * MARGIN.rows, first, end),
    endRow: Math.min(end, first + (rowStep + 2) * MARGIN.rows + rowsInView),
    firstColumn: columnAt((sideStep - 1) * MARGIN.sideways),
    endColumn: columnAt((sideStep + 2) * MARGIN.sideways + frame.width) + 1,
  });

  const reveal = useEffectEvent(({ row, column }: Cell) => {
    const view = scroller.current;
    if (!view) return;
    const left = Math.min(edgeOf(column), Math.max(view.scrollLeft, edgeOf(column + 1) + gutter - view.clientWidth));
    const y = (row - first) * ROW_HEIGHT;
    const isHere = row >= first && row < end;
    view.scrollTo(left, isHere ? clamp(view.scrollTop, y + 2 * ROW_HEIGHT - view.clientHeight, y) : view.scrollTop);
  });
  // Showing the cell beneath the grid takes room from it, so the cell is revealed again as that room changes.
  useLayoutEffect(() => {
    if (!chosen || !scroller.current) return undefined;
    const sizes = new ResizeObserver(() => reveal(chosen));
    sizes.observe(scroller.current);
    return () => sizes.disconnect();
  }, [chosen]);

  const onKeyDown = (event: KeyboardEvent) => {
    const page = Math.max(1, rowsInView - 4);
    const down = { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page }[event.key];
    const across = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (event.key === 'Enter' && !chosen) choose({ row: Math.min(first, rowCount - 1), column: 0 });
    if (!chosen || (down ?? across) === undefined) return;
    event.preventDefault();
    const row = clamp(chosen.row + (down ?? 0), 0, rowCount - 1);
    choose({ row, column: clamp(chosen.column + (across ?? 0), 0, columns.length - 1) });
  };

  const { area = { firstRow: first, firstColumn: 0, endColumn: 0 }, header = [], rows = [] } = cells ?? {};
  const drawRow = (texts: string[], row: number) => (
    <div key={row} role="row" aria-rowindex={row + 1}>
      <span
        className="row-number"
        aria-hidden
        data-number={row || undefined}
        style={{ width: gutter, marginRight: edgeOf(area.firstColumn) }}
      />
      {range(area.firstColumn, area.endColumn).map((column) => (
        <div
          key={column}
          role={row === 0 ? 'columnheader' : 'gridcell'}
          aria-colindex={column + 1}
          aria-selected={row === chosen?.row && column === chosen.column}
          data-numeric={columns[column]?.isNumeric}
          data-place={row * columns.length + column}
          style={{ width: edgeOf(column + 1) - edgeOf(column) }}
          onClick={() => choose({ row, column })}
        >
          {printableLine(texts[column - area.firstColumn] ?? '')}
        </div>
      ))}
    </div>
  );
  const width = gutter + edgeOf(columns.length);
  return (
    <div
      ref={scroller}
      className="scroller grid"
      role="grid"
      tabIndex={0}
      aria-label={words.table}
      aria-rowcount={rowCount}
      aria-colcount={columns.length}
      data-scrolls-itself
      style={{ ['--row-height' as string]: `${ROW_HEIGHT}px` }}
      onKeyDown={onKeyDown}
      onScroll={({ currentTarget: { scrollTop, scrollLeft } }) => {
        setRowStep(Math.floor(scrollTop / ROW_HEIGHT / MARGIN.rows));
        setSideStep(Math.floor(scrollLeft / MARGIN.sideways));
      }}
    >
      <div role="rowgroup" style={{ width }}>
        {drawRow(header, 0)}
      </div>
      <div
        role="rowgroup"
        style={{ width, height: (end - first) * ROW_HEIGHT, paddingTop: (area.firstRow - first) * ROW_HEIGHT }}
      >
        {rows.map((texts, index) => drawRow(texts, area.firstRow + index))}
      </div>
    </div>
  );
}
