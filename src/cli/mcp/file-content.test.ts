import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { fileContent, MAX_IMAGE_BYTES, MAX_TEXT_BYTES } from './file-content';
import { PAGE_BYTES } from './pages';

const dir = mkdtempSync(path.join(tmpdir(), 'waybill-'));
afterAll(() => rmSync(dir, { recursive: true }));

async function contentOf(bytes: string | Buffer, offset = 0) {
  const file = path.join(dir, 'file.png');
  writeFileSync(file, bytes);
  const result = await fileContent(file, Buffer.byteLength(bytes), offset);
  const framed = result.content?.type === 'text' ? result.content.text : '';
  return { ...result, text: /^<(untrusted-\w+)>\n(.*)\n<\/\1>$/s.exec(framed)?.[2] };
}

test('pages join up to the whole text, wherever they cut a character', async () => {
  const unit = fc.string({ unit: fc.constantFrom('a', 'é', '한', '😀', '\n'), minLength: 1 });
  await fc.assert(
    fc.asyncProperty(unit, fc.nat(PAGE_BYTES * 3), async (piece, bytes) => {
      const whole = piece.repeat(bytes / Buffer.byteLength(piece));
      let joined = '';
      for (let offset: number | undefined = 0; offset !== undefined;) {
        const { text = '', nextOffset } = await contentOf(whole, offset);
        expect(Buffer.byteLength(text)).toBeLessThanOrEqual(PAGE_BYTES);
        [joined, offset] = [joined + text, nextOffset];
      }
      expect(joined).toBe(whole);
    }),
    { seed: 1, numRuns: 30 },
  );
});

test('text reads the same however it was saved, and its controls are spelled out', async () => {
  expect((await contentOf('\uFEFF하나\r\n\u001b[2J둘')).text).toBe('하나\n<U+001B>[2J둘');
});

test('an image is known by its bytes, and shown whole or not at all', async () => {
  const jpeg = Buffer.from('ffd8ffe000', 'hex');
  expect((await contentOf(jpeg)).content).toEqual({ type: 'image', mimeType: 'image/jpeg', data: '/9j/4AA=' });
  expect(await contentOf(Buffer.concat([jpeg], MAX_IMAGE_BYTES + 1))).toEqual({
    notShown: 'The image is too large to show here.',
  });
});

test('text saved on Windows is shown', async () => {
  const text = '검토가 필요한 문서입니다.';
  expect((await contentOf(Buffer.from(`\uFEFF${text}`, 'utf16le'))).text).toBe(text);
  expect((await contentOf(Buffer.from('b0cbc5e4b0a120c7cabfe4c7d120b9aebcadc0d4b4cfb4d92e', 'hex'))).text).toBe(text);
});

test('a binary file, or one too large to decode for each page, says why it is not shown', async () => {
  expect(await contentOf(Buffer.from('504b030400', 'hex'))).toEqual({ notShown: 'It is neither an image nor text.' });
  expect((await contentOf(Buffer.alloc(MAX_TEXT_BYTES + 1, 'a'))).notShown).toContain('too large');
});

test('an offset past the end is an error, not an empty page', async () => {
  await expect(contentOf('abc', 4)).rejects.toThrow('past the file’s 3 characters');
});
