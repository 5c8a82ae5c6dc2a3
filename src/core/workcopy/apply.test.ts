import {
  chmodSync,
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import path from 'node:path';
import { expect, test, vi } from 'vitest';
import { pairedSides, unpairedHermes, startEngine, addPeer } from '../testing/sides';
import { withoutModesIn } from './testing/modes';
import { sharedProject, snapshot, workingCopy } from './testing/project';

vi.mock('../system/host', { spy: true });

const onPosix = test.skipIf(process.platform === 'win32');

const WITH_GIT = { include: ['.git'] };

async function withConflict() {
  const shared = await sharedProject({ both: 'old\n', theirs: 'old\n' });
  shared.theirs.edit({ both: 'their\n', theirs: 'new\n' });
  shared.mine.edit({ both: 'my\n' });
  return { ...shared, id: await shared.theirs.sendChanges() };
}

test('with a conflict nothing is written, and the transfer stays unread', async () => {
  const { mine, codex, id } = await withConflict();
  expect(await mine.apply(id)).toMatchObject({ written: false, conflicts: ['both'], changed: ['theirs'] });
  expect(mine.files()).toEqual({ both: 'my\n', theirs: 'old\n' });
  expect((await codex.call('show', { id })).state).toBe('unpacked');
});

test('what was kept in a conflict goes back as a change that applies cleanly', async () => {
  const { mine, theirs, codex, id } = await withConflict();
  await mine.apply(id, { mine: ['both'] });
  expect((await codex.call('show', { id })).state).toBe('read');
  expect(await theirs.apply(await mine.sendChanges())).toMatchObject({ changed: ['both'], conflicts: [] });
  expect(theirs.files()).toEqual({ both: 'my\n', theirs: 'new\n' });
});

test('what --force displaced outlasts prune, and undo works without the transfer', async () => {
  const { mine, codex, id } = await withConflict();
  const { keptIn = '' } = await mine.apply(id, { conflicts: 'theirs' });
  expect((await codex.call('prune', { olderThanSeconds: 0 })).pruned).toContain(id);
  expect(readFileSync(path.join(keptIn, 'both'), 'utf8')).toBe('my\n');
  await mine.undo(id);
  expect(mine.files()).toEqual({ both: 'my\n', theirs: 'old\n' });
});

test('undo leaves what was edited since, and says where its earlier version is', async () => {
  const { mine, theirs } = await sharedProject({ a: '1', b: '1' });
  theirs.edit({ a: '2', b: '2' });
  const id = await theirs.sendChanges();
  await mine.apply(id);
  mine.edit({ b: '3' });
  const { changed, conflicts, keptIn = '' } = await mine.undo(id);
  expect([changed, conflicts, mine.files(), snapshot(keptIn).b]).toEqual([['a'], ['b'], { a: '1', b: '3' }, '1']);
});

test('a whole ordinary folder removes nothing, and leaves my edits to files that it did not touch', async () => {
  const { mine, theirs, first } = await sharedProject({ a: '1', b: '1', c: '1', d: '1' });
  theirs.edit({ a: '2', c: null });
  mine.edit({ b: 'mine', d: null });
  expect(await mine.apply(await theirs.reply(first, false))).toMatchObject({ changed: ['a'], conflicts: [] });
  expect(mine.files()).toEqual({ a: '2', b: 'mine', c: '1' });
});

test('.git goes only into a folder that apply creates, and undo removes that folder', async () => {
  const { theirs, first, hermes, codex } = await sharedProject(
    { '.git/HEAD': 'ref', 'sub/.git/x': '', a: '1' },
    WITH_GIT,
  );
  expect(theirs.files()['.git/HEAD']).toBe('ref');
  const existing = workingCopy(hermes, codex, 'existing');
  mkdirSync(existing.dir);
  expect(await existing.apply(first)).toMatchObject({ added: ['a'], held: ['.git/HEAD', 'sub/.git/x'] });
  expect(snapshot(existing.dir)).toEqual({ a: '1' });
  await theirs.undo(first);
  expect(existsSync(theirs.dir)).toBe(false);
});

test('undo leaves a .git whole once it has been used', async () => {
  const { theirs, first } = await sharedProject({ '.git/index': '1', '.git/objects/aa': 'object', a: '1' }, WITH_GIT);
  theirs.edit({ '.git/index': '2' });
  await theirs.undo(first);
  expect(theirs.files()).toEqual({ '.git/index': '2', '.git/objects/aa': 'object' });
});

test('undo leaves a .git whole that has only gained files, as by a commit in another worktree', async () => {
  const { theirs, first } = await sharedProject({ '.git/objects/aa': 'parent', a: '1' }, WITH_GIT);
  theirs.edit({ '.git/objects/bb': 'commit' });
  expect(await theirs.undo(first)).toMatchObject({ removed: ['a'], held: ['.git/objects/aa'] });
  expect(theirs.files()).toEqual({ '.git/objects/aa': 'parent', '.git/objects/bb': 'commit' });
});

test('prune gives up undoing an old apply, and says so', async () => {
  const { mine, theirs, codex } = await sharedProject({ a: '1' });
  theirs.edit({ a: '2' });
  const id = await theirs.sendChanges();
  await mine.apply(id);
  await vi.waitFor(async () => {
    await codex.call('prune', { olderThanSeconds: 0 });
    expect(Object.keys(snapshot(path.join(codex.home, 'projects'))).join()).not.toContain('replaced');
  });
  await expect(mine.undo(id)).rejects.toMatchObject({ code: 'cannot-undo' });
  expect(mine.files()).toEqual({ a: '2' });
});

onPosix('nothing is written through a link, even by force', async () => {
  const { mine, theirs, codex } = await sharedProject({ 'lib/a': '1', hard: '1' });
  const outside = path.dirname(codex.write('outside/a', '1'));
  linkSync(mine.at('hard'), path.join(outside, 'hard'));
  mine.edit({ lib: null });
  symlinkSync(outside, mine.at('lib'));
  theirs.edit({ 'lib/a': '2', 'lib/b': '2', hard: '2' });
  const id = await theirs.sendChanges();
  expect(await mine.apply(id, { conflicts: 'theirs' })).toMatchObject({ written: false });
  expect(await mine.apply(id, { conflicts: 'mine' })).toMatchObject({ changed: ['hard'] });
  expect(snapshot(outside)).toEqual({ a: '1', hard: '1' });
});

onPosix('a name that the disk would refuse is held, and the rest is applied', async () => {
  withoutModesIn('work');
  const { mine, theirs } = await sharedProject({ a: '1' });
  mine.edit({ a: '2', '10:00/out': '' });
  const id = await mine.sendChanges();
  expect(await theirs.apply(id)).toMatchObject({ changed: ['a'], held: ['10:00/out'] });
});

test('loose files go into the folder itself, but never among Waybill’s own', async () => {
  const { codex, hermes } = await pairedSides();
  const paths = [codex.write('plan.md', 'plan'), path.dirname(codex.write('home/planted/x', ''))];
  const { transferId: id } = await codex.call('send', { paths });
  await hermes.receive();
  expect(await hermes.call('apply', { id, dir: hermes.home })).toMatchObject({
    added: [],
    held: ['plan.md', 'planted/x'],
  });
  expect(await hermes.call('apply', { id, dir: hermes.root })).toMatchObject({ added: ['plan.md', 'planted/x'] });
});

test('apply and diff read the envelope, not a payload that was edited', async () => {
  const { mine, theirs, codex } = await sharedProject({ a: '1\n' });
  theirs.edit({ a: '2\n' });
  const id = await theirs.sendChanges();
  writeFileSync(path.join(codex.home, 'inbox', id, 'payload/work/a'), 'X\n');
  expect((await mine.diff(id)).patches).toMatchObject([{ hunks: '@@ -1,1 +1,1 @@\n-1\n+2\n' }]);
  await mine.apply(id);
  expect(mine.files()).toEqual({ a: '2\n' });
});

test('a name that this disk spells in another Unicode form is the same file', async () => {
  const name = '문서/계획.md';
  const { mine, theirs } = await sharedProject({ [name.normalize('NFD')]: '1' });
  theirs.edit({ [name]: '2' });
  await mine.apply(await theirs.sendChanges());
  expect([readdirSync(mine.dir).length, Object.values(mine.files())]).toEqual([1, ['2']]);
});

test('what a caller holds is neither written nor removed, and is not sent back as a change', async () => {
  const { mine, theirs, codex } = await sharedProject({ 'AGENTS.md': '1', 'CLAUDE.md': '1', a: '1' });
  theirs.edit({ 'AGENTS.md': '2', 'CLAUDE.md': null, 'GEMINI.md': '', a: '2' });
  const id = await theirs.sendChanges();
  const result = await codex.call('apply', { id, dir: mine.dir }, { caller: 'agent' });
  expect(result).toMatchObject({ changed: ['a'], held: ['AGENTS.md', 'CLAUDE.md', 'GEMINI.md'] });
  expect(await mine.changes()).toMatchObject({ added: [], changed: [], removed: [] });
  await mine.apply(id);
  expect(mine.files()).toEqual(theirs.files());
});

test('a surface that asks for a proven sender applies nothing from a claimed one', async () => {
  const hermes = await unpairedHermes();
  const codex = await startEngine('codex', 'desk');
  await addPeer(codex, hermes);
  hermes.intercept();
  const { transferId: id } = await codex.call('send', { paths: [codex.write('a', '1')] });
  await hermes.receive();
  const applying = hermes.call('apply', { id, dir: path.join(hermes.root, 'work') }, { caller: 'agent' });
  await expect(applying).rejects.toMatchObject({ code: 'not-proven' });
});

test('a held path is named by every send, stays out of it, and is written by applying the same transfer again', async () => {
  const { mine, theirs, codex } = await sharedProject({ 'AGENTS.md': '1', '.old': '1', a: '1' });
  theirs.edit({ 'AGENTS.md': '2', '.old': null });
  const id = await theirs.sendChanges();
  await codex.call('apply', { id }, { caller: 'agent' });
  mine.edit({ a: '2' });
  const sent = await mine.sendChanges();
  expect((await codex.call('show', { id: sent })).omitted.map((one) => one.path)).toEqual([
    'project/.old',
    'project/AGENTS.md',
  ]);
  await theirs.apply(sent);
  expect(theirs.files()).toEqual({ 'AGENTS.md': '2', a: '2' });
  expect(await mine.apply(id)).toMatchObject({ alreadyApplied: true, changed: ['AGENTS.md'], removed: ['.old'] });
  expect(mine.files()).toEqual(theirs.files());
  await mine.undo(id);
  expect(mine.files()).toEqual({ 'AGENTS.md': '1', '.old': '1', a: '2' });
});

test('an agent cannot undo an apply that wrote what it may not', async () => {
  const { mine, theirs, codex } = await sharedProject({ 'AGENTS.md': '1' });
  theirs.edit({ 'AGENTS.md': '2' });
  const id = await theirs.sendChanges();
  await mine.apply(id);
  await expect(codex.call('undo', { id }, { caller: 'agent' })).rejects.toMatchObject({ code: 'not-allowed' });
  expect(mine.files()).toEqual({ 'AGENTS.md': '2' });
});

test('a file that stays here is neither replaced nor removed, unless it is as it came from that peer', async () => {
  const { mine, theirs } = await sharedProject({ '.gitignore': '*.out\n', a: '1' });
  mine.edit({ 'built.out': 'mine' });
  theirs.edit({ 'built.out': 'theirs', 'vendored.out': '1' });
  const first = await mine.apply(await theirs.sendChanges({ include: ['*.out'] }), { conflicts: 'theirs' });
  expect(first).toMatchObject({ added: ['vendored.out'], held: ['built.out'], conflicts: [] });
  theirs.edit({ 'built.out': null, 'vendored.out': '2' });
  await mine.apply(await theirs.sendChanges());
  expect(mine.files()).toMatchObject({ 'built.out': 'mine', 'vendored.out': '2' });
});

test('a new folder gets the sender’s times, and other files the present time in the sender’s order', async () => {
  const { codex, hermes } = await pairedSides();
  const mine = workingCopy(codex, hermes, 'project');
  const theirs = workingCopy(hermes, codex, 'work');
  const date = (files: Record<string, number>) => {
    for (const [file, time] of Object.entries(files)) {
      mine.edit({ [file]: String(time) });
      utimesSync(mine.at(file), time, time);
    }
  };
  const timeOf = (file: string) => statSync(theirs.at(file)).mtimeMs;
  date({ output: 1e9, source: 1e9 + 60 });
  await theirs.apply(await mine.send());
  expect([timeOf('output'), timeOf('source')]).toEqual([1e12, 1e12 + 60_000]);
  date({ output: 1e9 + 180, source: 1e9 + 120 });
  const before = Date.now();
  await theirs.apply(await mine.sendChanges());
  expect(timeOf('source')).toBeGreaterThan(before - 1);
  expect(timeOf('output')).toBeGreaterThan(timeOf('source'));
});

onPosix('Git is never run in a task’s folder, whoever asks, and no other transfer goes there unasked', async () => {
  const { codex, hermes } = await pairedSides();
  const mine = workingCopy(codex, hermes, 'project');
  const task = workingCopy(hermes, codex, 'task');
  mine.edit({ a: '1', '.npmrc': 'color=true' });
  const first = await mine.send();
  await hermes.call('apply', { id: first, dir: task.dir, mirror: true }, { caller: 'rule' });
  task.edit({ '.git/HEAD': 'ref: refs/heads/main', a: '2' });
  const ran = path.join(hermes.root, 'git-ran');
  chmodSync(hermes.write('bin/git', `#!/bin/sh\n: > '${ran}'\n`), 0o755);
  hermes.engine.env.PATH = path.join(hermes.root, 'bin');

  mine.edit({ '.npmrc': 'color=false' });
  const id = await mine.sendChanges();
  expect(await hermes.call('destination', { id: first })).toMatchObject({ dir: task.dir });
  expect(await hermes.call('destination', { id })).toMatchObject({ dir: null });
  await Promise.all([task.diff(id), task.changes()]);
  await task.apply(id);
  await task.undo(id);
  await task.sendChanges();
  expect(existsSync(ran)).toBe(false);
  await hermes.call('send', { paths: [path.dirname(path.dirname(hermes.write('other/.git/HEAD', '')))], note: 'Hi' });
  expect(existsSync(ran)).toBe(true);
});
