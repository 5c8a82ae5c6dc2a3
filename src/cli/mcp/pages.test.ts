import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fitted, PAGE_BYTES, pageOfItems, pageOfText, RESULT_BYTES, resultText } from './pages';

const unit = fc.constantFrom('a', '"', '한', '😀', '\n', '\r\n', '\u001b', '\u202e');
const repeated = (most: number) =>
  fc.tuple(fc.string({ unit, minLength: 1, maxLength: 4 }), fc.nat(most)).map(([piece, times]) => piece.repeat(times));
const bytesOf = (value: unknown) => Buffer.byteLength(resultText(value));
const shown = (text: string) => JSON.parse(resultText(text)) as string;

test('pages of text fit, and read as the whole does', () => {
  const property = fc.property(repeated(3000), (whole) => {
    let joined = '';
    for (let offset: number | undefined = 0; offset !== undefined;) {
      const { text, nextOffset } = pageOfText(whole, offset);
      expect(bytesOf(text)).toBeLessThanOrEqual(PAGE_BYTES);
      expect(text).not.toMatch(/\p{Surrogate}/u);
      joined += shown(text);
      offset = nextOffset;
    }
    expect(joined).toBe(shown(whole));
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});

test('pages of items fit unless one item is too large, and hold each item once', () => {
  const property = fc.property(fc.array(repeated(600), { maxLength: 30 }), (whole) => {
    const joined: string[] = [];
    for (let offset: number | undefined = 0; offset !== undefined;) {
      const { items, nextOffset }: { items: string[]; nextOffset?: number } = pageOfItems(whole, offset);
      if (items.length > 1) expect(bytesOf(items)).toBeLessThanOrEqual(PAGE_BYTES);
      joined.push(...items);
      offset = nextOffset;
    }
    expect(joined).toEqual(whole);
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});

test('any result fits, keeps its facts, and says so if it was shortened', () => {
  const row = fc.record({ note: repeated(1500), names: fc.array(repeated(40), { maxLength: 20 }) });
  const rows = fc.array(row, { maxLength: 12 });
  const property = fc.property(fc.record({ unread: rows, recent: rows, text: repeated(5000) }), (untrusted) => {
    const whole = { transferId: 'abc', untrusted };
    const text = fitted(whole);
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(RESULT_BYTES);
    expect(JSON.parse(text)).toMatchObject({ transferId: 'abc' });
    expect(text.includes('"shortened"')).toBe(text !== resultText(whole));
    expect(text === resultText(whole)).toBe(bytesOf(whole) <= RESULT_BYTES);
  });
  fc.assert(property, { seed: 1, numRuns: 25 });
});

test('lists give way to a page of text, and share the loss', () => {
  const { text: diff } = pageOfText('줄\n'.repeat(9000), 0);
  const paths = Array.from({ length: 50_000 }, (_, index) => `폴더/${index}.txt`);
  const result = JSON.parse(fitted({ diff, added: paths, removed: paths })) as Record<string, string[]>;
  expect(result.diff).toBe(diff);
  for (const list of ['added', 'removed']) {
    const length = result[list]?.length ?? 0;
    expect(length).toBeGreaterThan(30);
    expect(result[list]).toEqual(paths.slice(0, length));
    expect(result.shortened).toHaveProperty(list, `the first ${length} of 50000`);
  }
});
