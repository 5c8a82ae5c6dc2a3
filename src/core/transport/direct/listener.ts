import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { BlockList, createServer, isIPv6, type Server, type Socket } from 'node:net';
import type { TLSSocket } from 'node:tls';
import pLimit from 'p-limit';
import { publicKeyOf } from '../../envelope/signature';
import { hasCode } from '../../system/errors';
import { checkKey, type DirectPeer, type Home, recordConnection } from './home';
import { answerAndClose, limited, MOST_CONNECTIONS, PATHS, serveHttp } from './http';
import { noAddress, portTaken, STATUS } from './problems';
import { receiver } from './receive';
import { createRelay } from './relay';
import { contextOf, secureIncoming } from './tls';

export interface Hooks {
  /** An envelope has arrived, or listening has begun or failed. */
  onChange: () => void;
  /** A peer has called: send it whatever waits for it. */
  sendOwed: (peer: DirectPeer) => Promise<unknown>;
}

export async function bind(server: Server, address: string, port: number): Promise<void> {
  await once(server.listen({ host: address, port, exclusive: true }), 'listening').catch((error: unknown) => {
    // EACCES is a port below 1024 on Linux, or one of the ranges that Windows sets aside for Hyper-V and WSL.
    if (hasCode(error, 'EADDRINUSE', 'EACCES')) throw portTaken(port);
    throw hasCode(error, 'EADDRNOTAVAIL') ? noAddress(address) : error;
  });
}

const TAILNET_OR_LOOPBACK = new BlockList();
TAILNET_OR_LOOPBACK.addSubnet('100.64.0.0', 10);
TAILNET_OR_LOOPBACK.addSubnet('fd7a:115c:a1e0::', 48, 'ipv6');
TAILNET_OR_LOOPBACK.addSubnet('127.0.0.0', 8);

/** Linux takes packets for its tailnet address on any interface, so a LAN neighbour can get past the access rules. */
const isFromTailnet = ({ remoteAddress = '' }: Socket) =>
  TAILNET_OR_LOOPBACK.check(remoteAddress, isIPv6(remoteAddress) ? 'ipv6' : 'ipv4');

const queryOf = ({ url = '' }: IncomingMessage, path: string) =>
  url.split('?')[0] === path ? new URLSearchParams(url.slice(path.length)) : undefined;

/** Listens for the peers as they are now. Nothing that a caller sends is parsed until its key and its node are proven. */
export async function listen(home: Home, address: string, hooks: Hooks) {
  const context = await contextOf(home);
  const ownKey = publicKeyOf(home.key());
  const token = randomBytes(16).toString('hex');
  const lines = home.peers().map((peer) => ({
    peer,
    relay: createRelay(home.patienceMs),
    connections: limited(MOST_CONNECTIONS.perPeer),
  }));
  const all = new Set<Socket>();
  const unproven = limited(MOST_CONNECTIONS.unproven);
  // On Windows each question starts a program, so strangers take turns.
  const strangers = pLimit(1);

  async function identify(raw: Socket, key: string) {
    const whois = () => (raw.destroyed ? undefined : home.network.whois(raw.remoteAddress ?? '', raw.remotePort ?? 0));
    const caller = await (lines.some(({ peer }) => peer.key === key) ? whois() : strangers(whois));
    const onThatNode = lines.filter(({ peer }) =>
      peer.nodeId ? peer.nodeId === caller?.nodeId : peer.node.toLowerCase() === caller?.node.toLowerCase(),
    );
    const proven = onThatNode.find(({ peer }) => peer.key === key);
    for (const { peer } of proven ? [proven] : onThatNode) checkKey(home, peer, key);
    const keyOwner = lines.find(({ peer }) => peer.key === key)?.peer;
    if (!proven && keyOwner && caller) await home.onElsewhere?.(keyOwner, caller);
    return proven;
  }

  function servePeer(socket: TLSSocket, { peer, relay }: (typeof lines)[number]): void {
    recordConnection(home, peer, 'called');
    serveHttp(socket, home.patienceMs, {
      request: receiver(home, peer, hooks.onChange),
      upgrade(request) {
        const query = queryOf(request, PATHS.call);
        if (!query) answerAndClose(socket, STATUS.unknown);
        else
          relay.call(socket, {
            stays: query.has('stay'),
            sendOwed: query.has('first') ? hooks.sendOwed(peer) : undefined,
          });
      },
    });
  }

  /** Our own key is not enough, since a copy of it may be on another machine. The token is only ever on this one. */
  function serveOwnProcess(socket: TLSSocket): void {
    serveHttp(socket, home.patienceMs, {
      upgrade(request) {
        const query = queryOf(request, PATHS.borrow);
        const line = query?.get('token') === token && lines.find(({ peer }) => peer.id === query.get('peer'));
        if (line) line.relay.borrow(socket);
        else answerAndClose(socket, STATUS.refused);
      },
    });
  }

  async function admit(raw: Socket): Promise<void> {
    const deadline = setTimeout(() => raw.destroy(), home.patienceMs / 2);
    raw.once('close', () => clearTimeout(deadline));
    unproven.add(raw);
    const { socket, key } = await secureIncoming(raw, context);
    const line = key === ownKey ? undefined : await identify(raw, key);
    if (socket.destroyed) return;
    // It is told no only once it has asked, or closing could cost it the answer.
    if (!line && key !== ownKey) return void socket.once('data', () => answerAndClose(socket.pause(), STATUS.refused));
    clearTimeout(deadline);
    unproven.remove(raw);
    line?.connections.add(raw);
    if (line) servePeer(socket, line);
    else serveOwnProcess(socket);
  }

  const server = createServer({ noDelay: true }, (raw) => {
    if (!isFromTailnet(raw)) return void raw.destroy();
    all.add(raw.on('error', () => raw.destroy()).once('close', () => all.delete(raw)));
    admit(raw).catch(() => raw.destroy());
  });
  await bind(server, address, home.port());
  server.on('error', (error) => home.log(`Could not accept a connection: ${error.message}`));
  return {
    address,
    port: (server.address() as { port: number }).port,
    token,
    async close() {
      for (const socket of all) socket.destroy();
      await once(server.close(), 'close');
    },
  };
}
