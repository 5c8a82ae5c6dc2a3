import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, utimesSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test, vi } from 'vitest';
import { envelopeName, follow, put, scratch } from '../testing/scratch';
import { folderSource } from './source';

const fileSystem = vi.hoisted(() => ({ type: undefined as number | undefined, refusesModes: false }));
vi.mock('node:fs/promises', async (original) => {
  const real = await original<typeof import('node:fs/promises')>();
  const copyFile: typeof real.copyFile = (...args) =>
    fileSystem.refusesModes ? Promise.reject(Object.assign(new Error(), { code: 'EPERM' })) : real.copyFile(...args);
  return { ...real, copyFile, statfs: async (folder: string) => (fileSystem.type ? fileSystem : real.statfs(folder)) };
});

const EMPTY_ZIP = Buffer.from('504b0506'.padEnd(44, '0'), 'hex');

async function arrive(content: string | Buffer) {
  const file = put(path.join(scratch(), envelopeName()), content);
  const [arrival] = await folderSource(path.dirname(file)).list();
  if (!arrival) throw new Error('It was not listed.');
  return { file, arrival, copy: path.join(scratch(), 'copy') };
}

test('only regular files with an envelope’s name are listed', async () => {
  const folder = scratch();
  const name = envelopeName().replace('.zip', ' (1).zip');
  for (const each of [name, 'photos.zip', `${envelopeName()}.partial`]) put(path.join(folder, each), 'abc');
  mkdirSync(path.join(folder, envelopeName()));
  symlinkSync(path.join(folder, 'photos.zip'), path.join(folder, envelopeName()));
  expect(await folderSource(folder).list()).toMatchObject([{ name, size: 3, location: path.join(folder, name) }]);
});

test('a missing folder is not an empty one', async () => {
  await expect(folderSource(path.join(scratch(), 'usb')).list()).rejects.toMatchObject({ code: 'folder-unavailable' });
});

test('a file is growing until it has an end or has rested for a minute', async () => {
  expect(await (await arrive(EMPTY_ZIP)).arrival.isGrowing()).toBe(false);
  const { file, arrival } = await arrive('PK');
  expect(await arrival.isGrowing()).toBe(true);
  utimesSync(file, new Date(), new Date(Date.now() - 61_000));
  expect(await arrival.isGrowing()).toBe(false);
});

test('an arrival is copied, then removed, and being gone already is fine', async () => {
  const { file, arrival, copy } = await arrive('bytes');
  expect(await arrival.copyTo(copy)).toBe(true);
  await arrival.remove();
  expect([readFileSync(copy, 'utf8'), existsSync(file)]).toEqual(['bytes', false]);
  await arrival.remove();
  expect(await arrival.copyTo(copy)).toBe(false);
});

test('an arrival is copied onto a disk that refuses to set modes', async () => {
  const { arrival, copy } = await arrive('bytes');
  fileSystem.refusesModes = true;
  expect(await arrival.copyTo(copy).finally(() => (fileSystem.refusesModes = false))).toBe(true);
  expect(readFileSync(copy, 'utf8')).toBe('bytes');
});

test('a file that changes during the copy is neither taken nor removed', async () => {
  const { file, arrival, copy } = await arrive('start');
  expect(await arrival.copyTo(copy, () => appendFileSync(file, ' and end'))).toBe(false);
  await arrival.remove();
  expect(readFileSync(file, 'utf8')).toBe('start and end');
});

describe.each([
  ['with events', undefined, 0],
  ['crowded with other files', undefined, 1500],
  ['on a mount that must be polled', 0x01021997, 0],
])('watching a folder %s', (_, type, others) => {
  async function watching() {
    fileSystem.type = type;
    const folder = scratch();
    const first = envelopeName();
    put(path.join(folder, first), 'x');
    for (let n = 0; n < others; n++) put(path.join(folder, `${n}.jpg`), '');
    const seen = follow(folderSource(folder));
    await expect.poll(() => seen.names).toContain(first);
    return { folder, first, seen };
  }

  test('hints at an envelope that grows, and not at other files', async () => {
    const { folder, first, seen } = await watching();
    const before = seen.hints;
    put(path.join(folder, 'holiday.jpg'), 'x');
    await sleep(1500);
    expect(seen.hints).toBe(before);
    appendFileSync(path.join(folder, first), 'more');
    await expect.poll(() => seen.hints).toBeGreaterThan(before);
  });

  test.each([0, 1500])('carries on when the folder was gone for %i ms', async (pause) => {
    const { folder, seen } = await watching();
    rmSync(folder, { recursive: true });
    await sleep(pause);
    for (const name of [envelopeName(), envelopeName()]) {
      put(path.join(folder, name), 'x');
      await expect.poll(() => seen.names).toContain(name);
    }
  });
});
