import * as z from 'zod';
import type { Engine } from '../engine';
import type { Peer } from '../settings/schema';
import { pairingWith, type Request, type Trust } from '../settings/trust';
import { FixAction, misuse } from '../system/errors';
import { partyName } from '../text/format';
import { liveRequests } from './handshake';

export const RequestView = z.object({
  name: z.string(),
  node: z.string(),
  at: z.string(),
  kind: z.enum(['new', 'new-key', 'other-name']),
  /** For `other-name`: what we call that node. */
  knownAs: z.string().optional(),
  message: z.string(),
  fix: z.string(),
  mend: FixAction,
});
export type RequestView = z.infer<typeof RequestView>;

/** A node's name comes from a stranger here, and a fix is meant to be pasted into a shell. */
export const asArgument = (node: string) => (/^[a-z0-9][\w.-]*$/i.test(node) ? node : 'NODE');

function describeRequest({ sender: { name, node }, at, key }: Request, peers: Peer[], trust: Trust): RequestView {
  const asker = { name, node, at };
  const plain = peers.find((peer) => peer.via === 'plain' && peer.name === name);
  if (plain) {
    return {
      ...asker,
      kind: 'new',
      message: `${partyName(asker)} now runs Waybill, and asks to pair.`,
      fix: `To accept, run \`waybill peer pair ${name} --node ${asArgument(node)}\`.`,
      mend: { operation: 'pairPeer', input: { name, node } },
    };
  }
  if (peers.some((peer) => peer.name === name)) {
    return {
      ...asker,
      kind: 'new-key',
      message: `${name} says hello from ${node} with another key or node than the one known.`,
      fix: `If you reinstalled it, run \`waybill peer pair ${name} --node ${asArgument(node)}\`.`,
      mend: { operation: 'pairPeer', input: { name, node } },
    };
  }
  // Two names may share a node, so this is a disagreement only if the key is the same, or our name has never answered.
  const misnamed = peers.find((peer) => {
    const pinned = pairingWith(trust, peer.id)?.key;
    return pinned ? pinned === key : peer.node.toLowerCase() === node.toLowerCase();
  });
  if (misnamed) {
    return {
      ...asker,
      kind: 'other-name',
      knownAs: misnamed.name,
      message: `The Waybill on ${node} calls itself ${name}, but this side calls it ${misnamed.name}.`,
      fix: `Run \`waybill peer rename ${misnamed.name} ${name}\` here, or \`waybill init --name ${misnamed.name}\` there.`,
      mend: { operation: 'updatePeer', input: { name: misnamed.name, rename: name } },
    };
  }
  return {
    ...asker,
    kind: 'new',
    message: `${partyName(asker)} asks to pair.`,
    fix: `To accept, run \`waybill peer add ${name} --node ${asArgument(node)}\`.`,
    mend: { operation: 'addPeer', input: { name, node } },
  };
}

export function describeRequests(engine: Engine): RequestView[] {
  const trust = engine.trust.read();
  return liveRequests(trust).map((request) => describeRequest(request, engine.settings.read().peers, trust));
}

export async function ignoreRequest(engine: Engine, { name, node }: { name: string; node?: string }) {
  const ignored = await engine.trust.update((draft) => {
    const before = draft.requests.length;
    draft.requests = draft.requests.filter(
      ({ sender }) => sender.name !== name || sender.node !== (node ?? sender.node),
    );
    return before - draft.requests.length;
  });
  if (ignored > 0) return { ignored };
  throw misuse('unknown-request', `There is no pairing request from ${name}.`, { fix: 'See `waybill peer list`.' });
}
