import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { invoke } from '../src/core/api';
import { createEngine } from '../src/core/create-engine';
import { directHome } from '../src/core/peers/direct';
import { openDirect } from '../src/core/transport/direct';
import { connectTailscale } from '../src/core/transport/tailscale/tailscale';
import { putProgram } from '../src/core/transport/testing/scratch';
import { type DirectSide, pairDirectly, startAsOrdinaryUser } from './support/direct';
import { available } from './support/needs';
import { useTailnet } from './support/network';
import { must } from './support/waybill';

describe.skipIf(!available('tailnet'))('the direct route where Tailscale differs', { timeout: 180_000 }, () => {
  const network = useTailnet();

  /** The side's own engine, as under WSL: with no socket, and the real command in the place of `tailscale.exe`. */
  function underWsl({ root, env, node }: DirectSide) {
    const command = network.command([node.tailscale, `--socket=${node.socket}`]);
    putProgram(path.join(root, 'mnt/c/Program Files/Tailscale/tailscale.exe'), `exec ${command.join(' ')} "$@"`);
    const tailscale = connectTailscale({}, { system: 'wsl', env: { PATH: process.env.PATH }, root });
    const engine = { ...createEngine(env), tailscale };
    onTestFinished(engine.scheduler.stop);
    const direct = openDirect(directHome(engine), engine.scheduler);
    return { ...engine, direct, transports: { ...engine.transports, direct } };
  }

  test('works both ways through `tailscale nc`, and tells its failures apart', async () => {
    const laptop = await network.machineInside('laptop');
    const server = await network.machineInside('server', { tagged: true });
    await pairDirectly(laptop, server);
    const wsl = underWsl(laptop);
    const problem = async () => (await invoke(wsl, 'peers', {}, {})).peers[0]?.problem?.code;
    expect(await problem()).toBe('direct-closed');
    await server.watch();
    await expect.poll(problem).toBeUndefined();

    const content = randomBytes(8 * 2 ** 20);
    const { transferId } = await invoke(wsl, 'send', { paths: [laptop.write('model.bin', content)] }, {});
    expect(await invoke(wsl, 'wait', { id: transferId, for: 'verified' }, {})).toMatchObject({ state: 'verified' });
    expect(await server.json('send', server.write('back.bin', content))).toHaveProperty('transferId');
    const { unread } = await invoke(wsl, 'receive', {}, {});
    expect(readFileSync(path.join(unread[0]?.payloadDir ?? '', 'back.bin')).equals(content)).toBe(true);

    const address = (await server.node.cli('ip', '-4')).trim();
    const whois = (from: string) => wsl.tailscale.withDaemon((daemon) => daemon.whois(from));
    expect(await whois(`${address}:1234`)).toEqual({ node: server.node.name, nodeId: server.node.id });
    expect(await whois('127.0.0.1:1234')).toBeUndefined();
    await server.node.cli('set', '--shields-up');
    expect(await problem()).toBe('direct-blocked');
  });

  test('needs no operator rights on either side', async () => {
    async function ordinary(name: string, port: string, tagged: boolean) {
      const node = await network.node(name, { tagged });
      const side = await startAsOrdinaryUser(network, name, node);
      onTestFinished(side.close);
      await must(side, 'config', 'directPort', port);
      return { ...side, node };
    }
    const laptop = await ordinary('laptop', '21001', false);
    const server = await ordinary('server', '21002', true);
    const codesOnLaptop = async () => (await laptop.json<'doctor'>('doctor')).problems.map(({ code }) => code);
    expect(await codesOnLaptop()).toContain('not-operator');
    await laptop.node.cli('set', '--shields-up');
    await pairDirectly(laptop, server);
    const watcher = await server.watch();

    const sent = await laptop.json('send', laptop.write('plan.md', '# Plan'), '--wait');
    expect(sent).toMatchObject({ status: 0, state: 'verified' });
    await server.run(['reply', sent.transferId, '--note', 'Looks good']);
    const received = await laptop.json<'receive'>('receive');
    expect(received).toMatchObject({ status: 0, received: [{ note: 'Looks good' }], problems: [] });
    expect(await codesOnLaptop()).toEqual([]);
    expect(JSON.stringify(watcher.events)).not.toContain('not-operator');

    await must(laptop, 'config', 'directPort', '443');
    expect(await codesOnLaptop()).toEqual(['direct-port-taken']);
  });

  test('is chosen when the admin has turned Taildrop off', async () => {
    // The desk hears no more news once Taildrop is off, so it is made last, and so stopped first.
    const nas = await network.machineInside('nas');
    const desk = await network.machineInside('desk');
    desk.node.disableTaildrop();
    await expect.poll(() => desk.json<'doctor'>('doctor')).toHaveProperty('problems.0.code', 'taildrop-off');
    await pairDirectly(desk, nas);
    await nas.watch();
    expect(await desk.json('send', '--note', 'hello', '--wait')).toMatchObject({ state: 'verified' });
    expect(await desk.json<'doctor'>('doctor')).toMatchObject({ ok: true });
  });
});
