import { misuse, type Problem, problemOf } from '../../system/errors';
import type { Scheduler } from '../../system/scheduler';
import type { Source, Transport } from '../transport';
import { type DirectPeer, type Home, isServed, listenerNote, shownKeyNote } from './home';
import type { Hooks } from './listener';
import { listSpool } from './spool';

export type Direct = ReturnType<typeof openDirect>;

/** The route for nodes that Taildrop refuses. With no direct peer it loads nothing, opens nothing and listens nowhere. */
export function openDirect(home: Home, scheduler: Scheduler) {
  const service = () => import('./service');
  const peerWith = (id: string | undefined) => home.peers().find((peer) => peer.id === id);

  const route: Transport['route'] = async ({ peerId, node }) => {
    const peer = peerWith(peerId);
    if (!peer) throw misuse('unknown-peer', `${node} is no longer a direct peer.`, { params: { name: node } });
    return (await import('./send')).openRoute(home, peer);
  };

  /** Whoever fills the spool looks at it next, so it needs no watching. */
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
      let [served, stopping, running] = ['', new AbortController(), Promise.resolve()];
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

    /** Why the watcher can't listen, if there is one and it can't. */
    listeningProblems(): Problem[] {
      const state = home.peers().length > 0 && isServed(home) ? listenerNote(home).read() : undefined;
      return state && 'problem' in state ? [state.problem] : [];
    },

    /** With no watcher to say, tries whether one could listen. */
    async tryListening(): Promise<void> {
      if (home.peers().length > 0 && !isServed(home)) await (await service()).tryListening(home);
    },

    /** The key that a peer's node has shown, if it isn't the pinned one. */
    shownKey(peerId: string): string | undefined {
      const peer = peerWith(peerId);
      const key = peer && shownKeyNote(home, peer).read();
      return key === peer?.key ? undefined : key;
    },
  };
}
