import fc from 'fast-check';
import Papa from 'papaparse';
import { expect, test } from 'vitest';
import { readTable } from './table';

const allOf = (text: string, extension = 'csv') => {
  const table = readTable(text, extension);
  return table.rows(0, table.rowCount);
};

test.each([
  ['commas', 'name,price\nApple,"1,5"\n'],
  ['semicolons, with decimal commas', 'name;price\r\nApple;1,5\r\n'],
  ['tabs', 'name\tprice\nApple\t1,5'],
  ['bars', 'name|price\nApple|1,5\n'],
  ['Excel’s first line', 'sep=;\r\nname;price\r\nApple;1,5\r\n'],
  ['a Mac’s old line ends', 'name;price\rApple;1,5\r'],
  ['mixed line ends and blank lines', '\n\nname;price\r\n\r\nApple;1,5\n\n\n'],
  ['every field quoted', '"name";"price"\n"Apple";"1,5"'],
])('a table saved with %s has the same cells', (_how, text) => {
  expect(allOf(text)).toEqual([
    ['name', 'price'],
    ['Apple', '1,5'],
  ]);
});

test('semicolons win over decimal commas with no header, under a title, and in rows of uneven length', () => {
  expect(allOf('1,5;2,5;3,5\n4,5;5,5;6,5\n')[1]).toEqual(['4,5', '5,5', '6,5']);
  expect(allOf('Sales\nname;price\nApple;1,5\nPear;2\n')[2]).toEqual(['Apple', '1,5']);
  expect(allOf('name;price\nApple;1,5\nPear\n')[1]).toEqual(['Apple', '1,5']);
  expect(allOf('name,tags\nApple,red;round;sweet\nPear,green;long;soft\n')[1]).toEqual(['Apple', 'red;round;sweet']);
});

test('a quote that is no quoting stays in a TSV, and an unclosed one in a CSV is named', () => {
  expect(allOf('a\tb\n"Hi" she said\t1\n"open\t2\n', 'tsv').slice(1)).toEqual([
    ['"Hi" she said', '1'],
    ['"open', '2'],
  ]);
  expect(readTable('a,b\n1,2\n"3,4\n5,6\n', 'csv').brokenRow).toBe(2);
});

test('a column is as wide as its cells at the end of a long table, and Hangul counts double', () => {
  const rows = Array.from({ length: 100_001 }, (_, n) => `${n},서울`);
  expect(readTable(`n,c\n${rows.join('\n')}`, 'csv').columns).toEqual([
    { length: 6, isNumeric: true },
    { length: 4, isNumeric: false },
  ]);
});

test('any stretch of rows is what was written, and find names each cell', () => {
  const cell = fc.string({ unit: fc.constantFrom('a', '한', '"', ',', ';', '\t', '\n', ' '), maxLength: 5 });
  const rows = fc.array(fc.tuple(cell, cell, cell), { maxLength: 12 });
  const property = fc.property(rows, fc.constantFrom(',', ';', '\t'), fc.nat(12), (body, delimiter, from) => {
    const written = [['x', 'y', 'z'], ...body];
    const table = readTable(Papa.unparse(written, { delimiter }), 'csv');
    expect(table.rows(from, table.rowCount)).toEqual(written.slice(from));
    const quotes = written.flat().flatMap((text, place) => [...text.matchAll(/"/g)].map(() => place));
    expect(table.find('"')).toEqual(quotes);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
