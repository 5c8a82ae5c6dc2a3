import { expect, test } from 'vitest';
import { sharedProject } from './testing/project';

test('a send names the way to release a path that an apply held, and that way works', async () => {
  const { mine, theirs, codex } = await sharedProject({ a: '1\n', notes: '1\n' });
  mine.edit({ notes: 'mine\n' });
  await mine.sendChanges({ exclude: ['notes'] });
  theirs.edit({ notes: 'theirs\n' });
  const id = await theirs.sendChanges();
  expect((await mine.apply(id)).held).toEqual(['notes']);

  const { stayed } = await codex.call('send', { paths: [mine.dir], changes: true, include: ['notes'] });
  expect(stayed.groups).toMatchObject([
    { paths: ['project/notes'], howToSend: expect.stringMatching(/`waybill apply` again.*--keep-mine/) as string },
  ]);
  await mine.apply(id, { conflicts: 'mine' });
  expect((await mine.changes()).changed).toEqual(['notes']);
});
