import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, truncateSync } from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseEnvelopeName } from '../../envelope/name';
import { put, scratch, uploadOf } from '../testing/scratch';
import type { Upload } from '../transport';
import { folderTransport } from './transport';

const MiB = 2 ** 20;
const deliver = async (folder: string, upload: Upload) =>
  (await folderTransport.route({ node: 'desk', folder })).deliver(upload);

test('any size arrives unchanged, and has no envelope’s name until it is whole', async () => {
  const sizes = fc.tuple(fc.nat(3), fc.integer({ min: -1, max: 1 })).map(([n, off]) => Math.abs(n * MiB + off));
  const property = fc.asyncProperty(sizes, async (size) => {
    const folder = scratch();
    const bytes = randomBytes(size);
    const upload = uploadOf(bytes);
    await deliver(folder, {
      ...upload,
      onProgress: () => expect(readdirSync(folder).some(parseEnvelopeName)).toBe(false),
    });
    expect(readdirSync(folder)).toEqual([upload.name]);
    expect(readFileSync(path.join(folder, upload.name)).equals(bytes)).toBe(true);
  });
  await fc.assert(property, { seed: 1, numRuns: 20 });
});

test('the same bytes stay one file, and other bytes are never overwritten', async () => {
  const folder = scratch();
  const upload = uploadOf('ours');
  put(path.join(folder, upload.name), 'hers');
  await deliver(folder, upload);
  await deliver(folder, upload);
  const found = readdirSync(folder).map((name) => [name, readFileSync(path.join(folder, name), 'utf8')]);
  expect(Object.fromEntries(found)).toEqual({
    [upload.name]: 'hers',
    [upload.name.replace('.zip', ' (1).zip')]: 'ours',
  });
});

test('a cancel leaves nothing, and what a kill leaves goes with the next attempt', async () => {
  const folder = scratch();
  const upload = uploadOf(randomBytes(3 * MiB));
  const cancel = new AbortController();
  let drafts: string[] = [];
  const onProgress = () => {
    drafts = readdirSync(folder);
    cancel.abort();
  };
  await expect(deliver(folder, { ...upload, onProgress, signal: cancel.signal })).rejects.toThrow(/aborted/);
  expect([drafts.length, readdirSync(folder)]).toEqual([1, []]);

  for (const draft of drafts) put(path.join(folder, draft), 'half');
  await deliver(folder, upload);
  expect(readdirSync(folder)).toEqual([upload.name]);
});

test('a missing folder is waited for and never created', async () => {
  const folder = scratch();
  const route = await folderTransport.route({ node: 'desk', folder });
  rmSync(folder, { recursive: true });
  const unavailable = { kind: 'notYet', code: 'folder-unavailable' };
  await expect(route.deliver(uploadOf('x'))).rejects.toMatchObject(unavailable);
  await expect(folderTransport.route({ node: 'desk', folder })).rejects.toMatchObject(unavailable);
  expect(existsSync(folder)).toBe(false);
});

// Windows would really allocate the file.
test.skipIf(process.platform === 'win32')('a file that cannot fit is refused before it is written', async () => {
  const folder = scratch();
  const upload = uploadOf('');
  truncateSync(upload.file, 15 * 2 ** 40);
  await expect(deliver(folder, upload)).rejects.toMatchObject({ kind: 'notYet', code: 'disk-full' });
  expect(readdirSync(folder)).toEqual([]);
});
