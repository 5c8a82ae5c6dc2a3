import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { chmodSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { follow, scratch, uploadOf } from '../src/core/transport/testing/scratch';
import { waitUntil } from './support/lifetime';
import { available } from './support/needs';
import { throttleForTest } from './support/network';
import { expectArrived, inbox, on, route, send, startDeskAndServer } from './support/taildrop';
import { startTailnet, type Tailnet, type TailnetNode } from './support/tailnet';

const MiB = 2 ** 20;

describe.skipIf(!available('tailnet'))('Taildrop on a real tailnet', () => {
  let tailnet: Tailnet;
  let desk: TailnetNode;
  let server: TailnetNode;

  beforeAll(async () => {
    ({ tailnet, desk, server } = await startDeskAndServer());
  }, 600_000);
  afterAll(() => tailnet.close());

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
    await throttleForTest(tailnet, '4mbit');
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
    await throttleForTest(tailnet, '20mbit');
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
    // Repeated, since a node that has just come up may still replace the connection on which it is told.
    const faultOnceDisabled = () => {
      node.disableTaildrop();
      return fault();
    };
    await expect.poll(faultOnceDisabled).toMatchObject({ kind: 'misuse', code: 'taildrop-off' });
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
});
