import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { version } from '../../../package.json';
import { ANNOUNCEMENT } from '../envelope/announcement';
import { declareWatching } from '../store/watchers';
import { makeFolder } from '../system/files';
import { newOwnerName } from '../system/owner';
import { collectAll, pairedSides, type Side, unpairedHermes } from '../testing/sides';
import { choosePeer } from './choose';
import { peerHas, requireFeature } from './features';

const peerOf = ({ engine }: Side) => choosePeer(engine.settings.read(), undefined);

/** Leaves the pairing as 0.2 stored it. */
const forgetAnnouncements = ({ engine }: Side) =>
  engine.trust.update(({ pairings }) => {
    for (const pairing of pairings) Object.assign(pairing, { announced: undefined, greetedAs: undefined });
  });

test('pairing tells each side the other’s version and features', async () => {
  const { codex, hermes } = await pairedSides();
  for (const side of [codex, hermes]) expect((await side.call('peers', {})).peers).toMatchObject([ANNOUNCEMENT]);
});

test('an upgraded side says hello again, once, and stays paired meanwhile', async () => {
  const { codex, hermes } = await pairedSides();
  await Promise.all([codex, hermes].map(forgetAnnouncements));
  expect(() => requireFeature(codex.engine, peerOf(codex), 'get')).toThrow('upgrade hermes');
  await codex.receive();
  expect((await codex.call('peers', {})).peers).toMatchObject([{ pairing: 'done', version: undefined }]);
  await collectAll(codex, hermes);
  for (const side of [codex, hermes]) expect(peerHas(side.engine, peerOf(side), 'get')).toBe(true);
  await codex.receive();
  expect(hermes.intercept()).toEqual([]);
});

test('a peer that is not paired yet is not told to upgrade', async () => {
  const hermes = await unpairedHermes();
  expect(() => requireFeature(hermes.engine, peerOf(hermes), 'tasks')).toThrow('not paired yet');
});

test('doctor names a watcher of another version, and not one of this version', async () => {
  const { codex } = await pairedSides();
  const watcherProblems = async () =>
    (await codex.call('doctor', {})).problems.filter(({ code }) => code === 'watcher-version');
  const withdraw = declareWatching(codex.engine);
  expect(await watcherProblems()).toEqual([]);
  withdraw();
  const watchers = path.join(codex.home, 'run', 'watchers');
  makeFolder(watchers);
  writeFileSync(path.join(watchers, newOwnerName()), '');
  expect(await watcherProblems()).toMatchObject([
    { params: { pid: String(process.pid), theirs: '0.2 or older', ours: version } },
  ]);
});
