import { parsePatch } from 'diff';
import type { Passage } from '../highlight';
import { extensionOf } from '../kinds';
import { indexRows } from './line-index';
import { COLOUR_LIMIT, type Lines, type Row } from './lines';

const KINDS: Partial<Record<string, Row['kind']>> = { '+': 'added', '-': 'removed', '\\': 'hunk' };

/** The rows of a unified diff, numbered as in the new file, and the same lines as passages to colour. */
export function diffLines(diff: string, path: string): Lines {
  const rows: Row[] = [];
  const passages: Passage[] = [];
  const add = (more: Row[], language = '') => {
    for (const row of more) rows.push(row);
    passages.push({ text: more.map(({ text }) => text).join('\n'), language });
  };
  const files = parsePatch(diff);
  if (files.every(({ hunks }) => hunks.length === 0)) throw new Error('It holds no changes.');
  for (const { oldFileName, newFileName, hunks } of files) {
    const names = [oldFileName, newFileName].flatMap((name) =>
      name && name !== '/dev/null' ? name.replace(/^[ab]\//, '') : [],
    );
    if (names.length > 0) add([{ kind: 'file', text: [...new Set(names)].join(' → ').replaceAll('\n', ' ') }]);
    for (const { oldStart, oldLines, newStart, newLines, lines } of hunks) {
      add([{ kind: 'hunk', text: `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@` }]);
      let next = newStart;
      const hunk = lines.flatMap((line): Row[] => {
        const kind = KINDS[line.charAt(0)] ?? 'same';
        const number = kind === 'same' || kind === 'added' ? next++ : undefined;
        const text = line.slice(1).replace(/\r$/, '');
        const { starts } = indexRows(text || ' ');
        return starts.map((start, row) => ({
          kind,
          text: text.slice(start, starts[row + 1]),
          number: row ? 0 : number,
        }));
      });
      if (hunk.length > 0) add(hunk, extensionOf(names.at(-1) ?? path));
    }
  }
  return {
    count: rows.length,
    passages: diff.length > COLOUR_LIMIT ? [] : passages,
    rows: (first, end) => rows.slice(first, end),
  };
}
