import { randomBytes } from 'node:crypto';
import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { hashFile, withCopyHashing } from './hash';
import { sha256Of } from './testing/build';
import { folderWith } from './testing/scratch';

test.each([0, 1, 2 ** 18, 1_000_001])('hashes a file of %i bytes', async (size) => {
  const data = randomBytes(size);
  expect(await hashFile(join(folderWith({ data }), 'data'))).toBe(sha256Of(data));
});

const LARGE = 17 * 2 ** 20;

test('hashes a large copy as it is made, never ahead of it', async () => {
  const data = randomBytes(LARGE);
  const file = join(folderWith({}), 'copy');
  const sha256 = await withCopyHashing(file, LARGE, async (hashing) => {
    for (let done = 0; done < LARGE; done += 2 ** 20) {
      appendFileSync(file, data.subarray(done, done + 2 ** 20));
      for (let repeat = 0; repeat < 2; repeat++) hashing.advance(done + 2 ** 20);
      await setImmediate();
    }
    return hashing.sha256();
  });
  expect(sha256).toBe(sha256Of(data));
});

test.each([
  ['tells of no progress', []],
  ['starts over', [200, 100, LARGE]],
])('gives no hash of a copy that %s', async (_, steps: number[]) => {
  const file = join(folderWith({}), 'copy');
  writeFileSync(file, Buffer.alloc(LARGE));
  const sha256 = withCopyHashing(file, LARGE, async (hashing) => {
    steps.forEach(hashing.advance);
    return hashing.sha256();
  });
  expect(await sha256).toBeUndefined();
});
