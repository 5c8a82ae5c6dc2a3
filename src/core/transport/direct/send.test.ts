import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync, renameSync } from 'node:fs';
import { open as openFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { Server } from 'node:net';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { namesIn } from '../../system/files';
import { callOnce, LOOPBACK, openSide, pairedSides, type Side } from '../testing/direct';
import { put, uploadOf } from '../testing/scratch';
import type { Upload } from '../transport';
import { blockedNote, type DirectPeer, listenerNote, shownKeyNote } from './home';
import { openRoute } from './send';
import { tryListening } from './service';

const MiB = 2 ** 20;
const deliver = async (from: Side, to: DirectPeer, upload: Upload) => (await openRoute(from.home, to)).deliver(upload);

/** Access rules let the laptop reach the server, and the server has found that it can't dial back. */
async function oneWay() {
  const sides = await pairedSides();
  sides.server.link.blocked = true;
  blockedNote(sides.server.home, sides.toLaptop).write(Date.now());
  return sides;
}

/** An upload whose file holds the first half of `content` until `finishPacking`. */
async function halfPacked(content: Buffer, unpackedBytes = content.length) {
  const plain = uploadOf(content.subarray(0, content.length / 2));
  const handle = await openFile(plain.file);
  const cut = new AbortController();
  onTestFinished(() => handle.close());
  let isWhole = false;
  function finishPacking() {
    appendFileSync(plain.file, content.subarray(content.length / 2));
    isWhole = true;
  }
  const early = { ...plain, signal: cut.signal, growing: { handle, unpackedBytes, isWhole: () => isWhole } };
  return { plain, early, cut, finishPacking };
}

const WAYS = {
  async 'by the side that dials'() {
    const { laptop, server, toServer } = await oneWay();
    await server.listen();
    return { sender: laptop, receiver: server, peer: toServer, link: laptop.link };
  },
  async 'over the connection that the receiver opened'() {
    const { laptop, server, toLaptop } = await oneWay();
    const sendOwed = vi.fn(() => Promise.resolve());
    await server.listen({ sendOwed });
    laptop.start();
    await expect.poll(() => sendOwed).toHaveBeenCalled();
    return { sender: server, receiver: laptop, peer: toLaptop, link: laptop.link };
  },
};

describe.each(Object.entries(WAYS))('an upload %s', (_, open) => {
  test('is stored whole by the time it resolves, however many go at once', async () => {
    const { sender, receiver, peer } = await open();
    const contents = [0, 1, 1000, 3 * MiB, ...Array<number>(8).fill(50_000)].map((size) => randomBytes(size));
    const uploads = contents.map((content) => uploadOf(content));
    await Promise.all(uploads.map((upload) => deliver(sender, peer, upload)));
    const arrived = await receiver.collect();
    expect(uploads.map(({ name }, index) => contents[index]?.equals(arrived[name] ?? Buffer.of(0)))).not.toContain(
      false,
    );
  });

  test('resumes wherever it is cut, and shows nothing until it is whole', async () => {
    const { sender, receiver, peer, link } = await open();
    const content = randomBytes(8 * MiB);
    const cuts = fc.array(fc.integer({ min: 1.5 * MiB, max: 2 * MiB }), { minLength: 1, maxLength: 3 });
    const property = fc.asyncProperty(cuts, async (lengths) => {
      const upload = uploadOf(content);
      for (const length of lengths) {
        link.cutAt = link.bytes + length;
        await expect(deliver(sender, peer, upload)).rejects.toMatchObject({ code: 'direct-cut', kind: 'notYet' });
        expect(await receiver.collect()).toEqual({});
      }
      await expect.poll(receiver.spooledBytes).toBeGreaterThan(0);
      const held = receiver.spooledBytes();
      const before = link.bytes;
      await deliver(sender, peer, upload);
      expect((await receiver.collect())[upload.name]?.equals(content)).toBe(true);
      expect(link.bytes - before).toBeLessThan(content.length - held + 50_000);
    });
    await fc.assert(property, { seed: 18, numRuns: 4 });
  });

  test('leaves while it is packed, and shows only once it is whole', async () => {
    const { sender, receiver, peer, link } = await open();
    const content = randomBytes(8 * MiB);
    const { early, finishPacking } = await halfPacked(content);
    const sending = deliver(sender, peer, early);
    await expect.poll(receiver.spooledBytes).toBeGreaterThan(2 * MiB);
    expect(await receiver.collect()).toEqual({});
    finishPacking();
    await sending;
    expect((await receiver.collect())[early.name]?.equals(content)).toBe(true);
    expect(link.bytes).toBeLessThan(content.length + 100_000);
  });

  test('that was cut while it was packed shows nothing, and an ordinary one goes on from there', async () => {
    const { sender, receiver, peer, link } = await open();
    const content = randomBytes(8 * MiB);
    const { plain, early, cut, finishPacking } = await halfPacked(content);
    const sending = deliver(sender, peer, early);
    await expect.poll(receiver.spooledBytes).toBeGreaterThan(2 * MiB);
    cut.abort();
    await expect(sending).rejects.toMatchObject({ name: 'AbortError' });
    expect(await receiver.collect()).toEqual({});
    finishPacking();
    const before = link.bytes;
    await deliver(sender, peer, plain);
    expect((await receiver.collect())[plain.name]?.equals(content)).toBe(true);
    expect(link.bytes - before).toBeLessThan(6 * MiB);
  });

  test.each([
    ['far above', 2 ** 50],
    ['far below', 1],
  ])('arrives though the estimate of its size was %s it', async (_, estimate) => {
    const { sender, receiver, peer } = await open();
    const content = randomBytes(4 * MiB);
    const { early, finishPacking } = await halfPacked(content, estimate);
    finishPacking();
    await deliver(sender, peer, early);
    expect((await receiver.collect())[early.name]?.equals(content)).toBe(true);
  });

  test('starts again when the envelope was replaced after a cut', async () => {
    const { sender, receiver, peer, link } = await open();
    const upload = uploadOf(randomBytes(2 * MiB));
    const other = randomBytes(2 * MiB);
    link.cutAt = link.bytes + MiB;
    await expect(deliver(sender, peer, upload)).rejects.toThrow('broke off');
    renameSync(put(`${upload.file}.new`, other), upload.file);
    await deliver(sender, peer, upload);
    expect((await receiver.collect())[upload.name]?.equals(other)).toBe(true);
  });

  test('is not sent twice while it still waits there', async () => {
    const { sender, receiver, peer, link } = await open();
    const upload = uploadOf(randomBytes(MiB));
    await deliver(sender, peer, upload);
    await deliver(sender, peer, upload);
    expect(link.bytes).toBeLessThan(1.5 * MiB);
    expect(Object.keys(await receiver.collect())).toEqual([upload.name]);
  });

  test('stops when it is cancelled', async () => {
    const { sender, receiver, peer } = await open();
    const cancel = new AbortController();
    const upload = { ...uploadOf(Buffer.alloc(32 * MiB)), signal: cancel.signal, onProgress: () => cancel.abort() };
    await expect(deliver(sender, peer, upload)).rejects.toMatchObject({ name: 'AbortError' });
    expect(await receiver.collect()).toEqual({});
  });

  test('past the limit on size is refused for good, before any of it is sent', async () => {
    const { sender, receiver, peer, link } = await open();
    receiver.limits.maxUnpackedBytes = 1000;
    const refusal = { code: 'direct-too-large', kind: 'refused' };
    await expect(deliver(sender, peer, uploadOf(Buffer.alloc(2 * MiB)))).rejects.toMatchObject(refusal);
    expect(link.bytes).toBeLessThan(50_000);
    expect(namesIn(receiver.home.spoolDir())).toEqual([]);
  });
});

describe('a side that can only dial', () => {
  test('gets all that waits for it in one call, and nothing is called delivered before', async () => {
    const { laptop, server, toServer, toLaptop } = await oneWay();
    const waiting = [uploadOf('reply'), uploadOf('ack'), uploadOf(randomBytes(2 * MiB))];
    const names = waiting.map(({ name }) => name).sort();
    await server.listen({
      sendOwed: () => Promise.all(waiting.splice(0).map((one) => deliver(server, toLaptop, one))),
    });
    await expect(openRoute(server.home, toLaptop)).rejects.toMatchObject({ code: 'direct-blocked', kind: 'notYet' });

    await callOnce(laptop, toServer);
    expect(Object.keys(await laptop.collect()).sort()).toEqual(names);
    await callOnce(laptop, toServer);
    expect(await laptop.collect()).toEqual({});
  });

  test('is no fault where the tailnet’s address is not this system’s, as under WSL', async () => {
    const { laptop, server, toLaptop } = await oneWay();
    // Set aside for documentation, so no machine can listen on it.
    vi.spyOn(laptop.home.network, 'ownAddress').mockResolvedValue('192.0.2.1');
    const sendOwed = vi.fn(() => Promise.resolve());
    await server.listen({ sendOwed });
    expect(await tryListening(laptop.home)).toMatchObject({ code: 'direct-no-address' });
    vi.spyOn(laptop.home.network, 'isOnAnotherSystem').mockResolvedValue(true);
    expect(await tryListening(laptop.home)).toBeUndefined();
    laptop.start();
    await expect.poll(() => sendOwed).toHaveBeenCalled();
    await deliver(server, toLaptop, uploadOf('reply'));
    expect(Object.values(await laptop.collect()).map(String)).toEqual(['reply']);
    expect(listenerNote(laptop.home).read()).toBeUndefined();
  });

  test('calls again by itself when the other side has restarted', async () => {
    const { laptop, server } = await oneWay();
    const before = vi.fn(() => Promise.resolve());
    const after = vi.fn(() => Promise.resolve());
    const stop = await server.listen({ sendOwed: before });
    laptop.start();
    await expect.poll(() => before).toHaveBeenCalled();
    await stop();
    await server.listen({ sendOwed: after });
    await expect.poll(() => after).toHaveBeenCalled();
  });
});

test('one service listens at a time, and another takes over when it ends', async () => {
  const { laptop, server, toServer } = await oneWay();
  const first = vi.fn();
  const second = vi.fn();
  const stop = await server.listen({ onChange: first });
  server.start({ onChange: second });
  await deliver(laptop, toServer, uploadOf('one'));
  expect(second).not.toHaveBeenCalled();

  await stop();
  await expect.poll(() => listenerNote(server.home).read()).toHaveProperty('token');
  await deliver(laptop, toServer, uploadOf('two'));
  expect([first.mock.calls.length, second.mock.calls.length]).toEqual([2, 2]);
});

describe('each way of failing has its own code', () => {
  const codeOf = (side: Side, peer: DirectPeer) =>
    openRoute(side.home, peer).catch((error: unknown) => (error as { code: string }).code);

  test('nothing listens', async () => {
    const { laptop, toServer } = await pairedSides();
    expect(await codeOf(laptop, toServer)).toBe('direct-closed');
  });

  test('a dial is dropped by a node that is awake, or by one that says nothing at all', async () => {
    const { laptop, toServer } = await pairedSides(400);
    laptop.link.blocked = true;
    const asleep = vi.spyOn(laptop.home.network, 'bytesFrom').mockResolvedValue(0);
    expect(await codeOf(laptop, toServer)).toBe('direct-silent');
    asleep.mockRestore();
    expect(await codeOf(laptop, toServer)).toBe('direct-blocked');
  });

  test('a Waybill that is stopped during the handshake is not taken for another program', async () => {
    const { laptop, server, toServer } = await pairedSides();
    let answer = '';
    const other = new Server((socket) => socket.once('data', () => socket.end(answer))).listen(server.port, LOOPBACK);
    onTestFinished(() => void other.close());
    await once(other, 'listening');
    expect(await codeOf(laptop, toServer)).toBe('direct-cut');
    answer = 'HTTP/1.1 400 Bad Request\r\n\r\n';
    expect(await codeOf(laptop, toServer)).toBe('direct-not-waybill');
  });

  test('another program has the port, until it gives it up', async () => {
    const { laptop, server, toServer } = await oneWay();
    const other = createServer().listen(server.port, LOOPBACK);
    onTestFinished(() => void other.close());
    await once(other, 'listening');
    expect(await tryListening(server.home)).toMatchObject({ code: 'direct-port-taken' });
    await server.listen();
    expect(listenerNote(server.home).read()).toMatchObject({ problem: { code: 'direct-port-taken' } });
    expect(await codeOf(laptop, toServer)).toBe('direct-not-waybill');

    other.close();
    await expect.poll(() => listenerNote(server.home).read()).toHaveProperty('token');
    await deliver(laptop, toServer, uploadOf('at last'));
  });

  test('the other side shows another key, or one that nobody has confirmed', async () => {
    const laptop = await openSide('laptop');
    const server = await openSide('server');
    const other = await openSide('other');
    server.add(laptop);
    await server.listen();
    for (const [key, code] of [
      [other.key, 'direct-wrong-key'],
      [undefined, 'direct-unconfirmed'],
    ] as const) {
      const peer = laptop.add({ ...server, key });
      expect(await codeOf(laptop, peer)).toBe(code);
      expect(shownKeyNote(laptop.home, peer).read()).toBe(server.key);
    }
  });

  test('the other side has another name than this side calls it', async () => {
    const { laptop, server, toServer } = await pairedSides();
    await server.listen();
    expect(await codeOf(laptop, { ...toServer, name: 'build-1' })).toBe('direct-misnamed');
  });

  test('a peer that cannot be dialled calls with another key', async () => {
    const { server, toLaptop } = await oneWay();
    const reinstalled = await openSide('laptop');
    await server.listen();
    expect(await codeOf(reinstalled, reinstalled.add(server))).toBe('direct-refused');
    expect(await codeOf(server, toLaptop)).toBe('direct-wrong-key');
  });

  test('the other side has not confirmed our key, and is shown it', async () => {
    const laptop = await openSide('laptop');
    const server = await openSide('server');
    const toLaptop = server.add({ ...laptop, key: undefined });
    await server.listen();
    expect(await codeOf(laptop, laptop.add(server))).toBe('direct-refused');
    expect(shownKeyNote(server.home, toLaptop).read()).toBe(laptop.key);
  });
});
