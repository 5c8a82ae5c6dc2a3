import { setMaxListeners } from 'node:events';
import { createServer } from 'node:net';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, type Problem, problemOf } from '../../system/errors';
import { sweepLocks, tryLock } from '../../system/lock';
import { call } from './dialer';
import { type DirectPeer, type Home, isServed, listenerNote, serviceLock } from './home';
import { bind, type Hooks, listen } from './listener';

const PAUSE_MS = { takeOver: 500, listenAgain: 2000, checkAddress: 30_000 };
const REDIAL_MS = { first: 250, longest: 5000, blocked: 30_000 };

const pause = (ms: number, signal: AbortSignal) => sleep(ms, undefined, { signal }).catch(() => undefined);

/** Under WSL the tailnet's address is Windows', so this side can only dial. That is no fault. */
const listeningProblem = (error: unknown) => (hasCode(error, 'EADDRNOTAVAIL') ? undefined : problemOf(error));

/**
 * Listens, and keeps a call open to each peer, until `signal` aborts. One process of an installation does this at a
 * time; any other waits to take over. It serves the peers and the port as they are now, so restart it when they change.
 */
export async function serve(home: Home, hooks: Hooks, signal: AbortSignal): Promise<void> {
  setMaxListeners(0, signal);
  while (!signal.aborted) {
    const release = tryLock(serviceLock(home));
    try {
      if (!release) await pause(PAUSE_MS.takeOver * (0.5 + Math.random()), signal);
      else await serveAlone(home, hooks, signal);
    } finally {
      release?.();
    }
  }
}

async function serveAlone(home: Home, hooks: Hooks, signal: AbortSignal): Promise<void> {
  sweepLocks(path.join(home.runDir, 'uploads'));
  const calls = home.peers().map((peer) => keepCalling(home, peer, hooks, signal));
  await Promise.all([keepListening(home, hooks, signal), ...calls]);
}

async function keepListening(home: Home, hooks: Hooks, signal: AbortSignal): Promise<void> {
  const note = listenerNote(home);
  let listener: Awaited<ReturnType<typeof listen>> | undefined;
  note.write(undefined);
  while (!signal.aborted) {
    try {
      const address = await home.network.ownAddress();
      if (address !== listener?.address) {
        await listener?.close();
        listener = undefined;
        listener = await listen(home, address, hooks);
        note.write({ address, port: listener.port, token: listener.token });
        hooks.onChange();
      }
    } catch (error) {
      const problem = listener ? undefined : listeningProblem(error);
      if (problem && JSON.stringify({ problem }) !== JSON.stringify(note.read())) {
        note.write({ problem });
        hooks.onChange();
      }
    }
    await pause(listener ? PAUSE_MS.checkAddress : PAUSE_MS.listenAgain, signal);
  }
  note.write(undefined);
  await listener?.close();
}

/** A failure is no news here: sending to the peer, or `doctor`, tells what is wrong. */
async function keepCalling(home: Home, peer: DirectPeer, { onChange }: Hooks, signal: AbortSignal): Promise<void> {
  for (let wait = REDIAL_MS.first; !signal.aborted; wait = Math.min(wait * 2, REDIAL_MS.longest)) {
    const started = performance.now();
    const error = await call(home, peer, { stay: true, signal, onArrival: onChange }).catch((error: unknown) => error);
    if (performance.now() - started > home.patienceMs) wait = REDIAL_MS.first;
    await pause(hasCode(error, 'direct-blocked') ? REDIAL_MS.blocked : wait, signal);
  }
}

/** What keeps this side from listening. If no process is trying to, the port is tried for a moment. */
export async function checkListening(home: Home): Promise<Problem | undefined> {
  if (isServed(home)) {
    const state = listenerNote(home).read();
    return state && 'problem' in state ? state.problem : undefined;
  }
  const server = createServer((socket) => socket.destroy());
  try {
    await bind(server, await home.network.ownAddress(), home.port());
    return undefined;
  } catch (error) {
    return listeningProblem(error);
  } finally {
    server.close();
  }
}
