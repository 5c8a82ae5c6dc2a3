import { stat } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode } from '../../system/errors';
import { copyName } from '../copy-name';
import { findPeer, isTarget, obstacle, readTailnet } from '../tailscale/machines';
import { peerOffline, peerUnreachable, uploadStalled } from '../tailscale/problems';
import type { Peer } from '../tailscale/status';
import type { Tailscale } from '../tailscale/tailscale';
import type { Transport, Upload } from '../transport';
import { watchForStall } from './stall';

/** After the last byte, a receiver that has a file of that name reads both to compare them. */
const COMPARED_BYTES_PER_MS = 50_000;

const BUSY = { triesPerName: 3, names: 4 };

export function taildropTransport(tailscale: Tailscale): Transport {
  return {
    async route(address) {
      const tailnet = await tailscale.withDaemon(readTailnet);
      const peer = findPeer(tailnet, address);
      const problem = obstacle(tailnet, peer);
      if (problem) throw problem;
      if (!peer.online || !isTarget(tailnet, peer)) {
        await tailscale.check(); // Waiting for the peer is no use if we couldn't send then either.
        throw peer.online ? peerUnreachable(peer.node) : peerOffline(peer.node);
      }
      return { node: { node: peer.node, nodeId: peer.nodeId }, deliver: (upload) => deliver(tailscale, peer, upload) };
    },
  };
}

/**
 * A peer refuses a name that an earlier attempt still holds. That mostly ends within seconds, and the upload resumes.
 * But if our daemon died under it, the peer may hold on for hours, so then the envelope goes under a copy's name.
 */
async function deliver(tailscale: Tailscale, peer: Peer, upload: Upload): Promise<void> {
  for (let tries = 1; ; tries++) {
    try {
      await offer(tailscale, peer, {
        ...upload,
        name: copyName(upload.name, Math.ceil(tries / BUSY.triesPerName) - 1),
      });
      return;
    } catch (error) {
      if (!hasCode(error, 'upload-busy') || tries === BUSY.triesPerName * BUSY.names) throw error;
      if (tries % BUSY.triesPerName) await sleep(tailscale.stallSeconds * 500, undefined, { signal: upload.signal });
    }
  }
}

/** Always offers the whole file. If the peer has its start from an earlier attempt, the daemon skips that. */
async function offer(tailscale: Tailscale, peer: Peer, upload: Upload): Promise<void> {
  const { size } = await stat(upload.file);
  const stall = watchForStall(tailscale.stallSeconds * 1000, async () => {
    const { peers } = await tailscale.withDaemon((daemon) => daemon.status());
    return peers.find(({ nodeId }) => nodeId === peer.nodeId)?.bytesReceived;
  });
  const signal = upload.signal ? AbortSignal.any([upload.signal, stall.signal]) : stall.signal;
  const onProgress = (bytes: number) => {
    stall.progress(bytes === size ? size / COMPARED_BYTES_PER_MS : 0);
    upload.onProgress?.(bytes);
  };
  try {
    await tailscale.withDaemon(async (daemon) => {
      signal.throwIfAborted();
      await daemon.put(peer, { ...upload, signal, onProgress }).catch((error: unknown) => {
        throw signal.aborted ? signal.reason : error;
      });
    });
  } catch (error) {
    throw error === stall.signal.reason ? uploadStalled(peer.node, tailscale.stallSeconds) : error;
  } finally {
    stall.stop();
  }
}
