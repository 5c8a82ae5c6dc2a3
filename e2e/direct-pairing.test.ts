import { spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { namesIn } from '../src/core/system/files';
import { pastedLine } from './support/direct';
import { available } from './support/needs';
import { useTailnet } from './support/network';
import { CLI, must, type Side } from './support/waybill';

const peersOf = (side: Side) => side.json<'peers'>('peer', 'list');

describe.skipIf(!available('tailnet'))('pairing directly under a wrong name', { timeout: 180_000 }, () => {
  const network = useTailnet();

  test('a peer that was added under its node’s name takes its own from the pasted line', async () => {
    const laptop = await network.machineInside('laptop');
    const server = await network.installInside('server', await network.node('build', { tagged: true }), 24455);
    await server.watch();
    const first = await laptop.run(['peer', 'add', server.node.name]);
    const early = await laptop.json('send', '--note', 'queued before pairing');
    const second = await server.run(pastedLine(first.stdout));
    expect(second.stdout).toContain(`Nothing listens on ${laptop.node.name} yet`);
    await must(laptop, ...pastedLine(second.stdout));
    expect(await laptop.json('wait', early.transferId)).toMatchObject({ state: 'verified' });
    expect((await peersOf(laptop)).peers).toMatchObject([{ name: 'server', isDefault: true, pairing: 'done' }]);
  });

  test('a fingerprint is confirmed in a terminal, and a wrong name keeps sends queued until it is mended', async () => {
    const [laptop, server] = [await network.machineInside('laptop'), await network.machineInside('server')];
    const add = ['peer', 'add', 'cloud', '--node', server.node.name, '--port', String(server.port)];
    await must(server, ...pastedLine((await laptop.run(add)).stdout));
    await server.watch();
    const { fingerprint } = (await peersOf(server)).self;
    await expect.poll(() => peersOf(laptop)).toMatchObject({ peers: [{ shownFingerprint: fingerprint }] });
    async function answer(typed: string) {
      const command = `"${process.execPath}" "${CLI}" ${add.join(' ')}`;
      const terminal = spawn('script', ['-qec', command, '/dev/null'], { env: laptop.env });
      onTestFinished(() => void terminal.kill('SIGKILL'));
      let shown = '';
      terminal.stdout.on('data', (chunk: Buffer) => (shown += chunk.toString()));
      await expect.poll(() => shown).toContain('[y/N]');
      expect(shown).toContain(fingerprint);
      terminal.stdin.write(`${typed}\r`);
      await once(terminal, 'close');
      return shown;
    }
    await answer('');
    expect((await peersOf(laptop)).peers).toMatchObject([{ identity: 'claimed' }]);
    expect(await answer('y')).toContain('waybill peer rename cloud server');

    const sent = await laptop.json('send', '--note', 'hello');
    expect(sent).toMatchObject({ state: 'queued', problem: { code: 'direct-misnamed' } });
    await must(laptop, 'peer', 'rename', 'cloud', 'server');
    expect(await laptop.json('wait', sent.transferId)).toMatchObject({ state: 'verified' });
    await expect.poll(() => namesIn(path.join(server.home, '.work/direct'))).toEqual([]);
  });
});
