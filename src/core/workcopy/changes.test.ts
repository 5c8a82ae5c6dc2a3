import { chmodSync, cpSync, renameSync, statSync, symlinkSync, utimesSync } from 'node:fs';
import path from 'node:path';
import { expect, test, vi } from 'vitest';
import { keepsModes } from '../system/host';
import { addPeer, collectAll, pairedSides } from '../testing/sides';
import { sharedProject, workingCopy } from './testing/project';

vi.mock('../system/host', { spy: true });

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
  expect(await mine.changes()).toEqual({ base: null, ...NONE });
});

test('.git and new files that Git ignores are no changes, but an ignored file that was sent is', async () => {
  const { mine } = await sharedProject({ '.gitignore': 'dist/\n*.log\n', '.git/HEAD': 'a', 'dist/app.js': '1' });
  mine.edit({ '.git/HEAD': 'b', '.git/new': '', 'dist/app.js': '2', 'dist/more.js': '', 'run.log': '' });
  expect(await mine.changes()).toMatchObject({ ...NONE, changed: ['dist/app.js'] });
});

onPosix('a file that is left out is not reported as removed', async () => {
  const { mine, hermes } = await sharedProject({ linked: 'a', 'data/big': 'b', 'c.txt': 'c' });
  mine.edit({ linked: null, 'data/big': 'bigger', 'c.txt': 'cc', '.env': 'TOKEN=1' });
  symlinkSync('c.txt', mine.at('linked'));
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
  const [mine, theirs] = [workingCopy(codex, hermes, 'project'), workingCopy(hermes, codex, 'work')];
  const [moved, movedAgain] = [workingCopy(codex, hermes, 'moved'), workingCopy(codex, hermes, 'again')];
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

test('a cancelled send is taken back with those that follow it, and a resend brings it back', async () => {
  const { mine, codex, hermes, first } = await sharedProject({ a: '1', b: '1' });
  mine.edit({ a: '2' });
  const { transferId: id } = await codex.call('send', { paths: [mine.dir], changes: true });
  mine.edit({ b: '2' });
  await codex.call('send', { paths: [mine.dir], changes: true });
  hermes.intercept();
  await codex.call('cancel', { id });
  expect(await mine.changes()).toMatchObject({ base: first, changed: ['a', 'b'] });
  await codex.call('resend', { id });
  expect(await mine.changes()).toMatchObject(NONE);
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

test('a reply from a copy of the payload starts from the transfer that it answers, and the rounds go on', async () => {
  const { mine, first, codex, hermes } = await sharedProject({ a: '1', b: '1', c: '1' });
  const copy = workingCopy(hermes, codex, 'elsewhere');
  cpSync(path.join(hermes.home, 'inbox', first, 'payload/project'), copy.dir, { recursive: true });
  copy.edit({ a: '2', b: null });
  expect(await mine.apply(await copy.reply(first))).toMatchObject({ changed: ['a'], removed: ['b'], added: [] });
  mine.edit({ c: '2' });
  await copy.apply(await mine.sendChanges());
  expect(copy.files()).toEqual({ a: '2', c: '2' });
  expect(await copy.changes()).toMatchObject(NONE);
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

test('a reply from a copy that has kept its name may remove most of the files', async () => {
  const { mine, first, codex, hermes } = await sharedProject({ a: '1', b: '1', c: '1' });
  const copy = workingCopy(hermes, codex, 'project');
  copy.edit({ a: '1' });
  expect(await mine.apply(await copy.reply(first))).toMatchObject({ removed: ['b', 'c'] });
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

onPosix('the executable bit is a change, except from a disk without modes', async () => {
  const { mine, theirs } = await sharedProject({ run: 'sh', notes: 'n' });
  chmodSync(theirs.at('run'), 0o755);
  await mine.apply(await theirs.sendChanges());
  expect(statSync(mine.at('run')).mode & 0o100).toBe(0o100);

  theirs.edit({ notes: 'more', run: 'bash' });
  chmodSync(theirs.at('notes'), 0o777);
  vi.mocked(keepsModes).mockReturnValue(false);
  const id = await theirs.sendChanges().finally(() => vi.mocked(keepsModes).mockRestore());
  await mine.apply(id);
  expect(mine.files()).toEqual({ notes: 'more', run: 'bash' });
  expect(['notes', 'run'].map((file) => statSync(mine.at(file)).mode & 0o100)).toEqual([0, 0o100]);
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

test('a subfolder or a mistyped folder is refused with the name of the working copy', async () => {
  const { mine, theirs, hermes } = await sharedProject({ 'src/a': '1' });
  await expect(mine.sendChanges({ paths: [mine.at('src')] })).rejects.toThrow(`It is inside ${mine.dir},`);
  mine.edit({ 'src/a': '2' });
  const applying = theirs.apply(await mine.sendChanges(), { dir: path.join(hermes.root, 'wrok') });
  await expect(applying).rejects.toThrow(`Apply it to ${theirs.dir},`);
});
