import * as z from 'zod';
import { type Party, sameParty } from '../envelope/manifest';
import type { Identity } from '../envelope/refusal';
import { type Peer, peerWithId, type Settings } from '../settings/schema';
import { pairingWith, type Trust } from '../settings/trust';
import { misuse } from '../system/errors';
import { withoutParticle } from '../text/particles';

export const Recipient = z.string().optional().describe('A peer’s name or alias; the default peer if absent');

/* Which peer is meant: by what a person typed, by a stored transfer, or by an envelope. */

const BUILT_IN_ALIASES = new Map([
  ['코덱스', 'codex'],
  ['헤르메스', 'hermes'],
  ['클로드', 'claude'],
]);

const folded = (text: string) => text.trim().normalize('NFC').toLowerCase();

export const builtInName = (called: string) => BUILT_IN_ALIASES.get(folded(called));

export const answersTo = (peer: Peer, called: string) =>
  [peer.name, ...peer.aliases].map(folded).includes(folded(called));

export const peerNamed = ({ peers }: Settings, name: string) => peers.find((peer) => peer.name === name);

/** A node as people type it for `tailscale file cp`, less what carries no meaning: `Desk.tail1234.ts.net.:`. */
export const bareNode = (typed: string) =>
  folded(typed)
    .replace(/(?<!:):$/, '')
    .replace(/^\[(.*)]$/, '$1')
    .replace(/\.$/, '');

export const firstLabel = (node: string) => node.replace(/\..*/, '');

function peerOnNode({ peers }: Settings, typed: string): Peer | undefined {
  const [only, ...others] = peers.filter(({ node }) => folded(node) === firstLabel(bareNode(typed)));
  return others.length === 0 ? only : undefined;
}

/**
 * The peer that a person means, or the default one if they name none. An unknown name is never the default.
 * A program that must survive a rename says `id:` and the peer's ID.
 */
export function choosePeer(settings: Settings, called: string | undefined): Peer {
  const { peers } = settings;
  const named = (word: string) =>
    peers.find((one) => answersTo(one, word)) ??
    peers.find(({ id }) => `id:${id}` === word) ??
    peerNamed(settings, builtInName(word) ?? '') ??
    peerOnNode(settings, word);
  const peer = called === undefined ? peers[0] : [called, ...withoutParticle(called)].map(named).find(Boolean);
  if (peer) return peer;
  if (peers.length === 0) throw noPeer();
  const known = peers.map(({ name }) => name).join(', ');
  throw misuse('unknown-peer', `There is no peer called "${called ?? ''}".`, {
    fix: `Choose one of ${known}, or add it with \`waybill peer add\`.`,
    params: { name: called ?? '', known },
  });
}

export const noPeer = () =>
  misuse('no-peer', 'No peer has been added yet.', { fix: 'Run `waybill peer add NAME --node NODE`.' });

/** The other side of a stored transfer, if it is still a peer. Whoever has its name now is someone else. */
export const peerOf = ({ peers }: Settings, { peerId }: { peerId?: string }) => peerWithId(peers, peerId);

export function requirePeerOf(settings: Settings, record: { peerId?: string; peer: string }): Peer {
  const peer = peerOf(settings, record);
  if (peer) return peer;
  throw misuse('peer-removed', `The ${record.peer} of that transfer is no longer a peer.`, {
    fix: 'Add that same side again and let the two pair, or send the files anew.',
    params: { name: record.peer },
  });
}

export const plainPeer = (name: string) =>
  misuse('plain-peer', `${name} takes plain files, and can't confirm, answer or apply anything.`, {
    fix: `If it runs Waybill now, run \`waybill peer pair ${name}\`.`,
    params: { name },
  });

/** A plain peer sends no envelopes. One that has begun to is a stranger until it is paired. */
export const peerAt = ({ peers }: Settings, party: Party) =>
  peers.find((peer) => peer.via !== 'plain' && sameParty(peer, party));

export interface Sender {
  peer: Peer;
  identity: Identity;
}

/** Who an envelope is from. A pinned key decides, since either side may have been renamed while it was on its way. */
export function senderOf(settings: Settings, trust: Trust, party: Party, signer?: string): Sender | undefined {
  const signed = (peer: Peer) => signer !== undefined && pairingWith(trust, peer.id)?.key === signer;
  const named = peerAt(settings, party);
  const proven = named && signed(named) ? named : settings.peers.find(signed);
  return proven ? { peer: proven, identity: 'proven' } : named && { peer: named, identity: 'claimed' };
}

export const usesTaildrop = ({ peers }: Settings) => peers.some(({ via }) => via === 'taildrop' || via === 'plain');

/** Phones and tablets run no Waybill. */
export const isHandheld = (machine?: { os: string }) => /^(ios|ipados|android)$/i.test(machine?.os ?? '');
