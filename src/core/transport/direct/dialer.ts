import { connect } from 'node:net';
import { addAbortSignal } from 'node:stream';
import type { TLSSocket } from 'node:tls';
import { publicKeyOf } from '../../envelope/signature';
import { forLater, orAbort, withAnySignal } from '../../system/abort';
import { hasCode, WaybillError } from '../../system/errors';
import {
  blockedNote,
  checkKey,
  type DirectPeer,
  type Home,
  isServed,
  listenerNote,
  type Machine,
  recordConnection,
} from './home';
import { askUpgrade, limited, MOST_CONNECTIONS, PATHS, serveHttp, Silence } from './http';
import * as problems from './problems';
import { receiver } from './receive';
import { contextOf, HungUp, secureOutgoing } from './tls';

/** A dial that access rules or a firewall drop is never answered. After one, the next few are not given long. */
const AFTER_BLOCK = { forMs: 60_000, dialMs: 700 };

/** Runs `work` with a signal that aborts after `ms` or with `stop`, but never once `work` has ended. */
function within<T>(ms: number, stop: AbortSignal | undefined, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const limit = new AbortController();
  const timer = setTimeout(() => limit.abort(), ms);
  return withAnySignal([stop, limit.signal], work).finally(() => clearTimeout(timer));
}

interface Dialling {
  signal?: AbortSignal;
  /** Give it its full time even if it was blocked a moment ago. */
  patient?: boolean;
}

/** Opens a connection and starts the handshake on it, or says why the other side didn't take it. */
async function open(home: Home, peer: DirectPeer, machine: Machine, { signal: stop, patient }: Dialling) {
  const context = await contextOf(home);
  const block = blockedNote(home, peer);
  const blockedAt = block.read();
  const wasBlocked = !patient && blockedAt !== undefined && Math.abs(Date.now() - blockedAt) < AFTER_BLOCK.forMs;
  // A node that is awake answers each try at a forbidden port with a refusal, which only its count of bytes shows.
  let heardBefore = Promise.resolve(Infinity);
  const count = setTimeout(() => {
    if (!wasBlocked) heardBefore = forLater(home.network.bytesFrom(machine));
  }, home.patienceMs / 40);
  try {
    return await within(wasBlocked ? AFTER_BLOCK.dialMs : home.patienceMs / 4, stop, async (signal) => {
      signal.throwIfAborted();
      const { stream, opened } = await home.network.dial(machine, peer.port, signal);
      const secured = forLater(secureOutgoing(addAbortSignal(signal, stream), context));
      await orAbort(opened, signal);
      block.write(undefined);
      return { stream, secured };
    });
  } catch (error) {
    stop?.throwIfAborted();
    if (hasCode(error, 'ECONNREFUSED')) {
      block.write(undefined);
      throw problems.nothingListening(peer);
    }
    if (error instanceof WaybillError) throw error;
    const isRejected = hasCode(error, 'EHOSTUNREACH');
    if (!wasBlocked) {
      if (!isRejected && (await heardBefore) >= (await home.network.bytesFrom(machine))) throw problems.noAnswer(peer);
      block.write(Date.now());
      recordConnection(home, peer, 'blocked');
    }
    throw isRejected ? problems.rejected(peer) : problems.blocked(peer);
  } finally {
    clearTimeout(count);
  }
}

/** Dials the peer, and gives the connection only if it proves the pinned key. */
export async function dial(home: Home, peer: DirectPeer, machine: Machine, how: Dialling = {}): Promise<TLSSocket> {
  const { stream, secured } = await open(home, peer, machine, how);
  const { socket, key } = await within(home.patienceMs / 2, how.signal, (signal) => orAbort(secured, signal)).catch(
    (error: unknown) => {
      stream.destroy();
      how.signal?.throwIfAborted();
      throw error instanceof HungUp ? problems.hungUp(peer) : problems.notWaybill(peer);
    },
  );
  if (checkKey(home, peer, key)) {
    recordConnection(home, peer, 'dialled');
    return socket;
  }
  socket.destroy();
  throw peer.key ? problems.wrongKey(peer) : problems.unconfirmed(peer);
}

/** A connection that the peer opened to our listener, if it is calling now. */
export async function borrow(home: Home, peer: DirectPeer): Promise<TLSSocket | undefined> {
  const listener = isServed(home) ? listenerNote(home).read() : undefined;
  if (!listener || 'problem' in listener) return undefined;
  const context = await contextOf(home);
  const raw = connect({ host: listener.address, port: listener.port, noDelay: true });
  const borrowed = await within(home.patienceMs, undefined, async (signal) => {
    const { socket, key } = await secureOutgoing(addAbortSignal(signal, raw), context);
    const path = `${PATHS.borrow}?${new URLSearchParams({ peer: peer.id, token: listener.token }).toString()}`;
    return key === publicKeyOf(home.key()) && (await askUpgrade(socket, path, home.patienceMs)) === 101 && socket;
  }).catch(() => false as const);
  if (!borrowed) raw.destroy();
  return borrowed || undefined;
}

/** What a failure on a proven connection means. */
export function connectionFault(peer: DirectPeer, error: unknown): WaybillError {
  if (error instanceof WaybillError) return error;
  return error instanceof Silence ? problems.noAnswer(peer) : problems.connectionCut(peer);
}

interface Calling {
  /** Keep a connection open for whatever comes later, until it fails. Otherwise end once nothing more waits. */
  stay: boolean;
  signal: AbortSignal;
  onArrival: () => void;
}

/** Calls a peer so that it can deliver to us. See relay.ts for the other end. */
export async function call(home: Home, peer: DirectPeer, { stay, signal, onArrival }: Calling): Promise<void> {
  const machine = await home.network.find(peer);
  const taken = limited(MOST_CONNECTIONS.perPeer);
  for (let first = true; ; first = false) {
    const socket = await dial(home, peer, machine, { signal, patient: stay });
    const hangUp = () => void socket.destroy();
    signal.addEventListener('abort', hangUp);
    socket.once('close', () => signal.removeEventListener('abort', hangUp));

    const path = `${PATHS.call}?${[first && 'first', stay && 'stay'].filter(Boolean).join('&')}`;
    const status = await askUpgrade(socket, path, home.patienceMs * 1.5).catch((error: unknown) => {
      signal.throwIfAborted();
      throw connectionFault(peer, error);
    });
    if (status !== 101) hangUp();
    if (status === 204) return;
    if (status !== 101) throw problems.answerFault(peer, status);
    taken.add(socket);
    serveHttp(socket, home.patienceMs, { request: receiver(home, peer, onArrival) });
  }
}
