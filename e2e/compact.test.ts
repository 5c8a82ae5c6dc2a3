import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { noise, prose } from '../src/core/compact/testing/streams';
import { sha256Of } from '../src/core/envelope/testing/build';
import { pairDirectly } from './support/direct';
import { available } from './support/needs';
import { useTailnet } from './support/network';
import type { TailnetNode } from './support/tailnet';
import { must, type Side } from './support/waybill';

const MiB = 2 ** 20;

type Machine = Side & { node: TailnetNode };

const hashOnArrival = (to: Side, id: string) => sha256Of(readFileSync(path.join(to.home, 'inbox', id, 'payload/data')));

/** Sends to a side that is watching, checks what arrived, and says how many bytes crossed the link. */
async function cross(from: Machine, to: Machine, bytes: Buffer) {
  const before = await from.node.txBytesTo(to.node);
  const { transferId: id, status } = await from.json('send', from.write('data', bytes), '--wait');
  expect([status, hashOnArrival(to, id)]).toEqual([0, sha256Of(bytes)]);
  return { id, wireBytes: (await from.node.txBytesTo(to.node)) - before };
}

describe.skipIf(!available('tailnet'))('compact uploads', { timeout: 180_000 }, () => {
  const network = useTailnet();

  const routes = {
    Taildrop: () => network.pairedMachines(),
    async 'a direct connection'() {
      const codex = await network.machineInside('codex');
      const hermes = await network.machineInside('hermes', { tagged: true });
      await pairDirectly(codex, hermes);
      return { codex, hermes };
    },
  };

  describe.for(Object.entries(routes))('by %s', ([, connect]) => {
    test('carry only what is new, in both directions, and all of it once a reference is gone', async () => {
      const { codex, hermes } = await connect();
      await Promise.all([codex.watch(), hermes.watch()]);
      await must(codex, 'send', '--note', 'paired', '--wait');
      const original = noise(2 * MiB);
      const edited = (seed: number) =>
        Buffer.concat([original.subarray(0, MiB), noise(99, seed), original.subarray(MiB)]);

      const sends = [await cross(codex, hermes, original), await cross(codex, hermes, edited(1))];
      sends.push(await cross(hermes, codex, edited(2)));
      expect(sends.map(({ wireBytes }) => wireBytes < MiB / 16)).toEqual([false, true, true]);

      for (const { id } of sends) await must(hermes, 'delete', id);
      const { wireBytes } = await cross(codex, hermes, edited(3));
      expect(Math.round(wireBytes / original.length)).toBe(1);
    });

    test('resume once they are cut', async () => {
      const { codex, hermes } = await connect();
      await hermes.watch();
      await must(codex, 'send', '--note', 'paired', '--wait');
      await network.throttle('8mbit');
      const bytes = prose(16 * MiB);
      // Counted where they arrive, since a busy machine drops packets and the sender repeats them.
      const crossed = async () => (await hermes.node.viewOf(codex.node))?.RxBytes ?? 0;
      const sending = codex.spawn('send', codex.write('data', bytes));
      const isCommitted = async () => (await codex.json<'list'>('list')).transfers.length === 2;
      await expect.poll(isCommitted, { timeout: 90_000 }).toBe(true);
      await expect.poll(crossed, { timeout: 90_000 }).toBeGreaterThan(6 * MiB);
      sending.kill('SIGKILL');
      await once(sending, 'exit');
      await network.throttle(undefined);
      const atCut = await crossed();

      const id = (await codex.json<'list'>('list')).transfers[0]?.transferId ?? '';
      await must(codex, 'wait', id);
      expect(hashOnArrival(hermes, id)).toBe(sha256Of(bytes));
      // The whole stream is over half the file.
      expect((await crossed()) - atCut).toBeLessThan(bytes.length / 2);
    });
  });
});
