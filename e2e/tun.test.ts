import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { type DirectSide, pairDirectly, startInsideTailnet } from './support/direct';
import { waitUntil } from './support/lifetime';
import { configure, runInside } from './support/namespace';
import { available } from './support/needs';
import { startTailnet, type Tailnet, type TailnetNode } from './support/tailnet';
import { ALLOW_ALL, type Grant } from './support/tailnet-control';
import { must, pair, type Side } from './support/waybill';

const PORT = 24455;
const OWN_MACHINES: Grant = { src: ['me@'], dst: ['me@'], ip: ['*'] };
const toServer = (port: number): Grant => ({ src: ['me@'], dst: ['tag:server'], ip: [`tcp:${port}`] });

const doctor = (side: Side) => side.json<'doctor'>('doctor');
const codesOf = async (side: Side) => (await doctor(side)).problems.map(({ code }) => code);

/** Prints whether the listener at an address starts TLS with us, and otherwise how the connection ended. */
const TRY_TLS = `
  tls.connect(${PORT}, process.argv[1], { rejectUnauthorized: false })
    .on('secureConnect', () => process.exit(console.log('handshake')))
    .on('error', ({ code }) => console.log(code));`;

describe.skipIf(!available('tun'))('a tailnet with TUN devices and access rules', { timeout: 180_000 }, () => {
  let tailnet: Tailnet;
  let nodes: Record<'laptop' | 'desk' | 'server', TailnetNode>;

  beforeAll(async () => {
    tailnet = await startTailnet({ tun: true });
    nodes = {
      laptop: await tailnet.addNode('laptop', { link: { rate: '20mbit', roundTripMs: 40 } }),
      desk: await tailnet.addNode('desk'),
      server: await tailnet.addNode('server', { tagged: true }),
    };
  }, 900_000);
  afterAll(() => tailnet.close());

  async function install(node: TailnetNode): Promise<DirectSide> {
    const side = await startInsideTailnet(node.name, node, PORT);
    side.env.WAYBILL_STALL_SECONDS = '12';
    onTestFinished(side.close);
    return side;
  }

  async function overTaildrop(node = nodes.desk) {
    const laptop = await install(nodes.laptop);
    const desk = await install(node);
    await pair(laptop, desk);
    return { laptop, desk };
  }

  /** The server is watching. */
  async function directly(node = nodes.server) {
    const laptop = await install(nodes.laptop);
    const server = await install(node);
    await server.watch();
    await pairDirectly(laptop, server, '--direct');
    return { laptop, server };
  }

  async function setGrants(grants: Grant[], isInForce: () => Promise<boolean>) {
    await tailnet.setGrants(grants);
    onTestFinished(async () => {
      await tailnet.setGrants(ALLOW_ALL);
      await waitUntil('the server is back', async () => Boolean((await nodes.laptop.viewOf(nodes.server))?.Online));
    });
    await waitUntil('the access rules are in force', isInForce);
  }
  const rulesOn = (node: TailnetNode) =>
    node.cli('debug', 'localapi', 'POST', '/localapi/v0/debug-packet-filter-rules');
  const allowOnly = (port: number) =>
    setGrants([OWN_MACHINES, toServer(port)], async () => {
      const [ofServer, ofLaptop] = await Promise.all([rulesOn(nodes.server), rulesOn(nodes.laptop)]);
      return (
        ofServer.includes(String(port)) &&
        !ofLaptop.includes(nodes.server.address) &&
        ofLaptop.includes(nodes.desk.address)
      );
    });

  /** Sends a file each way, the second as a reply. */
  async function exchange(one: Side, other: Side) {
    const content = randomBytes(2 ** 20);
    const arrivedAt = (side: Side, id: string) => readFileSync(path.join(side.home, 'inbox', id, 'payload/data.bin'));
    const sent = await one.json('send', one.write('data.bin', content), '--wait');
    expect(sent).toMatchObject({ state: 'verified', status: 0 });
    // Under a one-way rule it stays queued until `wait` calls.
    await other.run(['reply', sent.transferId, other.write('data.bin', arrivedAt(other, sent.transferId))]);
    const reply = await one.json('wait', sent.transferId, '--for', 'reply');
    expect(arrivedAt(one, reply.transferId).equals(content)).toBe(true);
  }

  test('carries both routes over a slow link, and the direct one under a one-way rule', async () => {
    await allowOnly(PORT);
    const { laptop, desk } = await overTaildrop();
    await desk.watch();
    await exchange(laptop, desk);
    const direct = await directly();
    await exchange(direct.laptop, direct.server);
    expect((await nodes.laptop.viewOf(nodes.server))?.CurAddr).toContain(nodes.server.lanAddress);
    for (const side of [laptop, direct.laptop]) expect((await side.run(['doctor'])).stdout).toMatch(/^All is well/);
  });

  test('a one-way server has no problem while its laptop is away, unless nothing listens there', async () => {
    await allowOnly(PORT);
    const laptop = await install(nodes.laptop);
    const server = await install(nodes.server);
    const watcher = await server.watch();
    await pairDirectly(laptop, server);
    await must(laptop, 'send', '--note', 'paired', '--wait');
    await server.run(['send', '--note', 'for later']);

    const away = { status: 0, problems: [], notes: [{ code: 'direct-not-calling', params: { waiting: '1' } }] };
    expect(await doctor(server)).toMatchObject(away);
    expect((await server.run(['doctor'])).stdout).toMatch(/^Nothing needs fixing.\nlaptop connects to this side/);
    await watcher.stop();
    expect(await codesOf(server)).toEqual(['direct-blocked']);
  });

  test('a LAN neighbour is cut off before TLS, although Linux lets it reach the listener', async () => {
    const { address, lanAddress = '' } = (await directly()).server.node;
    await configure(tailnet, `ip route add ${address} via ${lanAddress}`);
    expect(await runInside(nodes.desk, process.execPath, '-e', TRY_TLS, address)).toBe('handshake\n');
    expect(await runInside(tailnet, process.execPath, '-e', TRY_TLS, address)).toBe('ECONNRESET\n');
  });

  test('a host firewall is named as a cause, whether it resets, drops or rejects', async () => {
    const { laptop, server } = await directly();
    onTestFinished(() => configure(server.node, 'nft delete table inet host'));
    async function diagnosisUnder(verdict: string) {
      const chain = `chain input { type filter hook input priority -10; tcp dport ${PORT} ${verdict}; };`;
      await runInside(server.node, 'nft', `add table inet host; flush table inet host; table inet host { ${chain} }`);
      return (await doctor(laptop)).problems.map(({ code, message, fix = '' }) => `${code}: ${message} ${fix}`).join();
    }
    expect(await diagnosisUnder('reject with tcp reset')).toMatch(/^direct-closed: .*or a firewall/);
    expect(await diagnosisUnder('drop')).toMatch(/^direct-(blocked|silent): .*or a firewall/);
    expect(await diagnosisUnder('reject with icmpx admin-prohibited')).toMatch(/^direct-blocked: A firewall rejects/);
  });

  test('access rules that close the port, or hide the node, are named as a cause', async () => {
    const { laptop } = await directly();
    const cause = { fix: expect.stringMatching(/access rules/i) as string };
    await allowOnly(22);
    expect((await doctor(laptop)).problems).toMatchObject([{ code: 'direct-blocked', ...cause }]);

    await setGrants([OWN_MACHINES], async () => !(await nodes.laptop.viewOf(nodes.server)));
    expect((await doctor(laptop)).problems).toMatchObject([{ code: 'node-gone', ...cause }]);
    const { error } = await laptop.json('peer', 'add', 'other', '--node', 'server');
    expect(error).toMatchObject({ code: 'node-unknown', ...cause });
  });

  test('listening begins soon after the address comes up, and until then doctor says what is missing', async () => {
    const laptop = await install(nodes.laptop);
    const server = await install(nodes.server);
    const address = (verb: string) => `ip address ${verb} ${server.node.address}/32 dev tailscale0`;
    await pairDirectly(laptop, server);
    await configure(server.node, address('delete'));
    const routes = `ip route replace ${nodes.laptop.address} dev tailscale0 table 52`;
    const restore = () => configure(server.node, address('replace'), routes);
    onTestFinished(restore);
    await server.watch();
    await expect.poll(() => codesOf(server)).toContain('direct-no-address');
    await restore();
    await must(laptop, 'send', '--note', 'at last', '--wait', '--timeout', '20');
  });

  test('a container that has only Tailscale’s socket dials out, and is told that it can’t be called', async () => {
    const container = await install({ ...nodes.laptop, command: tailnet.command });
    const server = await install(nodes.server);
    await server.watch();
    await pairDirectly(container, server);
    await container.watch();
    await exchange(container, server);
    expect(await doctor(container)).toMatchObject({ status: 0, notes: [{ code: 'direct-no-address' }] });
    expect(await container.json('receive')).toMatchObject({ status: 0 });
  });

  test('an expired key is named on both routes and on the machine itself, and sends wait for it', async () => {
    const node = await tailnet.addNode('old-desk');
    const { laptop, desk } = await overTaildrop(node);
    const direct = await directly(node);
    await node.expireKey();
    await waitUntil('the laptop knows', async () => Boolean((await nodes.laptop.viewOf(node))?.Expired));
    for (const side of [laptop, direct.laptop]) {
      expect(await codesOf(side)).toEqual(['node-expired']);
      const sent = await side.json('send', '--note', 'hello');
      expect(sent).toMatchObject({ state: 'queued', problem: { code: 'node-expired' } });
    }
    await expect.poll(async () => (await desk.run(['doctor'])).stdout).toContain('key has expired');
  });

  test('carries both routes through the relay', async () => {
    // A node that is new has never had a direct path, and so has none to give up on first.
    const node = await tailnet.addNode('far-desk');
    await tailnet.forceRelay(true);
    onTestFinished(() => tailnet.forceRelay(false));
    const { laptop, desk } = await overTaildrop(node);
    const watcher = await desk.watch();
    await exchange(laptop, desk);
    await watcher.stop();
    const direct = await directly(node);
    await exchange(direct.laptop, direct.server);
    expect(await nodes.laptop.viewOf(node)).toMatchObject({ CurAddr: '', Relay: 'test' });
  });
});
