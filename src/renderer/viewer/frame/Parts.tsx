import { useState } from 'react';
import { range } from '../rows/lines';
import { useWords } from './window';

/** Chromium can't scroll through more than 33 million device pixels. */
const ROWS_IN_A_PART = 500_000;

/** Splits very many rows into parts, of which one is shown. It moves to the part that has the `wanted` row. */
export function useParts(count: number, wanted?: { row: number }) {
  const words = useWords();
  const [chosen, choose] = useState<{ part: number; since: typeof wanted }>({ part: 0, since: undefined });
  if (wanted && wanted !== chosen.since) choose({ part: Math.floor(wanted.row / ROWS_IN_A_PART), since: wanted });
  const parts = Math.ceil(count / ROWS_IN_A_PART);
  const first = chosen.part * ROWS_IN_A_PART;
  const chooser = parts > 1 && (
    <label className="row">
      {words.part}
      <select value={chosen.part} onChange={(event) => choose({ part: Number(event.target.value), since: wanted })}>
        {range(0, parts).map((part) => (
          <option key={part} value={part}>
            {part + 1} / {parts}
          </option>
        ))}
      </select>
    </label>
  );
  return { first, end: Math.min(count, first + ROWS_IN_A_PART), chooser };
}
