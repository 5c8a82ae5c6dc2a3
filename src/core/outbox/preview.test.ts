import { expect, test } from 'vitest';
import { sharedProject } from '../workcopy/testing/project';

test('a preview of changes says, as the send does, that nothing changed or what is taken back', async () => {
  const { mine, theirs, codex } = await sharedProject({ a: 'old\n', b: 'old\n' });
  const parcel = { paths: [mine.dir], changes: true };
  theirs.edit({ a: 'theirs\n' });
  await mine.apply(await theirs.sendChanges());
  expect(await codex.call('preview', parcel)).toMatchObject({ unchanged: true, fileCount: 0 });

  mine.edit({ a: 'old\n', b: 'mine\n' });
  const preview = await codex.call('preview', parcel);
  expect([preview.unchanged, preview.takesBack]).toEqual([undefined, ['a']]);
  expect((await codex.call('send', parcel)).takesBack).toEqual(['a']);
});
