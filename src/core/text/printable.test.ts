import fc from 'fast-check';
import { expect, it } from 'vitest';
import { printableLine, printable } from './printable';

it('spells out escapes and direction overrides, and keeps real text', () => {
  expect(printable('a\x1b[2J\u202etxt.exe\r\n\t회의록 👩‍💻')).toBe('a<U+001B>[2J<U+202E>txt.exe\n\t회의록 👩‍💻');
});

it('lets no control character onto a line', () => {
  fc.assert(
    fc.property(fc.string({ unit: 'binary-ascii' }), (text) => {
      expect(printableLine(text)).not.toMatch(/\p{Cc}/u);
    }),
    { seed: 3 },
  );
});
