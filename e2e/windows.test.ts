import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, renameSync } from 'node:fs';
import path from 'node:path';
import { afterAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { pairDirectly, startInsideTailnet } from './support/direct';
import { connectAgent } from './support/mcp';
import { available } from './support/needs';
import { startTailnet, type Tailnet, type TailnetNode } from './support/tailnet';
import { must, pair, type Side, startSide, treeOf } from './support/waybill';
import { PIPE, PROFILE, startWindows } from './support/windows';

/** The Windows computer that the tests share, until a crash of Wine itself calls for a new one and another try. */
let booted: { hasCrashed: () => boolean } | undefined;
const retry = { count: 3, condition: () => booted?.hasCrashed() ?? false };

describe.skipIf(!available('wine'))('a Windows side, under Wine', { timeout: 240_000, retry }, () => {
  let tailnet: Tailnet;
  let desk: TailnetNode;
  let server: TailnetNode;
  let windows: Awaited<ReturnType<typeof startWindows>>;
  let linux: Side;

  async function shutDown() {
    if (!booted) return;
    await Promise.all([windows.close(), linux.close()]);
    await tailnet.close();
  }

  beforeEach(async () => {
    if (booted && !booted.hasCrashed()) return;
    await shutDown();
    tailnet = await startTailnet();
    [desk, server] = [await tailnet.addNode('desk'), await tailnet.addNode('server')];
    windows = await startWindows(tailnet, desk, 'codex');
    linux = await startSide('hermes', { socket: server.socket });
    booted = windows;
    await must(windows, 'init', '--name', 'codex');
    await pair(windows, linux);
  }, 900_000);
  afterAll(shutDown);

  function project(side: Pick<Side, 'write' | 'root'>, name: string, size = 1000) {
    side.write(`${name}/계획.md`, `# ${name}`);
    side.write(`${name}/그림/표지.png`, randomBytes(size));
    return treeOf(path.join(side.root, name));
  }

  async function receivedOnWindows(name: string) {
    const { received, problems } = await windows.json<'receive'>('receive');
    expect([problems, received]).toMatchObject([[], [{ identity: 'proven' }]]);
    expect(received[0]?.payloadDir).toContain(`${PROFILE}\\Waybill\\inbox\\`);
    // Wine keeps the mark on a downloaded file as a file beside it.
    const entries = Object.entries(treeOf(path.join(windows.onDisk(received[0]?.payloadDir ?? ''), name)));
    const files = entries.filter(([file]) => !file.endsWith(':Zone.Identifier'));
    expect(entries).toHaveLength(files.length * 2);
    return Object.fromEntries(files);
  }

  test('asks its questions at the console when it is packaged, and so has no standard input', async () => {
    // Nothing listens there, so getting that far shows that the token was read.
    const connect = 'telegram connect --api-root http://127.0.0.1:9';
    const screen = await windows.typeIntoPackaged(connect, 'shown):', '123:typed-token');
    expect(screen).toMatch(/ECONNREFUSED.*Exited/);
    expect(screen).not.toContain('typed-token');
  });

  test('pairs with a Linux side, although the pipe refuses Node', async () => {
    expect(await windows.json<'doctor'>('doctor')).toMatchObject({ ok: true });
    expect((await linux.json<'peers'>('peer', 'list')).peers).toMatchObject([{ name: 'codex', pairing: 'done' }]);
    expect(windows.pipeCalls().filter((call) => call.startsWith('refused'))).toEqual([]);

    const call = `require('http').get({ socketPath: ${JSON.stringify(PIPE)} }, (answer) => {
      console.log(process.platform, answer.statusCode);
      process.exit();
    })`;
    expect(await windows.evaluate(call)).toBe('win32 401');
  });

  test('sends a folder, and hears that it was verified', async () => {
    const files = project(windows, '보낼 것', 20 * 2 ** 20);
    const { transferId, state } = await windows.json('send', `${PROFILE}\\보낼 것`);
    expect(state).toBe('handedOff');
    const { received } = await linux.json<'receive'>('receive');
    expect(received).toMatchObject([{ transferId, identity: 'proven' }]);
    expect(isSameTree(treeOf(path.join(received[0]?.payloadDir ?? '', '보낼 것')), files)).toBe(true);
    expect(await windows.json('wait', transferId)).toMatchObject({ state: 'verified' });
  });

  test('receives a folder that Tailscale’s app moved to Downloads', async () => {
    const files = project(linux, '받은 것');
    await must(linux, 'send', '받은 것');
    await desk.cli('file', 'get', windows.downloads);
    expect(readdirSync(windows.downloads)).toHaveLength(1);
    expect(await receivedOnWindows('받은 것')).toEqual(files);
    expect(readdirSync(windows.downloads)).toEqual([]);
  });

  test('receives a folder from Taildrop’s inbox, and leaves a stranger’s file there', async () => {
    const files = project(linux, '큰 것', 20 * 2 ** 20);
    await must(linux, 'send', '큰 것');
    await server.cli('file', 'cp', linux.write('photo.jpg', 'a photo'), 'desk:');
    expect(isSameTree(await receivedOnWindows('큰 것'), files)).toBe(true);
    const left = path.join(linux.root, 'left');
    mkdirSync(left);
    await desk.cli('file', 'get', left);
    expect(readdirSync(left)).toEqual(['photo.jpg']);
  });

  test('queues for an absent peer, delivers on its return, and hears the ack arrive', async () => {
    await server.stop();
    const { transferId, state, status } = await windows.json('send', '--note', '돌아오면 읽어 줘');
    expect([state, status]).toEqual(['queued', 3]);
    const watcher = await windows.watch();
    onTestFinished(watcher.stop);
    await expect.poll(() => windows.pipeCalls().join()).toContain('watch-ipn-bus');
    await server.start();
    const arrived = async () => (await linux.json<'receive'>('receive')).unread;
    await expect
      .poll(arrived, { timeout: 120_000, interval: 500 })
      .toContainEqual(expect.objectContaining({ transferId }));
    await expect.poll(() => JSON.stringify(watcher.events), { timeout: 120_000 }).toContain('"verified"');
    expect(await windows.json('show', transferId)).toMatchObject({ state: 'verified' });
  });

  test('answers an agent over MCP', async () => {
    const agent = await connectAgent(windows, { command: windows.program, args: ['mcp'] });
    onTestFinished(() => agent.client.close());
    windows.write('문서/메모.txt', '메모');
    const { transferId, isError } = await agent.use('send', { paths: [`${PROFILE}\\문서\\메모.txt`] });
    expect(isError).toBeFalsy();
    expect((await linux.json<'receive'>('receive')).received).toMatchObject([{ transferId }]);
  });

  test('expands wildcards, and names a backslash that swallowed a quote', async () => {
    for (const file of ['a.md', '나.MD', 'c.txt']) windows.write(`글/${file}`, file);
    expect((await windows.json('send', '글\\*.md')).files).toMatchObject([{ path: 'a.md' }, { path: '나.MD' }]);
    expect(await windows.json('send', '글" --to hermes')).toMatchObject({ error: { code: 'quote-in-path' } });
  });

  test('takes over the settings and the key that 0.1 kept in AppData', async () => {
    const [config, old] = ['.config/waybill', 'AppData/Roaming/waybill/Config'].map((dir) =>
      path.join(windows.root, dir),
    ) as [string, string];
    const before = await windows.json<'peers'>('peer', 'list');
    const secrets = treeOf(path.join(config, 'secrets'));
    mkdirSync(path.dirname(old), { recursive: true });
    renameSync(config, old);
    expect(await windows.json<'peers'>('peer', 'list')).toEqual(before);
    expect(treeOf(path.join(config, 'secrets'))).toEqual(secrets);
    expect(existsSync(path.join(old, 'secrets/key.pem'))).toBe(false);
  });

  describe('with a tagged server as a direct peer', () => {
    let made = 0;
    let cloud: Awaited<ReturnType<typeof startInsideTailnet>>;
    beforeEach(async () => {
      cloud = await startInsideTailnet('cloud', await tailnet.addNode(`cloud-${++made}`, { tagged: true }), 20_001);
      onTestFinished(async () => {
        await cloud.close();
        await cloud.node.stop();
        if (!windows.hasCrashed()) await windows.run(['peer', 'remove', 'cloud']);
      });
      await pairDirectly(windows, cloud);
    }, 240_000);

    const problemOn = async (side: Side, name: string) =>
      (await side.json<'peers'>('peer', 'list')).peers.find((peer) => peer.name === name)?.problem?.code;

    test('dials through tailscale.exe, and collects the reply over its own connection', async () => {
      await desk.cli('set', '--shields-up');
      onTestFinished(async () => {
        await desk.cli('set', '--shields-up=false');
      });
      expect(await problemOn(windows, 'cloud')).toBe('direct-closed');
      onTestFinished((await cloud.watch()).stop);

      const files = project(windows, '직접', 4 * 2 ** 20);
      const sent = await windows.json('send', '직접', '--to', 'cloud', '--wait');
      expect(sent).toMatchObject({ status: 0, state: 'verified' });
      expect(isSameTree(treeOf(path.join(cloud.home, 'inbox', sent.transferId, 'payload/직접')), files)).toBe(true);

      const answer = project(cloud, '답', 4 * 2 ** 20);
      const reply = await cloud.json('reply', sent.transferId, '답');
      expect(reply).toMatchObject({ state: 'queued' });
      expect(isSameTree(await receivedOnWindows('답'), answer)).toBe(true);
      await expect.poll(() => cloud.json('show', reply.transferId)).toMatchObject({ state: 'verified' });
    });

    test('listens, and asks tailscale.exe who is calling', async () => {
      await cloud.node.cli('set', '--shields-up');
      expect(await problemOn(windows, 'cloud')).toBe('direct-blocked');
      onTestFinished((await windows.watch()).stop);
      const sent = await cloud.json('send', '--note', '들려?', '--wait');
      expect(sent).toMatchObject({ status: 0, state: 'verified' });
      expect(await windows.json('show', sent.transferId)).toMatchObject({ note: '들려?', identity: 'proven' });
      expect(windows.pipeCalls().join()).toContain('/whois');
    });
  });
});

/** The matchers compare buffers byte by byte, which takes minutes for megabytes. */
function isSameTree(one: Record<string, Buffer>, other: Record<string, Buffer>): boolean {
  const names = Object.keys({ ...one, ...other });
  return names.every((name) => other[name] && one[name]?.equals(other[name]));
}
