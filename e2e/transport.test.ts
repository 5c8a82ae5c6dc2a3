import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { chmodSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { taildropSource } from '../src/core/transport/taildrop/source';
import { taildropTransport } from '../src/core/transport/taildrop/transport';
import { connectTailscale, type Tailscale } from '../src/core/transport/tailscale/tailscale';
import { follow, put, putProgram, scratch, uploadOf } from '../src/core/transport/testing/scratch';
import type { Upload } from '../src/core/transport/transport';
import { waitUntil } from './support/lifetime';
import { available } from './support/needs';
import { startTailnet, type Tailnet, type TailnetNode } from './support/tailnet';

const MiB = 2 ** 20;

const on = (node: TailnetNode, env = {}) => connectTailscale({ WAYBILL_TAILSCALE_SOCKET: node.socket, ...env });
const inbox = (node: TailnetNode) => taildropSource(on(node));
const route = (from: Tailscale, node: string, nodeId?: string) => taildropTransport(from).route({ node, nodeId });
const send = async (from: Tailscale, to: TailnetNode, upload: Upload) => (await route(from, to.name)).deliver(upload);

async function expectArrived(node: TailnetNode, { name, file }: Upload) {
  const arrival = (await inbox(node).list()).find((each) => each.name === name);
  const copy = path.join(scratch(), 'copy');
  expect(await arrival?.copyTo(copy)).toBe(true);
  expect(readFileSync(copy).equals(readFileSync(file))).toBe(true);
  await arrival?.remove();
}

describe.skipIf(!available('tailnet'))('Taildrop on a real tailnet', () => {
  let tailnet: Tailnet;
  let desk: TailnetNode;
  let server: TailnetNode;

  beforeAll(async () => {
    tailnet = await startTailnet();
    desk = await tailnet.addNode('desk');
    server = await tailnet.addNode('server');
  }, 600_000);
  afterAll(() => tailnet.close());

  async function throttle(rate: string) {
    await tailnet.throttle(rate);
    onTestFinished(() => tailnet.throttle(undefined));
  }

  test.each([0, 1000, MiB, 9 * MiB + 1])('%i bytes arrive unchanged', async (size) => {
    const upload = uploadOf(randomBytes(size));
    let progress = 0;
    await send(on(desk), server, { ...upload, onProgress: (bytes) => (progress = bytes) });
    expect(progress).toBe(size);
    await expectArrived(server, upload);
    expect(await inbox(server).list()).toEqual([]);
  });

  test('a file that someone else collected first is no error', async () => {
    await send(on(desk), server, uploadOf('x'));
    const [arrival] = await inbox(server).list();
    await server.cli('file', 'get', scratch());
    expect(await arrival?.copyTo(path.join(scratch(), 'copy'))).toBe(false);
    await arrival?.remove();
  });

  test('a foreign file stays where it is, and causes no stream of hints', async () => {
    await send(on(desk), server, uploadOf('a photo', 'holiday.jpg'));
    const seen = follow(inbox(server));
    await expect.poll(() => seen.hints).toBeGreaterThan(0);

    // Each upload of our own brings notices that say a file waits.
    for (const reply of Array.from({ length: 6 }, () => uploadOf('reply'))) {
      await send(on(server), desk, reply);
      await expectArrived(desk, reply);
    }
    await sleep(1000);
    expect(seen.hints).toBeLessThan(5);
    expect(seen.names).toEqual(new Set(['holiday.jpg']));

    const upload = uploadOf('x');
    await send(on(desk), server, upload);
    await expect.poll(() => seen.names).toContain(upload.name);
    await expectArrived(server, upload);
    const downloads = scratch();
    await server.cli('file', 'get', downloads);
    expect(readFileSync(path.join(downloads, 'holiday.jpg'), 'utf8')).toBe('a photo');
  });

  test('a name is found in any case or in full, and a wrong one brings the near ones', async () => {
    const node = { node: 'server', nodeId: server.id };
    expect(await route(on(desk), 'SERVER')).toMatchObject({ node });
    expect(await route(on(desk), 'server.waybill.test.')).toMatchObject({ node });
    await expect(route(on(desk), 'sever')).rejects.toMatchObject({
      code: 'node-unknown',
      advice: { params: { near: 'server' } },
    });
    await expect(route(on(desk), 'desk')).rejects.toMatchObject({ kind: 'misuse', code: 'node-is-self' });
  });

  test('a renamed node is found by its ID, and a lost ID never falls back to the name', async () => {
    const laptop = await tailnet.addNode('laptop');
    await laptop.rename('notebook');
    const node = { node: 'notebook', nodeId: laptop.id };
    expect(await route(on(desk), 'laptop', laptop.id)).toMatchObject({ node });
    expect(await on(laptop).self()).toEqual(node);
    await expect(route(on(desk), 'server', 'nGone')).rejects.toMatchObject({ kind: 'notYet', code: 'node-gone' });
    await laptop.stop();
  });

  test('an offline peer fails at once, and its return is hinted on both sides', async () => {
    const laptop = await tailnet.addNode('sleeper');
    const there = follow(inbox(laptop));
    await laptop.stop();
    await expect(route(on(desk), 'sleeper')).rejects.toMatchObject({ kind: 'notYet', code: 'peer-offline' });
    expect(await on(desk).machines()).toContainEqual(
      expect.objectContaining({ node: 'sleeper', nodeId: laptop.id, os: 'linux', online: false }),
    );
    await expect(inbox(laptop).list()).rejects.toMatchObject({ kind: 'notYet', code: 'tailscale-stopped' });

    const here = follow(inbox(desk));
    await expect.poll(() => here.hints).toBeGreaterThan(0);
    const before = here.hints;
    await laptop.start();
    await expect.poll(() => here.hints).toBeGreaterThan(before);
    const upload = uploadOf('x');
    await send(on(desk), laptop, upload);
    await expect.poll(() => there.names).toContain(upload.name);
    await laptop.stop();
  });

  test.each([1000, 9 * MiB])('%i bytes to a peer that looks online but is silent time out', async (size) => {
    server.freeze(true);
    onTestFinished(() => server.freeze(false));
    const sending = send(on(desk, { WAYBILL_STALL_SECONDS: '1' }), server, uploadOf(randomBytes(size), 'stalled'));
    await expect(sending).rejects.toMatchObject({ kind: 'notYet', code: 'upload-stalled' });
  });

  test('a slow link is no stall, although the daemon swallows the file at once', async () => {
    await throttle('4mbit');
    const upload = uploadOf(randomBytes(4 * MiB));
    await send(on(desk, { WAYBILL_STALL_SECONDS: '3' }), server, upload);
    await expectArrived(server, upload);
  });

  test.each([false, true])('a cancelled upload resumes (the receiver restarts: %s)', async (restart) => {
    const receiver = await tailnet.addNode(`receiver-${String(restart)}`);
    const upload = uploadOf(randomBytes(64 * MiB));
    const cancel = new AbortController();
    const onProgress = (bytes: number) => (bytes >= 48 * MiB ? cancel.abort() : undefined);
    await expect(send(on(desk), receiver, { ...upload, onProgress, signal: cancel.signal })).rejects.toThrow(/aborted/);
    await waitUntil('what the daemon had buffered has drained', async () => {
      const sent = await desk.txBytesTo(receiver);
      await sleep(1000);
      return sent === (await desk.txBytesTo(receiver));
    });
    if (restart) await receiver.stop().then(receiver.start);

    const before = await desk.txBytesTo(receiver);
    await send(on(desk), receiver, upload);
    expect((await desk.txBytesTo(receiver)) - before).toBeLessThan(40 * MiB);
    await expectArrived(receiver, upload);
    await receiver.stop();
  });

  test('a name that an earlier attempt keeps busy is passed over for a copy’s', async () => {
    const receiver = await tailnet.addNode('busy');
    const upload = uploadOf(randomBytes(32 * MiB));
    const cancel = new AbortController();
    await throttle('20mbit');
    const first = send(on(desk), receiver, { ...upload, signal: cancel.signal }).catch(() => undefined);
    await expect.poll(() => desk.txBytesTo(receiver)).toBeGreaterThan(MiB);
    await send(on(desk, { WAYBILL_STALL_SECONDS: '2' }), receiver, uploadOf('x', upload.name));
    expect(await inbox(receiver).list()).toMatchObject([{ name: upload.name.replace('.zip', ' (1).zip'), size: 1 }]);
    cancel.abort();
    await Promise.all([first, receiver.stop()]);
  });

  test('a tagged node is never worth waiting for, online or not', async () => {
    const tagged = await tailnet.addNode('tagged', { tagged: true });
    await expect(route(on(tagged), 'desk')).rejects.toThrow('This machine is tagged');
    for (const change of [tagged.start, tagged.stop]) {
      await change();
      await expect(route(on(desk), 'tagged')).rejects.toMatchObject({ kind: 'misuse', code: 'node-not-yours' });
    }
    const unavailable = (await on(desk).machines()).filter((machine) => machine.unavailable);
    expect(unavailable).toMatchObject([{ node: 'tagged', unavailable: { code: 'node-not-yours' } }]);
  });

  test('a peer with Taildrop off refuses, however large the file', async () => {
    const nas = await tailnet.addNode('nas', { refusesFiles: true });
    for (const size of [1000, 32 * MiB]) {
      const sending = send(on(desk), nas, uploadOf(randomBytes(size)));
      await expect(sending).rejects.toMatchObject({ kind: 'refused', code: 'peer-refuses' });
    }
    await nas.stop();
  });

  test('each fault of the local set-up is named', async () => {
    const node = await tailnet.addNode('faulty');
    const fault = () =>
      on(node)
        .check()
        .catch((error: unknown) => error);
    expect(await fault()).toBeUndefined();
    await node.cli('down');
    expect(await fault()).toMatchObject({ kind: 'notYet', code: 'tailscale-stopped' });
    await node.cli('up');
    node.disableTaildrop();
    await expect.poll(fault).toMatchObject({ kind: 'misuse', code: 'taildrop-off' });
    await node.cli('logout');
    await expect.poll(fault).toMatchObject({ kind: 'notYet', code: 'tailscale-logged-out' });
    await expect(inbox(node).list()).rejects.toMatchObject({ code: 'tailscale-logged-out' });
    await node.stop();
  });

  test('a call to a daemon that hangs times out, while a quiet watch stays connected', async () => {
    const alone = await startTailnet();
    onTestFinished(alone.close);
    const node = await alone.addNode('hung');
    const seen = follow(inbox(node));
    await expect.poll(() => seen.hints).toBe(1);
    node.freeze(true);
    await expect(on(node).check()).rejects.toThrow('Tailscale does not answer.');
    node.freeze(false);
    await sleep(1500);
    expect(seen.hints).toBe(1);
  });

  test('a user who is not the operator is told so, by every call that needs one', async () => {
    const upload = uploadOf(randomBytes(4 * MiB));
    chmodSync(path.dirname(upload.file), 0o755);
    const outfile = path.join(scratch(), 'as-user.cjs');
    const contents = `
      import { connectTailscale } from './src/core/transport/tailscale/tailscale';
      import { createSources, createTransports } from './src/core/transport';
      process.setuid(12345);
      const tailscale = connectTailscale(process.env);
      const send = createTransports(tailscale).taildrop.route({ node: 'server' })
        .then((route) => route.deliver(${JSON.stringify(upload)}));
      Promise.allSettled([tailscale.check(), createSources(tailscale, [])[0].list(), send])
        .then((results) => console.log(results.map(({ reason }) => reason?.code).join()));`;
    await build({ stdin: { contents, resolveDir: '.' }, outfile, bundle: true, platform: 'node' });
    const env = { WAYBILL_TAILSCALE_SOCKET: desk.socket };
    const { stdout } = await promisify(execFile)(process.execPath, [outfile], { env });
    expect(stdout.trim()).toBe('not-operator,not-operator,not-operator');
  });

  test('each finished arrival is announced once, to every listener', async () => {
    const tailscale = on(server);
    const heard: (string | undefined)[][] = [[], []];
    let hints = 0;
    for (const names of heard) {
      onTestFinished(tailscale.watch((arrived) => (hints++, names.push(...arrived.map(({ name }) => name)))));
    }
    await expect.poll(() => hints).toBeGreaterThan(2);
    for (const name of ['사진 1.jpg', 'b.txt']) await send(on(desk), server, uploadOf('bytes', name));
    await expect.poll(() => heard).toEqual([0, 1].map(() => ['사진 1.jpg', 'b.txt']));
    await server.cli('file', 'get', scratch());
  });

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

  describe('through the command, as on Windows and under WSL', () => {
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
      await throttle('80mbit');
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
});
