import type { Engine } from '../engine';
import { pairingWith } from '../settings/trust';
import { queuedFor } from '../store/due';
import { describeTransfer } from '../store/transfer';
import { type FixableProblem, hasCode, type Problem, problemOf } from '../system/errors';
import { counted, shortId } from '../text/format';
import { noPeer } from './choose';
import { describePeers, type PeerView } from './overview';
import { partiesWith, routeTo } from './reach';

/* What `doctor` says of each peer: whether a send would get through, and if not, whether anything needs fixing. */

/** A `harmless` one is worth knowing, and needs no fix. */
export type Finding = FixableProblem & { harmless?: boolean };

/** How a peer that this side never dials appears between its calls. */
const NOT_CALLING = ['peer-offline', 'direct-blocked', 'direct-silent', 'direct-closed'];

/** What only an upload shows. Any other reason for a queued send is disproved by reaching the peer. */
const SHOWN_BY_UPLOADS = [
  ...['peer-unreachable', 'upload-stalled', 'upload-busy', 'direct-cut', 'direct-peer-full', 'direct-peer-failed'],
  ...['no-access', 'disk-full', 'disk-refused', 'disk-failed'],
];

function awaitsItsCall({ name, node, waiting }: PeerView): Finding {
  const queued = waiting > 0 ? ` It has ${counted(waiting, 'send')} to collect.` : '';
  return {
    code: 'direct-not-calling',
    message: `${name} connects to this side, and is not connected now.${queued}`,
    fix: 'Sends to it wait until it runs the app, `waybill watch` or `waybill receive`.',
    params: { peer: name, node, waiting: String(waiting) },
    harmless: true,
  };
}

function unfinishedPairing(engine: Engine, peer: PeerView): Finding {
  const { name, node } = partiesWith(engine, peer).sender;
  const hello = pairingWith(engine.trust.read(), peer.id)?.hello;
  const params = { peer: peer.name, node: peer.node, name, ownNode: node };
  if (hello && !hello.rejected) {
    const first = peer.toAddUs
      ? `On ${peer.node}, check that Waybill is called ${peer.name}, and run \`${peer.toAddUs}\`. `
      : '';
    return {
      code: 'pairing-waiting',
      message: `${peer.name} has not answered our hello yet.`,
      fix: `${first}Both sides must collect: with the app, \`waybill watch\` or \`waybill receive\`.`,
      params,
      temporary: true,
    };
  }
  return {
    code: 'not-paired',
    message: hello ? `${peer.name} refused our hello (${hello.rejected ?? ''}).` : `${peer.name} is not paired.`,
    fix: `Check its node, then run \`waybill peer pair ${peer.name} --node NODE\`.`,
    params,
    mend: { operation: 'pairPeer', input: { name: peer.name } },
  };
}

/** The oldest send whose last upload failed. */
function stuckSend(engine: Engine, peer: PeerView): Problem | undefined {
  const store = engine.store();
  for (const record of queuedFor(store, peer.id)) {
    const { problem, transferId } = describeTransfer(store, record);
    if (problem && hasCode(problem, ...SHOWN_BY_UPLOADS))
      return { ...problem, message: `${shortId(transferId)} is still queued for ${peer.name}. ${problem.message}` };
  }
  return undefined;
}

async function checkPeer(engine: Engine, peer: PeerView, probes: boolean): Promise<Finding | undefined> {
  if (peer.problem) {
    const isMerelyAway = hasCode(peer.problem, ...NOT_CALLING) && engine.direct.awaitsCallsFrom(peer.id);
    return isMerelyAway ? awaitsItsCall(peer) : peer.problem;
  }
  const probed = probes && peer.via !== 'direct' ? routeTo(engine, peer).then((route) => route.probe?.()) : undefined;
  const obstacle = await probed?.then(() => undefined, problemOf);
  return obstacle ?? (peer.pairing === 'waiting' ? unfinishedPairing(engine, peer) : stuckSend(engine, peer));
}

/** With `probes`, each peer that Tailscale lists as online is also asked whether it takes files. */
export async function checkPeers(engine: Engine, probes: boolean): Promise<Finding[]> {
  const { peers } = await describePeers(engine);
  if (peers.length === 0) return [problemOf(noPeer())];
  const [listening, ...findings] = await Promise.all([
    engine.direct.whyNotListening(),
    ...peers.map((peer) => checkPeer(engine, peer, probes)),
  ]);
  // One direction is enough, and a container that has only Tailscale's socket can do no better.
  const dialsAll = peers.every(({ via, online }) => via !== 'direct' || online);
  const harmless = dialsAll && listening?.code === 'direct-no-address';
  return [listening && { ...listening, harmless }, ...findings].filter((finding) => finding !== undefined);
}
