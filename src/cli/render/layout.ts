import stringWidth from 'string-width';
import { printableLine, printable } from '../../core/text/printable';

/** Joins the parts that apply. */
export const lines = (...parts: (string | false | null | undefined)[]) => parts.filter(Boolean).join('\n');

/** In terminal columns, of which a Korean letter takes two. Measuring is slow, and most cells are ASCII. */
const widthOf = (cell = '') => (/^[ -~]*$/.test(cell) ? cell.length : stringWidth(cell));

/** Aligned columns. Every cell stays on its own line, whatever a peer put in it. */
export function table(rows: string[][], indent = ''): string {
  const cells = rows.map((row) => row.map(printableLine));
  const widths = (cells[0] ?? []).map((_, column) =>
    cells.reduce((widest, row) => Math.max(widest, widthOf(row[column])), 0),
  );
  return cells
    .map(
      (row) =>
        indent +
        row
          .map((cell, column) => cell + ' '.repeat(Math.max(0, (widths[column] ?? 0) - widthOf(cell))))
          .join('  ')
          .trimEnd(),
    )
    .join('\n');
}

/** A peer's lines, set off so that none can pass for one of ours. */
export const quoted = (text: string) => printable(text).trimEnd().replace(/^/gm, '  | ');
