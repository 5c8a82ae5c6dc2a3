import { expect, test } from 'vitest';
import { projectWith } from '../selection/testing/project';
import { sharedProject } from './testing/project';

test('a send names a file that it brings back, which an ordinary folder’s sender had removed', async () => {
  const { mine, theirs, hermes } = await sharedProject({ a: '1', gone: '1' });
  mine.edit({ gone: null });
  await theirs.apply(await mine.send());
  theirs.edit({ a: '2' });
  const sent = await hermes.call('send', { paths: [theirs.dir], changes: true });
  expect(sent.files.map((file) => file.path)).toEqual(['work/a', 'work/gone']);
  expect(sent.takesBack).toEqual(['gone']);
});

test('apply stops where Git can no longer say which branch the folder is on', async () => {
  const { mine, theirs, codex, git } = await projectWith({ a: '1' });
  git('init');
  git('add', '.');
  git('commit', '-m', 'first');
  await theirs.apply(await mine.send());
  theirs.edit({ a: '2' });
  const id = await theirs.sendChanges();
  codex.engine.env.PATH = codex.root;
  await expect(mine.apply(id)).rejects.toMatchObject({ code: 'other-branch' });
  expect(await mine.apply(id, { anyBranch: true })).toMatchObject({ changed: ['a'] });
});

test.each([
  ['committed there', ['commit', '-am', 'second']],
  ['stashed', ['stash']],
])('apply stops on a branch that lacks what was applied on another and %s', async (_, putAway) => {
  const { mine, theirs, codex, git } = await projectWith({ a: '1' });
  git('init', '-b', 'main');
  git('add', '.');
  git('commit', '-m', 'first');
  await theirs.apply(await mine.send());
  git('switch', '-c', 'feature');
  theirs.edit({ a: '2' });
  await mine.apply(await theirs.sendChanges());
  theirs.edit({ b: '1' });
  const id = await theirs.sendChanges();
  git('switch', 'main');
  expect((await codex.call('destination', { id })).otherBranch, 'the changes came along').toBeUndefined();
  git('switch', 'feature');
  git(...putAway);
  git('switch', 'main');
  await expect(mine.apply(id)).rejects.toMatchObject({ code: 'other-branch', advice: { params: { was: 'feature' } } });
});
