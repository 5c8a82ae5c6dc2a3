import { expect, test } from 'vitest';
import { projectWith } from './testing/project';

/** A project whose ignored folder `scratch` has a clone of something else in it. */
async function withIgnoredClone() {
  const project = await projectWith({
    '.gitignore': 'scratch/\n',
    'main.c': 'x',
    'scratch/clone/private.c': 'x',
    'scratch/clone/table.csv': 'x',
  });
  project.git('-C', 'scratch/clone', 'init');
  project.git('-C', 'scratch/clone', 'add', '.');
  return project;
}

test('an include takes only what it matches from a repository in an ignored folder', async () => {
  const { went } = await withIgnoredClone();
  expect(await went({ include: ['*.csv'] })).toEqual(['.gitignore', 'main.c', 'scratch/clone/table.csv']);
});

test('a file that a peer puts into an ignored repository releases nothing beside it', async () => {
  const { went, mine, theirs } = await withIgnoredClone();
  await theirs.apply(await mine.send());
  theirs.edit({ 'scratch/clone/note': 'x' });
  await mine.apply(await theirs.sendChanges({ includeIgnored: true }));
  expect(await went()).toEqual(['.gitignore', 'main.c', 'scratch/clone/note']);
});

test('a submodule in an ignored folder goes, since the project tracks it', async () => {
  const { went, git } = await withIgnoredClone();
  git('-C', 'scratch/clone', 'commit', '-m', 'x');
  git('init');
  git('add', '-f', 'scratch/clone');
  expect(await went()).toEqual(['.gitignore', 'main.c', 'scratch/clone/private.c', 'scratch/clone/table.csv']);
});
