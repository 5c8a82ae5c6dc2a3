import { useVirtualizer } from '@tanstack/react-virtual';
import { useMemo, useRef, useState } from 'react';
import { printable } from '../../../core/text/printable';
import { extensionOf } from '../kinds';
import type { Token } from '../highlight';
import { coloured, useColours } from './colours';
import { indexRows } from './rows';
import { useWords } from './window';

const ROW_HEIGHT = 20;
const ROWS_IN_A_BLOCK = 25;
/** Chromium can't scroll through more than 33 million pixels. */
const ROWS_IN_A_PART = 500_000;

export interface Row {
  text: string;
  number?: number;
  kind?: 'same' | 'added' | 'removed' | 'hunk' | 'file';
}

interface Props {
  count: number;
  rowAt: (index: number) => Row;
  colours?: Token[][];
}

/** Numbered, wrapped lines, of which only those near the view are drawn. */
export function Lines(props: Props) {
  const words = useWords();
  const [first, setFirst] = useState(0);
  const firsts = Array.from({ length: Math.ceil(props.count / ROWS_IN_A_PART) }, (_, part) => part * ROWS_IN_A_PART);
  return (
    <>
      <Part key={first} {...props} first={first} count={Math.min(ROWS_IN_A_PART, props.count - first)} />
      {firsts.length > 1 && (
        <label className="tools row">
          {words.part}
          <select value={first} onChange={(event) => setFirst(Number(event.target.value))}>
            {firsts.map((each, part) => (
              <option key={each} value={each}>
                {part + 1} / {firsts.length}
              </option>
            ))}
          </select>
        </label>
      )}
    </>
  );
}

function Part({ first, count, rowAt, colours }: Props & { first: number }) {
  const scroller = useRef<HTMLDivElement>(null);
  // eslint-disable-next-line react-hooks/incompatible-library -- The React Compiler is not used.
  const blocks = useVirtualizer({
    count: Math.ceil(count / ROWS_IN_A_BLOCK),
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT * ROWS_IN_A_BLOCK,
    overscan: 2,
  });
  const draw = (index: number) => {
    const { text, number, kind } = rowAt(index);
    const tokens = colours?.[index];
    const Line = kind === 'added' ? 'ins' : kind === 'removed' ? 'del' : 'div';
    return (
      <Line key={index} className="line" data-kind={kind} data-number={number || undefined}>
        <code>{tokens?.length ? coloured(tokens) : printable(text) || <br />}</code>
      </Line>
    );
  };
  const items = blocks.getVirtualItems();
  const digits = Math.max(3, String(rowAt(first + count - 1).number || first + count).length);
  return (
    <div ref={scroller} className="scroller lines" tabIndex={0} style={{ ['--digits' as string]: digits }}>
      <div style={{ height: blocks.getTotalSize(), paddingTop: items[0]?.start }}>
        {items.map(({ index }) => {
          const start = index * ROWS_IN_A_BLOCK;
          return (
            <div key={index} ref={blocks.measureElement} data-index={index}>
              {Array.from({ length: Math.min(ROWS_IN_A_BLOCK, count - start) }, (_, row) => draw(first + start + row))}
            </div>
          );
        })}
      </div>
    </div>
  );
}

export function Text({ path, text: raw, notice }: { path: string; text: string; notice?: string }) {
  const { text, starts, numbers, passages } = useMemo(() => {
    const text = raw.replaceAll('\r\n', '\n');
    const rows = indexRows(text);
    // Colours come line by line, and so don't fit a line that was cut into rows.
    return { text, ...rows, passages: rows.numbers.includes(0) ? [] : [{ text, language: extensionOf(path) }] };
  }, [path, raw]);
  const rowAt = (index: number) => ({
    text: text.slice(starts[index], starts[index + 1]).replace(/\n$/, ''),
    number: numbers[index],
  });
  return (
    <>
      {notice && <p className="notice muted small">{notice}</p>}
      <Lines count={starts.length} rowAt={rowAt} colours={useColours(passages)} />
    </>
  );
}
