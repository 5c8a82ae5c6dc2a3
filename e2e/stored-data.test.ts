import { hash } from 'node:crypto';
import { cpSync, existsSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { folderKey } from '../src/core/selection/folders';
import { taskFolderIn } from '../src/core/tasks/folder';
import { must, openSide, type Side, treeOf } from './support/waybill';

/*
 * Each fixture is a home that a release wrote as hermes, in /home/me, with a key made for this test: format N by 0.N.0.
 * Beside it are its working copies, and the envelope of a transfer that it deleted. Never write one again: add a folder.
 */
const fixture = (format: number, ...names: string[]) =>
  path.join(import.meta.dirname, `fixtures/format-${format}`, ...names);

function replaceIn(file: string, from: string, to: string): void {
  writeFileSync(file, readFileSync(file, 'utf8').replaceAll(from, to));
}

function openHome(format: number) {
  const side = openSide('hermes');
  onTestFinished(side.close);
  cpSync(fixture(format, 'home'), side.home, { recursive: true });
  // Its folders were another machine's, and no test may look outside its own.
  replaceIn(path.join(side.home, 'settings.json'), '/home/me', '~');
  return side;
}

const transfersOf = async (side: Side) => (await side.json<'list'>('list')).transfers;
const idOf = async (side: Side, note: string) =>
  (await transfersOf(side)).find((transfer) => transfer.note === note)?.transferId ?? '';

/** Brings format 2's working copy along. Its history is filed under a hash of the peer's ID and the folder's path. */
function moveWorkingCopy(side: Side): string {
  const dir = path.join(side.root, 'client');
  const copies = path.join(side.home, 'copies');
  cpSync(fixture(2, 'client'), dir, { recursive: true });
  const [key = ''] = readdirSync(copies);
  const steps = path.join(copies, key, 'steps.jsonl');
  const [, peerId = ''] = /"peerId":"(.+?)"/.exec(readFileSync(steps, 'utf8')) ?? [];
  replaceIn(steps, '"/home/me/client"', JSON.stringify(dir));
  renameSync(path.join(copies, key), path.join(copies, hash('sha256', `${peerId}\0${dir}`).slice(0, 20)));
  return dir;
}

/** Brings format 3's folders along. Each is filed under its inode, which no copy keeps. */
function moveFolders(side: Side): void {
  for (const name of ['client', 'logs', 'work'])
    cpSync(fixture(3, name), path.join(side.root, name), { recursive: true });
  const places = path.join(side.home, 'folders/places.jsonl');
  for (const [, key = '', was = ''] of readFileSync(places, 'utf8').matchAll(/"key":"(.+?)","dir":"(.+?)"/g)) {
    const dir = path.join(side.root, path.posix.relative('/home/me', was));
    const copy = path.join(side.home, 'projects/copies', key);
    const taskFacts = path.join(dir, '../.waybill/folder.json');
    for (const file of [places, path.join(copy, 'steps.jsonl'), taskFacts].filter(existsSync)) {
      replaceIn(file, JSON.stringify(was), JSON.stringify(dir));
      replaceIn(file, key, folderKey(dir));
    }
    for (const filed of [copy, path.join(side.home, 'folders', `${key}.json`)])
      renameSync(filed, filed.replace(key, folderKey(dir)));
  }
}

describe.each([
  {
    format: 1,
    settings: { language: 'ko' },
    reviews: [{ round: 2, outcome: 'waiting' }],
    peers: [{ name: 'codex', via: 'folder', aliases: ['builder'], identity: 'proven' }],
    transfers: [
      ['codex', 'queued', 'proven', 'Queued'],
      ['codex', 'read', 'proven', null],
      ['codex', 'verified', 'proven', 'Check the plan'],
      ['codex', 'quarantined', 'malformed-zip', null],
      ['codex', 'quarantined', 'manual', 'Held by hand'],
      ['codex', 'unpacked', 'proven', 'Unread'],
      ['codex', 'read', 'proven', 'Outline for the post'],
    ],
  },
  {
    format: 2,
    settings: { language: 'ko', undoSeconds: 5 },
    // A verdict that the lead has not seen comes before the next round.
    reviews: [
      { round: 1, outcome: 'changes' },
      { round: 2, outcome: 'waiting' },
    ],
    peers: [
      { name: 'codex', via: 'folder', aliases: ['builder'], identity: 'proven', onArrival: { action: 'hermes' } },
      { name: 'phone', via: 'plain' },
      { name: 'cloud', via: 'direct', port: 24456, identity: 'proven' },
    ],
    transfers: [
      ['codex', 'queued', 'proven', 'Queued'],
      ['phone', 'handedOff', 'claimed', null],
      ['taildrop', 'unpacked', 'unknown', null],
      ['codex', 'unpacked', 'proven', 'Name the risks'],
      ['codex', 'verified', 'proven', 'Check the plan'],
      ['codex', 'quarantined', 'malformed-zip', null],
      ['codex', 'quarantined', 'manual', 'Held by hand'],
      ['codex', 'unpacked', 'proven', 'Unread'],
      ['codex', 'read', 'proven', 'Changes'],
      ['codex', 'read', 'proven', 'The project'],
    ],
  },
  {
    format: 3,
    settings: { language: 'ko' },
    reviews: [{ round: 1, outcome: 'waiting' }],
    peers: [
      {
        name: 'codex',
        identity: 'proven',
        onArrival: { action: 'command', work: '~/work', timeoutSeconds: 600 },
        shares: [{ name: 'logs' }],
      },
    ],
    transfers: [
      ['codex', 'queued', 'proven', 'Queued'],
      ['codex', 'read', 'proven', 'Done'],
      ['codex', 'read', 'proven', 'Add a greeting'],
      ['codex', 'verified', 'proven', null],
      ['codex', 'read', 'proven', null],
      ['codex', 'verified', 'proven', 'Check the plan'],
      ['codex', 'quarantined', 'manual', 'Held by hand'],
      ['codex', 'unpacked', 'proven', 'Compact'],
      ['codex', 'unpacked', 'proven', 'Waiting'],
      ['codex', 'read', 'proven', 'Changes'],
      ['codex', 'verified', 'proven', 'Mine'],
      ['codex', 'read', 'proven', 'The project'],
    ],
  },
])('a home of format $format', ({ format, ...expected }) => {
  test('opens whole, and reading it changes nothing', async () => {
    const side = openHome(format);
    const records = () =>
      ['inbox', 'outbox', 'quarantine', 'deleted', 'copies', 'projects', 'folders', 'secrets']
        .map((area) => path.join(side.home, area))
        .filter(existsSync)
        .map(treeOf);
    const before = records();
    const transfers = await transfersOf(side);
    expect(
      transfers.map(({ peer, state, identity, note, refusal }) => [peer, state, refusal?.reason ?? identity, note]),
    ).toEqual(expected.transfers);
    for (const { transferId, dir, peer } of transfers.filter(({ payloadDir }) => payloadDir)) {
      expect(await side.json<'verify'>('verify', transferId)).toMatchObject({ ok: true });
      const { events, receipt } = await side.json('show', transferId);
      expect(events).toHaveLength(readFileSync(path.join(dir, 'events.jsonl'), 'utf8').trim().split('\n').length);
      expect(receipt).toMatchObject({ transferId, sender: { name: peer } });
    }
    expect((await side.json<'peers'>('peer', 'list')).peers).toMatchObject(expected.peers);
    for (const [key, value] of Object.entries<unknown>(expected.settings))
      expect(await side.json('config', key)).toMatchObject({ [key]: value });
    expect(records()).toEqual(before);
  });

  test('carries on where it stopped', async () => {
    const side = openHome(format);
    const shared = path.dirname(side.write('shared/.keep', ''));
    const deleted = readdirSync(fixture(format)).find((name) => name.endsWith('.zip')) ?? '';
    cpSync(fixture(format, deleted), path.join(side.downloads, deleted));
    expect(await side.json<'receive'>('receive')).toMatchObject({ received: [], duplicates: [deleted.slice(-40, -4)] });

    expect(readdirSync(shared)).toContain(`hermes-to-codex--${await idOf(side, 'Queued')}.zip`);
    await must(side, 'release', await idOf(side, 'Held by hand'));
    const threadId = await idOf(side, 'Check the plan');
    const plan = side.write('plan.md', 'revised');
    for (const outcome of expected.reviews)
      expect(await side.json('review', plan, '--thread', threadId, '--timeout', '0')).toMatchObject({
        threadId,
        ...outcome,
      });
  });
});

test('a working copy of format 2 has no history, but its changes can be undone, shown and applied again', async () => {
  const side = openHome(2);
  const dir = moveWorkingCopy(side);
  const id = await idOf(side, 'Changes');
  expect(await side.json('send', dir, '--changes')).toMatchObject({ error: { code: 'no-base' } });
  await must(side, 'apply', id, '--undo');
  expect(treeOf(dir)).toEqual({
    'README.md': Buffer.from('Client\n'),
    'old.txt': Buffer.from('old\n'),
    'src/구성안.md': Buffer.from('one\n'),
  });
  expect(await side.json('diff', id)).toMatchObject({ dir, changed: ['README.md'], removed: ['old.txt'] });
  await must(side, 'apply', id);
  expect(treeOf(dir)).toEqual(treeOf(fixture(2, 'client')));
});

test('a working copy of format 3 keeps its history, its undo and its excludes', async () => {
  const side = openHome(3);
  moveFolders(side);
  const config = () => readFileSync(path.join(side.root, 'client/config.sh'), 'utf8').split(/\n+/, 3);
  await must(side, 'apply', await idOf(side, 'Changes'), '--undo');
  expect(config()).toEqual(['tries=1', 'pause=1', 'log=on']);
  expect(await side.json('apply', await idOf(side, 'Waiting'))).toMatchObject({ merged: ['config.sh'] });
  expect(config()).toEqual(['tries=5', 'pause=2', 'log=on']);
  expect(await side.json('send', 'client', '--changes')).toMatchObject({
    files: [{ path: 'client/config.sh' }],
    omitted: [{ path: 'client/notes.txt', why: 'excluded' }],
  });
});

test('a task of format 3 keeps its conversation, its run and its folder', async () => {
  const side = openHome(3);
  moveFolders(side);
  const id = await idOf(side, 'Add a greeting');
  expect(await side.json('show', id)).toMatchObject({ run: { state: 'done' } });
  expect(await side.json('show', await idOf(side, 'Done'))).toMatchObject({ conversation: id });
  const [parent = ''] = readdirSync(path.join(side.root, 'work'));
  expect(taskFolderIn(path.join(side.root, 'work', parent))).toMatchObject({ facts: { name: 'site', task: id } });
});
