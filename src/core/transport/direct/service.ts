import { setMaxListeners } from 'node:events';
import { createServer } from 'node:net';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, problemOf } from '../../system/errors';
import { sweepLocks, tryLock } from '../../system/lock';
import { call } from './dialer';
import { type DirectPeer, type Home, listenerNote, serviceLock } from './home';
import { bind, type Hooks, listen } from './listener';

const PAUSE_MS = { takeOver: 500, listenAgain: 2000, checkAddress: 30_000 };
const REDIAL_MS = { first: 250, longest: 5000, blocked: 30_000 };

const pause = (ms: number, signal: AbortSignal) => sleep(ms, undefined, { signal }).catch(() => undefined);

/** Under WSL the tailnet's address is Windows', so this side can only dial. That is no fault. */
const canOnlyDial = (error: unknown) => hasCode(error, 'EADDRNOTAVAIL');

/**
 * Listens, and keeps a call open to each peer, until `signal` aborts. One process of an installation does this at a
 * time; any other waits to take over. It serves the peers and the port as they are now, so restart it when they change.
 */
export async function serve(home: Home, hooks: Hooks, signal: AbortSignal): Promise<void> {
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
  await Promise.all([keepListening(home, hooks, signal), keepCalling(home, hooks.onChange, signal)]);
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
      const state = canOnlyDial(error) ? undefined : { problem: problemOf(error) };
      if (!listener && JSON.stringify(state) !== JSON.stringify(note.read())) {
        note.write(state);
        hooks.onChange();
      }
    }
    await pause(listener || !note.read() ? PAUSE_MS.checkAddress : PAUSE_MS.listenAgain, signal);
  }
  note.write(undefined);
  await listener?.close();
}

/** Keeps a call open to each peer. A failure is no news here: sending to the peer, or `doctor`, tells what is wrong. */
export async function keepCalling(home: Home, onArrival: () => void, signal: AbortSignal, isWanted = () => true) {
  async function keepCallingOne(peer: DirectPeer): Promise<void> {
    for (let wait = REDIAL_MS.first; !signal.aborted; wait = Math.min(wait * 2, REDIAL_MS.longest)) {
      const started = performance.now();
      const error = isWanted() && (await call(home, peer, { stay: true, signal, onArrival }).catch(problemOf));
      if (performance.now() - started > home.patienceMs) wait = REDIAL_MS.first;
      await pause(hasCode(error, 'direct-blocked') ? REDIAL_MS.blocked : wait, signal);
    }
  }
  setMaxListeners(0, signal);
  await Promise.all(home.peers().map(keepCallingOne));
}

/** Throws what would keep a watcher from listening. */
export async function tryListening(home: Home): Promise<void> {
  const server = createServer((socket) => socket.destroy());
  try {
    await bind(server, await home.network.ownAddress(), home.port());
  } catch (error) {
    if (!canOnlyDial(error)) throw error;
  } finally {
    server.close();
  }
}
