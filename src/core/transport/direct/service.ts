import { setMaxListeners } from 'node:events';
import { createServer } from 'node:net';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pauseAfter } from '../../system/back-off';
import { hasCode, type Problem, problemOf } from '../../system/errors';
import { sweepLocks, tryLock } from '../../system/lock';
import { call } from './dialer';
import { type DirectPeer, type Home, listenerNote, serviceLock } from './home';
import { bind, type Hooks, listen } from './listener';

const PAUSE_MS = { takeOver: 500, listenAgain: 2000, checkAddress: 30_000 };
const REDIAL = { firstMs: 250, longestMs: 5000, blockedMs: 30_000 };

const pause = (ms: number, signal: AbortSignal) => sleep(ms, undefined, { signal }).catch(() => undefined);

/** Under WSL the tailnet's address is Windows', so this side can only dial. That is no problem, and won't change. */
async function listeningProblem(home: Home, error: unknown): Promise<Problem | undefined> {
  const onlyDials = hasCode(error, 'direct-no-address') && (await home.network.isOnAnotherSystem().catch(() => false));
  return onlyDials ? undefined : problemOf(error);
}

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
      const problem = await listeningProblem(home, error);
      const state = problem && { problem };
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
    for (let failures = 1; !signal.aborted; failures++) {
      const started = performance.now();
      const error = isWanted() && (await call(home, peer, { stay: true, signal, onArrival }).catch(problemOf));
      if (performance.now() - started > home.patienceMs) failures = 1;
      await pause(hasCode(error, 'direct-blocked') ? REDIAL.blockedMs : pauseAfter(failures, REDIAL), signal);
    }
  }
  setMaxListeners(0, signal);
  await Promise.all(home.peers().map(keepCallingOne));
}

/** What would keep a watcher from listening, if anything. */
export async function tryListening(home: Home): Promise<Problem | undefined> {
  const server = createServer((socket) => socket.destroy());
  try {
    await bind(server, await home.network.ownAddress(), home.port());
    return undefined;
  } catch (error) {
    return await listeningProblem(home, error);
  } finally {
    server.close();
  }
}
