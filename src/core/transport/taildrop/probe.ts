import { addAbortSignal } from 'node:stream';
import { hasCode } from '../../system/errors';
import type { Peer } from '../tailscale/daemon';
import { peerRefuses, peerSilent } from '../tailscale/problems';
import type { Tailscale } from '../tailscale/tailscale';

/** A peer that takes files answers 400 to this, since no file may have such a name. Nothing is stored or shown there. */
const IMPOSSIBLE_UPLOAD = 'PUT /v0/put/probe.partial HTTP/1.0\r\nHost: peer\r\nContent-Length: 0\r\n\r\n';

/** Throws unless the peer's Taildrop answers now, and takes files. Being listed as online shows neither. */
export async function probe(tailscale: Tailscale, peer: Peer): Promise<void> {
  if (!peer.peerApi) throw peerSilent(peer.node);
  const { address, port } = peer.peerApi;
  const signal = AbortSignal.timeout((tailscale.stallSeconds * 1000) / 2);

  async function askPeer(): Promise<string | undefined> {
    const { stream, opened } = await tailscale.withDaemon((daemon) => daemon.dial(address, port, signal));
    opened.catch(() => stream.destroy());
    addAbortSignal(signal, stream).write(IMPOSSIBLE_UPLOAD);
    // Leaving the loop closes the stream.
    for await (const chunk of stream) return String(chunk);
    return undefined;
  }

  const answer = await askPeer().catch((error: unknown) => {
    if (hasCode(error, 'tailscale-stopped', 'not-operator')) throw error;
  });
  if (!answer) throw peerSilent(peer.node);
  if (/^\S+ 403 /.test(answer)) throw peerRefuses(peer.node);
}
