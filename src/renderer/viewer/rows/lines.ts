import { printable } from '../../../core/text/printable';
import type { Passage } from '../highlight';
import { indexRows } from './line-index';
import { addMatches, MOST_MATCHES, patternOf } from './pattern';

/** Past this many characters, handing the tokens over would itself be a pause. */
export const COLOUR_LIMIT = 500_000;
const ROWS_SEARCHED_AT_ONCE = 1000;

/** A run of a log's text. Its colours are `r, g, b`. */
export interface Span {
  text: string;
  ink?: string;
  ground?: string;
  decorations: string[];
}

export interface Row {
  text: string;
  /** 0 where it continues a long line. */
  number?: number;
  kind?: 'same' | 'added' | 'removed' | 'hunk' | 'file';
  spans?: Span[];
}

/** A file as rows to draw. */
export interface Lines {
  count: number;
  /** The same rows, for the highlighter. Empty where they get no syntax colours. */
  passages: Passage[];
  rows: (first: number, end: number) => Row[];
  /** Holds all the text of those rows. Where it is quicker to get, a search skips the rows in which it has no match. */
  textOf?: (first: number, end: number) => string;
}

export const range = (first: number, end: number) => Array.from({ length: end - first }, (_, n) => first + n);

export function textLines(raw: string, language: string): Lines {
  const text = raw.replaceAll('\r\n', '\n');
  const { starts, numbers } = indexRows(text);
  const textOf = (first: number, end: number) => text.slice(starts[first], starts[end]);
  return {
    count: starts.length,
    // Colours come line by line, and so don't fit a line that was cut into rows.
    passages: text.length > COLOUR_LIMIT || numbers.includes(0) ? [] : [{ text, language }],
    rows: (first, end) =>
      range(first, end).map((row) => ({ text: textOf(row, row + 1).replace(/\n$/, ''), number: numbers[row] })),
    textOf,
  };
}

/** The row of each match, in order. */
export function findInLines({ count, rows, textOf }: Lines, words: string): number[] {
  const pattern = patternOf(words);
  const places: number[] = [];
  for (let first = 0; first < count && places.length < MOST_MATCHES; first += ROWS_SEARCHED_AT_ONCE) {
    const end = Math.min(count, first + ROWS_SEARCHED_AT_ONCE);
    if (textOf?.(first, end).search(pattern) === -1) continue;
    rows(first, end).forEach(({ text }, row) => addMatches(places, first + row, printable(text), pattern));
  }
  return places;
}
