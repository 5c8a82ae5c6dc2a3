import fc from 'fast-check';
import { expect, test } from 'vitest';
import { candidateNames, copyName, firstFree } from './names';

test.each([
  ['a.txt', 'a (1).txt'],
  ['.env', '.env (1)'],
  ['archive.tar.gz', 'archive.tar (1).gz'],
  [`${'a'.repeat(251)}.txt`, `${'a'.repeat(247)} (1).txt`],
])('the second copy of a name is numbered before its extension (%#)', (name, second) => {
  expect(copyName(name, 1)).toBe(second);
});

test('any name has many copies, all different and none too long for a disk', () => {
  const property = fc.property(fc.string({ unit: 'grapheme', minLength: 1, maxLength: 200, size: 'max' }), (name) => {
    const taken = new Set<string>();
    for (let copy = 0; copy < 12; copy++) taken.add(firstFree(candidateNames(name), (one) => !taken.has(one)));
    expect([...taken].filter((one) => Buffer.byteLength(one) <= 255)).toHaveLength(12);
  });
  fc.assert(property, { seed: 1, numRuns: 20 });
});
