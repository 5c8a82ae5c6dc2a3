import { execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { Duplex } from 'node:stream';
import { connect } from 'node:tls';
import { describe, expect, onTestFinished, test } from 'vitest';
import { buildEnvelope } from '../src/core/envelope/testing/build';
import { namesIn } from '../src/core/system/files';
import { type DirectSide, pairDirectly, pastedLine } from './support/direct';
import { available } from './support/needs';
import { useTailnet } from './support/network';
import { must, type Side } from './support/waybill';

const MiB = 2 ** 20;

const peersOf = (side: Side) => side.json<'peers'>('peer', 'list');
const stateOf = async (side: Side, id: string) => (await side.json('show', id)).state;
const codesOf = async (side: Side) => (await side.json<'doctor'>('doctor')).problems.map(({ code }) => code);
const payload = (side: Side, id: string, name: string) =>
  readFileSync(path.join(side.home, 'inbox', id, 'payload', name));
const expectPaired = (side: Side) =>
  expect
    .poll(async () => (await peersOf(side)).peers)
    .toMatchObject([{ via: 'direct', identity: 'proven', pairing: 'done' }]);

function spooledBytes(side: Side): number {
  const spool = path.join(side.home, '.work', 'direct');
  const sizes = namesIn(spool).map((name) => statSync(path.join(spool, name), { throwIfNoEntry: false })?.size ?? 0);
  return Math.max(0, ...sizes);
}

describe.skipIf(!available('tailnet'))('the direct route on a real tailnet', { timeout: 180_000 }, () => {
  const network = useTailnet();

  function run(...argv: string[]) {
    const [program, ...args] = network.command(argv);
    const child = spawn(program, args, { stdio: ['pipe', 'pipe', 'ignore'] });
    onTestFinished(() => void child.kill('SIGKILL'));
    return child;
  }

  function listenersOn({ port }: DirectSide): string[] {
    const [program, ...args] = network.command(['ss', '-Hltnp', `sport = :${port}`]);
    const lines = execFileSync(program, args, { encoding: 'utf8' }).matchAll(/(\S+):\d+ .*pid=(\d+)/g);
    return [...lines].map(([, address, pid]) => `${address} ${pid}`);
  }

  /** A tagged server, and a laptop that refuses every incoming connection. */
  async function laptopAndServer() {
    const laptop = await network.machineInside('laptop');
    const server = await network.machineInside('server', { tagged: true });
    await laptop.node.cli('set', '--shields-up');
    return { laptop, server };
  }

  /** Paired, with only the server's watcher running. */
  async function paired() {
    const { laptop, server } = await laptopAndServer();
    await pairDirectly(laptop, server);
    const watcher = await server.watch();
    await expect.poll(() => listenersOn(server)).toHaveLength(1);
    await expect
      .poll(async () => (await laptop.run(['receive']), peersOf(laptop)))
      .toMatchObject({ peers: [{ pairing: 'done' }] });
    return { laptop, server, watcher };
  }

  test('a tagged server pairs by pasted lines, and exchanges both ways with a laptop that it cannot reach', async () => {
    const { laptop, server } = await laptopAndServer();
    const { pid } = await server.watch();
    await must(server, 'receive').catch(() => undefined);
    expect(listenersOn(server)).toEqual([]);

    const first = await laptop.run(['peer', 'add', 'server', '--node', server.node.name]);
    expect(first.stdout).toContain('Taildrop can never reach');
    expect(pastedLine(first.stdout)).toContain((await peersOf(laptop)).self.fingerprint);
    const second = await server.run(pastedLine(first.stdout));
    await expect.poll(() => listenersOn(server)).toEqual([`127.0.0.1 ${pid}`]);
    await must(laptop, ...pastedLine(second.stdout));
    await expectPaired(laptop);

    const sent = await laptop.json('send', laptop.write('plan.md', '# Plan'), '--wait');
    expect(sent).toMatchObject({ status: 0, state: 'verified', identity: 'proven' });
    expect(payload(server, sent.transferId, 'plan.md').toString()).toBe('# Plan');
    await expectPaired(server);

    // With nothing running on the laptop, the reply has been handed to nobody.
    await must(server, 'read', sent.transferId);
    const reply = await server.json('reply', sent.transferId, '--note', 'Looks good');
    expect(reply).toMatchObject({ state: 'queued', problem: { code: 'direct-blocked' } });
    expect((await laptop.json<'receive'>('receive')).received).toMatchObject([
      { note: 'Looks good', identity: 'proven' },
    ]);
    expect(await stateOf(laptop, sent.transferId)).toBe('read');
    await expect.poll(() => stateOf(server, reply.transferId)).toBe('verified');

    const question = await laptop.json('send', '--note', 'And now?', '--wait');
    const answer = laptop.json('wait', question.transferId, '--for', 'reply');
    await server.run(['reply', question.transferId, '--note', 'Done']);
    expect(await answer).toMatchObject({ status: 0, note: 'Done' });

    await laptop.watch();
    await expect.poll(async () => (await peersOf(server)).peers).toMatchObject([{ online: true }]);
    const pushed = await server.json('send', server.write('log.txt', 'built'));
    expect([pushed.status, pushed.state]).toEqual([0, expect.stringMatching(/handedOff|verified/)]);
    await expect.poll(() => stateOf(server, pushed.transferId)).toBe('verified');
    expect([await codesOf(laptop), await codesOf(server)]).toEqual([[], []]);

    await must(server, 'peer', 'remove', 'laptop');
    await expect.poll(() => listenersOn(server)).toEqual([]);
  });

  test('a review and a round of changes come back over the laptop’s connection', async () => {
    const { laptop, server } = await paired();
    const project = path.dirname(laptop.write('app/main.ts', 'one'));
    const sent = await laptop.json('send', project, '--wait');
    await must(server, 'apply', sent.transferId, path.join(server.root, 'app'));
    server.write('app/main.ts', 'two');
    const changes = await server.json('reply', sent.transferId, path.join(server.root, 'app'), '--changes');
    await must(laptop, 'receive');
    await must(laptop, 'apply', changes.transferId, project);
    expect(readFileSync(path.join(project, 'main.ts'), 'utf8')).toBe('two');

    const review = laptop.json<'review'>('review', laptop.write('post.md', 'text'));
    const asked = async () => (await server.json<'list'>('list')).transfers.find(({ intent }) => intent === 'review');
    await expect.poll(asked).toBeDefined();
    await server.run(['reply', (await asked())?.transferId ?? '', '--verdict', 'clean']);
    expect(await review).toMatchObject({ status: 0 });
  });

  test('a pair made over Taildrop turns direct with no fingerprint', async () => {
    const desk = await network.machineInside('desk');
    const nas = await network.machineInside('nas');
    await Promise.all([desk.watch(), nas.watch()]);
    const both = [
      [desk, nas],
      [nas, desk],
    ] as const;
    for (const [side, other] of both) await must(side, 'peer', 'add', other.name, '--node', other.node.name);
    for (const [side] of both)
      await expect.poll(() => peersOf(side)).toMatchObject({ peers: [{ via: 'taildrop', pairing: 'done' }] });
    for (const [side, other] of both)
      await must(side, 'peer', 'add', other.name, '--direct', '--port', String(other.port));
    const { transferId } = await desk.json('send', '--note', 'hello', '--wait');
    const receipt = readFileSync(path.join(nas.home, 'inbox', transferId, 'receipt.json'), 'utf8');
    expect(receipt).toContain('direct:desk-to-nas');
  });

  describe.each(['to', 'from'] as const)('an upload %s the side that listens', (way) => {
    async function watching() {
      const { laptop, server, watcher } = await paired();
      const watchers = new Map([
        [server, watcher],
        [laptop, await laptop.watch()],
      ]);
      await expect.poll(async () => (await peersOf(server)).peers).toMatchObject([{ online: true }]);
      const [sender, receiver] = way === 'to' ? [laptop, server] : [server, laptop];
      const killWatcher = async (side: DirectSide) => {
        process.kill(watchers.get(side)?.pid ?? NaN, 'SIGKILL');
        watchers.set(side, await side.watch());
      };
      const content = randomBytes(48 * MiB);
      await network.throttle('200mbit');
      const before = await sender.node.txBytesTo(receiver.node);
      const sending = sender.spawn('send', sender.write('disk.img', content));
      // Bytes leave before the send is recorded, and until then a kill ends it for good.
      await expect
        .poll(() => namesIn(path.join(sender.home, 'outbox')), { interval: 10, timeout: 60_000 })
        .toHaveLength(1);
      const reach = (share: number) =>
        expect
          .poll(() => spooledBytes(receiver), { interval: 10, timeout: 90_000 })
          .toBeGreaterThan(content.length * share);
      /** Waits until it has arrived once and whole, and gives how many times its size crossed the network. */
      async function finished(): Promise<number> {
        const list = async (side: Side) => (await side.json<'list'>('list')).transfers;
        await expect
          .poll(() => list(sender), { timeout: 120_000, interval: 500 })
          .toMatchObject([{ state: 'verified' }]);
        const arrived = await list(receiver);
        expect(arrived).toMatchObject([{ state: 'unpacked', identity: 'proven' }]);
        expect(payload(receiver, arrived[0]?.transferId ?? '', 'disk.img').equals(content)).toBe(true);
        await expect.poll(() => spooledBytes(receiver)).toBe(0);
        return ((await sender.node.txBytesTo(receiver.node)) - before) / content.length;
      }
      return { sender, receiver, sending, killWatcher, reach, finished };
    }

    test('resumes without its first half when the receiver’s Tailscale is cut', async () => {
      const { receiver, reach, finished } = await watching();
      await reach(0.6);
      await receiver.node.stop();
      expect(spooledBytes(receiver)).toBeLessThan(48 * MiB);
      await receiver.node.start();
      // WireGuard and TLS add a tenth. Starting over would make it at least 1.7.
      expect(await finished()).toBeLessThan(1.4);
    });

    test('loses nothing to kills on either side', async () => {
      const { sender, receiver, sending, killWatcher, reach, finished } = await watching();
      await reach(0.15);
      sending.kill('SIGKILL');
      await killWatcher(sender);
      await reach(0.4);
      await killWatcher(receiver);
      await reach(0.65);
      await killWatcher(sender);
      await reach(0.95);
      await killWatcher(receiver);
      await finished();
    });
  });

  test('a third node, a local process and the peer’s node with another key can neither deliver nor fetch', async () => {
    const { laptop, server } = await paired();
    const secret = await server.json('send', '--note', 'for the laptop only');
    const third = await network.machineInside('laptop');
    const otherKey = await network.installInside('laptop', laptop.node);
    const line = pastedLine(`waybill peer add server --node ${server.node.name} --direct --port ${server.port}`);
    for (const impostor of [third, otherKey]) {
      await must(impostor, ...line, '--fingerprint', (await peersOf(server)).self.fingerprint);
      expect(await impostor.json('send', '--note', 'let me in')).toMatchObject({
        state: 'queued',
        problem: { code: 'direct-refused' },
      });
      expect(await impostor.json<'receive'>('receive')).toMatchObject({
        received: [],
        problems: [{ code: 'direct-refused' }],
      });
    }

    // Even the laptop's own key is no use from another node, or from a process on the server itself.
    const key = readFileSync(path.join(laptop.home, 'secrets/key.pem'));
    const cert = JSON.parse(readFileSync(path.join(laptop.home, 'run/direct/certificate.json'), 'utf8')) as string;
    const address = (await server.node.cli('ip', '-4')).trim();
    const from = ({ node }: DirectSide) =>
      run(node.tailscale, `--socket=${node.socket}`, 'nc', address, String(server.port));
    const local = () =>
      run(process.execPath, '-e', `process.stdin.pipe(net.connect(${server.port}, '127.0.0.1')).pipe(process.stdout)`);
    async function ask({ stdin, stdout }: ReturnType<typeof run>, request: string): Promise<string> {
      const socket = connect({
        socket: Duplex.from({ readable: stdout, writable: stdin }),
        key,
        cert,
        rejectUnauthorized: false,
      });
      socket.on('error', () => undefined).write(request);
      return String(await once(socket, 'data')).slice(9, 12);
    }
    const { name } = buildEnvelope({
      sender: { name: 'laptop', node: laptop.node.name },
      recipient: { name: 'server', node: server.node.name },
    });
    const requests = [
      `PUT /v1/envelopes/${name} HTTP/1.1\r\nhost: x\r\nupload-length: 2\r\nupload-tag: t\r\nupload-offset: 0\r\ncontent-length: 2\r\n\r\nhi`,
      'POST /v1/call?first HTTP/1.1\r\nhost: x\r\nconnection: upgrade\r\nupgrade: waybill\r\n\r\n',
    ];
    for (const request of requests)
      expect([await ask(from(third), request), await ask(local(), request)]).toEqual(['403', '403']);
    expect(await ask(from(laptop), 'GET /v1 HTTP/1.1\r\nhost: x\r\n\r\n')).toBe('204');

    expect(spooledBytes(server)).toBe(0);
    expect((await server.json<'list'>('list')).transfers).toMatchObject([
      { transferId: secret.transferId, state: 'queued' },
    ]);
    expect((await laptop.json<'receive'>('receive')).received).toMatchObject([{ note: 'for the laptop only' }]);
  });

  test('doctor tells a closed port, access rules, a taken port and a wrong key apart', async () => {
    const { laptop, server, watcher } = await paired();
    expect(await codesOf(laptop)).toEqual([]);
    await server.node.cli('set', '--shields-up');
    expect(await codesOf(laptop)).toEqual(['direct-blocked']);
    await server.node.cli('set', '--shields-up=false');
    await watcher.stop();
    await expect.poll(() => codesOf(laptop)).toEqual(['direct-closed']);

    const other = run(process.execPath, '-e', `http.createServer().listen(${server.port}, '127.0.0.1', console.log)`);
    await once(other.stdout, 'data');
    expect(await codesOf(server)).toContain('direct-port-taken');
    expect(await codesOf(laptop)).toEqual(['direct-not-waybill']);
    other.kill();
    await once(other, 'exit');

    const reinstalled = await network.installInside('server', server.node, server.port);
    const { fingerprint } = (await peersOf(reinstalled)).self;
    await must(
      reinstalled,
      'peer',
      'add',
      'laptop',
      '--node',
      laptop.node.name,
      '--fingerprint',
      (await peersOf(laptop)).self.fingerprint,
    );
    await reinstalled.watch();
    await expect.poll(() => codesOf(laptop)).toEqual(['direct-wrong-key']);
    const queued = await laptop.json('send', '--note', 'are you there?');
    expect((await peersOf(laptop)).peers).toMatchObject([{ shownFingerprint: fingerprint }]);
    expect(await laptop.json('peer', 'add', 'server', '--fingerprint', fingerprint)).toMatchObject({
      error: { code: 'peer-exists' },
    });
    await must(laptop, 'peer', 'pair', 'server', '--fingerprint', fingerprint);
    expect(await laptop.json('wait', queued.transferId)).toMatchObject({ state: 'verified' });
  });

  test('a second watcher takes over the port when the first is killed', async () => {
    const { laptop, server, watcher } = await paired();
    const second = await server.watch();
    expect(listenersOn(server)).toEqual([`127.0.0.1 ${watcher.pid}`]);
    process.kill(watcher.pid, 'SIGKILL');
    await expect.poll(() => listenersOn(server)).toEqual([`127.0.0.1 ${second.pid}`]);
    expect(await laptop.json('send', '--note', 'still there?', '--wait')).toMatchObject({ state: 'verified' });
  });
});
