import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { taildropSource } from '../src/core/transport/taildrop/source';
import { connectTailscale } from '../src/core/transport/tailscale/tailscale';
import { APP_CHECK_MS } from '../src/core/transport/tailscale/windows-app';
import { follow, put, putProgram, scratch, uploadOf } from '../src/core/transport/testing/scratch';
import { waitUntil } from './support/lifetime';
import { runInside } from './support/namespace';
import { available } from './support/needs';
import { throttleForTest } from './support/network';
import { expectArrived, on, route, send, startDeskAndServer } from './support/taildrop';
import type { Tailnet, TailnetNode } from './support/tailnet';

const MiB = 2 ** 20;

describe.skipIf(!available('tailnet'))('Taildrop through Tailscale’s command, as on Windows and under WSL', () => {
  let tailnet: Tailnet;
  let desk: TailnetNode;
  let server: TailnetNode;

  beforeAll(async () => {
    ({ tailnet, desk, server } = await startDeskAndServer());
  }, 600_000);
  afterAll(() => tailnet.close());

  /** The Linux build of Tailscale's command, where WSL would find Windows'. `before` is a line of shell to run first. */
  function underWsl(node: TailnetNode, before = '') {
    const root = scratch();
    const log = put(path.join(root, 'started'), '');
    const command = tailnet.command([path.join(node.socket, '../../tailscale'), `--socket=${node.socket}`]);
    const script = `echo "$*" >> ${log}\n${before}\nexec ${command.join(' ')} "$@"`;
    putProgram(path.join(root, 'mnt/c/Program Files/Tailscale/tailscale.exe'), script);
    const wsl = connectTailscale({}, { system: 'wsl', env: { PATH: process.env.PATH }, root });
    return { wsl, root, started: () => readFileSync(log, 'utf8').split('\n').slice(0, -1) };
  }

  test('machines and refusals are as the LocalAPI gives them', async () => {
    const { wsl } = underWsl(desk);
    expect(await wsl.machines()).toEqual(await on(desk).machines());
    const nas = await tailnet.addNode('wsl-nas', { refusesFiles: true });
    await expect(send(wsl, nas, uploadOf('x'))).rejects.toMatchObject({ code: 'peer-refuses' });
    await nas.stop();
  });

  test('an upload goes by its path, tells its progress, and resumes after a cancel', async () => {
    const { wsl, started } = underWsl(desk);
    const upload = uploadOf(randomBytes(48 * MiB));
    const cancel = new AbortController();
    await throttleForTest(tailnet, '80mbit');
    const onProgress = (bytes: number) => (bytes >= 24 * MiB ? cancel.abort() : undefined);
    await expect(send(wsl, server, { ...upload, onProgress, signal: cancel.signal })).rejects.toThrow(/aborted/);
    await tailnet.throttle(undefined);
    const before = await desk.txBytesTo(server);
    await send(wsl, server, upload);
    expect((await desk.txBytesTo(server)) - before).toBeLessThan(40 * MiB);
    expect(started().join()).toContain(`--name ${upload.name} ${upload.file}`);
    await expectArrived(server, upload);
  });

  test('if Windows can’t open the file, an envelope is piped and any other file is not', async () => {
    const { wsl, root } = underWsl(desk);
    putProgram(path.join(root, 'usr/bin/wslpath'), 'echo /out/of/reach');
    const upload = uploadOf(randomBytes(3 * MiB));
    await send(wsl, server, upload);
    await expectArrived(server, upload);
    await expect(send(wsl, server, uploadOf('x', 'photo.jpg'))).rejects.toThrow('open /out/of/reach');
  });

  test('arrivals and a peer’s return are heard, and looking while nothing happens starts no process', async () => {
    const laptop = await tailnet.addNode('wsl-laptop');
    await laptop.stop();
    const { wsl, started } = underWsl(server);
    const seen = follow(taildropSource(wsl));
    const upload = uploadOf(randomBytes(3 * MiB));
    await expect.poll(() => seen.hints).toBeGreaterThan(0);
    await send(on(desk), server, upload);
    await expect.poll(() => seen.names).toContain(upload.name);
    const [arrival] = await taildropSource(wsl).list();
    const copy = path.join(scratch(), 'copy');
    expect(await arrival?.copyTo(copy)).toBe(true);
    expect(readFileSync(copy).equals(readFileSync(upload.file))).toBe(true);
    await arrival?.remove();
    expect([await taildropSource(wsl).list(), await arrival?.copyTo(copy)]).toEqual([[], false]);

    async function processesForTenLooks() {
      const before = started().length;
      for (let look = 0; look < 10; look++) {
        await taildropSource(wsl).list();
        await expect(route(wsl, laptop.name)).rejects.toMatchObject({ code: 'peer-offline' });
      }
      return started().length - before;
    }
    await expect.poll(processesForTenLooks).toBe(0);
    const hints = seen.hints;
    await laptop.start();
    await expect.poll(() => seen.hints).toBeGreaterThan(hints);
    await expect.poll(() => route(wsl, laptop.name)).toMatchObject({ node: { nodeId: laptop.id } });
    await laptop.stop();
  });

  test('sending works with a command that has lost `debug localapi`', async () => {
    const { wsl } = underWsl(desk, '[ "$1" = debug ] && set -- debug gone');
    await wsl.check();
    expect(await taildropSource(wsl).list()).toEqual([]);
    const upload = uploadOf(randomBytes(9 * MiB));
    await send(wsl, server, upload);
    await expectArrived(server, upload);
  });

  test('a peer is asked whether it takes files, and gets none', async () => {
    const nas = await tailnet.addNode('probed-nas', { refusesFiles: true });
    for (const from of [on(desk), underWsl(desk).wsl]) {
      await (await route(from, server.name)).probe?.();
      await expect((await route(from, nas.name)).probe?.()).rejects.toMatchObject({ code: 'peer-refuses' });
    }
    expect(await taildropSource(on(server)).list()).toEqual([]);
    await nas.stop();
  });

  test.each([
    ['lets go of the daemon once its app has exited, until it is opened again', false],
    ['stays with a daemon that runs unattended', true],
  ])('a watcher %s', async (_, unattended) => {
    const { wsl, root, started } = underWsl(desk, `[ "$2" = prefs ] && exec echo '{"ForceDaemon": ${unattended}}'`);
    const processes = put(path.join(root, 'processes'), '');
    const setApp = (isOpen: boolean) =>
      put(
        processes,
        `"tasklist.exe","1"\r\n"tailscaled.exe","3"\r\n"tailscale.exe","4"\r\n${isOpen ? '"tailscale-ipn.exe","2"' : ''}`,
      );
    putProgram(path.join(root, 'mnt/c/Windows/System32/tasklist.exe'), `cat ${processes}`);
    const openRequests = async () => (await runInside(tailnet, 'ss', '-Hxp')).match(/"tailscale"/g)?.length ?? 0;
    vi.useFakeTimers({ toFake: ['Date', 'setInterval', 'clearInterval'], shouldAdvanceTime: true });
    onTestFinished(() => void vi.useRealTimers());
    setApp(true);
    onTestFinished(wsl.watch(() => undefined));
    await waitUntil('it listens', async () => (await openRequests()) === 1);

    setApp(false);
    vi.advanceTimersByTime(APP_CHECK_MS);
    await waitUntil('it has asked', () => Promise.resolve(started().includes('debug prefs')));
    await waitUntil('it has decided', async () => (await openRequests()) === (unattended ? 1 : 0));
    const before = started().length;
    const state = await wsl.check().then(() => 'It works', String);
    expect(state).toContain(unattended ? 'It works' : 'Open Tailscale from the Start menu');
    if (!unattended) expect(started()).toHaveLength(before);

    setApp(true);
    vi.advanceTimersByTime(APP_CHECK_MS);
    await waitUntil('it listens', async () => (await openRequests()) === 1);
    await wsl.check();
  });

  test('a stopped daemon is asked once, and an answer that we don’t know is quoted', async () => {
    const node = await tailnet.addNode('wsl-stopped');
    await node.stop();
    const { wsl, started } = underWsl(node);
    for (let look = 0; look < 3; look++) await expect(wsl.check()).rejects.toThrow('not running. Open Tailscale');
    expect(started()).toEqual(['status --json']);

    const said = 'failed to connect to local tailscaled (which appears to be running as x, pid 4). Got error: 401 No';
    await expect(underWsl(desk, `echo '${said}' >&2; exit 1`).wsl.check()).rejects.toThrow('Got error: 401 No');
  });
});
