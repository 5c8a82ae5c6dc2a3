import fc from 'fast-check';
import iconv from 'iconv-lite';
import { expect, test } from 'vitest';
import { decodeText } from './decode';

test.each([
  ['utf-8', 'The café is in the town and the people of the town are there'],
  ['utf-8', `${'a'.repeat(300_000)}한글`],
  ['utf-8', '\x1b[31mred\x1b[0m\n'],
  ['utf-8', ''],
  ['ascii', 'plain words\n'],
  ['utf-16', 'Write-Host "안녕"\r\n'],
  ['cp949', '// 주석\nint after;\n'],
  ['cp949', '똠방각하 안녕하세요'],
  ['windows-1252', '// não\nvar after;\n'],
  ['windows-1252', '“hi” costs €5'],
])('text saved as %s is read as it was written (%#)', async (encoding, text) => {
  expect(await decodeText(iconv.encode(text, encoding))).toEqual({ text, encoding });
});

test('a byte-order mark is no part of the text', async () => {
  for (const encoding of ['utf-8', 'utf-16le', 'utf-16be'])
    expect((await decodeText(iconv.encode('이름,값\n', encoding, { addBOM: true })))?.text).toBe('이름,값\n');
});

test('any UTF-8 is read as UTF-8', async () => {
  const property = fc.asyncProperty(fc.string({ unit: 'grapheme' }), async (text) => {
    expect((await decodeText(Buffer.from(text)))?.text).toBe(text);
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test('a picture is not text', async () => {
  expect(await decodeText(Buffer.from('89504e470d0a1a0a0000000d49484452', 'hex'))).toBeUndefined();
});
