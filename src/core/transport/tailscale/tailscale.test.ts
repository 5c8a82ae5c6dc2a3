import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo, ListenOptions } from 'node:net';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import type { Host } from '../../system/host';
import { put, putProgram, scratch } from '../testing/scratch';
import { tailscaleCommand } from './command';
import { dialFault } from './problems';
import { connectTailscale } from './tailscale';

const machine = (name: string, rest = {}) => ({ ID: `id-${name}`, DNSName: `${name}.ts.net.`, UserID: 1, ...rest });

/** Answers as the LocalAPI does, and is as strict about the host name and the token. */
async function standIn(name: string, where: ListenOptions, { token = '', peers = {}, Version = '' } = {}) {
  const status = { Version, BackendState: 'Running', Self: machine(name), Peer: peers };
  const server = createServer(({ url, headers }, response) => {
    const password = Buffer.from(headers.authorization?.slice('Basic '.length) ?? '', 'base64').toString();
    if (headers.host !== 'local-tailscaled.sock') response.writeHead(403).end('invalid localapi request');
    else if (token && password !== `:${token}`) response.writeHead(401).end('auth required');
    else response.end(JSON.stringify(url === '/localapi/v0/status' ? status : null));
  });
  if (where.path) mkdirSync(path.dirname(where.path), { recursive: true });
  await once(server.listen(where), 'listening');
  onTestFinished(() => void server.close());
  return { port: (server.address() as AddressInfo).port, close: () => server.close() };
}

function computer(system: Host['system'], env: NodeJS.ProcessEnv = {}) {
  const root = scratch();
  const tailscale = connectTailscale(env, { system, root, env });
  return { tailscale, at: (file: string) => path.join(root, file), name: async () => (await tailscale.self()).node };
}

const LOOPBACK = { host: '127.0.0.1', port: 0 };
const LINUX_SOCKET = 'var/run/tailscale/tailscaled.sock';

describe.skipIf(process.platform === 'win32')('finding the daemon', () => {
  test.each([
    ['linux', LINUX_SOCKET],
    ['wsl', LINUX_SOCKET],
    ['macos', 'var/run/tailscaled.socket'],
  ] as const)('%s has a socket at %s', async (system, socket) => {
    const { at, name } = computer(system);
    await standIn('desk', { path: at(socket) });
    expect(await name()).toBe('desk');
  });

  test('the standalone Mac app is found again after a restart changes its port and token', async () => {
    const { at, name } = computer('macos');
    for (const token of ['first', 'second']) {
      const { port, close } = await standIn(token, LOOPBACK, { token });
      put(at(`Library/Tailscale/sameuserproof-${port}`), `${token}\n`);
      rmSync(at('Library/Tailscale/ipnport'), { force: true });
      symlinkSync(String(port), at('Library/Tailscale/ipnport'));
      expect(await name()).toBe(token);
      close();
    }
  });

  test('a Mac user who is no administrator reaches the standalone app with its read-only token', async () => {
    const { at, name } = computer('macos');
    const { port } = await standIn('mac', LOOPBACK, { token: 'anyone' });
    put(at(`Library/Tailscale/sameuserproof-ro-${port}`), 'anyone');
    symlinkSync(String(port), at('Library/Tailscale/ipnport'));
    expect(await name()).toBe('mac');
  });

  test.each([
    ['1.68.2-t1234-gabcd', { version: '1.68.2', needed: '1.70' }],
    ['1.8.0', { version: '1.8.0', needed: '1.70' }],
    ['1.70.0', undefined],
    ['1.102.5-dev', undefined],
    ['', undefined],
  ])('version %j is outdated: %j', async (Version, outdated) => {
    const { at, tailscale } = computer('linux');
    await standIn('desk', { path: at(LINUX_SOCKET) }, { Version });
    expect(await tailscale.outdated()).toEqual(outdated);
  });

  test('the App Store app is found through lsof, past stale files of the standalone one', async () => {
    const { at, name } = computer('macos');
    const { port } = await standIn('mac', LOOPBACK, { token: 'c0ffee' });
    put(at(`Library/Tailscale/sameuserproof-${port}`), 'stale');
    symlinkSync(String(port), at('Library/Tailscale/ipnport'));
    const held = `n/Users/a/Library/Group Containers/W5364U7YZB.group.io.tailscale.ipn.macos/sameuserproof-${port}-c0ffee`;
    putProgram(at('usr/sbin/lsof'), `echo p501; echo '${held}'`);
    expect(await name()).toBe('mac');
  });

  test('on a Mac, a token that can’t be read is passed over', async () => {
    const { at, name } = computer('macos');
    mkdirSync(at('Library/Tailscale/sameuserproof-1'), { recursive: true });
    symlinkSync('1', at('Library/Tailscale/ipnport'));
    await standIn('desk', { path: at('var/run/tailscaled.socket') });
    expect(await name()).toBe('desk');
  });

  test('a daemon that refuses us is quoted, and is not said to be stopped', async () => {
    const { at, name } = computer('linux');
    await standIn('desk', { path: at(LINUX_SOCKET) }, { token: 'unknown' });
    await expect(name()).rejects.toThrow('unexpected answer: 401 Unauthorized: auth required');
  });

  test('a named socket is the only place looked at', async () => {
    const { at, name } = computer('linux', { WAYBILL_TAILSCALE_SOCKET: path.join(scratch(), 'none.sock') });
    await standIn('desk', { path: at(LINUX_SOCKET) });
    await expect(name()).rejects.toThrow(/not running at .*none\.sock/);
  });

  test.each([
    ['linux', 'usr/bin/tailscale'],
    ['macos', 'Applications/Tailscale.app/Contents'],
    ['windows', 'Program Files/Tailscale/tailscale.exe'],
    ['wsl', 'mnt/c/Program Files/Tailscale/tailscale.exe'],
  ] as const)('%s tells a missing Tailscale from a stopped one', async (system, program) => {
    const { at, name } = computer(system);
    await expect(name()).rejects.toMatchObject({ kind: 'notYet', code: 'tailscale-missing' });
    putProgram(at(program), 'echo "failed to connect to local Tailscale service" >&2; exit 1');
    await expect(name()).rejects.toMatchObject({ kind: 'notYet', code: 'tailscale-stopped' });
    await expect(name()).rejects.toThrow(system === 'linux' ? 'systemctl' : /^(?!.*systemctl)/);
  });

  test('machines of other owners and Apple TVs are unavailable, and an offline one is not', async () => {
    const { at, tailscale } = computer('linux');
    const peers = { a: machine('tv', { OS: 'tvOS' }), b: machine('hers', { UserID: 2 }), c: machine('off') };
    await standIn('desk', { path: at(LINUX_SOCKET) }, { peers });
    expect((await tailscale.machines()).map(({ node, unavailable }) => [node, unavailable?.code])).toEqual([
      ['hers', 'node-not-yours'],
      ['off', undefined],
      ['tv', 'node-unsupported'],
    ]);
  });
});

test.each([
  'connect tcp 100.64.0.2:24455: connection was refused',
  'dial tcp 100.64.0.2:24455: connect: connection refused',
  'dial tcp 100.64.0.2:24455: connectex: 대상 컴퓨터에서 연결을 거부했으므로 연결하지 못했습니다.',
])('a closed port is known by "%s"', (reason) => {
  expect(dialFault(`502 Bad Gateway: dial failure: ${reason}`, 'windows')).toMatchObject({ code: 'ECONNREFUSED' });
});

test.skipIf(process.platform === 'win32')(
  'a killed command is not waited for, whoever still holds its pipes',
  async () => {
    const root = scratch();
    const holder = path.join(root, 'holder');
    const program = putProgram(
      path.join(root, 'tailscale.exe'),
      `sleep 600 & echo $! > ${holder}.new; mv ${holder}.new ${holder}; wait`,
    );
    const stop = new AbortController();
    const daemon = tailscaleCommand(program, { system: 'windows', env: { PATH: process.env.PATH }, root });
    const listening = daemon.listen(() => undefined, stop.signal);
    await expect.poll(() => existsSync(holder)).toBe(true);
    const pid = Number(readFileSync(holder, 'utf8'));
    onTestFinished(() => void process.kill(pid));
    stop.abort();
    await expect(listening).rejects.toMatchObject({ name: 'AbortError' });
  },
);
