import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { available } from './support/needs';
import { useTailnet } from './support/network';
import { must } from './support/waybill';

const SIZE = 48 * 2 ** 20;

describe.skipIf(!available('tailnet'))('the outbox on a real tailnet', { timeout: 180_000 }, () => {
  const network = useTailnet();

  /** Starts a large send over a slow link, and returns once `part` of it has crossed. */
  async function midFlight(part: number) {
    const { codex, hermes } = await network.pairedMachines();
    const bytes = randomBytes(SIZE);
    await network.throttle('40mbit');
    const sending = codex.spawn('send', codex.write('disk.img', bytes));
    const crossed = () => codex.node.txBytesTo(hermes.node);
    // Bytes leave before the send is recorded.
    const id = await vi.waitUntil(async () => (await codex.json<'list'>('list')).transfers[0]?.transferId, 60_000);
    await expect.poll(crossed, { timeout: 90_000 }).toBeGreaterThan(SIZE * part);
    return { codex, hermes, bytes, sending, crossed, id };
  }

  test("queues while the peer's daemon is down, and delivers by itself once it is back", async () => {
    const { codex, hermes } = await network.pairedMachines();
    await hermes.node.stop();
    const { status, stdout } = await codex.run(['send', '--note', 'for later']);
    expect([status, stdout]).toEqual([
      3,
      expect.stringMatching(/Queued: .* is offline[^]*Nothing is running to retry it/),
    ]);

    await Promise.all([codex.watch(), hermes.watch()]);
    expect(await codex.json<'send'>('send', '--note', 'this too')).toMatchObject({
      status: 3,
      state: 'queued',
      watcherRunning: true,
    });
    await hermes.node.start();
    await expect
      .poll(async () => (await codex.json<'list'>('list')).transfers, { timeout: 90_000 })
      .toMatchObject([{ state: 'verified' }, { state: 'verified' }]);
  });

  test('queues while our own Tailscale is stopped', async () => {
    const { codex, hermes } = await network.pairedMachines();
    await codex.node.stop();
    const queued = await codex.json<'send'>('send', '--note', 'for later');
    expect(queued).toMatchObject({ status: 3, state: 'queued', problem: { code: 'tailscale-stopped' } });
    await hermes.watch();
    await codex.node.start();
    expect(await codex.json('wait', queued.transferId)).toMatchObject({ status: 0, state: 'verified' });
  });

  test('times out a peer that looks online and answers nothing', async () => {
    const { codex, hermes } = await network.pairedMachines();
    hermes.node.freeze(true);
    const { status, problem } = await codex.json<'send'>('send', '--note', 'anyone there?');
    hermes.node.freeze(false);
    expect([status, problem?.code]).toEqual([3, expect.stringMatching(/upload-stalled|peer-unreachable/)]);
  });

  test('reports a peer that refuses files, and does not queue', async () => {
    const codex = await network.machine('codex');
    const hermes = await network.machine('hermes', { refusesFiles: true });
    await must(codex, 'peer', 'add', 'hermes', '--node', hermes.node.name);
    expect(await codex.json('send', '--note', 'memo')).toMatchObject({ status: 1, error: { code: 'peer-refuses' } });
    expect((await codex.json<'list'>('list')).transfers).toMatchObject([{ sending: false, canResend: true }]);
  });

  test('completes an upload cut halfway without sending the first half again', async () => {
    const { codex, hermes, bytes, sending, crossed, id } = await midFlight(0.65);
    sending.kill('SIGKILL');
    await network.throttle(undefined);
    await hermes.watch();
    const before = await crossed();
    expect(await codex.json('wait', id)).toMatchObject({ state: 'verified' });
    // Starting again would take more than the whole size. A resume takes under half, and some retransmissions.
    expect((await crossed()) - before).toBeLessThan(SIZE * 0.8);
    expect(readFileSync(path.join(hermes.home, 'inbox', id, 'payload/disk.img')).equals(bytes)).toBe(true);
  });

  test('lets a small transfer pass a large one, makes one attempt at it, and cancels it mid-flight', async () => {
    const { codex, hermes, sending, id } = await midFlight(0.02);
    await network.throttle('4mbit');
    await Promise.all([codex.watch(), hermes.watch(), must(codex, 'receive')]);
    expect(await codex.json('send', '--note', 'memo', '--wait')).toMatchObject({ state: 'verified' });
    const { events, handedOff } = await codex.json('show', id);
    expect([handedOff, events.filter(({ event }) => event === 'uploading').length]).toEqual([false, 1]);

    expect(await codex.json('cancel', id)).toMatchObject({ status: 0, state: 'cancelled', mayArrive: true });
    await expect.poll(() => sending.exitCode).toBe(1);
    expect((await hermes.json<'list'>('list')).total).toBe(1);
  });
});
