import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { ensureReleased } from '../scripts/setup/released';
import { available } from './support/needs';
import { must, openSide, pair, type Side, startSide, treeOf } from './support/waybill';

async function start(name: string, options?: { program: string }) {
  const side = await startSide(name, options);
  onTestFinished(side.close);
  return side;
}
const stateOn = async (side: Side, id: string) => (await side.json('show', id)).state;
async function exchange(...sides: Side[]) {
  for (const side of [...sides, ...sides]) await side.run(['receive']);
}

describe.skipIf(!available('time')).each(['0.1', '0.2'] as const)('version %s', (version) => {
  let program: string;
  beforeAll(async () => {
    program = await ensureReleased(version);
  }, 600_000);

  test('pairs with this one, and files, acks and replies go both ways, through a rename', async () => {
    const old = await start('codex', { program });
    const now = await start('hermes');
    await pair(old, now);
    const there = await old.json('send', old.write('plan.md', 'plan'));
    const back = await now.json('send', now.write('notes.md', 'notes'));
    await must(old, 'receive');
    await must(old, 'init', '--name', 'builder');
    await must(now, 'peer', 'rename', 'codex', 'builder');
    await must(now, 'read', there.transferId);
    const reply = await now.json('reply', there.transferId, '--note', 'done');
    await exchange(old, now);
    expect([await stateOn(old, there.transferId), await stateOn(now, back.transferId)]).toEqual(['read', 'verified']);
    expect(await old.json('wait', there.transferId, '--for', 'reply')).toMatchObject({
      transferId: reply.transferId,
      identity: 'proven',
    });
  });

  test('exchanges a whole folder both ways, as ZIPs that it can read', async () => {
    const old = await start('codex', { program });
    const now = await start('hermes');
    await pair(old, now);
    for (const [from, to] of [
      [old, now],
      [now, old],
    ] as const) {
      // Large and repetitive enough to go as a compact stream, to a peer that takes them.
      from.write('site/log.txt', `${from.name}\n`.repeat(20_000));
      from.write('site/글/구성안.md', from.name);
      const { transferId } = await from.json('send', 'site');
      await exchange(to, from);
      await must(to, 'save', transferId, 'saved');
      expect(treeOf(path.join(to.root, 'saved/site'))).toEqual(treeOf(path.join(from.root, 'site')));
      expect(await stateOn(from, transferId)).toMatch(/verified|read/);
    }
  });
});

// e2e/working-copies.test.ts has the project that starts on this version.
describe.skipIf(!available('time'))('a project that starts on 0.2', { timeout: 600_000 }, () => {
  test('sends its changes here, and gets ours back as a whole folder', async () => {
    const old = await start('codex', { program: await ensureReleased('0.2') });
    const now = await start('hermes');
    await pair(old, now);
    const clientOn = (side: Side) => treeOf(path.join(side.root, 'client'));
    async function handOver(from: Side, to: Side, ...send: string[]) {
      const sent = await from.json<'send'>(...send);
      await exchange(to, from);
      await must(to, 'apply', sent.transferId, 'client');
      return sent;
    }
    for (const name of ['theirs', 'ours', 'gone']) old.write(`client/${name}.txt`, 'first\n');
    await handOver(old, now, 'send', 'client');

    old.write('client/theirs.txt', 'second\n');
    rmSync(path.join(old.root, 'client/gone.txt'));
    now.write('client/ours.txt', 'second\n');
    const changes = await handOver(old, now, 'send', 'client', '--changes');
    expect(clientOn(now)).toEqual({ 'theirs.txt': Buffer.from('second\n'), 'ours.txt': Buffer.from('second\n') });

    const reply = await handOver(now, old, 'reply', changes.transferId, 'client', '--changes');
    expect(reply.wentWhole).toBe('peer-too-old');
    expect(clientOn(old)).toEqual(clientOn(now));
  });
});

describe.skipIf(!available('time'))('version 0.1', () => {
  let program: string;
  beforeAll(async () => {
    program = await ensureReleased('0.1');
  }, 600_000);

  test('leaves a home whose renamed peer keeps its queue, history and pin, after an upgrade that was cut short', async () => {
    const old = await start('codex', { program });
    const peer = await start('hermes');
    await pair(old, peer);
    const early = await old.json('send', '--note', 'before the rename');
    await exchange(peer, old);
    renameSync(peer.downloads, `${peer.downloads}.away`);
    const queued = await old.json('send', '--note', 'queued');
    await must(peer, 'init', '--name', 'courier');
    await must(old, 'peer', 'rename', 'hermes', 'courier');

    const upgraded = openSide('codex', { env: { WAYBILL_HOME: old.home } });
    onTestFinished(upgraded.close);
    // The migration is one rename of the settings file, so a kill leaves the old file with at most a draft beside it.
    const settings = path.join(old.home, 'settings.json');
    writeFileSync(path.join(old.home, '1-00000000-00000000.waybill-draft'), readFileSync(settings).subarray(0, 40));
    const other = path.join(upgraded.root, 'other');
    mkdirSync(other);
    await must(upgraded, 'peer', 'add', 'hermes', '--node', 'newbox', '--folder', other);
    expect(JSON.parse(readFileSync(settings, 'utf8'))).toMatchObject({ version: 2 });

    renameSync(`${peer.downloads}.away`, peer.downloads);
    await exchange(upgraded, peer);
    const { transfers } = await upgraded.json<'list'>('list', '--peer', 'courier');
    expect(transfers.map(({ transferId, state, identity }) => [transferId, state, identity])).toEqual([
      [queued.transferId, 'verified', 'proven'],
      [early.transferId, 'verified', 'proven'],
    ]);
    expect((await upgraded.json<'list'>('list', '--peer', 'hermes')).total).toBe(0);
  });
});
