import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { type Files, folderWith } from '../envelope/testing/scratch';
import { surveyOf } from './testing/surveys';

const onPosix = test.skipIf(process.platform === 'win32');
const tree = (paths: string[], more: Files = {}) =>
  folderWith({ ...Object.fromEntries(paths.map((path) => [path, 'x'])), ...more });

async function gathered(folder: string, names: string[], options: Parameters<typeof surveyOf>[1] = {}) {
  const { files, folders, omitted } = await surveyOf(
    names.map((name) => join(folder, name)),
    options,
  );
  return {
    files: files.map((file) => file.path),
    folders,
    omitted: Object.fromEntries(omitted.map(({ path, why }) => [path, why])),
  };
}

describe('names', () => {
  test.each([
    [
      'a file by its base name, and a folder with its tree',
      ['a/one.md', 'b/site/x/y'],
      ['a/one.md', 'b/site/'],
      ['one.md', 'site/x/y'],
    ],
    [
      'equal names with just enough parents',
      ['a/src/i.ts', 'b/src/i.ts', 'c/i.ts', 'd/j.ts'],
      undefined,
      ['a/src/i.ts', 'b/src/i.ts', 'c/i.ts', 'j.ts'],
    ],
    ['equal folders apart', ['a/src/1', 'b/src/2'], ['a/src', 'b/src'], ['a/src/1', 'b/src/2']],
    ['a path given twice once', ['a/1'], ['a/1', 'a/../a/1'], ['1']],
    ['a file once when its folder gives it the same path', ['a/i', 'b/i'], ['a/i', 'b/i', 'a'], ['a/i', 'b/i']],
    ['in NFC', ['보고서/글'.normalize('NFD')], ['보고서'.normalize('NFD')], ['보고서/글']],
    ['nothing when given nothing', [], [], []],
  ])('packs %s', async (_what, onDisk, given, expected) => {
    expect((await gathered(tree(onDisk), given ?? onDisk)).files).toEqual(expected);
  });

  onPosix('a link named directly is followed, under its own name', async () => {
    const folder = tree(['real/1']);
    symlinkSync('real', join(folder, 'link'));
    expect((await gathered(folder, ['link'])).files).toEqual(['link/1']);
  });
});

test('a name is found however its Unicode is composed', async () => {
  const folder = tree([`${'보고서'.normalize('NFD')}/글`]);
  expect((await gathered(folder, ['보고서/글', '보고서/글'.normalize('NFD')])).files).toEqual(['글']);
});

test.each([
  [
    ['src/a/1', 'src/b'],
    ['src/a/1', 'src/b/2'],
  ],
  [
    ['src/a/1', 'src'],
    ['src/a/1', 'src/b/2'],
  ],
  [['.'], ['src/a/1', 'src/b/2']],
])('relative to a folder, %j keep their paths', async (names, expected) => {
  const folder = tree(['src/a/1', 'src/b/2']);
  expect(await gathered(folder, names, { relativeTo: folder })).toEqual({ files: expected, folders: [], omitted: {} });
});

onPosix('following links sends what they point at, and lists those that are broken or lead in a circle', async () => {
  const folder = tree(['site/page', 'shared/logo']);
  const links = {
    'site/copy': 'page',
    'site/lib': '../shared',
    'shared/back': '../site',
    'site/up': '..',
    'site/gone': 'nowhere',
    'site/self': 'self',
  };
  for (const [link, target] of Object.entries(links)) symlinkSync(target, join(folder, link));
  expect(await gathered(folder, ['site'], { followLinks: true })).toEqual({
    files: ['site/copy', 'site/lib/logo', 'site/page'],
    folders: [],
    omitted: {
      'site/gone': 'broken link',
      'site/self': 'broken link',
      'site/lib/back': 'link to a folder that holds it',
      'site/up': 'link to a folder that holds it',
    },
  });
});

describe('leaving out', () => {
  onPosix('links, special files and litter in a folder are listed as omitted', async () => {
    const folder = tree(['site/page', 'site/Icon\r', 'site/bare/.DS_Store']);
    symlinkSync('page', join(folder, 'site/link'));
    execFileSync('mkfifo', [join(folder, 'site/pipe')]);
    mkdirSync(join(folder, 'site/empty'));
    expect(await gathered(folder, ['site'])).toEqual({
      files: ['site/page'],
      folders: ['site/bare', 'site/empty'],
      omitted: {
        'site/Icon<U+000D>': 'system file',
        'site/bare/.DS_Store': 'system file',
        'site/link': 'symbolic link',
        'site/pipe': 'special file',
      },
    });
  });

  test.each([
    ['*.{log,tmp}', ['app/.a.log', 'app/src/b.tmp', 'top.log']],
    ['build', ['app/build', 'app/src/build']],
    ['build/', ['app/build']],
    ['./src/*.tmp', ['app/src/b.tmp']],
    ['app/src', ['app/src']],
    ['/b.tmp', []],
  ])('the glob %s', async (glob, expected) => {
    const folder = tree(['app/.a.log', 'app/build/out', 'app/src/b.tmp', 'app/src/build', 'top.log']);
    expect(Object.keys((await gathered(folder, ['app', 'top.log'], { exclude: [glob] })).omitted)).toEqual(expected);
  });

  const repository = () =>
    tree(['app/a.log', 'app/keep.log', 'app/B.LOG', 'app/private', 'dist/out.js'], {
      '.git/info/exclude': 'private\n',
      '.gitignore': '\ufeff*.log\r\n/dist/\r\n',
      'app/.gitignore': '!keep.log\n',
    });

  test('what Git ignores, by the rules above and inside the folder', async () => {
    const { files } = await gathered(repository(), ['app'], { gitignore: true });
    expect(files).toEqual(['app/.gitignore', 'app/B.LOG', 'app/keep.log']);
  });

  test("Git's own folder, but not an ignored folder that was asked for", async () => {
    const folder = repository();
    expect(Object.keys((await gathered(folder, ['.'], { gitignore: true })).omitted).join()).toMatch(
      /\/\.git,.*\/dist$/,
    );
    expect((await gathered(folder, ['dist'], { gitignore: true })).files).toEqual(['dist/out.js']);
  });
});

describe('an obstacle names the file', () => {
  async function expectError(folder: string, names: string[], code: string, text: RegExp) {
    const { obstacles } = await surveyOf(names.map((name) => join(folder, name)));
    expect(obstacles).toMatchObject([{ error: { code, message: expect.stringMatching(text) as unknown } }]);
  }

  test('that is missing', () => expectError(tree([]), ['nope'], 'file-missing', /nope/));

  test('whose name differs from another only in case', () =>
    expectError(tree(['one.md', 'c/ONE.md']), ['one.md', 'c/ONE.md'], 'duplicate-name', /one\.md.*ONE\.md/));

  onPosix('whose name is forbidden', () => expectError(tree(['d/a\\b']), ['d'], 'unsafe-path', /d\/a\\b.*backslash/));

  onPosix('that is a pipe', () => {
    const folder = tree([]);
    execFileSync('mkfifo', [join(folder, 'pipe')]);
    return expectError(folder, ['pipe'], 'not-a-file', /pipe/);
  });

  onPosix('that cannot be read', async () => {
    const folder = tree(['d/locked/file']);
    const locked = join(folder, 'd/locked');
    const user = process.geteuid?.() ?? 0;
    chmodSync(folder, 0o755);
    chmodSync(locked, 0);
    // Root can read anything.
    if (user === 0) process.seteuid?.(65534);
    await expectError(folder, ['d'], 'file-unreadable', /locked/).finally(() => {
      process.seteuid?.(user);
      chmodSync(locked, 0o700);
    });
  });

  test('an empty argument does not mean the current folder', async () => {
    await expect(surveyOf([''])).rejects.toMatchObject({ code: 'file-missing' });
  });
});
