import fc from 'fast-check';
import { expect, test } from 'vitest';
import { indexRows, ROW_LENGTH } from './line-index';

test('rows hold the whole text, none is long or splits a character, and each line is numbered once', () => {
  const run = fc.tuple(fc.constantFrom('a', '가', '😀', '\n'), fc.constantFrom(1, 2, 1999, ROW_LENGTH - 1, ROW_LENGTH));
  const property = fc.property(fc.array(run, { maxLength: 6 }), (runs) => {
    const text = runs.map(([char, count]) => char.repeat(count)).join('');
    const { starts, numbers } = indexRows(text);
    const rows = starts.map((start, index) => text.slice(start, starts[index + 1]));
    expect(rows.join('')).toBe(text);
    expect(rows.filter((row) => row.length > ROW_LENGTH + 1 || /\p{Cs}|\n./su.test(row))).toEqual([]);
    expect(numbers.filter(Boolean)).toEqual((text.match(/[^\n]*\n|[^\n]+/g) ?? []).map((_, index) => index + 1));
  });
  fc.assert(property, { seed: 1 });
});
