import { stat } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { withAnySignal } from '../../system/abort';
import { hasCode } from '../../system/errors';
import { copyName } from '../../text/names';
import type { Peer } from '../tailscale/daemon';
import { findPeer, isTarget, obstacle, readTailnet, whyAway } from '../tailscale/machines';
import { peerSilent, uploadStalled } from '../tailscale/problems';
import type { Tailscale } from '../tailscale/tailscale';
import type { Transport, Upload } from '../transport';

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
        throw peer.online ? peerSilent(peer.node) : whyAway(peer);
      }
      const { followsGrowingFile } = await tailscale.withDaemon((daemon) => Promise.resolve(daemon));
      return {
        node: { node: peer.node, nodeId: peer.nodeId },
        // The daemon first asks the peer what it has of the file, and packing can fill that round trip.
        followsFromBytes: followsGrowingFile ? 0 : undefined,
        probe: async () => (await import('./probe')).probe(tailscale, peer),
        deliver: (upload) => deliver(tailscale, peer, upload),
      };
    },
  };
}

/**
 * A peer refuses a name that an earlier attempt is still writing. That mostly ends within seconds, and the upload resumes.
 * But if our daemon died under it, the peer may wait for that attempt for hours, so then the envelope goes under a copy's name.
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
  const size = upload.growing ? Infinity : (await stat(upload.file)).size;
  const stall = watchForStall(tailscale.stallSeconds * 1000, async () => {
    const { peers } = await tailscale.withDaemon((daemon) => daemon.status());
    return peers.find(({ nodeId }) => nodeId === peer.nodeId)?.bytesReceived;
  });
  const onProgress = (bytes: number) => {
    stall.progress(bytes === size ? size / COMPARED_BYTES_PER_MS : 0);
    upload.onProgress?.(bytes);
  };
  try {
    await withAnySignal([upload.signal, stall.signal], (signal) =>
      tailscale.withDaemon(async (daemon) => {
        signal.throwIfAborted();
        await daemon.put(peer, { ...upload, signal, onProgress }).catch((error: unknown) => {
          throw signal.aborted ? signal.reason : error;
        });
      }),
    );
  } catch (error) {
    throw error === stall.signal.reason ? uploadStalled(peer.node, tailscale.stallSeconds) : error;
  } finally {
    stall.stop();
  }
}

const CHECKS_PER_LIMIT = 4;
/** More than keep-alives come to between two checks. */
const SIGN_OF_LIFE_BYTES = 256;
/** Other traffic from the peer looks like life too, so it can stretch the limit only so far. */
const LONGEST_STRETCH = 30;

/**
 * Aborts its signal when an upload has made no progress for `limitMs`. The daemon buffers megabytes, so on a slow
 * link it may take nothing from us for minutes: the peer's acknowledgements, in `bytesFromPeer`, count as well.
 */
function watchForStall(limitMs: number, bytesFromPeer: () => Promise<number | undefined>) {
  const stalled = new AbortController();
  const checkMs = limitMs / CHECKS_PER_LIMIT;
  // Counted in checks and not by the clock, so that our own sleep or a busy thread is no stall.
  let sinceProgress = 0;
  let sinceLife = 0;
  let heard: number | undefined;

  async function listenForLife() {
    const now = await bytesFromPeer().catch(() => undefined);
    if (now !== undefined && heard !== undefined && now - heard >= SIGN_OF_LIFE_BYTES) {
      sinceLife = Math.min(sinceLife, 0);
    }
    heard = now;
  }

  const timer = setInterval(() => {
    sinceProgress++;
    sinceLife++;
    if (sinceLife > CHECKS_PER_LIMIT || sinceProgress > CHECKS_PER_LIMIT * LONGEST_STRETCH) stalled.abort();
    else void listenForLife();
  }, checkMs);

  return {
    signal: stalled.signal,
    stop: () => clearInterval(timer),
    /** Starts the count again, with `graceMs` to spare. */
    progress(graceMs: number) {
      sinceProgress = sinceLife = -Math.floor(graceMs / checkMs);
    },
  };
}
