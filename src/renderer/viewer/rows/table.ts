import Papa from 'papaparse';
import { printable } from '../../../core/text/printable';
import { range } from './lines';
import { addMatches, MOST_MATCHES, patternOf } from './pattern';

/** The rows that decide the delimiter, and how wide each column is. */
const SAMPLE_CHARACTERS = 200_000;
const SAMPLE_ROWS = 200;
const SAMPLE_RUN = 20;
/** As in a spreadsheet. */
const MOST_COLUMNS = 16_384;
const DELIMITERS = ['\t', ';', ',', '|'];
const LINES = { newline: '\n', skipEmptyLines: true } as const;
const ROWS_SEARCHED_AT_ONCE = 1000;
const NUMBER = /^\s*[-+(]?\p{Sc}?\s?\d[\d.,\s']*(e[-+]?\d+)?\s?[%\p{Sc})]?\s*$/iu;
const WIDE_CHARACTERS =
  /[\p{Script=Hangul}\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Emoji_Presentation}]/gu;

export interface Column {
  /** Of its longest sampled cell, in the widths of a digit. */
  length: number;
  isNumeric: boolean;
}

export interface TableShape {
  /** With the header. */
  rowCount: number;
  columns: Column[];
  /** The first row in which a quote is not closed. */
  brokenRow?: number;
}

export interface Table extends TableShape {
  rows: (first: number, end: number) => string[][];
  /** The cell of each match, in order, as `row * columns.length + column`. */
  find: (words: string) => number[];
}

/**
 * The delimiter that cuts most rows into the same number of cells, and of equals the one listed first. The library's own
 * guess takes the commas of `1,5;2,5`, which is how much of Europe saves numbers.
 */
function delimiterOf(text: string, extension: string): string {
  const sample = text.slice(0, SAMPLE_CHARACTERS);
  if (extension !== 'csv' && sample.includes('\t')) return '\t';
  const shares = DELIMITERS.map((delimiter) => {
    const widths = Papa.parse<string[]>(sample, { ...LINES, delimiter, preview: SAMPLE_ROWS }).data.map(
      (row) => row.length,
    );
    const alike = widths.map((width) => (width > 1 ? widths.filter((other) => other === width).length : 0));
    return Math.max(0, ...alike) / Math.max(1, widths.length);
  });
  const best = Math.max(...shares);
  return (best > 0 && DELIMITERS[shares.indexOf(best)]) || ',';
}

/** Where each row starts. Only this index is kept: the cells of a 50 MB table would take six times its size. */
function indexTable(text: string, dialect: Papa.ParseConfig) {
  const starts: number[] = [];
  let start = 0;
  let width = 0;
  let brokenRow: number | undefined;
  Papa.parse<string[]>(text, {
    ...dialect,
    skipEmptyLines: false,
    step({ data, errors, meta }) {
      if (errors.length > 0) brokenRow ??= starts.length;
      if (data.length > 1 || data[0]) starts.push(start);
      width = Math.max(width, data.length);
      start = meta.cursor;
    },
  });
  return { starts, width, brokenRow };
}

function measure([header = [], ...body]: string[][], column: number): Column {
  const cells = body.flatMap((row) => row[column] || []);
  const lengths = [header[column] ?? '', ...cells].map(
    (cell) => cell.slice(0, 100).replace(WIDE_CHARACTERS, 'xx').length,
  );
  return { length: Math.max(...lengths), isNumeric: cells.length > 0 && cells.every((cell) => NUMBER.test(cell)) };
}

/** CSV or TSV, with whichever delimiter it uses. Excel may name that on a first line of its own, as `sep=;`. */
export function readTable(raw: string, extension: string): Table {
  const [, named] = /^"?sep=(.)"?[\r\n]/i.exec(raw) ?? [];
  const text = (named ? raw.replace(/^.*/, '') : raw).replace(/\r\n?/g, '\n');
  let dialect: Papa.ParseConfig<string[]> = { ...LINES, delimiter: named ?? delimiterOf(text, extension) };
  let index = indexTable(text, dialect);
  // Spreadsheets quote the fields of a TSV file, and most other programs write a quote in one as it is.
  if (index.brokenRow !== undefined && dialect.delimiter === '\t') {
    dialect = { ...dialect, fastMode: true };
    index = indexTable(text, dialect);
  }

  const { starts, width, brokenRow } = index;
  if (starts.length === 0 || width > MOST_COLUMNS) throw new RangeError('It is no table.');
  const textOf = (first: number, end: number) => text.slice(starts[first] ?? text.length, starts[end]);
  const rows = (first: number, end: number) => Papa.parse<string[]>(textOf(first, end), dialect).data;

  function find(words: string): number[] {
    const pattern = patternOf(words);
    const places: number[] = [];
    for (let first = 0; first < starts.length && places.length < MOST_MATCHES; first += ROWS_SEARCHED_AT_ONCE) {
      const end = first + ROWS_SEARCHED_AT_ONCE;
      // A quote is doubled in the file, so words that hold one can't be looked for there.
      if (!words.includes('"') && textOf(first, end).search(pattern) < 0) continue;
      for (const [row, cells] of rows(first, end).entries())
        cells.forEach((cell, column) => addMatches(places, (first + row) * width + column, printable(cell), pattern));
    }
    return places;
  }

  // From all over the table, since IDs and totals grow longer towards its end.
  const stride = Math.max(SAMPLE_RUN, Math.ceil((starts.length * SAMPLE_RUN) / SAMPLE_ROWS));
  const firsts = range(0, Math.ceil(starts.length / stride)).map((step) => step * stride);
  const sampled = [...firsts, Math.max(1, starts.length - SAMPLE_RUN)].flatMap((first) =>
    rows(first, first + SAMPLE_RUN),
  );
  const columns = range(0, width).map((column) => measure(sampled, column));
  return { rowCount: starts.length, columns, brokenRow, rows, find };
}
