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

describe.skipIf(!available('tailnet'))('pairing directly', { timeout: 180_000 }, () => {
  const network = useTailnet();

  test('a peer that was added under its node’s name takes its own from the pasted line', async () => {
    const laptop = await network.machineInside('laptop');
    const server = await network.installInside('server', await network.node('build', { tagged: true }), 24455);
    await server.watch();
    const first = await laptop.run(['peer', 'add', server.node.name]);
    const early = await laptop.json('send', '--note', 'queued before pairing');
    const second = await server.run(pastedLine(first.stdout));
    expect(second.stdout).toContain(`Nothing listens on ${laptop.node.name} yet`);
    const last = await laptop.run(pastedLine(second.stdout));
    expect(last.stderr).toContain('calls itself server');
    expect(last.stdout).toContain('It is paired.');
    expect(await laptop.json('wait', early.transferId)).toMatchObject({ state: 'verified' });
    expect((await peersOf(laptop)).peers).toMatchObject([{ name: 'server', isDefault: true, pairing: 'done' }]);
  });

  test('the last paste asks for no other, even while nothing listens', async () => {
    const laptop = await network.machineInside('laptop');
    const server = await network.machineInside('server', { tagged: true });
    const first = await laptop.run(['peer', 'add', 'server', '--node', server.node.name]);
    const second = await server.run(pastedLine(first.stdout));
    const { stdout } = await laptop.run(pastedLine(second.stdout));
    expect(stdout).toMatch(
      /nothing more to paste.\nNothing listens on .* yet. Keep the app or `waybill watch` running/,
    );
    expect(stdout).not.toContain('peer add');
    await server.watch();
    await must(laptop, 'receive');
    expect((await laptop.run(['peer', 'list'])).stdout).not.toContain('pairing');
  });

  test('`--plain` on a tagged node is refused for the tag', async () => {
    const laptop = await network.machineInside('laptop');
    const node = await network.node('server', { tagged: true });
    const { error } = await laptop.json('peer', 'add', 'server', '--node', node.name, '--plain');
    expect(error).toMatchObject({ code: 'node-not-yours', message: expect.stringContaining('is tagged') as string });
  });

  test('a device with which this machine is shared has no name here, and pairs by its address', async () => {
    const server = await network.machineInside('server');
    const guest = await network.machineInside('guest');
    const line = pastedLine(
      (await guest.run(['peer', 'add', 'server', '--node', server.node.name, '--direct'])).stdout,
    );
    guest.node.makeSharee();
    await expect.poll(() => server.node.viewOf(guest.node)).toMatchObject({ DNSName: '' });
    expect((await server.run(line)).stderr).toContain(`address: ${guest.node.address}`);

    const answer = await server.run(line.with(line.indexOf('--node') + 1, guest.node.address));
    await server.watch();
    await must(guest, ...pastedLine(answer.stdout));
    const sent = await guest.json('send', '--note', 'hello', '--wait');
    expect(await server.json('show', sent.transferId)).toMatchObject({ peer: 'guest', identity: 'proven' });
    expect(await server.json('peer', ...line.slice(1))).toMatchObject({ status: 0, node: guest.node.address });
  });

  test('a fingerprint is confirmed in a terminal, and a wrong name keeps sends queued until it is mended', async () => {
    const laptop = await network.machineInside('laptop');
    const server = await network.machineInside('server');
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
