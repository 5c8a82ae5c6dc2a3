import { mkdirSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { pairedSides } from '../testing/sides';
import { withShortLists } from './views';

async function receiveSite() {
  const { codex, hermes } = await pairedSides();
  for (let n = 0; n < 250; n++) codex.write(`site/img/${n}.txt`, 'ab');
  codex.write('site/index.md', '# Site');
  mkdirSync(path.join(codex.root, 'site/empty'));
  const sent = await codex.call('send', { paths: [path.join(codex.root, 'site')] });
  await hermes.receive();
  const payload = path.join(hermes.home, 'inbox', sent.transferId, 'payload');
  return { sent, payload, hermes, id: sent.transferId };
}

test('a long list of files is cut for a window, and keeps its count', async () => {
  const { sent, hermes, id } = await receiveSite();
  for (const { files, fileCount } of [withShortLists(sent), await hermes.call('details', { id })])
    expect([files.length, fileCount]).toEqual([200, 251]);
});

test('the tree has folders first and numbers in their order, a page at a time', async () => {
  const { hermes, id } = await receiveSite();
  expect(await hermes.call('tree', { id, limit: 4 })).toMatchObject({
    rows: [
      { path: 'site/', size: 506 },
      { path: 'site/empty/', size: 0 },
      { path: 'site/img/', size: 500 },
      { path: 'site/img/0.txt', size: 2 },
    ],
    total: 254,
  });
  const pathsAt = async (offset: number) =>
    (await hermes.call('tree', { id, offset, limit: 2 })).rows.map((row) => row.path);
  expect(await pathsAt(12)).toEqual(['site/img/9.txt', 'site/img/10.txt']);
  expect(await pathsAt(253)).toEqual(['site/index.md']);
});

test('any file of the manifest has a place, and no other path does', async () => {
  const { hermes, id, payload } = await receiveSite();
  const { file } = await hermes.call('place', { id, path: 'site/img/249.txt' });
  expect(file).toBe(path.join(payload, 'site/img/249.txt'));
  const wholeTransfer = { file: payload, toReveal: path.join(payload, 'site') };
  expect(await hermes.call('place', { id })).toEqual(wholeTransfer);
  expect(await hermes.call('place', { id, path: '../receipt.json' })).toEqual(wholeTransfer);
});

test('refs name the rows of a list, in its order', async () => {
  const { codex } = await pairedSides();
  for (const note of ['one', 'two', 'three']) await codex.call('send', { note });
  const query = { search: 't', offset: 1 };
  const { transfers } = await codex.call('list', query);
  expect(transfers).toMatchObject([{ note: 'two' }]);
  expect(await codex.call('refs', query)).toEqual({ refs: transfers.map(({ ref }) => ref) });
});
