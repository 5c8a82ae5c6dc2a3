import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { litterKind } from './decide';
import { stayedLines } from './stayed';
import { Selection, survey } from './survey';
import { projectWith } from './testing/project';

const onPosix = test.skipIf(process.platform === 'win32');
const AGENT = { caller: 'agent' } as const;

const PROJECT = {
  '.gitignore': 'node_modules/\ndist/\n*.log\n.env\n',
  '.env': 'A=1',
  '.main.js.swp': 'x',
  'a.log': 'x',
  'dist/app.js': 'x',
  'main.js': 'x',
  'node_modules/lib/.env': 'A=1',
  'node_modules/lib/dist/index.js': 'x',
  'node_modules/lib/data.csv': 'x',
};
const SOURCE = ['.gitignore', 'main.js'];

describe('a folder', () => {
  test('goes as its source, and says what stayed, why, and how to send it', async () => {
    const { send, git } = await projectWith(PROJECT);
    git('init');
    const { went, stayed } = await send();
    expect(went).toEqual(SOURCE);
    expect(stayedLines(stayed).join('\n')).toMatch(
      /\.env +secret\n.*--include-secrets.*\n.*a\.log +ignored.*\n.*dist\/ .*\n.*node_modules\/ .*\n.*--no-gitignore.*\n.*\.git\/ .*\n.*--include \.git.*\n.*\.swp +swap/,
    );
  });

  test('says it in one line if the same stayed last time, and in full once there is more', async () => {
    const { send, mine } = await projectWith(PROJECT);
    await send();
    mine.edit({ '.main.js.swp': null });
    expect(stayedLines((await send()).stayed)).toEqual([expect.stringMatching(/as last time.*\.env \(secret\)/)]);
    mine.edit({ 'b.log': 'x' });
    expect((await send()).stayed.sameAsLastTime).toBe(false);
  });

  test('with nothing left names the option that would send it', async () => {
    const { send } = await projectWith({ '.gitignore': '*\n', 'a/b': 'x' });
    await expect(send()).rejects.toThrow(/nothing to send.*--no-gitignore/);
  });

  test('with nothing left names the option when it goes as changes too', async () => {
    const { send, mine } = await projectWith({ a: 'x' });
    await send();
    mine.edit({ '.gitignore': '*\n' });
    await expect(send({ changes: true })).rejects.toThrow(/nothing to send.*--no-gitignore/);
  });

  test('that ignores itself is one line', async () => {
    const { send } = await projectWith({ a: 'x', 'venv/.gitignore': '*\n', 'venv/bin/python': 'x', 'venv/cfg': 'x' });
    expect((await send()).omitted).toEqual({ venv: 'ignored by Git' });
  });
});

test.each([
  [
    'ignored files',
    { includeIgnored: true },
    ['a.log', 'dist/app.js', 'node_modules/lib/data.csv', 'node_modules/lib/dist/index.js'],
  ],
  ['secrets, but none from an ignored folder', { includeSecrets: true }, ['.env']],
  ['no secret that is excluded', { includeSecrets: true, exclude: ['.env'] }, []],
])('one send can take %s, and the next does not', async (_what, options, more) => {
  const { went } = await projectWith(PROJECT);
  expect(await went(options)).toEqual([...SOURCE, ...more].sort());
  expect(await went()).toEqual(SOURCE);
});

test.each([
  ['dist', ['dist/app.js']],
  ['project/dist/', ['dist/app.js']],
  ['*.csv', ['node_modules/lib/data.csv']],
  ['node_modules/*/dist', ['node_modules/lib/dist/index.js']],
  ['.*', []],
])('--include %s adds %j, and no secret or litter', async (glob, more) => {
  const { went } = await projectWith(PROJECT);
  expect(await went({ include: [glob] })).toEqual([...SOURCE, ...more].sort());
});

test.each([{ includeSecrets: true }, { includeIgnored: true }])(
  'what went once with %j is in no later changes, and a dry run agrees with them',
  async (once) => {
    const { send, mine, codex } = await projectWith(PROJECT);
    await send(once);
    mine.edit({ '.env': 'A=2', 'a.log': 'y', 'main.js': 'y' });
    const { listing, removed } = await codex.call('preview', { paths: [mine.dir], changes: true, list: true });
    expect([listing?.goes, removed]).toEqual([[{ path: 'project/main.js', size: 1 }], []]);
    expect(await send({ changes: true })).toMatchObject({ went: ['main.js'], omitted: { '.env': 'secret' } });
  },
);

test('a round of a review takes ignored files only when asked, and says what stayed', async () => {
  const { codex, mine } = await projectWith(PROJECT);
  async function round(more: object) {
    const { transferId, stayed } = await codex.call('review', { paths: [mine.dir], timeoutSeconds: 0, ...more });
    await codex.call('cancel', { id: transferId });
    await codex.call('review', { thread: transferId, timeoutSeconds: 0 });
    return [(await codex.call('show', { id: transferId })).fileCount, stayed.groups.map(({ why }) => why)];
  }
  expect(await round({ includeIgnored: true, exclude: ['node_modules'] })).toEqual([
    4,
    ['secret', 'excluded', 'swap or lock file'],
  ]);
  expect(await round({})).toEqual([2, ['secret', 'ignored by Git', 'excluded', 'swap or lock file']]);
  expect((await round({ include: ['node_modules'] }))[0]).toBe(4);
});

test('an agent can send an ignored file only by naming it, and never .git', async () => {
  const { went, send, mine, git } = await projectWith(PROJECT);
  git('init');
  await went({ include: ['dist'] });
  expect(await went({ include: ['*.log', '.git'], includeIgnored: true, includeSecrets: true }, AGENT)).toEqual(SOURCE);
  expect(await went({ paths: [mine.at('a.log')] }, AGENT)).toEqual(['a.log']);
  for (const name of ['.git', '.git/objects', '.git/HEAD'])
    await expect(send({ paths: [mine.at(name)] }, AGENT)).rejects.toMatchObject({ code: 'withheld' });
});

describe('.git', () => {
  test('goes only when it is spelled out, that once, without its locks, and with a warning', async () => {
    const { send, went, mine, git } = await projectWith({ a: 'x', 'sub/.git': 'gitdir: elsewhere' });
    git('init');
    mine.edit({ '.git/index.lock': '' });
    expect(await went({ include: ['*', '**'], includeIgnored: true, includeSecrets: true })).toEqual(['a']);
    const included = await send({ include: ['.git'] });
    expect(included.went).toContain('.git/HEAD');
    expect(included.omitted).toEqual({ '.git/index.lock': 'swap or lock file', 'sub/.git': "Git's own data" });
    expect(included.stayed.notices).toContainEqual(expect.objectContaining({ code: 'git-history' }));
    expect(await went()).toEqual(['a']);
  });

  test('is refused when it is named, with the way to send it', async () => {
    const { send, went, mine, git } = await projectWith({ a: 'x' });
    git('init');
    await expect(send({ paths: [mine.at('.git')] })).rejects.toThrow('--include .git');
    expect(await went({ paths: [mine.at('.git')], include: ['.git'] })).toContain('HEAD');
  });
});

describe('rules from above a folder', () => {
  const FILES = {
    '.gitignore': '*.csv\n',
    'results/.gitkeep': '',
    'results/a.csv': 'x',
    'src/a.py': 'x',
    'src/b.csv': 'x',
  };

  test('count where Git tracks a file, so a folder of results goes whole', async () => {
    const { went, mine, git } = await projectWith(FILES);
    git('init');
    git('add', '.');
    await went();
    expect(await went({ paths: [mine.at('src')] })).toEqual(['a.py']);
    expect(await went({ paths: [mine.at('results')] })).toEqual(['.gitkeep', 'a.csv']);
    expect(await went({ paths: [mine.at('results')], gitignore: true })).toEqual(['.gitkeep']);
  });

  test.each([
    ['is not installed', (env: NodeJS.ProcessEnv) => void (env.PATH = path.resolve('/nowhere'))],
    ['fails', (_env: NodeJS.ProcessEnv, index: string) => writeFileSync(index, 'damaged')],
  ])('count if Git %s, and the send says that it could not ask', async (_what, spoil) => {
    const { send, mine, git, codex } = await projectWith(FILES);
    git('init');
    git('add', '.');
    spoil(codex.engine.env, mine.at('.git/index'));
    expect(await send({ paths: [mine.at('src')] })).toMatchObject({
      went: ['a.py'],
      stayed: { notices: [{ code: 'git-unanswered' }] },
    });
  });
});

test('a worktree and a submodule go as their source, by their own rules', async () => {
  const { went, mine, git, codex } = await projectWith({ '.gitignore': '*.log\n', 'kept.log': 'x' });
  git('init');
  git('add', '--force', '.');
  git('commit', '-m', 'Start');
  git('worktree', 'add', '../tree');
  mine.edit({ '.git/info/exclude': 'private\n', '../tree/private': 'x', '../tree/new.log': 'x' });
  expect(await went({ paths: [path.join(codex.root, 'tree')] })).toEqual(['.gitignore', 'kept.log']);
  git('-c', 'protocol.file.allow=always', 'submodule', 'add', mine.dir, 'lib');
  mine.edit({ 'lib/new.log': 'x' });
  expect(await went()).toEqual(['.gitignore', '.gitmodules', 'kept.log', 'lib/.gitignore', 'lib/kept.log']);
});

test('a .gitignore that PowerShell saved as UTF-16 counts', async () => {
  const { went, mine } = await projectWith({ a: 'x', '비밀.txt': 'x' });
  writeFileSync(mine.at('.gitignore'), '\ufeff비밀.txt\r\n', 'utf16le');
  expect(await went()).toEqual(['.gitignore', 'a']);
});

test.each(['.a.swp', '.a.txt.swo', '.#a', '#a#', '~$plan.docx', '.~lock.a.odt#'])(
  '%s is a swap or lock file',
  (name) => {
    expect(litterKind(name, false)).toBe('swap or lock file');
  },
);

test.each(['yarn.lock', 'movie.swf', '#1 song.mp3', '~$notes'])('%s is no litter', (name) => {
  expect(litterKind(name, false)).toBeUndefined();
});

onPosix('a link that is followed releases nothing that stays under its own name', async () => {
  const { went, mine, git } = await projectWith(PROJECT);
  git('init');
  for (const [link, target] of Object.entries({ log: 'a.log', out: 'dist', history: '.git', same: 'main.js' }))
    symlinkSync(target, mine.at(link));
  expect(await went({ followLinks: true })).toEqual([...SOURCE, 'same']);
});

onPosix('a link is kept as a link only if every step of it is relative and inside the folder', async () => {
  const { codex, mine } = await projectWith({ 'docs/a': 'x' });
  const links = {
    'docs/up': '..',
    near: 'docs/a',
    chain: 'near',
    absolute: mine.at('docs/a'),
    'via-absolute': 'absolute',
    'out-and-back': '../project/docs/a',
    'via-up': 'docs/up/..',
    loop: 'loop',
    hooks: '.git/hooks',
  };
  for (const [link, target] of Object.entries(links)) symlinkSync(target, mine.at(link));
  const found = await survey(codex.engine, Selection.parse({ paths: [mine.dir] }), {}, { keepLinks: true });
  expect(found.links.map((link) => link.path)).toEqual(['project/chain', 'project/docs/up', 'project/near']);
  expect(found.omitted).toHaveLength(6);
});

test('one path inside a folder is seen as a send of the whole folder would see it', async () => {
  const { codex, mine } = await projectWith({ ...PROJECT, 'src/a.js': 'x', 'src/b.log': 'x', 'src/deep/c.js': 'x' });
  mkdirSync(mine.at('src/empty'));
  async function seen(within: string, shallow = false) {
    const found = await survey(codex.engine, Selection.parse({ paths: [mine.dir] }), {}, { within, shallow });
    return [
      ...found.files.map((file) => file.path),
      ...found.folders,
      ...found.obstacles.map(({ error }) => error.code),
    ];
  }
  expect(await seen('src')).toEqual(['src/a.js', 'src/deep/c.js', 'src/empty']);
  expect(await seen('src', true)).toEqual(['src/a.js', 'src/deep', 'src/empty']);
  expect(await seen('src/deep/c.js')).toEqual(['c.js']);
  for (const stays of ['src/b.log', 'dist/app.js', '.env']) expect(await seen(stays)).toEqual([]);
  expect(await seen('src/none')).toEqual(['file-missing']);
  expect(await seen('../project/main.js')).toEqual(['unsafe-path']);
});
