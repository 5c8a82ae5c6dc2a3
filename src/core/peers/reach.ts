import type { Engine } from '../engine';
import type { Party } from '../envelope/manifest';
import type { Peer } from '../settings/schema';
import { WaybillError } from '../system/errors';
import { fullPath } from '../system/files';
import type { Route } from '../transport/transport';
import { peerOf } from './choose';
import { setOwnNode } from './moves';

export interface Parties {
  sender: Party;
  recipient: Party;
}

/** An open route, with when it was opened. */
export type Reached = Parties & { route: Route; at: number };

type Reachable = Omit<Peer, 'id' | 'aliases'> & { id?: string };

/** On the tailnet we are whatever Tailscale calls this node. A folder peer knows us by the node in our settings. */
export function partiesWith(engine: Engine, peer: Peer): Parties {
  const { name, node } = engine.settings.read();
  const { self } = engine.trust.read();
  return {
    sender: { name, node, ...(peer.folder ? self && { nodeId: self.nodeId } : self) },
    recipient: { name: peer.name, node: peer.node, ...(peer.nodeId && { nodeId: peer.nodeId }) },
  };
}

/** Asks Tailscale who this node is, and remembers it. */
export async function learnSelf(engine: Engine): Promise<void> {
  const self = await engine.tailscale.self();
  const known = engine.trust.read().self;
  if (known?.node !== self.node || known.nodeId !== self.nodeId)
    await engine.trust.update((draft) => setOwnNode(draft, self));
}

export function transportTo(engine: Engine, peer: Reachable) {
  const address = {
    peerId: peer.id,
    node: peer.node,
    nodeId: peer.nodeId,
    folder: peer.folder && fullPath(peer.folder),
  };
  return { transport: engine.transports[peer.via], address };
}

export async function routeTo(engine: Engine, peer: Reachable): Promise<Route> {
  const { transport, address } = transportTo(engine, peer);
  try {
    return await transport.route(address);
  } catch (error) {
    if (!(error instanceof WaybillError)) throw error;
    // Transports know nodes, not what we call them.
    const fix = error.advice.fix?.replace(/(?<=peer (pair|add) )NAME/, peer.name);
    throw new WaybillError(error.kind, error.code, error.what, {
      fix,
      params: { ...error.advice.params, peer: peer.name },
    });
  }
}

/** Opens a route, and on the way learns what Tailscale now calls both nodes. */
export async function reach(engine: Engine, peer: Peer): Promise<Reached> {
  const route = await routeTo(engine, peer);
  const { node } = route;
  if (node) await learnSelf(engine);
  if (node && (node.node !== peer.node || node.nodeId !== peer.nodeId)) {
    await engine.settings.update((draft) => {
      const stored = peerOf(draft, { peerId: peer.id });
      if (stored?.node === peer.node && stored.nodeId === peer.nodeId) Object.assign(stored, node);
    });
  }
  return { route, at: performance.now(), ...partiesWith(engine, { ...peer, ...node }) };
}
