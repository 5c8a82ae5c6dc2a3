import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { crc32, deflateSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { available } from './support/needs';
import { useTailnet } from './support/network';
import { must, openSide, treeOf } from './support/waybill';

/** A valid 64 × 64 picture of noise. */
function png(): Buffer {
  const chunk = (type: string, data: Buffer) => {
    const framed = Buffer.concat([Buffer.alloc(4), Buffer.from(type), data, Buffer.alloc(4)]);
    framed.writeUInt32BE(data.length);
    framed.writeUInt32BE(crc32(framed.subarray(4, -4)), framed.length - 4);
    return framed;
  };
  const rows = Array.from({ length: 64 }, () => Buffer.concat([Buffer.of(0), randomBytes(64 * 3)]));
  const header = chunk('IHDR', Buffer.from('00000040000000400802000000', 'hex'));
  return Buffer.concat([
    Buffer.from('89504e470d0a1a0a', 'hex'),
    header,
    chunk('IDAT', deflateSync(Buffer.concat(rows))),
    chunk('IEND', Buffer.of()),
  ]);
}

describe.skipIf(!available('tailnet'))('the command line on a real tailnet', () => {
  const network = useTailnet();

  test.each(["from Taildrop's inbox", 'from Downloads, after `tailscale file get`'])(
    'carries src and four pictures one way and a memo back, byte for byte, %s',
    async (how) => {
      const { codex, hermes } = await network.pairedMachines();
      const collect = async (side: typeof codex) => {
        if (how.includes('Downloads')) await side.node.cli('file', 'get', side.downloads);
        return (await side.json<'receive'>('receive')).received;
      };
      const pictures = Object.fromEntries([1, 2, 3, 4].map((number) => [`picture-${number}.png`, png()]));
      const paths = [path.resolve('src'), ...Object.entries(pictures).map(([name, bytes]) => codex.write(name, bytes))];
      const sent = await codex.json<'send'>('send', ...paths, '--to', '헤르메스');
      expect(sent).toMatchObject({ status: 0, state: 'handedOff', handedOff: true });

      const [arrived] = await collect(hermes);
      const sources = Object.entries(treeOf('src')).map(([file, bytes]) => [`src/${file}`, bytes] as const);
      const hex = (tree: Record<string, Buffer>) =>
        Object.entries(tree)
          .map(([file, bytes]) => `${file} ${bytes.toString('hex')}`)
          .sort();
      expect(arrived).toMatchObject({ transferId: sent.transferId, identity: 'proven', peer: 'codex' });
      expect(hex(treeOf(arrived?.payloadDir ?? ''))).toEqual(hex({ ...pictures, ...Object.fromEntries(sources) }));

      await hermes.run(['send', '-', '--name', '메모.md'], '잘 받았습니다\n');
      const [memo] = await collect(codex);
      expect(readFileSync(path.join(memo?.payloadDir ?? '', '메모.md'), 'utf8')).toBe('잘 받았습니다\n');
      expect((await codex.json('show', sent.transferId.slice(-8))).state).toBe('verified');
      expect([codex, hermes].flatMap((side) => readdirSync(side.downloads))).toEqual([]);
    },
  );

  test('leaves a foreign file in Taildrop while it watches', async () => {
    const { codex, hermes } = await network.pairedMachines();
    await codex.node.cli('file', 'cp', codex.write('holiday.jpg', 'a photo'), `${hermes.node.name}:`);
    const { events, stop } = await hermes.watch();
    expect(await codex.json('send', '--note', 'memo', '--wait')).toMatchObject({ status: 0, state: 'verified' });
    await stop();
    expect(events).toContainEqual(
      expect.objectContaining({ type: 'transfer', transfer: expect.objectContaining({ note: 'memo' }) as object }),
    );
    await hermes.node.cli('file', 'get', hermes.downloads);
    expect(readdirSync(hermes.downloads)).toEqual(['holiday.jpg']);
  });

  test('shows the sender verified, read and rejected', async () => {
    const { codex, hermes } = await network.pairedMachines();
    await hermes.watch();
    const { transferId } = await codex.json('send', '--wait', codex.write('plan.md', 'plan'));
    expect(await codex.json('wait', transferId, '--for', 'read', '--timeout', '0')).toMatchObject({ status: 3 });
    await must(hermes, 'read', transferId);
    expect(await codex.json('wait', transferId, '--for', 'read')).toMatchObject({ status: 0, state: 'read' });

    await must(hermes, 'config', 'maxUnpackedBytes', '3');
    const refused = await codex.json('send', codex.write('big.md', 'too much'), '--wait');
    expect(refused).toMatchObject({
      status: 1,
      error: { code: 'rejected', message: expect.stringContaining('too-large') as string },
    });
    expect((await codex.json<'list'>('list')).transfers[0]).toMatchObject({
      state: 'rejected',
      rejection: { reason: 'too-large' },
    });
  });

  test('takes its name from Tailscale, and explains each peer that it could never send to', async () => {
    const codex = await network.machine('codex');
    const unnamed = openSide('unnamed', { socket: codex.node.socket });
    expect(await unnamed.json<'init'>('init')).toMatchObject({ name: codex.node.name, node: codex.node.name });
    await unnamed.close();

    const codes = [];
    for (const node of ['nowhere', codex.node.name]) {
      const { status, error } = await codex.json('peer', 'add', 'hermes', '--node', node);
      codes.push(`${String(status)} ${error?.code ?? ''}`);
    }
    expect(codes).toEqual(['2 node-unknown', '2 node-is-self']);
    expect((await codex.json<'peers'>('peer', 'list')).peers).toEqual([]);
  });

  test('has a doctor that names what is wrong with Tailscale, and the fix', async () => {
    const { codex, hermes } = await network.pairedMachines();
    const diagnosis = async (side: typeof codex) => (await side.json<'doctor'>('doctor')).problems;
    expect(await codex.json<'doctor'>('doctor')).toMatchObject({ status: 0, problems: [] });

    await hermes.node.cli('down');
    expect(await diagnosis(hermes)).toMatchObject([
      { code: 'tailscale-stopped', fix: expect.stringContaining('tailscale up') as string },
    ]);
    await hermes.node.cli('logout');
    expect(await diagnosis(hermes)).toMatchObject([{ code: 'tailscale-logged-out' }]);
    codex.node.disableTaildrop();
    await expect.poll(() => diagnosis(codex)).toMatchObject([{ code: 'taildrop-off' }]);
    expect(await codex.json('send', '--note', 'memo')).toMatchObject({ status: 2, error: { code: 'taildrop-off' } });
    expect((await codex.json<'list'>('list')).total).toBe(0);
  });
});
