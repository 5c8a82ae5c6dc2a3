import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { ensureReleased } from '../scripts/setup/released';
import { available } from './support/needs';
import { must, openSide, pair, type Side, startSide } from './support/waybill';

describe.skipIf(!available('time'))('version 0.1', () => {
  let program: string;
  beforeAll(async () => {
    program = await ensureReleased();
  }, 600_000);

  async function start(name: string, options?: { program: string }) {
    const side = await startSide(name, options);
    onTestFinished(side.close);
    return side;
  }
  const stateOn = async (side: Side, id: string) => (await side.json('show', id)).state;
  async function exchange(...sides: Side[]) {
    for (const side of [...sides, ...sides]) await side.run(['receive']);
  }

  test('pairs with this one, and files, acks and replies go both ways, through a rename', async () => {
    const [old, now] = [await start('codex', { program }), await start('hermes')];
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

  test('leaves a home whose renamed peer keeps its queue, history and pin, after an upgrade that was cut short', async () => {
    const [old, peer] = [await start('codex', { program }), await start('hermes')];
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
