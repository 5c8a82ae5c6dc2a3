import { expect, test } from 'vitest';
import { table } from './layout';

test('a table aligns Korean names', () => {
  expect(
    table([
      ['보고서', 'a'],
      ['notes', 'b'],
    ]),
  ).toBe('보고서  a\nnotes   b');
});
