import fc from 'fast-check';
import { expect, it } from 'vitest';
import { checkDeclared } from '../envelope/paths';
import { pacer } from '../system/pace';
import { plainNames } from './plain-names';

it('keeps a good name, even when a substitute wants it', () => {
  expect(plainNames(['a:b.txt', 'a_b.txt', '사진 1.jpg', 'x.partial', ' y ', 'gpj\u202e.exe', '..', 'a/b'])).toEqual([
    'a_b (1).txt',
    'a_b.txt',
    '사진 1.jpg',
    'x_partial',
    '_y_',
    'gpj_.exe',
    '._',
    'a_b',
  ]);
});

it('turns any names into distinct ones that both a manifest and Taildrop take', async () => {
  const piece = fc.constantFrom(
    'a',
    'A',
    '.',
    ' ',
    '/',
    ':',
    '\n',
    '\ud800',
    'é',
    'e\u0301',
    '.deleted',
    'con',
    '가'.repeat(70),
  );
  const names = fc.array(fc.string({ unit: piece, maxLength: 4 }), { maxLength: 8 });
  const property = fc.asyncProperty(names, async (given) => {
    const made = plainNames(given);
    await checkDeclared({ files: made.map((path) => ({ path })) }, pacer());
    expect(made.filter((name) => /[/:\n]|^ | $|\.deleted$/.test(name) || Buffer.byteLength(name) > 210)).toEqual([]);
    expect(plainNames(made)).toEqual(made);
  });
  await fc.assert(property, { seed: 17, numRuns: 500 });
});
