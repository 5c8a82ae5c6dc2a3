import { mkdirSync, renameSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { pairedSides } from '../testing/sides';
import { snapshot, workingCopy } from './testing/project';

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
