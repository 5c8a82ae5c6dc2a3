import { spawn } from 'node:child_process';
import dns from 'node:dns';
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { callBot } from './bot';

const token = '1:made-up';

/** Gives every host name these loopback addresses. */
function resolveTo(...addresses: string[]) {
  const found = addresses.map((address) => ({ address, family: address.includes(':') ? 6 : 4 }));
  const lookup = (_host: string, _options: object, done: (error: null, all: typeof found) => void) =>
    setImmediate(done, null, found);
  const spy = vi.spyOn(dns, 'lookup').mockImplementation(lookup as unknown as typeof dns.lookup);
  onTestFinished(() => spy.mockRestore());
}

async function listen(onSocket: (socket: Socket) => void) {
  const server = createServer(onSocket);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return { server, port: (server.address() as AddressInfo).port };
}

/** It accepts nothing until its input ends. With its queue full, Linux has a new caller try again a second later. */
const SLOW_SERVER = `
  const server = http.createServer((request, response) => response.end('{"ok":true,"result":"here"}'));
  server.listen({ port: 0, host: '127.0.0.1', backlog: 1 }, () => {
    fs.writeSync(1, String(server.address().port));
    fs.readFileSync(0);
  });`;

test.runIf(process.platform === 'linux')('a server that takes a second to connect to is reached', async () => {
  const server = spawn(process.execPath, ['-e', SLOW_SERVER]);
  onTestFinished(() => void server.kill());
  const port = Number(await once(server.stdout, 'data'));
  const queued = [connect(port, '127.0.0.1'), connect(port, '127.0.0.1')];
  await Promise.all(queued.map((socket) => once(socket, 'connect')));
  resolveTo('127.0.0.1', '::1');
  const closed = queued.map((socket) => once(socket.resume(), 'close'));

  const answered = callBot({ token, apiRoot: `http://far.test:${port}` }, 'getMe');
  await expect.poll(() => vi.mocked(dns.lookup).mock.calls).not.toEqual([]);
  for (const socket of queued) socket.end();
  server.stdin.end();

  expect(await answered).toBe('here');
  await Promise.all(closed);
});

test('when every address refuses, each is named, and nothing may have been posted', async () => {
  const { server, port } = await listen(() => undefined);
  server.close();
  resolveTo('127.0.0.1', '::1');
  await expect(callBot({ token, apiRoot: `http://far.test:${port}` }, 'sendDocument')).rejects.toMatchObject({
    code: 'telegram-unreachable',
    message: expect.stringMatching(/127\.0\.0\.1.*::1/) as string,
  });
});

test('a connection that is cut during the handshake has posted nothing', async () => {
  const { port } = await listen((socket) => socket.once('data', () => socket.resetAndDestroy()));
  await expect(callBot({ token, apiRoot: `https://127.0.0.1:${port}` }, 'sendDocument')).rejects.toMatchObject({
    code: 'telegram-unreachable',
  });
});

test('an upload that is cut part of the way has posted nothing', async () => {
  const { port } = await listen((socket) => socket.once('data', () => socket.resetAndDestroy()));
  const form = new FormData();
  form.set('document', new Blob(Array.from({ length: 64 }, () => new Uint8Array(2 ** 20))));
  await expect(callBot({ token, apiRoot: `http://127.0.0.1:${port}` }, 'sendDocument', form)).rejects.toMatchObject({
    code: 'telegram-unreachable',
  });
});
