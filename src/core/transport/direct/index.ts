import { misuse, type Problem, problemOf } from '../../system/errors';
import type { Scheduler } from '../../system/scheduler';
import type { Source, Transport } from '../transport';
import { directionNote, type DirectPeer, type Home, isServed, listenerNote, shownKeyNote } from './home';
import type { Hooks } from './listener';
import { listSpool } from './spool';

export type Direct = ReturnType<typeof openDirect>;

/** The route for nodes that Taildrop refuses. With no direct peer it loads nothing, opens nothing and listens nowhere. */
export function openDirect(home: Home, scheduler: Scheduler) {
  const service = () => import('./service');
  const peerWith = (id: string | undefined) => home.peers().find((peer) => peer.id === id);
  const listenerState = () => (home.peers().length > 0 && isServed(home) ? listenerNote(home).read() : undefined);

  const route: Transport['route'] = async ({ peerId, node }) => {
    const peer = peerWith(peerId);
    if (!peer) throw misuse('unknown-peer', `${node} is no longer a direct peer.`, { params: { name: node } });
    return (await import('./send')).openRoute(home, peer);
  };

  /** Whoever fills the spool collects from it next, so it needs no watching. */
  const source: Source = {
    list: () => Promise.resolve().then(() => listSpool(home.spoolDir())),
    watch: () => () => Promise.resolve(),
  };

  return {
    route,
    source,

    /** None while a watcher keeps its calls open. */
    peersToCall: () => (home.peers().length === 0 || isServed(home) ? [] : home.peers()),

    /** Has a peer deliver all that waits for us, or says why it couldn't be asked. */
    call: (peer: DirectPeer): Promise<Problem | undefined> =>
      scheduler
        .run({ key: `call:${peer.id}`, lane: `call:${peer.id}` }, async (signal) =>
          (await import('./dialer')).call(home, peer, { stay: false, signal, onArrival: () => undefined }),
        )
        .then(() => undefined, problemOf),

    /** Keeps a call open to each peer until `signal` aborts, whenever no watcher does. */
    async stayInTouch(onArrival: () => void, signal: AbortSignal): Promise<void> {
      if (home.peers().length > 0) await (await service()).keepCalling(home, onArrival, signal, () => !isServed(home));
    },

    /** Listens and calls for a watcher. Call `update` after any change of set-up. */
    serve(hooks: Hooks) {
      let served = '';
      let stopping = new AbortController();
      let running = Promise.resolve();
      function update(): void {
        const peers = home.peers().map(({ id, nodeId, port, key }) => [id, nodeId, port, key]);
        const wanted = peers.length > 0 ? JSON.stringify([home.port(), peers]) : '';
        if (wanted === served) return;
        // This also closes every connection, so a key that is no longer pinned is out at once.
        stopping.abort();
        const { signal } = (stopping = new AbortController());
        if (!(served = wanted)) return;
        running = running
          .then(async () => (await service()).serve(home, hooks, signal))
          .catch((error: unknown) => {
            home.log(problemOf(error).message);
            served = '';
          });
      }
      return { update, stop: () => (stopping.abort(), running) };
    },

    /** What keeps the watcher from listening, and needs a fix. A side with no address may do well by dialling alone. */
    listeningProblems(): Problem[] {
      const state = listenerState();
      return state && 'problem' in state && state.problem.code !== 'direct-no-address' ? [state.problem] : [];
    },

    /** Asks the watcher, or with none, tries whether one could listen. */
    async whyNotListening(): Promise<Problem | undefined> {
      if (home.peers().length > 0 && !isServed(home)) return (await service()).tryListening(home);
      const state = listenerState();
      return state && 'problem' in state ? state.problem : undefined;
    },

    /** Whether this side listens, and the peer is one that reaches it and is not reached by it. */
    awaitsCallsFrom(peerId: string): boolean {
      const peer = peerWith(peerId);
      return 'token' in (listenerState() ?? {}) && peer !== undefined && directionNote(home, peer).read() === 'called';
    },

    /** The key that a peer's node has shown, if it isn't the pinned one. */
    shownKey(peerId: string): string | undefined {
      const peer = peerWith(peerId);
      const key = peer && shownKeyNote(home, peer).read();
      return key === peer?.key ? undefined : key;
    },
  };
}
