import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { connect } from 'node:tls';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import * as files from '../../system/files';
import { callOnce, connectFrom, LOOPBACK, openSide, pairedSides, type Side } from '../testing/direct';
import { envelopeName, uploadOf } from '../testing/scratch';
import { blockedNote, listenerNote } from './home';
import { answerHead, MOST_CONNECTIONS } from './http';
import { openRoute } from './send';
import { contextOf, secureIncoming, secureOutgoing } from './tls';

const MiB = 2 ** 20;
/** For the tests that wait for a time limit. The others have limits too long to be what ends them. */
const SHORT_MS = 3000;
const LONG_MS = 600_000;

async function listening(patienceMs = LONG_MS) {
  const sides = await pairedSides(patienceMs);
  const sendOwed = vi.fn(() => Promise.resolve());
  await sides.server.listen({ sendOwed });
  /** A connection with one side's key, from some node. */
  const open = async (holder: Side = sides.laptop, node: string | null = 'laptop') => {
    const raw = await connectFrom(node ?? undefined, sides.server.port);
    return (await secureOutgoing(raw, await contextOf(holder.home))).socket;
  };
  const spooled = () => files.namesIn(sides.server.home.spoolDir());
  const stillWorks = async () => {
    const upload = uploadOf('still here');
    await (await openRoute(sides.laptop.home, sides.toServer)).deliver(upload);
    expect(Object.keys(await sides.server.collect())).toEqual([upload.name]);
  };
  return { ...sides, sendOwed, open, spooled, stillWorks };
}

function head(line: string, headers: Record<string, string | number> = {}): string {
  const fields = Object.entries({ host: 'waybill', ...headers }).map(([name, value]) => `${name}: ${value}`);
  return [`${line} HTTP/1.1`, ...fields, '', ''].join('\r\n');
}

const announce = (size: number | string) => ({ 'upload-length': size, 'upload-tag': 't' });
const putHead = (size: number, more = {}, name = envelopeName()) =>
  head(`PUT /v1/envelopes/${name}`, { ...announce(size), 'upload-offset': 0, 'content-length': size, ...more });
const upgradeHead = (target: string) => head(`POST ${target}`, { connection: 'upgrade', upgrade: 'waybill' });

/** The final statuses that a connection was given before the listener closed it. */
function answersOn(socket: Duplex): Promise<number[]> {
  let text = '';
  socket.on('data', (chunk: Buffer) => (text += chunk.toString('latin1'))).on('error', () => undefined);
  const statuses = () => [...text.matchAll(/^HTTP\/1\.1 (?!102)(\d+)/gm)].map(([, status]) => Number(status));
  return new Promise((resolve) => socket.once('close', () => resolve(statuses())));
}

function answersTo(socket: Duplex, bytes: string | Buffer): Promise<number[]> {
  socket.write(bytes);
  return answersOn(socket);
}

/** Writes until the listener closes the connection, and says how much it let in. */
async function flood(socket: Duplex, start: string, chunk: string | Buffer): Promise<number> {
  const closed = answersTo(socket, start);
  let sent = 0;
  for (; !socket.destroyed && sent < 256 * MiB; sent += chunk.length) {
    await Promise.race([closed, new Promise((written) => socket.write(chunk, written))]);
  }
  return sent;
}

function trickle(socket: Duplex, start: string | Buffer): Promise<number[]> {
  const timer = setInterval(() => socket.write('a'), 50);
  onTestFinished(() => clearInterval(timer));
  return answersTo(socket, start);
}

describe('only the pinned key from the peer’s own node', () => {
  const STRANGERS = {
    'a third node with its own key': ['other', 'third'],
    'a third node with the peer’s key': ['laptop', 'third'],
    'a local process with the peer’s key': ['laptop', null],
    'the peer’s node with another key': ['other', 'laptop'],
  } as const;

  test.each(Object.entries(STRANGERS))('may deliver or call: not %s', async (_, [holder, node]) => {
    const { laptop, open, spooled, sendOwed } = await listening();
    const side = holder === 'laptop' ? laptop : await openSide('other');
    for (const request of [`${putHead(2)}hi`, upgradeHead('/v1/call?first&stay'), head('GET /v1')]) {
      expect(await answersTo(await open(side, node), request)).toEqual([403]);
    }
    expect(spooled()).toEqual([]);
    expect(sendOwed).not.toHaveBeenCalled();
  });

  test('is heard at all: not plain HTTP, an old TLS, or TLS with no key', async () => {
    const { server, laptop, spooled } = await listening();
    const raw = () => connectFrom('laptop', server.port);
    const own = { key: laptop.home.key().export({ type: 'pkcs8', format: 'pem' }), maxVersion: 'TLSv1.2' } as const;
    for (const options of [undefined, own, {}]) {
      const socket = options ? connect({ socket: await raw(), rejectUnauthorized: false, ...options }) : await raw();
      expect(await answersTo(socket, `${putHead(2)}hi`)).toEqual([]);
    }
    expect(spooled()).toEqual([]);
  });

  test('is lent, and only to a process that has both our key and this machine’s token', async () => {
    const { server, toLaptop, open } = await listening();
    const { token } = listenerNote(server.home).read() as { token: string };
    const borrow = (given: string) => upgradeHead(`/v1/borrow?peer=${toLaptop.id}&token=${given}`);
    expect(await answersTo(await open(server, 'third'), borrow('guess'))).toEqual([403]);
    expect(await answersTo(await open(await openSide('other'), null), borrow(token))).toEqual([403]);
    expect(await answersTo(await open(), borrow(token))).toEqual([404]);
    expect(await answersTo(await open(server, null), `${putHead(2)}hi`)).toEqual([]);
    expect(await answersTo(await open(server, null), borrow(token))).toEqual([503]);
  });
});

describe('a proven peer', () => {
  const MALFORMED = {
    'no HTTP': ['hello there\r\n\r\n', 400],
    'a listing': [head('GET /v1/envelopes/'), 404],
    'a download': [head(`GET /v1/envelopes/${envelopeName()}`), 404],
    'a deletion': [head(`DELETE /v1/envelopes/${envelopeName()}`), 404],
    'a path for a name': [putHead(2, {}, `../${envelopeName()}`), 400],
    'a name that is no envelope’s': [putHead(2, {}, 'photo.jpg'), 400],
    'an envelope for another name': [putHead(2, {}, envelopeName().replace('hermes', 'claude')), 421],
    'a path for a tag': [putHead(2, { 'upload-tag': '../x' }), 400],
    'a negative size': [putHead(2, { 'upload-length': -2 }), 400],
    'more body than was announced': [putHead(2, { 'content-length': 3 }), 400],
    'a start beyond what is held': [putHead(2, { 'upload-offset': 1, 'content-length': 1 }), 409],
    'a body where none belongs': [head('GET /v1', { 'content-length': 5 }), 400],
    'a size past the limit': [putHead(2 ** 40), 413],
    'a head past the limit': [head('GET /v1', { filler: 'a'.repeat(5000) }), 431],
  } as const;

  test('is refused, and nothing is stored, when its request is malformed', async () => {
    const { open, spooled, stillWorks } = await listening();
    for (const [what, [request, status]] of Object.entries(MALFORMED)) {
      expect(await answersTo(await open(), request), what).toEqual([status]);
    }
    expect(spooled()).toEqual([]);
    await stillWorks();
  });

  test('can store nothing but a whole announced body, whatever is done to its request', async () => {
    const { server, open, stillWorks } = await listening();
    const request = Buffer.from(`${putHead(5)}hello`);
    const edits = fc.array(fc.tuple(fc.nat(request.length - 6), fc.nat(255)), { minLength: 1, maxLength: 3 });
    const property = fc.asyncProperty(edits, async (changes) => {
      const bytes = Buffer.from(request);
      for (const [at, byte] of changes) bytes[at] = byte;
      await answersOn((await open()).end(bytes));
      for (const content of Object.values(await server.collect())) expect(content.toString()).toBe('hello');
    });
    await fc.assert(property, { seed: 18, numRuns: 40 });
    await server.collect();
    await stillWorks();
  });

  test('is cut off after a bounded amount when it never stops', async () => {
    const { open, spooled, stillWorks } = await listening();
    const chunked = head(`PUT /v1/envelopes/${envelopeName()}`, { ...announce(5), 'transfer-encoding': 'chunked' });
    const filler = Buffer.alloc(65_536, 'a');
    const ENDLESS = {
      head: ['GET /v1 HTTP/1.1\r\nfiller: ', filler],
      body: [chunked, `10000\r\n${filler.toString()}\r\n`],
      'refused body': [putHead(2 ** 40), filler],
      'run of requests': ['', head('GET /v1').repeat(2000)],
      call: [upgradeHead('/v1/call?stay'), filler],
    } as const;
    for (const [what, [start, chunk]] of Object.entries(ENDLESS)) {
      // The system's own buffers take some megabytes.
      expect(await flood(await open(), start, chunk), what).toBeLessThan(32 * MiB);
    }
    expect(spooled()).toEqual([]);
    await stillWorks();
  });

  test('can make nothing arrive with the start of an envelope, and is cut off soon after its announced size', async () => {
    const { server, open, stillWorks } = await listening();
    const start = () =>
      head(`PATCH /v1/envelopes/${envelopeName()}`, {
        ...announce(5),
        'transfer-encoding': 'chunked',
        connection: 'close',
      });
    expect(await answersTo(await open(), `${start()}5\r\nhello\r\n0\r\n\r\n`)).toEqual([204]);
    expect(await flood(await open(), start(), `10000\r\n${'a'.repeat(65_536)}\r\n`)).toBeLessThan(32 * MiB);
    expect(server.spooledBytes()).toBeLessThan(2 * MiB);
    await stillWorks();
  });

  test('cannot fill the disk, before or during an upload', async () => {
    const { laptop, server, toServer, spooled } = await listening();
    const dir = server.home.spoolDir();
    const real = files.requireSpace;
    let isFull = () => true;
    const spy = vi.spyOn(files, 'requireSpace').mockImplementation((at, bytes) => real(at, isFull() ? 2 ** 60 : bytes));
    onTestFinished(() => spy.mockRestore());
    const upload = uploadOf(randomBytes(8 * MiB));
    const deliver = async () => (await openRoute(laptop.home, toServer)).deliver(upload);

    await expect(deliver()).rejects.toMatchObject({ code: 'direct-peer-full', kind: 'notYet' });
    expect(spy).toHaveBeenCalledWith(dir, 16 * MiB);
    expect(spooled()).toEqual([]);
    isFull = () => server.spooledBytes() > 2 * MiB;
    await expect(deliver()).rejects.toMatchObject({ kind: 'notYet' });
    expect(server.spooledBytes()).toBeLessThan(4 * MiB);
    isFull = () => false;
    await deliver();
    expect(Object.keys(await server.collect())).toEqual([upload.name]);
  });

  test('leaves only its newest unfinished uploads behind', async () => {
    const { open, spooled } = await listening();
    for (let count = 0; count < 40; count++) await answersOn((await open()).end(`${putHead(10)}half`));
    await expect.poll(() => spooled().length).toBe(32);
  });

  test('takes over from its own earlier attempt that still hangs', async () => {
    const { server, open, spooled } = await listening();
    const name = envelopeName();
    const earlier = answersTo(await open(), `${putHead(10, {}, name)}first`);
    await expect.poll(spooled).toHaveLength(1);
    const rest = putHead(10, { 'upload-offset': 5, 'content-length': 5, connection: 'close' }, name);
    expect(await answersTo(await open(), `${rest} half`)).toEqual([204]);
    expect(await earlier).toEqual([]);
    expect((await server.collect())[name]?.toString()).toBe('first half');
  });
});

test('whoever is silent or slow is cut off, at every stage', async () => {
  const { server, open } = await listening(SHORT_MS);
  const raw = () => connectFrom('laptop', server.port);
  const longTlsRecord = Buffer.of(0x16, 3, 1, 0x3f, 0xff);
  const answers = [
    answersOn(await raw()),
    trickle(await raw(), longTlsRecord),
    answersOn(await open(await openSide('other'))),
    answersOn(await open()),
    trickle(await open(), 'GET /v1 HTTP/1.1\r\nfiller: '),
    answersTo(await open(), putHead(MiB)),
    trickle(await open(), putHead(MiB)),
  ];
  expect((await Promise.all(answers)).flat()).toEqual([]);
  expect(await server.collect()).toEqual({});
});

test('connections that only sit there are limited in number, and keep no peer out', async () => {
  const { server, open, stillWorks } = await listening();
  const closed = { unproven: 0, proven: 0 };
  for (let count = 0; count < MOST_CONNECTIONS.unproven + 10; count++) {
    void answersOn(await connectFrom('third', server.port)).then(() => closed.unproven++);
  }
  await expect.poll(() => closed.unproven).toBe(10);
  for (let count = 0; count < MOST_CONNECTIONS.perPeer + 5; count++) {
    void answersOn(await open()).then(() => closed.proven++);
  }
  await expect.poll(() => closed.proven).toBe(5);
  await stillWorks();
});

test('an upload is not called delivered when the caller takes the connection and stores nothing', async () => {
  const { server, toLaptop, open, sendOwed } = await listening(SHORT_MS);
  server.link.blocked = true;
  blockedNote(server.home, toLaptop).write(Date.now());
  const socket = await open();
  socket.write(upgradeHead('/v1/call?first&stay'));
  await expect.poll(() => sendOwed).toHaveBeenCalled();
  socket.on('data', (chunk: Buffer) => {
    if (/^(GET|HEAD) /m.test(chunk.toString())) socket.write('HTTP/1.1 204 -\r\nupload-offset: 0\r\n\r\n');
  });
  const route = await openRoute(server.home, toLaptop);
  await expect(route.deliver(uploadOf('lost'))).rejects.toMatchObject({ code: 'direct-silent', kind: 'notYet' });
});

test('a caller that froze in the middle of a download does not hold up the next call', async () => {
  const { laptop, server, toLaptop, toServer, open, sendOwed } = await listening(SHORT_MS);
  server.link.blocked = true;
  const frozen = await open();
  frozen.write(upgradeHead('/v1/call?first&stay'));
  await expect.poll(() => sendOwed).toHaveBeenCalled();
  frozen.on('data', (chunk: Buffer) => {
    if (/^(GET|HEAD) /m.test(chunk.toString())) frozen.write('HTTP/1.1 204 -\r\nupload-offset: 0\r\n\r\n');
    else if (/^PUT /m.test(chunk.toString())) frozen.pause();
  });
  // More than the system's buffers hold, so the sender's hanging up is stuck behind it.
  const upload = uploadOf(Buffer.alloc(32 * MiB));
  blockedNote(server.home, toLaptop).write(Date.now());
  const route = await openRoute(server.home, toLaptop);
  await expect(route.deliver(upload)).rejects.toMatchObject({ code: 'direct-silent' });
  await expect(callOnce(laptop, toServer, AbortSignal.timeout(5 * SHORT_MS))).resolves.toBeUndefined();
});

test('a listener that takes every call and sends nothing is left only so many connections', async () => {
  const { laptop, server, toServer } = await pairedSides(LONG_MS);
  const context = await contextOf(server.home);
  const counts = { taken: 0, closed: 0 };
  async function take(raw: Socket) {
    onTestFinished(() => void raw.destroy());
    const { socket } = await secureIncoming(raw, context);
    await once(socket, 'data');
    const isLast = counts.taken++ === MOST_CONNECTIONS.perPeer + 5;
    if (!isLast) socket.on('close', () => counts.closed++);
    socket.write(answerHead(isLast ? 204 : 101));
  }
  const greedy = createServer((raw) => void take(raw)).listen(server.port, LOOPBACK);
  onTestFinished(() => void greedy.close());
  await once(greedy, 'listening');
  await callOnce(laptop, toServer);
  await expect.poll(() => counts.closed, { timeout: 10_000 }).toBe(5);
});
