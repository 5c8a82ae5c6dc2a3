import { cpSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { addPeer, collectAll, startEngine } from '../testing/sides';
import { folderKey, identifyFolder, knownFolders } from './folders';
import { rememberIgnored, staysHere } from './stays';
import { projectWith } from './testing/project';

describe('a folder', () => {
  test('is the same after a move, and a copy or a new folder at its path is another', async () => {
    const { codex, mine } = await projectWith({ a: 'x' });
    const store = codex.engine.store();
    const { key } = identifyFolder(store, mine.dir);
    const moved = path.join(codex.root, 'moved');
    renameSync(mine.dir, moved);
    cpSync(moved, mine.dir, { recursive: true });
    expect(folderKey(mine.dir)).not.toBe(key);
    expect(knownFolders(store)).toEqual([{ key, dir: mine.dir, isPresent: false }]);
    expect(identifyFolder(store, moved)).toEqual({ key, dir: moved });
    expect(knownFolders(store)).toEqual([{ key, dir: moved, isPresent: true }]);
  });

  test('is not taken for a removed one whose inode it got', async () => {
    const { mine, send } = await projectWith({ a: 'x' });
    const key = folderKey(mine.dir);
    await send();
    rmSync(mine.dir, { recursive: true });
    mkdirSync(mine.dir);
    expect(folderKey(mine.dir)).not.toBe(key);
  });
});

describe('an exclude', () => {
  const FILES = { a: 'x', 'docs/b': 'x', 'docs/private/c': 'x' };
  const PUBLIC = ['a', 'docs/b'];

  test.each(['private', 'docs/private/', 'project/docs/private', '*/docs/private', 'FULL'])(
    'written as %s still holds after the folder is renamed',
    async (glob) => {
      const { went, mine, codex } = await projectWith(FILES);
      expect(await went({ exclude: [glob.replace('FULL', mine.at('docs/private'))] })).toEqual(PUBLIC);
      const moved = path.join(codex.root, 'client');
      renameSync(mine.dir, moved);
      expect(await went({ paths: [moved] })).toEqual(PUBLIC);
    },
  );

  test('holds for a new folder at the same path, and moves on with that one', async () => {
    const { went, mine, codex } = await projectWith(FILES);
    await went({ exclude: ['private'] });
    rmSync(mine.dir, { recursive: true });
    mine.edit(FILES);
    expect(await went()).toEqual(PUBLIC);
    renameSync(mine.dir, path.join(codex.root, 'client'));
    expect(await went({ paths: [path.join(codex.root, 'client')] })).toEqual(PUBLIC);
  });

  test('holds for a copy under any name, also inside another folder, and for no unrelated folder', async () => {
    const { went, mine, codex } = await projectWith(FILES);
    await went({ exclude: ['private'] });
    const at = (name: string) => path.join(codex.root, name);
    for (const copy of ['backup', 'all/project']) cpSync(mine.dir, at(copy), { recursive: true });
    writeFileSync(at('backup/a'), 'edited');
    expect(await went({ paths: [at('backup')] })).toEqual(PUBLIC);
    expect(await went({ paths: [at('all')] })).toEqual(PUBLIC.map((file) => `project/${file}`));
    for (const file of Object.keys(FILES)) codex.write(`other/project/${file}`, 'other');
    expect(await went({ paths: [at('other/project')] })).toEqual(Object.keys(FILES));
  });

  test('holds after a move to another disk, however much was edited since', async () => {
    const { went, mine, codex } = await projectWith(FILES);
    await went({ exclude: ['private'] });
    for (const file of Object.keys(FILES)) codex.write(`disk/project/${file}`, 'edited');
    rmSync(mine.dir, { recursive: true });
    const paths = [path.join(codex.root, 'disk/project')];
    expect(await went({ paths })).toEqual(PUBLIC);
    await went({ paths, include: ['private'] });
    expect(await went({ paths })).toEqual(Object.keys(FILES));
  });

  test('holds when a folder inside or around is sent, and not for the very folder that is named', async () => {
    const { went, mine } = await projectWith({ 'app/a': 'x', 'app/docs/b': 'x', 'app/docs/private/c': 'x' });
    await went({ paths: [mine.at('app')], exclude: ['docs/private'] });
    expect(await went()).toEqual(['app/a', 'app/docs/b']);
    expect(await went({ paths: [mine.at('app/docs')] })).toEqual(['b']);
    expect(await went({ paths: [mine.at('app/docs/private')] })).toEqual(['c']);
  });

  test('is lifted by the include that the send names, and by no wider one', async () => {
    const { went, send } = await projectWith(FILES);
    await went({ exclude: ['docs/private'] });
    const { went: wider, stayed } = await send({ include: ['docs'] });
    expect(wider).toEqual(PUBLIC);
    expect(await went(stayed.groups[0]?.option)).toContain('docs/private/c');
    expect(await went()).toContain('docs/private/c');
    await went({ exclude: ['docs/private'] });
    expect(await went()).toEqual(PUBLIC);
  });

  test('is not remembered from a preview, or from a send that is refused', async () => {
    const { went, codex, mine } = await projectWith(FILES);
    await codex.call('preview', { paths: [mine.dir], exclude: ['docs'] });
    await expect(went({ exclude: ['./*'] })).rejects.toMatchObject({ code: 'nothing-to-send' });
    expect(await went()).toEqual(Object.keys(FILES));
  });

  test('is remembered from `pack` too', async () => {
    const { went, codex, mine } = await projectWith(FILES);
    await codex.call('pack', { paths: [mine.dir], exclude: ['private'], out: path.join(codex.root, 'out') });
    expect(await went()).toEqual(PUBLIC);
  });

  test('is carried over from version 0.2, in time for a move', async () => {
    const { went, codex, mine } = await projectWith(FILES);
    const step = { id: 'a', peerId: 'b', dir: mine.dir, kind: 'sent', status: 'open', transferId: 'c' };
    codex.write('home/copies/d/steps.jsonl', `\n${JSON.stringify({ ...step, exclude: ['project/docs/private/'] })}`);
    await codex.receive();
    const paths = [path.join(codex.root, 'client')];
    renameSync(mine.dir, path.join(codex.root, 'client'));
    expect(await went({ paths })).toEqual(PUBLIC);
    await went({ paths, include: ['docs/private'] });
    expect(await went({ paths })).toContain('docs/private/c');
  });
});

test('an include counts for the peer that it was given for, in the folder that it was given for', async () => {
  const files = { '.gitignore': 'dist\n', 'dist/a': 'x' };
  const { went, codex, mine } = await projectWith(files);
  const claude = await startEngine('claude', 'laptop');
  await addPeer(codex, claude);
  await addPeer(claude, codex);
  await collectAll(codex, claude);
  await went({ include: ['dist'] });
  expect(await went()).toContain('dist/a');
  expect(await went({ to: 'claude' })).toEqual(['.gitignore']);
  rmSync(mine.dir, { recursive: true });
  mine.edit(files);
  expect(await went()).toEqual(['.gitignore']);
});

describe('what was ignored', () => {
  const FILES = { '.gitignore': '/config/local.txt\nnotes/\n', 'config/local.txt': 'x', 'notes/todo': 'x' };

  test('stays when its rule is gone, until Git tracks it', async () => {
    const { send, went, mine, codex, git } = await projectWith(FILES);
    await rememberIgnored(codex.engine, mine.dir);
    mine.edit({ '.gitignore': '', 'notes/new': 'x' });
    expect((await send()).omitted).toEqual({
      'config/local.txt': 'ignored by Git before',
      notes: 'ignored by Git before',
    });
    git('init');
    git('add', 'notes/todo');
    expect(await went()).toEqual(['.gitignore', 'notes/todo']);
  });

  test.each([
    ['config/local.txt', 'config/mine.txt'],
    ['notes', 'thoughts'],
    ['notes/todo', 'todo'],
  ])('stays when %s is renamed to %s', async (from, to) => {
    const { went, mine } = await projectWith(FILES);
    await went();
    renameSync(mine.at(from), mine.at(to));
    expect(await went()).toEqual(['.gitignore']);
  });

  test('stays in a copy of its folder that has lost the rule', async () => {
    const { went, mine, codex } = await projectWith({ ...FILES, a: 'x' });
    await went();
    cpSync(mine.dir, path.join(codex.root, 'copy'), { recursive: true });
    codex.write('copy/.gitignore', '');
    expect(await went({ paths: [path.join(codex.root, 'copy')] })).toEqual(['.gitignore', 'a']);
  });

  test('goes when its folder is named', async () => {
    const { went, mine } = await projectWith(FILES);
    await went();
    expect(await went({ paths: [mine.at('notes')], gitignore: true })).toEqual(['todo']);
  });

  test('stays when its folder is renamed and an editor then replaces it', async () => {
    const { went, mine } = await projectWith(FILES);
    await went();
    renameSync(mine.at('config'), mine.at('settings'));
    mine.edit({ draft: 'y' });
    renameSync(mine.at('draft'), mine.at('settings/local.txt'));
    expect(await went()).toEqual(['.gitignore']);
  });
});

test('a secret that is renamed is still one, until it is edited', async () => {
  const { went, mine } = await projectWith({ '.env': 'A=1', a: 'x' });
  await went();
  renameSync(mine.at('.env'), mine.at('.env.example'));
  expect(await went()).toEqual(['a']);
  mine.edit({ '.env.example': 'A=' });
  expect(await went()).toEqual(['.env.example', 'a']);
});

test('a damaged memory stops the send, and releases nothing', async () => {
  const { went, codex } = await projectWith({ a: 'x', b: 'x' });
  await went({ exclude: ['b'] });
  const folders = path.join(codex.home, 'folders');
  for (const name of readdirSync(folders)) if (name.endsWith('.json')) writeFileSync(path.join(folders, name), '{');
  await expect(went({ skipUnsendable: true })).rejects.toMatchObject({ code: 'record-damaged' });
});

test('what stays here is what exists and would not be sent', async () => {
  const files = {
    '.gitignore': '*.log\n',
    '.env': 'A=1',
    a: 'x',
    'a.log': 'x',
    'logs/b.log': 'x',
    'src/c': 'x',
    'theirs.log': '',
  };
  const { codex, mine } = await projectWith(files);
  const EMPTY = 'e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855';
  const fromPeer = new Map(['theirs.log', 'a.log'].map((name) => [name, EMPTY]));
  const stays = await staysHere(codex.engine, mine.dir, { fromPeer });
  expect([...Object.keys(files), 'logs', 'src', 'new.log', 'a/b'].filter(stays)).toEqual([
    '.env',
    'a.log',
    'logs/b.log',
    'logs',
  ]);
});
