import type { Engine } from '../engine';
import { tellPeer } from '../inbox/acks';
import { collect } from '../inbox/collect';
import { giveUp, resendUnanswered } from '../outbox/control';
import { retryOutbox } from '../outbox/deliver';
import type { ArrivalRule, Peer, Settings } from '../settings/schema';
import { dueRecords } from '../store/due';
import { isSending } from '../store/state';
import { explain, misuse } from '../system/errors';
import { existingFolder } from '../system/files';
import { answersTo, choosePeer, peerNamed } from './choose';
import { liveRequests, sayHello } from './handshake';
import { describePeer, type PeerView } from './overview';
import { routeTo } from './reach';
import { asArgument } from './requests';
import { pairingWith } from './trust';

type Address = Pick<Peer, 'node' | 'nodeId' | 'folder'>;

/** Works out where a peer is from what the user typed, its pairing request and Tailscale. Refuses what can never work. */
export async function addressFor(
  engine: Engine,
  given: { name: string; node?: string; folder?: string },
): Promise<Address> {
  const { name } = given;
  const machines = await engine.tailscale.machines().catch(() => undefined);
  const machineCalled = (node: string) =>
    machines?.find((machine) => machine.node === node.toLowerCase().split('.')[0]);
  const ownNode = engine.settings.read().node;

  const requests = liveRequests(engine.trust.read()).filter(({ sender }) => sender.name === name);
  // A node that a request claims is taken only if Tailscale knows it, or if the request came through a folder.
  const claimed = requests
    .filter(({ sender, folder }) => machineCalled(sender.node) ?? folder)
    .map(({ sender }) => sender.node);
  if (given.node === undefined && !machineCalled(name) && claimed.length > 1) {
    throw misuse('ambiguous-request', `More than one node asks to pair as ${name}.`, {
      fix: 'Choose one with `--node`.',
    });
  }
  // A folder peer that is no machine on the tailnet is another agent on this one.
  const unnamed = given.folder && machines ? ownNode : name;
  const node = given.node ?? (machineCalled(name) ? name : (claimed[0] ?? unnamed));

  const beyondTaildrop = node === ownNode || (!machines && !engine.trust.read().self);
  const folder =
    given.folder ?? (beyondTaildrop ? requests.find(({ sender }) => sender.node === node)?.folder : undefined);
  if (folder) return { node, folder: existingFolder(folder) };

  const machine = machineCalled(node);
  const address = machine ? { node: machine.node, nodeId: machine.nodeId } : { node };
  await routeTo(engine, { name, aliases: [], ...address }).catch((error: unknown) => {
    if (explain(error).kind !== 'notYet') throw error;
  });
  return address;
}

/** Each name and alias must mean one side only. */
function requireFreeNames(settings: Settings, peer: Peer): void {
  if (peer.name === settings.name) {
    throw misuse('name-taken', `This side is itself called ${peer.name}.`, {
      fix: 'Give the name that the other side chose with `waybill init`.',
    });
  }
  for (const called of [peer.name, ...peer.aliases]) {
    const other = settings.peers.find((one) => one !== peer && answersTo(one, called));
    if (other)
      throw misuse('name-taken', `"${called}" already means the peer ${other.name}.`, { params: { name: called } });
  }
}

export async function greet(engine: Engine, peer: Peer, how?: { replacesPin: boolean }): Promise<void> {
  await engine.trust.update((draft) => sayHello(draft, peer, how));
  await tellPeer(engine, peer.name);
}

/** A name that is in use again no longer stands for the peer that once had it. */
function claimName(settings: Settings, peer: Peer): void {
  requireFreeNames(settings, peer);
  for (const one of settings.peers) one.formerNames &&= one.formerNames.filter((name) => name !== peer.name);
}

function isElsewhere(known: Peer, address: Pick<Peer, 'node' | 'nodeId'>): boolean {
  if (known.nodeId && address.nodeId) return known.nodeId !== address.nodeId;
  return known.node.toLowerCase() !== address.node.toLowerCase();
}

const viewOf = (engine: Engine, name: string) => describePeer(engine, choosePeer(engine.settings.read(), name));

export async function addPeer(
  engine: Engine,
  input: { name: string; node?: string; folder?: string; aliases: string[] },
): Promise<PeerView> {
  const { name } = input;
  const known = peerNamed(engine.settings.read(), name);
  const address = await addressFor(engine, {
    name,
    node: input.node ?? known?.node,
    folder: input.folder ?? known?.folder,
  });
  const paired = !!known && !!pairingWith(engine.trust.read(), name)?.key;
  const changedKey = paired && liveRequests(engine.trust.read()).some(({ sender }) => sender.name === name);
  if (known && (isElsewhere(known, address) || changedKey)) {
    throw misuse('peer-exists', `${name} is already a peer, on ${known.node}, and adding never replaces one.`, {
      fix: `If it was reinstalled or has moved, run \`waybill peer pair ${name} --node ${asArgument(address.node)}\`.`,
      params: { name, node: known.node },
    });
  }
  // A pin left by a peer that was deleted from the settings by hand is not this peer's.
  if (!known) await forgetPairing(engine, name);
  const peer = await engine.settings.update((draft) => {
    const added = peerNamed(draft, name) ?? { name, node: address.node, aliases: [] };
    if (!draft.peers.includes(added)) draft.peers.push(added);
    Object.assign(added, address, { aliases: [...new Set([...added.aliases, ...input.aliases])] });
    claimName(draft, added);
    return added;
  });
  if (!paired) await greet(engine, peer);
  // Its own hello may be waiting for an answer.
  if (!known) await collect(engine, { smallOnly: true });
  return viewOf(engine, name);
}

export async function pairAgain(engine: Engine, input: { name: string; node?: string }): Promise<PeerView> {
  const { name, node, nodeId, folder } = choosePeer(engine.settings.read(), input.name);
  const renamed = (await engine.tailscale.machines().catch(() => [])).find((machine) => machine.nodeId === nodeId);
  const address = await addressFor(engine, { name, folder, node: input.node ?? renamed?.node ?? node });
  const peer = await engine.settings.update((draft) =>
    Object.assign(choosePeer(draft, name), { nodeId: input.node === undefined ? nodeId : undefined }, address),
  );
  await greet(engine, peer, { replacesPin: true });
  await retryOutbox(engine, { peer: name, smallOnly: true });
  return viewOf(engine, name);
}

interface PeerChange {
  name: string;
  rename?: string;
  makeDefault?: boolean;
  aliases?: string[];
  onArrival?: ArrivalRule | null;
  autoReview?: boolean;
}

/** The pin is copied first and dropped last, so that neither name is ever without it. */
async function renamePeer(engine: Engine, from: string, to: string): Promise<void> {
  const rename = (draft: Settings) => {
    const peer = choosePeer(draft, from);
    Object.assign(peer, { name: to, formerNames: [...(peer.formerNames ?? []), from] });
    claimName(draft, peer);
    return peer;
  };
  // Tried on a copy, so that a name which is taken is refused before any pin is touched.
  rename(structuredClone(engine.settings.read()));
  await engine.trust.update((draft) => {
    const pairing = pairingWith(draft, from);
    draft.pairings = draft.pairings.filter(({ peer }) => peer !== to);
    if (pairing) draft.pairings.push({ ...pairing, peer: to });
  });
  const peer = await engine.settings.update(rename);
  await forgetPairing(engine, from);
  await greet(engine, peer);
  resendUnanswered(engine.store(), to);
  await retryOutbox(engine, { peer: to, smallOnly: true });
}

export async function updatePeer(engine: Engine, { rename, ...change }: PeerChange): Promise<PeerView> {
  const oldName = choosePeer(engine.settings.read(), change.name).name;
  const name = rename ?? oldName;
  if (name !== oldName) await renamePeer(engine, oldName, name);
  await engine.settings.update((draft) => {
    const peer = choosePeer(draft, name);
    peer.aliases = change.aliases ?? peer.aliases;
    peer.autoReview = change.autoReview ?? peer.autoReview;
    if (change.onArrival !== undefined) peer.onArrival = change.onArrival ?? undefined;
    if (change.makeDefault) draft.peers = [peer, ...draft.peers.filter((other) => other !== peer)];
    requireFreeNames(draft, peer);
  });
  return viewOf(engine, name);
}

function forgetPairing(engine: Engine, name: string) {
  return engine.trust.update((draft) => (draft.pairings = draft.pairings.filter((pairing) => pairing.peer !== name)));
}

export async function removePeer(engine: Engine, input: { name: string }) {
  const { name } = choosePeer(engine.settings.read(), input.name);
  // Or they would go to whoever is next given this name.
  for (const record of dueRecords(engine.store())) {
    if (record.peer === name && isSending(record)) await giveUp(engine, record);
  }
  await engine.settings.update((draft) => (draft.peers = draft.peers.filter((peer) => peer.name !== name)));
  await forgetPairing(engine, name);
  return { removed: name };
}
