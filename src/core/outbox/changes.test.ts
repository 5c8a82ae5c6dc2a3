import { expect, test } from 'vitest';
import { projectWith } from '../selection/testing/project';
import { gitIn } from '../selection/testing/surveys';
import { collectAll } from '../testing/sides';

test('changes that were cancelled are not followed by their whole folder', async () => {
  const { codex, hermes, mine } = await projectWith({ a: '1', b: '1' });
  await codex.call('send', { paths: [mine.dir] });
  hermes.intercept();
  mine.edit({ a: '2' });
  const id = await mine.sendChanges();
  await codex.call('cancel', { id });
  await collectAll(codex, hermes);
  expect((await codex.call('list', { filter: 'sent' })).transfers).toHaveLength(2);
});

test('the advice for a folder that has only litter left brings its files back', async () => {
  const { mine, theirs } = await projectWith({ a: '1' });
  const id = await mine.send();
  await theirs.apply(id);
  theirs.edit({ a: null, '.DS_Store': 'x' });
  await expect(theirs.sendChanges()).rejects.toThrow('--mirror');
  await theirs.apply(id, { mirror: true });
  expect(theirs.files()).toEqual({ a: '1', '.DS_Store': 'x' });
});

test('a .git that is asked for goes with changes too', async () => {
  const { codex, hermes, mine, theirs, git } = await projectWith({ a: '1', b: '1' });
  git('init');
  git('add', '.');
  git('commit', '-m', 'first');
  await mine.send();
  await collectAll(codex, hermes);
  await theirs.apply(await mine.sendChanges({ include: ['.git'] }));
  expect(gitIn(theirs.dir, hermes.root)('log', '--format=%s')).toBe('first\n');
});
