import fc from 'fast-check';
import { expect, test } from 'vitest';
import { firstLineOf } from './first-line';

test.each([
  ['## Why did the **nightly** build fail?\n\nLogs below', 'Why did the nightly build fail?'],
  ['> - [x] Use `with*Retries*` in [the client](https://example.com)', 'Use with*Retries* in the client'],
  ['**Now `request()` _retries_**', 'Now request() retries'],
  ['```sh\nnpm test\n```', 'npm test'],
  ['---\r\n1. ~~First~~ step', 'First step'],
  ['**테스트**를 통과했습니다', '테스트를 통과했습니다'],
])('the title of %j has no marks', (note, title) => {
  expect(firstLineOf(note)).toBe(title);
});

test.each([
  'Rename max_retry_count in __init__.py',
  'Delete *.log and *.tmp',
  'Is 2*3*4 or 2 * 3 * 4 faster?',
  'Match src/**/*.ts',
  '#42 is fixed',
  '<b>bold</b>',
  '---',
])('%j only looks like Markdown, and stays as it is', (note) => {
  expect(firstLineOf(note)).toBe(note);
});

test('a note with any words in it has a title, on one printable line', () => {
  const note = fc.string({ unit: fc.constantFrom(...Array.from('*_`#>-[]()!~ a\n\0\u202E')) });
  const property = fc.property(note, (text) => {
    expect(firstLineOf(text)).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
    expect(firstLineOf(text) === '').toBe(text.trim() === '');
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});
