/* eslint-disable no-control-regex -- Escape sequences are what this file reads. */
import Anser from 'anser';
import { indexRows } from './line-index';
import { type Lines, range, type Row, type Span } from './lines';

const STYLE = /\x1b\[[\d;:]*m/g;
/** Cursor movement, erasing, window titles, the ends of a hyperlink, and the character set that `tput sgr0` selects. */
const OTHER_SEQUENCES = /\x1b\[[0-?]*[ -/]*[@-ln-~]|\x1b\][^\x07\x1b\n]*(\x07|\x1b\\)|\x1b\(B/g;
/** How far back the colour that a row starts in may have been set. */
const LOOK_BACK = 100_000;

/** A terminal's output. Nothing is erased or overwritten: each state of a progress bar gets a line. */
export function logLines(raw: string): Lines {
  const text = raw
    .replace(OTHER_SEQUENCES, '')
    .replace(/^\r+/gm, '')
    .replace(/\r+\n?/g, '\n');
  const { starts, numbers } = indexRows(text);
  const slice = (first: number, end: number) => text.slice(starts[first], starts[end]);

  function rows(first: number, end: number): Row[] {
    const start = starts[first] ?? 0;
    const stylesSoFar = text.slice(Math.max(0, start - LOOK_BACK), start).match(STYLE) ?? [];
    const lines = range(first, end).map((row) => slice(row, row + 1).replace(/\n$/, ''));
    const styled: Span[][] = [[]];
    for (const { content, fg, bg, decorations } of Anser.ansiToJson(stylesSoFar.join('') + lines.join('\n'))) {
      for (const [index, part] of content.split('\n').entries()) {
        if (index > 0) styled.push([]);
        if (part) styled.at(-1)?.push({ text: part, ink: fg || undefined, ground: bg || undefined, decorations });
      }
    }
    return styled.map((spans, row) => ({
      text: spans.map((span) => span.text).join(''),
      number: numbers[first + row],
      spans,
    }));
  }

  return { count: starts.length, passages: [], rows, textOf: (first, end) => slice(first, end).replace(STYLE, '') };
}
