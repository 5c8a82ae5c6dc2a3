import { expect, test } from 'vitest';
import { sharedProject } from './testing/project';

async function withMarkers() {
  const shared = await sharedProject({ a: 'one\n', b: 'one\n' });
  shared.mine.edit({ a: 'mine\r\n' });
  shared.theirs.edit({ a: 'theirs\n' });
  await shared.mine.apply(await shared.theirs.sendChanges(), { conflicts: 'markers' });
  return shared;
}

test('a folder is not sent until the markers that an apply wrote are gone', async () => {
  const { mine, theirs, codex } = await withMarkers();
  const refusal = { code: 'unsettled-conflict' };
  theirs.edit({ b: 'two\n' });
  await mine.apply(await theirs.sendChanges());
  await expect(mine.sendChanges()).rejects.toMatchObject(refusal);
  await expect(mine.send()).rejects.toMatchObject(refusal);
  expect((await codex.call('preview', { paths: [mine.dir] })).problem).toMatchObject(refusal);
  mine.edit({ a: 'both\n' });
  await theirs.apply(await mine.sendChanges());
  expect(theirs.files().a).toBe('both\n');
});

test('a person may include a file with its markers', async () => {
  const { mine, theirs } = await withMarkers();
  await theirs.apply(await mine.sendChanges({ include: ['a'] }));
  expect(theirs.files().a).toContain('<<<<<<< mine');
});
