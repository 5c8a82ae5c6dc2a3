import type { Engine } from '../core/engine';
import { choosePeer } from '../core/peers/choose';
import type { Peer } from '../core/settings/schema';
import type { Listener } from '../core/store/events';
import { lastEvent } from '../core/store/timeline';
import { formatBytes, shortId } from '../core/text/format';
import { draw } from './progress';

/*
 * What `get` shows until its answer has landed, after which the usual bars take over. Taildrop tells a receiver nothing
 * of an upload under way, so the measure on every route is what Tailscale has received from the peer's machine.
 */

const REDRAW_MS = 1000;
/** Below this it may be only acks and keep-alives. */
const WORTH_SHOWING_BYTES = 50_000;

async function bytesFrom({ tailscale }: Engine, { nodeId, folder }: Peer): Promise<number | undefined> {
  const status = folder ? undefined : await tailscale.withDaemon((daemon) => daemon.status()).catch(() => undefined);
  return status?.peers.find((machine) => machine.nodeId === nodeId)?.bytesReceived;
}

/** Keeps one line on stderr, until the returned function is called. */
function keepLine(engine: Engine, peer: Peer): () => void {
  const firstCount = bytesFrom(engine, peer);
  let waitingFor = `Waiting for ${peer.name} to collect the request`;
  let isDrawn = false;
  let isOver = false;
  async function redraw() {
    const bytes = ((await bytesFrom(engine, peer)) ?? 0) - ((await firstCount) ?? Infinity);
    if (isOver) return;
    draw(bytes >= WORTH_SHOWING_BYTES ? `Receiving   ${formatBytes(bytes)} so far from ${peer.node}` : waitingFor);
    isDrawn = true;
  }
  const timer = setInterval(() => void redraw(), REDRAW_MS);
  const unsubscribe = engine.bus.subscribe((event) => {
    if (event.type === 'transfer' && event.direction === 'out' && lastEvent(event.events, 'verified'))
      waitingFor = `Waiting for ${peer.name} to answer`;
    if (event.type === 'started' && event.direction === 'in' && event.peer === peer.name) stop();
  });
  function stop() {
    if (isDrawn && !isOver) draw('');
    isOver = true;
    clearInterval(timer);
    unsubscribe();
  }
  return stop;
}

/** A wait for a peer that is away may be long, so that is said even to a script's log. */
const tellOfQueue =
  (peer: Peer): Listener =>
  (event) => {
    if (event.type !== 'transfer' || event.peer !== peer.name || !lastEvent(event.events, 'queued')) return;
    process.stderr.write(`${peer.name} can't be reached. Request ${shortId(event.transferId)} waits for it.\n`);
  };

export async function withGetProgress<T>(engine: Engine, from: string, work: () => Promise<T>): Promise<T> {
  const peer = choosePeer(engine.settings.read(), from);
  const stopTelling = engine.bus.subscribe(tellOfQueue(peer));
  const stopDrawing = process.stderr.isTTY ? keepLine(engine, peer) : undefined;
  return work().finally(stopTelling).finally(stopDrawing);
}
