import { randomBytes } from 'node:crypto';
import { appendFileSync, cpSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { ensureReleased } from '../scripts/setup/released';
import { pairDirectly } from './support/direct';
import { connectAgent } from './support/mcp';
import { available } from './support/needs';
import { useTailnet } from './support/network';
import { must, pair, type Side, startSide, treeOf } from './support/waybill';

const SOON = { timeout: 30_000, interval: 300 };
const WITHIN = ['--timeout', '60'];

describe.skipIf(!available('tailnet'))('on a tailnet', { timeout: 240_000 }, () => {
  const network = useTailnet();

  async function directPair() {
    const codex = await network.machineInside('codex');
    const hermes = await network.machineInside('hermes', { tagged: true });
    await pairDirectly(codex, hermes);
    const watcher = await hermes.watch();
    await expect
      .poll(async () => {
        await codex.run(['receive']);
        return (await codex.json<'peers'>('peer', 'list')).peers[0]?.pairing;
      }, SOON)
      .toBe('done');
    return { codex, hermes, watcher };
  }

  async function taildropPair() {
    const both = await network.pairedMachines();
    return { ...both, watcher: await both.hermes.watch() };
  }

  async function shareLogs(hermes: Side) {
    const log = hermes.write('logs/build.log', 'compiling\n'.repeat(200_000));
    hermes.write('logs/old/core.bin', randomBytes(100_000));
    hermes.write('logs/.env', 'TOKEN=1');
    await must(hermes, 'peer', 'share', 'codex', path.dirname(log));
    return log;
  }

  test.each([
    ['Taildrop', taildropPair],
    ['a direct connection', directPair],
  ])('get lists, refuses, and brings a growing log and a folder by %s', async (_, start) => {
    const { codex, hermes } = await start();
    const log = await shareLogs(hermes);
    const writer = setInterval(() => appendFileSync(log, 'linking\n'), 1);
    onTestFinished(() => clearInterval(writer));

    const listed = await codex.json<'listShared'>('get', 'hermes:logs', '--list', ...WITHIN);
    expect(listed).toMatchObject({ entries: [{ name: 'build.log' }, { name: 'old', type: 'folder' }], leftOut: 1 });
    expect(await codex.json('get', 'hermes:logs/.env', ...WITHIN)).toMatchObject({
      status: 1,
      error: { code: 'not-shared' },
    });

    const got = await codex.json<'get'>('get', 'hermes:logs/build.log', ...WITHIN);
    expect(got).toMatchObject({ status: 0, identity: 'proven', saved: [path.join(codex.root, 'build.log')] });
    const copy = readFileSync(path.join(codex.root, 'build.log'));
    expect(copy.length).toBeGreaterThanOrEqual(2_000_000);
    expect(copy.equals(readFileSync(log).subarray(0, copy.length))).toBe(true);

    await must(codex, 'get', 'hermes:logs', 'here', ...WITHIN);
    expect(Object.keys(treeOf(path.join(codex.root, 'here'))).sort()).toEqual(['logs/build.log', 'logs/old/core.bin']);
    for (const side of [codex, hermes])
      expect(await side.json<'status'>()).toMatchObject({ unread: { count: 0 }, peers: [{ online: true }] });
  });

  test('a request queues for a peer that is away, and an agent takes up the wait', async () => {
    const { codex, hermes } = await taildropPair();
    await shareLogs(hermes);
    await hermes.node.stop();
    const away = await codex.run(['get', 'hermes:logs/old/core.bin', '--timeout', '0']);
    expect(away).toMatchObject({ status: 3, stderr: expect.stringContaining('has not left') as string });
    const status = await codex.json<'status'>('status');
    expect(status).toMatchObject({ queued: { count: 1 }, peers: [{ online: false }] });

    await hermes.node.start();
    const agent = await connectAgent(codex);
    onTestFinished(() => agent.client.close());
    const requestId = /waybill get (\w+)/.exec(away.stderr)?.[1];
    expect(await agent.use('get', { from: 'hermes', requestId, dir: path.join(codex.root, 'out') })).toMatchObject({
      untrusted: { saved: [path.join(codex.root, 'out/core.bin')] },
    });
    expect(await agent.use('get', { from: 'hermes' })).toMatchObject({ untrusted: { entries: [{ name: 'logs' }] } });
  });

  const problemsOf = async (side: Side) => (await side.json<'doctor'>('doctor')).problems;
  const problem = async (side: Side, code: string) => (await problemsOf(side)).find((one) => one.code === code);
  const stepIn = (fix = '') => /`waybill (peer pair [^`]+)`/.exec(fix)?.[1]?.split(' ') ?? [];
  const copyHome = (from: Side, to: Side) => cpSync(from.home, to.home, { recursive: true });

  test('a home copied to a new laptop is noticed on every side, and the step that they name mends it', async () => {
    const { codex: old, hermes } = await taildropPair();
    const earlier = await old.json('send', '--note', 'from the old one', '--wait', ...WITHIN);
    const laptop = await network.machine('codex');
    copyHome(old, laptop);
    const unseen = await hermes.json('send', '--note', 'went to the old one');
    await hermes.node.stop();
    const queued = await laptop.json('send', '--note', 'from the new one');
    await hermes.node.start();
    await laptop.run(['receive']);

    const here = await problem(laptop, 'moved-here');
    await expect.poll(() => problem(hermes, 'peer-elsewhere'), SOON).toBeDefined();
    expect(stepIn((await problem(hermes, 'peer-elsewhere'))?.fix)).toEqual(stepIn(here?.fix));
    await must(hermes, ...stepIn(here?.fix));

    await laptop.watch();
    await must(laptop, 'wait', queued.transferId, ...WITHIN);
    await must(hermes, 'wait', unseen.transferId, ...WITHIN);
    expect(await laptop.json('show', unseen.transferId)).toMatchObject({ identity: 'proven' });
    expect(await laptop.json('show', earlier.transferId)).toMatchObject({ state: 'verified' });
    expect([...(await problemsOf(laptop)), ...(await problemsOf(hermes))]).toEqual([]);

    // The old laptop still runs. It is told so, and takes nothing back.
    await must(old, 'send', '--note', 'forgotten cron job', '--wait', ...WITHIN);
    await expect.poll(() => problem(old, 'moved-here'), SOON).toMatchObject({ params: { node: laptop.node.name } });
    expect(await problem(hermes, 'peer-elsewhere')).toMatchObject({ params: { node: laptop.node.name } });
    await must(hermes, 'send', '--note', 'still to the new one', '--wait', ...WITHIN);
  });

  test('so is the copy of a direct peer, whose calls are turned away until then', async () => {
    const { codex: old, hermes } = await directPair();
    const laptop = await network.machineInside('codex');
    copyHome(old, laptop);
    const sent = await laptop.json('send', '--note', 'from the new one');
    expect(sent.handedOff).not.toBe(true);
    const here = await problem(laptop, 'moved-here');
    expect(stepIn((await problem(hermes, 'peer-elsewhere'))?.fix)).toEqual(stepIn(here?.fix));
    await must(hermes, ...stepIn(here?.fix));

    await laptop.watch();
    await expect.poll(async () => [...(await problemsOf(laptop)), ...(await problemsOf(hermes))], SOON).toEqual([]);
    await must(laptop, 'send', '--note', 'again', '--wait', ...WITHIN);
  });
});

test.skipIf(!available('time'))(
  'get says to upgrade a peer on 0.2, and sends it nothing',
  { timeout: 600_000 },
  async () => {
    const codex = await startSide('codex');
    const old = await startSide('hermes', { program: await ensureReleased('0.2') });
    for (const side of [codex, old]) onTestFinished(side.close);
    await pair(codex, old);
    const { status, stderr } = await codex.run(['get', 'hermes:logs/build.log']);
    expect([status, stderr]).toEqual([1, expect.stringContaining('upgrade hermes')]);
    expect((await codex.json<'list'>('list')).total).toBe(0);
  },
);
