import { expect, it } from 'vitest';
import { age } from './filters';

it.each(['6M', '6m', '6 m'])('refuses the age %s, which may mean months or minutes', (typed) => {
  expect(() => age(typed)).toThrow('Write 6mo for months, or 6min for minutes.');
});

it('reads months and years at their longest, so that nothing younger goes', () => {
  expect(['6mo', '6 Months', '1y', '30', '2w', '720min'].map((typed) => age(typed) / 86_400)).toEqual([
    186, 186, 366, 30, 14, 0.5,
  ]);
});
