import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { pairingWith } from '../settings/trust';
import { collectAll, pairedSides, type Side } from '../testing/sides';
import { threeSides } from './testing/engine-player';
import { sharedProject, snapshot, workingCopy } from './testing/project';

/* What each side knows that the other holds, and what it keeps for that. */

const prune = (side: Side) => side.call('prune', { olderThanSeconds: 0, includeUnread: true });

test('a round that is lost, cancelled or never applied blocks nothing, and a late one puts nothing back', async () => {
  const { mine, theirs, codex, hermes } = await sharedProject({ a: '1', b: '1', c: '1' });
  await codex.receive();
  const sendAfter = async (files: Record<string, string>) => {
    mine.edit(files);
    return (await codex.call('send', { paths: [mine.dir], changes: true })).transferId;
  };
  await sendAfter({ a: 'never applied' });
  await collectAll(hermes, codex);
  const late = await sendAfter({ b: 'late' });
  const letters = hermes.intercept();
  await codex.call('cancel', { id: await sendAfter({ c: 'cancelled' }) });
  hermes.intercept();
  const last = await sendAfter({ b: 'newest' });
  await hermes.receive();
  expect((await hermes.call('show', { id: last })).files.map((file) => file.path)).toEqual(['project/b', 'project/c']);
  await theirs.apply(last);
  hermes.land(...letters);
  await hermes.receive();
  expect(await theirs.apply(late)).toMatchObject({ alreadyApplied: true });
  expect(theirs.files()).toEqual({ a: 'never applied', b: 'newest', c: 'cancelled' });
});

test('a peer that lacks the start says so, and is sent that very version whole', async () => {
  const { codex, hermes } = await pairedSides();
  const mine = workingCopy(codex, hermes, 'project');
  const theirs = workingCopy(hermes, codex, 'work');
  mine.edit({ a: '1', b: '1' });
  const first = await codex.call('send', { paths: [mine.dir] });
  hermes.intercept();
  mine.edit({ a: '2' });
  const id = await mine.sendChanges();
  expect((await hermes.call('show', { id })).base).toBe(first.transferId);
  await expect(theirs.apply(id)).rejects.toMatchObject({ code: 'missing-base' });
  mine.edit({ a: 'not sent yet', b: 'nor this' });
  await collectAll(codex, hermes);
  await theirs.apply(id);
  expect(theirs.files()).toEqual({ a: '2', b: '1' });
  expect((await codex.call('list', { filter: 'sent' })).transfers).toHaveLength(3);
  await theirs.apply(await mine.sendChanges());
  expect(theirs.files()).toEqual(mine.files());
});

test('history is the folder’s, so changes come back round through a third side', async () => {
  const [a, b, c] = (await threeSides()) as [Side, Side, Side];
  const [first, second, third] = [workingCopy(a, b, 'p'), workingCopy(b, c, 'p'), workingCopy(c, a, 'p')] as const;
  first.edit({ a: '1', b: '1' });
  await second.apply(await first.send({ to: b.name }));
  const relayed = await b.call('send', { paths: [second.dir], changes: true, to: c.name });
  expect(relayed.wentWhole).toBe('no-common-version');
  await c.receive();
  await third.apply(relayed.transferId);
  first.edit({ a: 'mine' });
  third.edit({ b: 'third' });
  expect(await a.call('apply', { id: await third.sendChanges({ to: a.name }) })).toMatchObject({ dir: first.dir });
  expect(first.files()).toEqual({ a: 'mine', b: 'third' });
});

test('what one side leaves out is no removal to a third side that has it', async () => {
  const [a, b, c] = (await threeSides()) as [Side, Side, Side];
  const [first, second, third] = [workingCopy(a, b, 'p'), workingCopy(b, a, 'p'), workingCopy(c, b, 'p')] as const;
  first.edit({ a: '1', 'data/x': '1' });
  await second.apply(await first.send({ to: b.name }));
  const { transferId } = await a.call('send', { paths: [first.dir], to: c.name, exclude: ['data'] });
  await c.receive();
  await third.apply(transferId);
  third.edit({ a: '2' });
  await second.apply(await third.sendChanges({ to: b.name }));
  expect(second.files()).toEqual({ a: '2', 'data/x': '1' });
});

/** Has a side take its peer for one that announces nothing, and drops the version from what it has received. */
async function asIfFromOldPeer(side: Side, id?: string) {
  const [peer] = side.engine.settings.read().peers;
  await side.engine.trust.update((draft) => void pairingWith(draft, peer?.id ?? '')?.announced?.features.splice(0));
  if (id === undefined) return;
  const file = path.join(side.home, 'inbox', id, 'manifest.json');
  writeFileSync(file, JSON.stringify({ ...(JSON.parse(readFileSync(file, 'utf8')) as object), project: undefined }));
}

test('a peer without versions gets the whole folder, and its changes apply by their previous hashes', async () => {
  const { mine, theirs, codex } = await sharedProject({ a: '1\n-\n2\n', b: '1', gone: '1' });
  theirs.edit({ a: '1\n-\ntheirs\n', b: '2', gone: null });
  const id = await theirs.sendChanges();
  await asIfFromOldPeer(codex, id);
  mine.edit({ a: 'mine\n-\n2\n' });
  expect(await codex.call('apply', { id })).toMatchObject({ merged: ['a'], changed: ['b'], removed: ['gone'] });
  const sent = await codex.call('send', { paths: [mine.dir], changes: true });
  expect(sent).toMatchObject({ wentWhole: 'peer-too-old', fileCount: 2 });
  expect(sent.base).toBeUndefined();
});

test('a whole folder with no version replaces only what last came from its sender, and never with older files', async () => {
  const { codex, hermes } = await pairedSides();
  const mine = workingCopy(codex, hermes, 'project');
  const theirs = workingCopy(hermes, codex, 'work');
  const ids: string[] = [];
  for (const a of ['1', '2', '3']) {
    mine.edit({ a, b: '1' });
    ids.push(await mine.send());
    await asIfFromOldPeer(hermes, ids.at(-1));
  }
  const [first = '', late = '', last = ''] = ids;
  await theirs.apply(first);
  theirs.edit({ b: 'edited' });
  expect(await theirs.apply(last)).toMatchObject({ changed: ['a'], conflicts: [] });
  expect(await theirs.apply(late)).toMatchObject({ written: false, conflicts: ['a'] });
  expect(theirs.files()).toEqual({ a: '3', b: 'edited' });
});

test('what a project needs outlives prune until it is forgotten, and older rounds do not', async () => {
  const big = (round: number) => `\0${String(round).repeat(100_000)}`;
  const { mine, theirs, codex, hermes } = await sharedProject({ a: '1\n-\n2\n', big: big(0) });
  for (let round = 1; round <= 4; round++) {
    mine.edit({ big: big(round) });
    await theirs.apply(await mine.sendChanges());
  }
  await collectAll(codex, hermes);
  for (const side of [codex, hermes]) {
    await prune(side);
    const [{ bytes } = { bytes: 0 }] = (await side.call('projects', {})).projects;
    expect(Math.round(bytes / 100_000)).toBe(1);
  }
  mine.edit({ a: 'mine\n-\n2\n' });
  theirs.edit({ a: '1\n-\ntheirs\n' });
  const id = await theirs.sendChanges();
  expect((await codex.call('projects', {})).projects).toMatchObject([
    { dir: mine.dir, peers: ['hermes'], waiting: [id] },
  ]);
  expect(await mine.apply(id)).toMatchObject({ merged: ['a'] });

  await prune(codex);
  rmSync(mine.dir, { recursive: true });
  expect((await codex.call('projects', {})).projects).toMatchObject([{ exists: false }]);
  expect((await codex.call('forgetProject', { dir: mine.dir })).freedBytes).toBeGreaterThan(100_000);
  expect([readdirSync(path.join(codex.home, 'projects/kept')), await codex.call('projects', {})]).toEqual([
    [],
    { projects: [] },
  ]);
});

test('an ordinary folder’s bytes go with its transfer, but a stored transfer of changes keeps its start', async () => {
  const { mine, theirs, codex, hermes, first } = await sharedProject({ a: 'first a', b: 'first b' });
  mine.edit({ a: 'second a' });
  const id = await mine.sendChanges();
  rmSync(theirs.dir, { recursive: true });
  await hermes.call('forgetProject', { dir: theirs.dir });
  await hermes.call('delete', { id: first });
  await theirs.apply(id);
  expect(theirs.files()).toEqual(mine.files());

  const photos = workingCopy(codex, hermes, 'photos');
  photos.edit({ 'one.jpg': 'a picture' });
  await workingCopy(hermes, codex, 'album').apply(await photos.send());
  await prune(hermes);
  expect(Object.values(snapshot(path.join(hermes.home, 'projects'))).join()).not.toContain('a picture');
});
