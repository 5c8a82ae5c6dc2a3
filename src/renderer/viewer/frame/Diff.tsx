import { parsePatch } from 'diff';
import { useMemo } from 'react';
import { extensionOf } from '../kinds';
import type { Passage } from '../highlight';
import { useColours } from './colours';
import { Lines, type Row } from './Lines';
import { indexRows } from './rows';

const KINDS: Partial<Record<string, Row['kind']>> = { '+': 'added', '-': 'removed', '\\': 'hunk' };

/** The rows of a unified diff, numbered as in the new file, and the same lines as passages to colour. */
function parse(diff: string, path: string) {
  const [rows, passages]: [Row[], Passage[]] = [[], []];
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
  return { rows, passages };
}

export function Diff({ path, text }: { path: string; text: string }) {
  const { rows, passages } = useMemo(() => parse(text, path), [text, path]);
  return <Lines count={rows.length} rowAt={(index) => rows[index] ?? { text: '' }} colours={useColours(passages)} />;
}
