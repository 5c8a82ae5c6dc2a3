import { chmodSync, cpSync, renameSync, statSync, symlinkSync, utimesSync } from 'node:fs';
import path from 'node:path';
import { expect, test, vi } from 'vitest';
import { addPeer, collectAll, pairedSides } from '../testing/sides';
import { withoutModesIn } from './testing/modes';
import { sharedProject, workingCopy } from './testing/project';
import { hashOf } from './tree';

vi.mock('../system/host', { spy: true });
vi.mock('./tree', { spy: true });

const NONE = { added: [], changed: [], removed: [] };
const onPosix = test.skipIf(process.platform === 'win32');

test('only what was added, changed or removed is sent, found by hash and not by time', async () => {
  const { mine, first, hermes } = await sharedProject({ 'src/a.ts': 'aaa', same: 'same', old: 'old' });
  const { mtime } = statSync(mine.at('src/a.ts'));
  mine.edit({ 'src/a.ts': 'bbb', same: 'same', old: null, new: 'new' });
  utimesSync(mine.at('src/a.ts'), mtime, mtime);
  const { files, removed, base } = await hermes.call('show', { id: await mine.sendChanges() });
  expect(files.map((file) => [file.path, !!file.previousSha256])).toEqual([
    ['project/new', false],
    ['project/src/a.ts', true],
  ]);
  expect([base, removed?.map((file) => file.path)]).toEqual([first, ['project/old']]);
  await expect(mine.sendChanges()).rejects.toMatchObject({ code: 'no-changes' });
});

test('a folder that the peer has never had is refused, and so is anything but one folder', async () => {
  const { codex, hermes } = await pairedSides();
  const mine = workingCopy(codex, hermes, 'project');
  mine.edit({ a: 'a' });
  await expect(mine.sendChanges()).rejects.toMatchObject({
    code: 'no-base',
    message: expect.stringContaining('whole folder') as string,
  });
  await expect(mine.sendChanges({ paths: [mine.at('a')] })).rejects.toMatchObject({ code: 'not-one-folder' });
  expect(await mine.changes()).toMatchObject({ base: null, hasHistory: false, ...NONE });
});

test('.git and the files that Git ignores are no changes, and make no new version', async () => {
  const { mine } = await sharedProject({ '.gitignore': 'dist/\n*.log\n', '.git/HEAD': 'a', 'dist/app.js': '1' });
  mine.edit({ '.git/HEAD': 'b', '.git/new': '', 'dist/app.js': '2', 'dist/more.js': '', 'run.log': '' });
  expect(await mine.changes()).toMatchObject(NONE);
  await expect(mine.sendChanges()).rejects.toMatchObject({ code: 'no-changes' });
});

onPosix('a file that is left out is not reported as removed', async () => {
  const { mine, hermes } = await sharedProject({ linked: 'a', 'data/big': 'b', 'c.txt': 'c' });
  mine.edit({ linked: null, 'data/big': 'bigger', 'c.txt': 'cc', '.env': 'TOKEN=1' });
  symlinkSync('../c.txt', mine.at('linked'));
  const { files, removed } = await hermes.call('show', { id: await mine.sendChanges({ exclude: ['data'] }) });
  expect([files.map((file) => file.path), removed ?? []]).toEqual([['project/c.txt'], []]);
});

test('what the whole folder went without stays out of its changes', async () => {
  const { codex, hermes } = await pairedSides();
  const mine = workingCopy(codex, hermes, 'project');
  mine.edit({ a: 'a', 'private/diary': 'dear' });
  await mine.send({ exclude: ['private'] });
  expect(await mine.changes()).toMatchObject(NONE);
});

test('what the whole folder went without stays out after the folder is moved', async () => {
  const { codex, hermes } = await pairedSides();
  const mine = workingCopy(codex, hermes, 'project');
  const theirs = workingCopy(hermes, codex, 'work');
  const moved = workingCopy(codex, hermes, 'moved');
  const movedAgain = workingCopy(codex, hermes, 'again');
  mine.edit({ a: '1', 'private/diary': 'dear' });
  await theirs.apply(await mine.send({ exclude: ['private'] }));
  theirs.edit({ a: '2' });
  const id = await theirs.sendChanges();

  renameSync(mine.dir, moved.dir);
  await moved.apply(id);
  expect(await moved.changes()).toMatchObject(NONE);
  renameSync(moved.dir, movedAgain.dir);
  movedAgain.edit({ a: '3' });
  await theirs.apply(await movedAgain.reply(id));
  expect(theirs.files()).toEqual({ a: '3' });
});

test('the base outlasts prune and delete, and a deleted send that never arrived stays taken back', async () => {
  const { mine, codex, hermes, first } = await sharedProject({ a: '1' });
  await collectAll(codex, hermes);
  await codex.call('prune', { olderThanSeconds: 0 });
  await codex.call('delete', { id: first });
  mine.edit({ a: '2' });
  const { transferId: id } = await codex.call('send', { paths: [mine.dir], changes: true });
  await codex.call('cancel', { id });
  await codex.call('delete', { id });
  expect(await mine.changes()).toMatchObject({ base: first, changed: ['a'] });
});

test('a note or a loose file is no base for a folder that has had none', async () => {
  const { codex, hermes } = await pairedSides();
  const other = workingCopy(hermes, codex, 'other');
  other.edit({ 'never sent': '1' });
  for (const parcel of [{ note: 'What changed?' }, { paths: [codex.write('spec.md', '1')] }]) {
    const { transferId } = await codex.call('send', parcel);
    await hermes.receive();
    await expect(other.reply(transferId)).rejects.toMatchObject({ code: 'no-base' });
  }
});

test('a reply from an unrelated folder is refused, not read as removing everything', async () => {
  const { first, codex, hermes } = await sharedProject({ 'README.md': '1', a: '1', b: '1' });
  const other = workingCopy(hermes, codex, 'other');
  other.edit({ 'README.md': 'another', z: '' });
  await expect(other.reply(first)).rejects.toMatchObject({ code: 'no-base' });
});

test('a reply from the saved files of a transfer of changes is refused, not read as removing the rest', async () => {
  const { mine, theirs, codex, hermes } = await sharedProject({ a: '1', b: '1', c: '1' });
  mine.edit({ a: '2' });
  const id = await mine.sendChanges();
  await theirs.apply(id);
  await hermes.call('save', { id, dir: hermes.root });
  await expect(workingCopy(hermes, codex, 'project').reply(id)).rejects.toMatchObject({ code: 'no-base' });
});

test('a folder that was moved takes up its history with the next changes that arrive', async () => {
  const { mine, theirs, codex, hermes } = await sharedProject({ a: '1', b: '1' });
  mine.edit({ a: '2' });
  await theirs.apply(await mine.sendChanges());
  const moved = workingCopy(hermes, codex, 'moved');
  renameSync(theirs.dir, moved.dir);
  mine.edit({ b: '2' });
  await moved.apply(await mine.sendChanges());
  expect([moved.files(), await moved.changes()]).toMatchObject([{ a: '2', b: '2' }, NONE]);
});

test('a peer that is removed and added again keeps its base, and what can be undone', async () => {
  const { mine, theirs, first, codex, hermes } = await sharedProject({ a: '1' });
  theirs.edit({ a: '2' });
  const reply = await theirs.reply(first);
  await mine.apply(reply);
  await codex.call('removePeer', { name: 'hermes' });
  await addPeer(codex, hermes);
  await collectAll(codex, hermes);

  await mine.undo(reply);
  mine.edit({ b: 'new' });
  await theirs.apply(await mine.sendChanges());
  expect([mine.files(), theirs.files()]).toEqual([
    { a: '1', b: 'new' },
    { a: '2', b: 'new' },
  ]);
});

test('a subfolder is refused with the name of the working copy', async () => {
  const { mine } = await sharedProject({ 'src/a': '1' });
  await expect(mine.sendChanges({ paths: [mine.at('src')] })).rejects.toThrow(`It is inside ${mine.dir},`);
});

test('a copy of a folder has no history, until the transfer that it was copied from is applied to it', async () => {
  const { mine, first, codex, hermes } = await sharedProject({ a: '1', b: '1' });
  const copy = workingCopy(hermes, codex, 'project');
  cpSync(path.join(hermes.home, 'inbox', first, 'payload/project'), copy.dir, { recursive: true });
  copy.edit({ a: '2' });
  await expect(copy.reply(first)).rejects.toMatchObject({ code: 'no-base' });
  await copy.apply(first, { conflicts: 'mine' });
  expect(await mine.apply(await copy.reply(first))).toMatchObject({ ...NONE, changed: ['a'] });
});

test('changes from a folder with no files left are refused', async () => {
  const { mine } = await sharedProject({ a: '1' });
  mine.edit({ a: null });
  await expect(mine.sendChanges()).rejects.toThrow('has no files left');
});

test('with nothing changed a note still goes, with the version and no files, and what stays is named', async () => {
  const { mine, theirs, codex, hermes, first } = await sharedProject({ a: '1' });
  mine.edit({ '.env': 'TOKEN=1' });
  await expect(mine.sendChanges()).rejects.toMatchObject({
    advice: { details: expect.arrayContaining([expect.stringContaining('.env')]) as unknown },
  });
  const sent = await codex.call('send', { paths: [mine.dir], changes: true, note: 'Run the tests' });
  await hermes.receive();
  expect(sent).toMatchObject({ unchanged: true, files: [], project: { name: 'project' } });
  expect(sent.project?.version).toBe((await codex.call('show', { id: first })).project?.version);
  expect(await theirs.apply(sent.transferId)).toMatchObject({ ...NONE, alreadyApplied: true });
});

test('an edit that keeps a file’s size and time is found, though its hash is cached', async () => {
  const { mine } = await sharedProject({ a: 'aaa' });
  const rewrite = (text: string) => {
    mine.edit({ a: text });
    utimesSync(mine.at('a'), 1e9, 1e9);
  };
  rewrite('aaa');
  const later = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 10_000);
  await mine.changes().finally(() => later.mockRestore());
  const reads = vi.mocked(hashOf).mockClear();
  expect([await mine.changes(), reads.mock.calls]).toMatchObject([NONE, []]);
  await vi.waitFor(async () => {
    rewrite('bbb');
    expect(await mine.changes()).toMatchObject({ changed: ['a'] });
  });
});

onPosix('the executable bit is a change, and a disk without modes keeps it through edits and moves', async () => {
  withoutModesIn('work');
  const { mine, theirs } = await sharedProject({ run: 'sh', build: 'make', notes: 'n' });
  for (const file of ['run', 'build']) chmodSync(mine.at(file), 0o755);
  await theirs.apply(await mine.sendChanges());
  theirs.edit({ notes: 'more', run: 'bash', build: null, 'bin/build': 'make' });
  chmodSync(theirs.at('notes'), 0o777);
  await mine.apply(await theirs.sendChanges());
  expect(mine.files()).toEqual(theirs.files());
  expect(['notes', 'run', 'bin/build'].map((file) => statSync(mine.at(file)).mode & 0o100)).toEqual([0, 0o100, 0o100]);
});

test('a secret that went once stays the next time, though it is unchanged and the peer has it', async () => {
  const { codex, hermes } = await pairedSides();
  const mine = workingCopy(codex, hermes, 'project');
  mine.edit({ a: '1', notes: '-----BEGIN OPENSSH PRIVATE KEY-----\nhunter2\n' });
  const later = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 10_000);
  await mine.send({ includeSecrets: true }).finally(() => later.mockRestore());
  const { files } = await hermes.call('show', { id: await mine.send() });
  expect(files.map((file) => file.path)).toEqual(['project/a']);
});
