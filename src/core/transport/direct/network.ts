import { findPeer, whyAway } from '../tailscale/machines';
import { connectedSelf } from '../tailscale/daemon';
import type { Tailscale } from '../tailscale/tailscale';
import type { Network } from './home';

/** None of this needs the operator's rights, or Taildrop. */
export function tailnetOf({ withDaemon }: Pick<Tailscale, 'withDaemon'>): Network {
  async function read() {
    const status = await withDaemon((daemon) => daemon.status());
    return { ...status, self: connectedSelf(status), targets: [] };
  }
  return {
    async find(peer) {
      const found = findPeer(await read(), peer);
      const [address] = found.addresses;
      if (!found.online || !address) throw whyAway(found);
      return { node: found.node, nodeId: found.nodeId, address };
    },
    async bytesFrom({ nodeId }) {
      const { peers } = await withDaemon((daemon) => daemon.status({ fresh: true }));
      return peers.find((peer) => peer.nodeId === nodeId)?.bytesReceived ?? 0;
    },
    async ownAddress() {
      const { self, hasDevice } = await read();
      // With no network device of its own, the daemon forwards each connection to loopback.
      return (hasDevice && self.addresses[0]) || '127.0.0.1';
    },
    isOnAnotherSystem: () => withDaemon(({ isOnAnotherSystem = false }) => Promise.resolve(isOnAnotherSystem)),
    dial: ({ address }, port, signal) => withDaemon((daemon) => daemon.dial(address, port, signal)),
    whois: (address, port) =>
      withDaemon((daemon) => daemon.whois(`${address.includes(':') ? `[${address}]` : address}:${port}`)),
  };
}
