import { v7 as uuid } from 'uuid';
import { type Ack, type Manifest, sameParty } from '../envelope/manifest';
import type { Peer, Settings } from '../settings/schema';
import {
  editPairing,
  type HelloRef,
  type Pairing,
  pairingWith,
  type Request,
  THIS_VERSION,
  type Trust,
} from '../settings/trust';

/* The rules of pairing, as edits to a draft of the trust file. Each is saved in one write. */

const MAX_REQUESTS = 20;
const REQUEST_LIFE_MS = 7 * 24 * 60 * 60 * 1000;
const HELLOS_REMEMBERED = 8;

export const liveRequests = (trust: Trust, now = Date.now()) =>
  trust.requests.filter((request) => now - Date.parse(request.at) < REQUEST_LIFE_MS);

const isPinnedOrFree = ({ key }: Pairing, offered: string | undefined) => key === undefined || key === offered;

/** Returns whether the hello is new. */
function answer(pairing: Pairing, hello: HelloRef): boolean {
  const others = pairing.owed.filter((owed) => owed.envelopeSha256 !== hello.envelopeSha256);
  pairing.owed = [...others, hello].slice(-HELLOS_REMEMBERED);
  if (pairing.seen.includes(hello.transferId)) return false;
  pairing.seen = [...pairing.seen, hello.transferId].slice(-HELLOS_REMEMBERED);
  return true;
}

/** The user's action: opens a new hello, closing any earlier one, and accepts the peer's requests. The pin stays. */
export function sayHello(draft: Trust, peer: Peer, { replacesPin = false } = {}): void {
  if (peer.via === 'plain') {
    draft.pairings = draft.pairings.filter((pairing) => pairing.peer !== peer.id);
    return;
  }
  const pairing = editPairing(draft, peer.id);
  pairing.hello = { transferId: uuid(), due: true, replacesPin: replacesPin || !!pairing.hello?.replacesPin };
  pairing.greetedAs = THIS_VERSION;
  if (replacesPin) pairing.seen = [];
  const isAccepted = ({ sender, key }: Request) =>
    sameParty(sender, peer) && (replacesPin || isPinnedOrFree(pairing, key));
  for (const request of liveRequests(draft).filter(isAccepted)) answer(pairing, request.hello);
  draft.requests = draft.requests.filter((request) => !isAccepted(request));
}

/** Pins nothing. `peer` is the configured peer that the sender matches. Returns whether it made a new request. */
export function hearHello(draft: Trust, heard: Request, peer: Peer | undefined): boolean {
  if (peer) {
    const pairing = editPairing(draft, peer.id);
    if (answer(pairing, heard.hello) && pairing.hello) pairing.hello.due = true;
    if (isPinnedOrFree(pairing, heard.key)) return false;
  }
  const live = liveRequests(draft);
  const others = live.filter((request) => !sameParty(request.sender, heard.sender));
  draft.requests = [...others, heard].slice(-MAX_REQUESTS);
  return others.length === live.length;
}

/** Only the node that we sent the hello to has learnt its hash. */
function answersOpenHello(trust: Trust, peer: Peer, ack: Ack): boolean {
  const hello = pairingWith(trust, peer.id)?.hello;
  return hello?.transferId === ack.transferId && hello.packed?.envelopeSha256 === ack.envelopeSha256;
}

/** The peer whose open hello this manifest answers, if it is such an answer. */
export const peerAnsweredBy = ({ peers }: Settings, trust: Trust, { kind, ack, sender }: Manifest) =>
  peers.find((peer) => kind === 'ack' && ack && sameParty(peer, sender) && answersOpenHello(trust, peer, ack));

function pin(draft: Trust, pairing: Pairing, key: string): void {
  pairing.unsettled = isPinnedOrFree(pairing, key) ? (pairing.unsettled ?? 'pinned') : 'replaced';
  pairing.key = key;
  pairing.pairedAt = new Date().toISOString();
  pairing.elsewhere = undefined;
  draft.requests = draft.requests.filter((request) => request.key !== key);
}

/**
 * The user's action for a direct peer, whose key is pinned from its fingerprint and never from an answer.
 * The hello then only shows that each side has added the other, under the right names.
 */
export function greetDirect(draft: Trust, peer: Peer, key: string | undefined): void {
  const pairing = editPairing(draft, peer.id);
  if (key) pin(draft, pairing, key);
  Object.assign(pairing, { hello: undefined, seen: [] });
  sayHello(draft, peer);
}

/** Pins the key that answers our hello. Returns whether it did. */
export function hearAnswer(draft: Trust, peer: Peer, ack: Ack, signer: string | undefined): boolean {
  const pairing = pairingWith(draft, peer.id);
  if (!pairing?.hello || !answersOpenHello(draft, peer, ack)) return false;
  if (ack.state === 'rejected') pairing.hello.rejected = ack.reason ?? 'rejected';
  if (ack.state !== 'verified' || signer === undefined) return false;
  const isTrusted =
    peer.via === 'direct' ? pairing.key === signer : pairing.hello.replacesPin || isPinnedOrFree(pairing, signer);
  if (!isTrusted) {
    pairing.hello.rejected = 'untrusted-key';
    return false;
  }
  pin(draft, pairing, signer);
  // The same key may be on a new machine, which lacks what was handed to the old one.
  if (pairing.hello.replacesPin) pairing.unsettled = 'replaced';
  pairing.hello = undefined;
  return true;
}
