import { symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { sharedProject } from './testing/project';

test('an edit is shown apart from a change of line endings, and a binary file by its sizes', async () => {
  const { mine, theirs } = await sharedProject({ both: 'a\r\nb\r\n', endings: 'a\nb\n', image: '\0a' });
  theirs.edit({ both: 'a\nB\n', endings: 'a\r\nb\r\n', image: '\0bcd' });
  expect((await mine.diff(await theirs.sendChanges())).patches).toMatchObject([
    { hunks: '@@ -1,2 +1,2 @@\n a\n-b\n+B\n', lineEndings: { before: 'CRLF', after: 'LF' } },
    { label: 'lineEndings' },
    { label: 'binary', sizes: { before: 2, after: 4 } },
  ]);
});

test('UTF-16, CP949 and Windows-1252 are read as text', async () => {
  const { mine, theirs } = await sharedProject({ a: '1' });
  writeFileSync(theirs.at('k.c'), Buffer.from('2f2f20c1d6bcaec0bb20c0d0bdc0b4cfb4d90a', 'hex'));
  writeFileSync(theirs.at('run.ps1'), '\ufeffWrite-Host "안녕"\r\n', 'utf16le');
  writeFileSync(theirs.at('w.pas'), '// não há ação\n', 'latin1');
  const { patches } = await mine.diff(await theirs.sendChanges());
  expect(patches.map(({ hunks }) => hunks.split('\n')[1])).toEqual([
    '+// 주석을 읽습니다',
    '+Write-Host "안녕"',
    '+// não há ação',
  ]);
});

test('a local secret is never shown, be it in the folder or in an earlier version', async () => {
  const key = '-----BEGIN OPENSSH PRIVATE KEY-----\nhunter2\n';
  const files = { notes: 'plain', sent: key, '.env': 'TOKEN=hunter2' };
  const { mine, theirs, codex, first } = await sharedProject(files, { includeSecrets: true });
  mine.edit({ notes: key, sent: 'no longer', '.env': null });
  theirs.edit({ notes: 'theirs', sent: 'theirs', '.env': 'TOKEN=' });
  const id = await theirs.sendChanges({ includeSecrets: true });
  const result = await mine.diff(id);
  expect(result).toMatchObject({ held: ['notes'], patches: [{ label: 'secret' }, { label: 'secret' }] });
  const others = [id, first].map((one) => codex.call('diff', { id: one, alone: true, patches: true }));
  const changes = await codex.call('changes', { dir: mine.dir, patches: true });
  expect(JSON.stringify([result, changes, ...(await Promise.all(others))])).not.toContain('hunter2');
});

test.skipIf(process.platform === 'win32')('a file that a link makes a secret is not shown either', async () => {
  const { mine, theirs, codex } = await sharedProject({ a: '1' });
  mine.edit({ 'aws/credentials': 'hunter2', 'conf/local': 'hunter2' });
  codex.engine.env.HOME = codex.root;
  symlinkSync(mine.at('aws'), path.join(codex.root, '.aws'));
  symlinkSync('conf/local', mine.at('.env'));
  theirs.edit({ 'aws/credentials': 'guess', 'conf/local': 'guess' });
  const { held, patches } = await mine.diff(await theirs.sendChanges());
  const hidden = [...held, ...patches.flatMap((patch) => (patch.label === 'secret' ? patch.path : []))];
  expect(hidden.sort()).toEqual(['aws/credentials', 'conf/local']);
});

test('what was sent, what is about to be, and what an apply did can each be shown', async () => {
  const { mine, theirs, codex, hermes } = await sharedProject({ a: '1\n-\n2\n' });
  mine.edit({ a: 'mine\n-\n2\n' });
  theirs.edit({ a: '1\n-\ntheirs\n' });
  const ours = [{ hunks: '@@ -1,3 +1,3 @@\n-1\n+mine\n -\n 2\n' }];
  expect((await codex.call('changes', { dir: mine.dir, patches: true })).patches).toMatchObject(ours);
  const id = await mine.sendChanges();
  expect((await codex.call('diff', { id, patches: true })).patches).toMatchObject(ours);
  await theirs.apply(id);
  expect(await hermes.call('diff', { id, asApplied: true, patches: true })).toMatchObject({
    merged: ['a'],
    patches: [{ hunks: '@@ -1,3 +1,3 @@\n-1\n+mine\n -\n theirs\n' }],
  });
  expect(await hermes.call('destination', { id })).toMatchObject({ applied: true, outcome: { merged: ['a'] } });
});

test('a file that was only moved has no lines to show', async () => {
  const { mine, theirs } = await sharedProject({ 'old/a': 'a\n', 'old/b': 'b\n' });
  theirs.edit({ old: null, 'new/a': 'a\n', 'new/b': 'edited\n' });
  expect((await mine.diff(await theirs.sendChanges())).patches).toMatchObject([
    { path: 'new/a', movedFrom: 'old/a', hunks: '' },
    { path: 'new/b', addedLines: 1 },
    { path: 'old/a', movedTo: 'new/a', hunks: '' },
    { path: 'old/b', removedLines: 1 },
  ]);
});
