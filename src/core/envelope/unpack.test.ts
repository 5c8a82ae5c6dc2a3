import * as fs from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import type { FileEntry } from './manifest';
import { foldName } from './paths';
import { digests, digestsIn, folderWith } from './testing/scratch';
import { portableName, Unpacker } from './unpack';

vi.mock('node:fs', async (original) => {
  const real = await original<typeof fs>();
  return {
    ...real,
    mkdirSync: vi.fn(real.mkdirSync),
    openSync: vi.fn(real.openSync),
    futimesSync: vi.fn(real.futimesSync),
  };
});
afterEach(() => vi.resetAllMocks());

const real = await vi.importActual<typeof fs>('node:fs');
const onPosix = test.skipIf(process.platform === 'win32');
const failure = (code: string) => Object.assign(new Error(code), { code });

/** Unpacks files that each hold their own path, and checks that each is where `renamed` says. */
function unpack(paths: string[], { platform = 'linux', folders = [], more = {}, dir = folderWith() }: Options = {}) {
  const files = paths.map((path) => ({ path, size: 0, sha256: '', ...more }));
  const unpacker = new Unpacker({ dir, executables: true }, { files, folders }, platform);
  for (const file of files) unpacker.smallFile(file, Buffer.from(file.path));
  for (const folder of folders) unpacker.folder(folder);
  const stored = paths.map((path) => [unpacker.renamed.get(path) ?? path, path] as const);
  expect(digestsIn(dir)).toEqual(digests(Object.fromEntries(stored)));
  return Object.fromEntries(unpacker.renamed);
}
interface Options {
  platform?: NodeJS.Platform;
  folders?: string[];
  more?: Partial<FileEntry>;
  dir?: string;
}

/** A folder on a disk that answers `code` for each path below it that `refused` matches. */
function diskRefusing(refused: RegExp, code: string): string {
  const dir = folderWith();
  function check(place: fs.PathLike) {
    if (String(place).startsWith(dir) && refused.test(String(place).slice(dir.length))) throw failure(code);
    return place;
  }
  vi.mocked(fs.mkdirSync).mockImplementation((place, mode) => real.mkdirSync(check(place), mode));
  vi.mocked(fs.openSync).mockImplementation((place, flags, mode) => real.openSync(check(place), flags, mode));
  return dir;
}

const onWindows = (...paths: string[]) => unpack(paths, { platform: 'win32' });

test.each([
  ['log 10:00?.txt', 'log 10_00_.txt'],
  ['C:/boot.ini', 'C_/boot.ini'],
  ['src/aux.c', 'src/aux_.c'],
  ['NUL', 'NUL_'],
  ['com¹ .tar.gz', 'com¹_ .tar.gz'],
  ['draft./note ', 'draft_/note_'],
  ['.. /up', '.._/up'],
])('Windows stores %j as %j', (path, stored) => {
  expect(onWindows(path)).toEqual({ [path]: stored });
});

onPosix('names that a disk can store are left alone', () => {
  expect(onWindows('auxiliary.c', 'com10', '.gitignore', 'a b/보고서.txt')).toEqual({});
  expect(unpack(['aux.c', 'a:b'])).toEqual({});
});

test('a substitute gives way to real names and earlier substitutes, and a folder keeps its files together', () => {
  expect(onWindows('a?.txt', 'a*.txt', 'A_.txt', 'd:/1', 'd:/2', 'd_/3', '?/:', '?/_')).toEqual({
    'a?.txt': 'a_ (2).txt',
    'a*.txt': 'a_ (3).txt',
    'd:/1': 'd_ (2)/1',
    'd:/2': 'd_ (2)/2',
    '?/:': '_/_ (2)',
    '?/_': '_/_',
  });
});

test.each(['ENOENT', 'EINVAL'])('a disk that refuses with %s gets the same substitutes, in their folders', (code) => {
  const dir = diskRefusing(/[:?]/, code);
  expect(unpack(['faq/why?.txt', 'runs/10:00/out', 'plain'], { dir, folders: ['runs/11:00'] })).toEqual({
    'faq/why?.txt': 'faq/why_.txt',
    'runs/10:00/out': 'runs/10_00/out',
    'runs/11:00': 'runs/11_00',
  });
  expect(fs.readdirSync(join(dir, 'runs/11_00'))).toEqual([]);
});

test('a disk with a narrow character set gets a plain name in the same folder, and the same one each time', () => {
  const [first, second] = [1, 2].map(() => unpack(['docs/글.txt'], { dir: diskRefusing(/[^ -~]/, 'EILSEQ') }));
  expect(first?.['docs/글.txt']).toMatch(/^docs\/[0-9a-f]{8}-_\.txt$/);
  expect(second).toEqual(first);
});

test('a path with no room left for any name goes to the top', () => {
  const path = `${'d'.repeat(58)}/file`;
  expect(unpack([path], { dir: diskRefusing(/.{61}/, 'ENAMETOOLONG') })[path]).toMatch(/^[0-9a-f]{8}-file$/);
});

test('a disk that takes no name at all is an error that names the file', () => {
  expect(() => unpack(['plan.md'], { dir: diskRefusing(/./, 'ENOENT') })).toThrow(/plan\.md under no name/);
});

test.each(['EINVAL', 'EPERM', 'ENOTSUP'])('a time that the disk refuses with %s does not cost the file', (code) => {
  vi.mocked(fs.futimesSync).mockImplementation(() => {
    throw failure(code);
  });
  expect(unpack(['scan.jpg'], { more: { modifiedAt: '1965-07-13T12:00:00Z' } })).toEqual({});
  expect(fs.futimesSync).toHaveBeenCalled();
});

onPosix.each([
  [{ private: true }, 0o600],
  [{ private: true, executable: true }, 0o700],
])('a file marked %j is for its owner alone', (more, mode) => {
  const dir = folderWith();
  unpack(['diary'], { dir, more });
  expect(fs.statSync(join(dir, 'diary')).mode & 0o777).toBe(mode);
});

test('whatever the names, the stored paths are portable and distinct, and stay in their folders', () => {
  const unit = fc.constantFrom('a', '_', ':', '?', '.', ' ', 'aux', ' (2)');
  const part = fc.string({ unit, minLength: 1, maxLength: 3 }).filter((text) => !/^\.\.?$/.test(text));
  const paths = fc.uniqueArray(
    fc.tuple(part, part).map((parts) => parts.join('/')),
    { selector: foldName, maxLength: 30, size: 'max' },
  );
  fc.assert(
    fc.property(paths, (given) => {
      const renamed = onWindows(...given);
      const stored = given.map((path) => (renamed[path] ?? path).split('/'));
      expect(stored.map((parts) => parts.map(portableName))).toEqual(stored);
      expect(stored.filter((parts) => parts.length !== 2)).toEqual([]);
      expect(new Set(stored.map(([folder]) => folder)).size).toBe(
        new Set(given.map((path) => path.split('/')[0])).size,
      );
    }),
    { seed: 1, numRuns: 60 },
  );
});
