import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { put, scratch } from '../transport/testing/scratch';
import { freeBytes, fullPath, makeFolder, removeSync, syncFolder } from './files';
import { keepsModes } from './host';
import { replaceFile } from './replace';

/** How the disk differs from this one: codes that the next calls fail with, and what it says of itself. */
const disk = vi.hoisted(() => ({ fails: new Map<string, string[]>(), says: {} }));
vi.mock('node:fs', async (original) => {
  const real = await original<typeof import('node:fs')>();
  const failing = (['fsyncSync', 'mkdirSync', 'renameSync'] as const).map((name) => [
    name,
    (...args: unknown[]) => {
      const code = disk.fails.get(name)?.shift();
      if (code) throw Object.assign(new Error(code), { code });
      return Reflect.apply(real[name], real, args) as unknown;
    },
  ]);
  const statfsSync = (file: string) => Object.assign(real.statfsSync(file), disk.says);
  return { ...real, ...(Object.fromEntries(failing) as object), statfsSync };
});

function pretendWindows() {
  const { platform } = process;
  Object.defineProperty(process, 'platform', { value: 'win32' });
  onTestFinished(() => void Object.defineProperty(process, 'platform', { value: platform }));
}

test.skipIf(process.platform === 'win32')(
  'a share that can’t sync a folder is no failure, but a failing disk is',
  () => {
    disk.fails.set('fsyncSync', ['EINVAL', 'EIO']);
    syncFolder(scratch());
    expect(() => syncFolder(scratch())).toThrow('EIO');
  },
);

test('a folder name that exFAT answers with "no such file" fails at once', () => {
  const dir = path.join(scratch(), 'refused');
  disk.fails.set('mkdirSync', ['ENOENT', 'EEXIST', 'ENOENT']);
  expect(() => makeFolder(dir)).toThrow('ENOENT');
});

test('a share that reports no size is not full', () => {
  disk.says = { blocks: 0, bavail: 0 };
  expect(freeBytes(scratch())).toBe(Infinity);
});

test.each([
  ['wsl', 0x01021997, false],
  ['linux', 0x01021997, true],
  ['linux', 0x2011bab0, false],
  ['linux', 0xff534d42 | 0, false],
  ['wsl', 0xef53, true],
  ['windows', 0, false],
] as const)('on %s, file system %i keeps modes: %s', (system, type, keeps) => {
  disk.says = { type };
  expect(keepsModes(scratch(), { system, env: {}, root: '/' })).toBe(keeps);
});

test('on Windows, replacing a file waits for whoever has it open', () => {
  const file = put(path.join(scratch(), 'settings.json'), 'old');
  pretendWindows();
  disk.fails.set('renameSync', ['EPERM', 'EBUSY']);
  replaceFile(file, 'new');
  expect(readFileSync(file, 'utf8')).toBe('new');
});

test('on Windows, a backslash that swallowed the closing quote is named', () => {
  pretendWindows();
  expect(() => fullPath('C:\\My files" --to hermes')).toThrow('Leave out that last backslash');
});

test('removing a folder follows no link, and a missing one is fine', () => {
  const dir = path.join(scratch(), '사용자');
  const other = scratch();
  const kept = put(path.join(other, 'kept'), '');
  put(path.join(dir, '문서/메모.txt'), '');
  symlinkSync(other, path.join(dir, 'link'), 'junction');
  removeSync(dir);
  removeSync(dir);
  expect([existsSync(dir), existsSync(kept)]).toEqual([false, true]);
});
