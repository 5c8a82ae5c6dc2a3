import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import { connect } from 'node:net';
import path from 'node:path';
import { Duplex, PassThrough, Transform } from 'node:stream';
import { expect, onTestFinished } from 'vitest';
import { freePort } from '../../../../e2e/support/port';
import { publicKeyOf } from '../../envelope/signature';
import { namesIn } from '../../system/files';
import { call } from '../direct/dialer';
import { type DirectPeer, type Home, listenerNote } from '../direct/home';
import type { Hooks } from '../direct/listener';
import { serve } from '../direct/service';
import { listSpool } from '../direct/spool';
import { scratch } from './scratch';

/*
 * Installations that reach each other over loopback, with real TLS and HTTP. Only Tailscale is played here;
 * e2e/direct.test.ts has the real one.
 */

export const LOOPBACK = '127.0.0.1';

/** Sides differ by node here. Each has the name that a test's envelopes are addressed to, so that they can go either way. */
const RECIPIENT = 'hermes';

/** Which node each local port dialled from, for `whois`. */
const callers = new Map<number, string>();

/** Connects as `node` would over the tailnet, or with no node as a local process. */
export async function connectFrom(node: string | undefined, port: number) {
  const socket = connect({ host: LOOPBACK, port, noDelay: true });
  onTestFinished(() => void socket.destroy());
  await once(socket, 'connect');
  const { localPort = 0 } = socket;
  if (node) callers.set(localPort, node);
  else callers.delete(localPort);
  return socket;
}

export type Side = Awaited<ReturnType<typeof openSide>>;

export async function openSide(name: string, patienceMs = 20_000) {
  const root = scratch();
  const port = await freePort();
  const { privateKey } = generateKeyPairSync('ed25519');
  const link = {
    /** Its dials are dropped, as by access rules. */
    blocked: false,
    /** Bytes over the connections that it dialled, either way. Past `cutAt`, the connection breaks. */
    bytes: 0,
    cutAt: Infinity,
  };
  const limits = { maxUnpackedBytes: 2 ** 30 };
  const peers: DirectPeer[] = [];
  let heard = 0;

  function metered(socket: Duplex): Duplex {
    const meter = () =>
      new Transform({
        transform(chunk: Buffer, _, next) {
          const isCut = (link.bytes += chunk.length) > link.cutAt;
          if (isCut) link.cutAt = Infinity;
          next(isCut ? new Error('cut') : null, chunk);
        },
      });
    const writable = meter();
    writable.pipe(socket);
    const stream = Duplex.from({ writable, readable: socket.pipe(meter()) });
    socket.on('error', () => stream.destroy());
    return stream.on('close', () => socket.destroy());
  }

  const home: Home = {
    network: {
      find: ({ node }) => Promise.resolve({ node, nodeId: node, address: LOOPBACK }),
      bytesFrom: () => Promise.resolve(heard++),
      isOnAnotherSystem: () => Promise.resolve(false),
      ownAddress: () => Promise.resolve(LOOPBACK),
      dial: async (_, to) =>
        link.blocked
          ? {
              stream: Duplex.from({ readable: new PassThrough(), writable: new PassThrough() }),
              opened: new Promise(() => undefined),
            }
          : { stream: metered(await connectFrom(name, to)), opened: Promise.resolve() },
      whois(_, from) {
        const node = callers.get(from);
        return Promise.resolve(node ? { node, nodeId: node } : undefined);
      },
    },
    name: () => RECIPIENT,
    key: () => privateKey,
    peers: () => peers,
    port: () => port,
    maxUnpackedBytes: () => limits.maxUnpackedBytes,
    spoolDir: () => path.join(root, 'spool'),
    runDir: path.join(root, 'run'),
    patienceMs,
    onKeyShown: () => undefined,
    log: () => undefined,
  };

  function start(hooks: Partial<Hooks> = {}) {
    const stopping = new AbortController();
    const all = { onChange: () => undefined, sendOwed: () => Promise.resolve(), ...hooks };
    const running = serve(home, all, stopping.signal);
    const stop = () => (stopping.abort(), running);
    onTestFinished(stop);
    return stop;
  }

  return {
    name,
    home,
    port,
    link,
    limits,
    key: publicKeyOf(privateKey),
    start,
    spooledBytes: () =>
      namesIn(home.spoolDir()).reduce((sum, one) => sum + statSync(path.join(home.spoolDir(), one)).size, 0),
    /** Starts the service, and waits until it listens or knows that it can't. */
    async listen(hooks?: Partial<Hooks>) {
      const stop = start(hooks);
      await expect.poll(() => listenerNote(home).read(), { interval: 5 }).toBeDefined();
      return stop;
    },
    add(other: { name: string; port: number; key: string | undefined }): DirectPeer {
      const peer = {
        id: randomUUID(),
        name: RECIPIENT,
        node: other.name,
        nodeId: other.name,
        port: other.port,
        key: other.key,
      };
      peers.push(peer);
      return peer;
    },
    /** Takes what has arrived whole, as the intake would. */
    async collect(): Promise<Record<string, Buffer>> {
      const arrived: Record<string, Buffer> = {};
      for (const arrival of listSpool(home.spoolDir())) {
        const copy = path.join(root, randomUUID());
        if (await arrival.copyTo(copy)) arrived[arrival.name] = readFileSync(copy);
        await arrival.remove();
      }
      return arrived;
    },
  };
}

/** Calls as `receive` does. */
export const callOnce = (from: Side, to: DirectPeer, signal = new AbortController().signal) =>
  call(from.home, to, { stay: false, signal, onArrival: () => undefined });

/** Each has the other's key. `toServer` is the laptop's record of the server. */
export async function pairedSides(patienceMs?: number) {
  const laptop = await openSide('laptop', patienceMs);
  const server = await openSide('server', patienceMs);
  return { laptop, server, toServer: laptop.add(server), toLaptop: server.add(laptop) };
}
