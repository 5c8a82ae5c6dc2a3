import { isIP } from 'node:net';
import { v4 as uuid } from 'uuid';
import type { Engine } from '../engine';
import type { ArrivalRule, Peer, Settings } from '../settings/schema';
import { editPairing, pairingWith } from '../settings/trust';
import { explain, misuse } from '../system/errors';
import { existingFolder } from '../system/files';
import { answersTo, bareNode, choosePeer, firstLabel, isHandheld, peerNamed, plainPeer, requirePeerOf } from './choose';
import { guessedPeer, keyFromFingerprint, whyDirect } from './direct';
import { greetDirect, liveRequests, sayHello } from './handshake';
import { learnSelf, routeTo } from './reach';
import { asArgument } from './requests';

/* Adding, changing and removing peers. These only edit settings and pins: the next pass sends the hellos. */

type Address = Pick<Peer, 'via' | 'node' | 'nodeId' | 'folder'>;
type Machines = Awaited<ReturnType<Engine['tailscale']['machines']>>;

/** Nothing if Tailscale can't be asked. */
export const knownMachines = ({ tailscale }: Engine) => tailscale.machines().catch(() => undefined);

function findMachine(machines: Machines | undefined, typed: string) {
  const bare = bareNode(typed);
  const exact = machines?.find(({ dnsName, addresses }) => [bareNode(dnsName), ...addresses].includes(bare));
  return exact ?? (isIP(bare) ? undefined : machines?.find(({ node }) => node === firstLabel(bare)));
}

/** A node's name, from that name, its full name or its address. */
export function nodeName(typed: string, machines?: Machines): string {
  const node = findMachine(machines, typed)?.node;
  if (node) return node;
  const bare = bareNode(typed);
  if (firstLabel(bare) && !isIP(bare)) return firstLabel(bare);
  throw misuse('node-unresolved', `Tailscale can't say which machine ${typed} is.`, {
    fix: 'Give the machine’s name, as `tailscale status` shows it.',
    params: { node: typed },
  });
}

/** Works out where a peer is from what the user typed, its pairing request and Tailscale. Refuses what can never work. */
async function addressFor(
  engine: Engine,
  given: { name: string; node?: string; folder?: string; direct?: boolean; plain?: boolean },
): Promise<Address> {
  const { name } = given;
  const machines = await knownMachines(engine);
  const ownNode = engine.settings.read().node;

  const requests = liveRequests(engine.trust.read()).filter(({ sender }) => sender.name === name);
  // A node that a request claims is taken only if Tailscale knows it, or if the request came through a folder.
  const claimed = requests
    .filter(({ sender, folder }) => findMachine(machines, sender.node) ?? folder)
    .map(({ sender }) => sender.node);
  if (given.node === undefined && !findMachine(machines, name) && claimed.length > 1) {
    throw misuse('ambiguous-request', `More than one node asks to pair as ${name}.`, {
      fix: 'Choose one with `--node`.',
    });
  }
  // A folder peer that is no machine on the tailnet is another agent on this one.
  const unnamed = given.folder && machines ? ownNode : name;
  const typed = given.node ?? (findMachine(machines, name) ? name : (claimed[0] ?? unnamed));
  // Off the tailnet a node is whatever its side calls it, and each of its envelopes will spell it that way.
  const node = claimed.includes(typed) && !findMachine(machines, typed) ? typed : nodeName(typed, machines);

  const beyondTaildrop = !given.direct && (node === ownNode || (!machines && !engine.trust.read().self));
  const folder =
    given.folder ?? (beyondTaildrop ? requests.find(({ sender }) => sender.node === node)?.folder : undefined);
  if (folder) return { via: 'folder', node, folder: existingFolder(folder) };

  const machine = findMachine(machines, typed);
  const address = { via: 'taildrop', node, ...(machine && { nodeId: machine.nodeId }) } as const;
  if (!machine || !(given.direct || (!given.plain && whyDirect(machine)))) {
    await routeTo(engine, { name, ...address }).catch((error: unknown) => {
      if (explain(error).kind !== 'notYet') throw error;
    });
    if (!given.direct) return address;
  }
  // The line for the other side names this node, and no route to the peer may be open until that has been run.
  if (machines) await learnSelf(engine);
  return { ...address, via: 'direct', folder: undefined };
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

function editPeer(engine: Engine, { id, name }: Peer, change: (peer: Peer, settings: Settings) => void) {
  return engine.settings.update((draft) => {
    const peer = requirePeerOf(draft, { peerId: id, peer: name });
    change(peer, draft);
    requireFreeNames(draft, peer);
    return peer;
  });
}

function isElsewhere(known: Peer, address: Address): boolean {
  if (known.nodeId && address.nodeId) return known.nodeId !== address.nodeId;
  return known.node.toLowerCase() !== address.node.toLowerCase();
}

/** As asked; otherwise plain for a phone, or for one that was plain, unless it has asked to pair. */
async function takesPlain(engine: Engine, { name, plain }: { name: string; plain?: boolean }, address: Address) {
  if (plain && address.via !== 'taildrop')
    throw misuse('bad-input', 'Plain files go by Taildrop only.', { fix: 'Leave out `--plain`, or the other route.' });
  if (plain !== undefined || address.via !== 'taildrop') return plain;
  if (liveRequests(engine.trust.read()).some(({ sender }) => sender.name === name)) return false;
  const known = peerNamed(engine.settings.read(), name);
  if (known) return known.via === 'plain';
  return isHandheld(findMachine(await knownMachines(engine), address.node));
}

interface NewPeer {
  name: string;
  node?: string;
  folder?: string;
  plain?: boolean;
  direct?: boolean;
  port?: number;
  fingerprint?: string;
  addedAs?: string;
  aliases: string[];
}

/** A node that has no name on this side calls itself by one in its line, and was added by its address. */
async function nodeMeant(engine: Engine, typed: string | undefined, known: Peer | undefined) {
  if (typed === undefined || !known || !isIP(known.node)) return typed ?? known?.node;
  return findMachine(await knownMachines(engine), typed) ? typed : known.node;
}

/** `renamedFrom` is the guessed name that a pasted line has replaced. */
export async function addPeer(engine: Engine, input: NewPeer): Promise<{ peer: Peer; renamedFrom?: string }> {
  const { name, port, fingerprint } = input;
  const guessed = guessedPeer(engine, input);
  const known = guessed ?? peerNamed(engine.settings.read(), name);
  const key = fingerprint === undefined ? undefined : keyFromFingerprint(engine, fingerprint);
  const isDirect = Boolean(input.direct ?? port ?? key);
  if (isDirect && input.folder) throw misuse('bad-input', 'A peer is reached either through a folder or directly.');
  const address = await addressFor(engine, {
    name,
    node: await nodeMeant(engine, input.node, known),
    plain: input.plain,
    folder: input.folder ?? (isDirect ? undefined : known?.folder),
    direct: isDirect || known?.via === 'direct',
  });
  const pinned = known && pairingWith(engine.trust.read(), known.id)?.key;
  if (pinned && key && key !== pinned) {
    throw misuse('peer-exists', `${name} has another fingerprint here, and adding never replaces one.`, {
      fix: `If it was reinstalled, or the first was mistyped, run \`waybill peer pair ${name} --fingerprint FINGERPRINT\`.`,
      params: { name, node: known.node },
    });
  }
  if (await takesPlain(engine, input, address)) address.via = 'plain';
  if (pinned && address.via === 'plain') {
    throw misuse('peer-exists', `${name} is already a peer, on ${known.node}, and is paired.`, {
      fix: 'To send plain files to that machine too, add it under another name.',
      params: { name, node: known.node },
    });
  }
  const changedKey = pinned && liveRequests(engine.trust.read()).some(({ sender }) => sender.name === name);
  if (known && (isElsewhere(known, address) || changedKey)) {
    throw misuse('peer-exists', `${known.name} is already a peer, on ${known.node}, and adding never replaces one.`, {
      fix: `If it was reinstalled or has moved, run \`waybill peer pair ${known.name} --node ${asArgument(address.node)}\`.`,
      params: { name, node: known.node },
    });
  }
  const peer = await engine.settings.update((draft) => {
    const added = peerNamed(draft, known?.name ?? name) ?? { id: uuid(), name, ...address, aliases: [] };
    if (!draft.peers.includes(added)) draft.peers.push(added);
    const aliases = [...new Set([...added.aliases, ...input.aliases])];
    Object.assign(added, address, port && { port }, { name, aliases });
    requireFreeNames(draft, added);
    return added;
  });
  if (peer.via !== 'direct' && !pinned) await engine.trust.update((draft) => sayHello(draft, peer));
  if (peer.via === 'direct') {
    await engine.trust.update((draft) => {
      if (!pinned || known.via !== 'direct') greetDirect(draft, peer, key);
      const pairing = editPairing(draft, peer.id);
      // Only a printed line has both, and ours was printed when the peer was added.
      const isLine = key !== undefined && input.node !== undefined;
      pairing.linesExchanged = (isLine && (pinned ? pairing.linesExchanged : known?.via === 'direct')) || undefined;
    });
  }
  return { peer, renamedFrom: guessed?.name };
}

export async function pairAgain(
  engine: Engine,
  input: { name: string; node?: string; fingerprint?: string },
): Promise<Peer> {
  const known = choosePeer(engine.settings.read(), input.name);
  const key = input.fingerprint === undefined ? undefined : keyFromFingerprint(engine, input.fingerprint);
  if (key && known.via !== 'direct')
    throw misuse('bad-input', `${known.name} is not a direct peer, so it pairs with no fingerprint.`);
  const { name, node, nodeId, folder } = known;
  const renamed = (await knownMachines(engine))?.find((machine) => machine.nodeId === nodeId);
  const address = await addressFor(engine, {
    name,
    folder,
    direct: known.via === 'direct',
    node: input.node ?? renamed?.node ?? node,
  });
  const peer = await editPeer(engine, known, (draft) =>
    Object.assign(draft, { nodeId: input.node === undefined ? nodeId : undefined }, address),
  );
  await engine.trust.update((draft) =>
    peer.via === 'direct' ? greetDirect(draft, peer, key) : sayHello(draft, peer, { replacesPin: true }),
  );
  return peer;
}

interface PeerChange {
  name: string;
  rename?: string;
  makeDefault?: boolean;
  aliases?: string[];
  onArrival?: ArrivalRule | null;
  autoReview?: boolean;
}

export async function updatePeer(engine: Engine, change: PeerChange): Promise<{ peer: Peer; renamed: boolean }> {
  const known = choosePeer(engine.settings.read(), change.name);
  if (known.via === 'plain' && (change.onArrival ?? change.autoReview)) throw plainPeer(known.name);
  const peer = await editPeer(engine, known, (draft, settings) => {
    draft.name = change.rename ?? draft.name;
    draft.aliases = change.aliases ?? draft.aliases;
    draft.autoReview = change.autoReview ?? draft.autoReview;
    if (change.onArrival !== undefined) draft.onArrival = change.onArrival ?? undefined;
    if (change.makeDefault) settings.peers = [draft, ...settings.peers.filter((other) => other !== draft)];
  });
  const renamed = peer.name !== known.name;
  if (renamed) await engine.trust.update((draft) => sayHello(draft, peer));
  return { peer, renamed };
}

/** Its key is trusted no longer. It is kept only to know that side again, should it be added back. */
export async function removePeer(engine: Engine, { id, formerIds = [] }: Peer): Promise<void> {
  await engine.settings.update((draft) => (draft.peers = draft.peers.filter((peer) => peer.id !== id)));
  await engine.trust.update((draft) => {
    const key = pairingWith(draft, id)?.key;
    if (key) draft.removed = [...(draft.removed ?? []), { key, peerIds: [id, ...formerIds] }];
    draft.pairings = draft.pairings.filter(({ peer }) => peer !== id);
  });
}
