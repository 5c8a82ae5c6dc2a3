import { mkdirSync, renameSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { pairedSides } from '../testing/sides';
import { sharedProject, snapshot, workingCopy } from './testing/project';

/** Changes that wait for a working copy at `code/client`. */
async function changesWaiting() {
  const { codex, hermes } = await pairedSides();
  const mine = workingCopy(codex, hermes, 'code/client');
  const theirs = workingCopy(hermes, codex, 'work');
  mine.edit({ 'a.txt': 'old\n', 'src/b.txt': 'b\n' });
  await theirs.apply(await mine.send());
  theirs.edit({ 'a.txt': 'new\n' });
  return { mine, id: await theirs.sendChanges() };
}

test.each([
  ['..', 'inside'],
  ['src', 'around'],
])('%s, one level off the working copy, is refused and gets no file', async (level, place) => {
  const { mine, id } = await changesWaiting();
  const dir = mine.at(level);
  const before = snapshot(mine.at('..'));
  const refusal = { code: 'no-working-copy', message: expect.stringContaining(`client, which is ${place}`) as string };
  await expect(mine.apply(id, { dir })).rejects.toMatchObject(refusal);
  await expect(mine.apply(id, { dir, mirror: true })).rejects.toMatchObject(refusal);
  await expect(mine.side.call('diff', { id, dir })).rejects.toMatchObject(refusal);
  expect(snapshot(mine.at('..'))).toEqual(before);
});

test('a new folder or an inner repository may be a second copy, and then both take changes', async () => {
  const { mine, id } = await changesWaiting();
  mine.edit({ 'worktree/.git': 'gitdir: elsewhere\n', 'worktree/src/b.txt': 'b\n' });
  expect((await mine.apply(id, { dir: mine.at('worktree') })).added).toEqual(['a.txt']);
  expect((await mine.apply(id, { dir: mine.at('trial') })).added).toEqual(['a.txt', 'src/b.txt']);
  expect((await mine.apply(id)).changed).toEqual(['a.txt']);
  expect((await mine.apply(id, { dir: mine.at('trial') })).alreadyApplied).toBe(true);
});

test('a copy that was moved into another is still a copy', async () => {
  const { mine, id } = await changesWaiting();
  const second = path.join(mine.side.root, 'second');
  mkdirSync(second);
  await mine.apply(id, { dir: second });
  renameSync(second, mine.at('second'));
  expect((await mine.apply(id, { dir: mine.at('second') })).alreadyApplied).toBe(true);
});

test('two folders made from one template share no history', async () => {
  const { mine, theirs, codex, hermes } = await sharedProject({ a: 'template' });
  const twin = workingCopy(codex, hermes, 'twin');
  twin.edit(mine.files());
  await twin.send();
  twin.edit({ a: 'the twin’s' });
  await expect(hermes.call('apply', { id: await twin.sendChanges() })).rejects.toMatchObject({
    code: 'no-working-copy',
  });
  theirs.edit({ b: '1' });
  expect(await codex.call('apply', { id: await theirs.sendChanges() })).toMatchObject({ dir: mine.dir });
});

test('show says where a transfer is applied or declined, until that is undone', async () => {
  const { mine, theirs, codex } = await sharedProject({ a: '1' });
  theirs.edit({ a: '2' });
  const id = await theirs.sendChanges();
  const takenInto = async () => (await codex.call('show', { id })).takenInto;
  await mine.decline(id);
  expect(await takenInto()).toEqual([{ dir: mine.dir, how: 'declined' }]);
  await mine.undo(id);
  expect(await takenInto()).toBeUndefined();
  await mine.apply(id);
  expect(await takenInto()).toEqual([{ dir: mine.dir, how: 'applied' }]);
});
