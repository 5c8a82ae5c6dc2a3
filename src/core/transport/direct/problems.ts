import { misuse, notYet, refused } from '../../system/errors';
import { formatBytes } from '../../text/format';
import type { DirectPeer } from './home';

const about = ({ name, node, port }: DirectPeer) => ({ peer: name, node, port: String(port) });

export const nothingListening = (peer: DirectPeer) =>
  notYet('direct-closed', `Nothing listens on port ${peer.port} of ${peer.node}, or a firewall there refuses it.`, {
    fix: 'Keep the app or `waybill watch` running there, with this side among its peers. If its `directPort` differs, give that with `--port`.',
    params: about(peer),
  });

const orLetItCall = ({ name }: DirectPeer) =>
  `Or let ${name} call: with the app or \`waybill watch\` running here, it collects on its own \`receive\`, \`wait\` or \`watch\`.`;

/** The three look alike from here. Windows Firewall drops a connection to a port where nothing listens, too. */
export const blocked = (peer: DirectPeer) =>
  notYet('direct-blocked', `${peer.node} is awake, but connections to its port ${peer.port} are dropped.`, {
    fix: `Tailscale's access rules, its shields or a firewall there may be the cause, and on Windows so may a Waybill that isn't running. Allow that TCP port. ${orLetItCall(peer)}`,
    params: about(peer),
  });

export const rejected = (peer: DirectPeer) =>
  notYet('direct-blocked', `A firewall rejects connections to port ${peer.port} of ${peer.node}.`, {
    fix: `Allow that TCP port on its Tailscale interface. ${orLetItCall(peer)}`,
    params: about(peer),
  });

export const noAnswer = (peer: DirectPeer) =>
  notYet('direct-silent', `${peer.node} does not answer on port ${peer.port}.`, {
    fix: 'It may have just gone to sleep or lost its network, or a firewall may be in the way.',
    params: about(peer),
  });

export const notWaybill = (peer: DirectPeer) =>
  notYet('direct-not-waybill', `What answers on port ${peer.port} of ${peer.node} is not a working Waybill.`, {
    fix: `If another program has that port, set another \`directPort\` there, and run \`waybill peer add ${peer.name} --port N\` here.`,
    params: about(peer),
  });

export const hungUp = (peer: DirectPeer) =>
  notYet('direct-cut', `${peer.node} closed the connection on port ${peer.port} without a word.`, {
    fix: 'Its Waybill may be restarting, and the next attempt carries on. If it keeps happening, run `waybill doctor` there.',
    params: about(peer),
  });

export const noAddress = (address: string) =>
  notYet(
    'direct-no-address',
    `This system does not have Tailscale's address ${address}, so no direct peer can call it.`,
    {
      fix: 'Tailscale may still be starting. A container that has only its socket can connect out, which is enough if the peer listens.',
      params: { address },
    },
  );

export const portTaken = (port: number) =>
  misuse('direct-port-taken', `Port ${port} is taken or reserved here, so no direct peer can call this side.`, {
    fix: 'Choose another with `waybill config directPort N`, and give it on the other side with `peer add --port N`.',
    params: { port: String(port) },
  });

export const unconfirmed = (peer: DirectPeer) =>
  notYet('direct-unconfirmed', `The fingerprint of ${peer.name} has not been confirmed on this side.`, {
    fix: `Read it with \`waybill peer list\` there, then run \`waybill peer add ${peer.name} --fingerprint FINGERPRINT\` here.`,
    params: about(peer),
  });

export const wrongKey = (peer: DirectPeer) =>
  notYet('direct-wrong-key', `${peer.node} shows another key than the one pinned for ${peer.name}.`, {
    fix: `If it was reinstalled or you mistyped, read its fingerprint with \`waybill peer list\` there, then run \`waybill peer pair ${peer.name} --fingerprint FINGERPRINT\` here.`,
    params: about(peer),
  });

const notAccepted = (peer: DirectPeer) =>
  notYet('direct-refused', `${peer.name} does not accept this side's key from this node.`, {
    fix: 'Add this side there with its fingerprint, which `waybill peer list` shows here.',
    params: about(peer),
  });

export const misnamed = (peer: DirectPeer, name: string) =>
  notYet('direct-misnamed', `The Waybill on ${peer.node} calls itself ${name}, but this side calls it ${peer.name}.`, {
    fix: `Run \`waybill peer rename ${peer.name} ${name}\`.`,
    params: { ...about(peer), name },
  });

export const connectionCut = (peer: DirectPeer) =>
  notYet('direct-cut', `The connection to ${peer.name} broke off.`, {
    fix: 'The next attempt carries on from where this one stopped.',
    params: about(peer),
  });

const peerFull = (peer: DirectPeer) =>
  notYet('direct-peer-full', `${peer.name} has no room for this, which needs twice its size.`, {
    fix: 'Free some space there. It stays queued until then.',
    params: about(peer),
  });

export const tooLarge = (peer: DirectPeer, bytes: number) =>
  refused('direct-too-large', `${peer.name} does not take a transfer of ${formatBytes(bytes)}.`, {
    fix: 'Send less at a time, or raise `maxUnpackedBytes` there and resend.',
    params: { ...about(peer), size: formatBytes(bytes) },
  });

const peerFailed = (peer: DirectPeer, status: number) =>
  notYet('direct-peer-failed', `${peer.name} could not take this (status ${status}).`, {
    fix: 'If it keeps happening, run `waybill doctor` there.',
    params: { ...about(peer), status: String(status) },
  });

export const STATUS = {
  malformed: 400,
  refused: 403,
  unknown: 404,
  busy: 409,
  tooLarge: 413,
  misaddressed: 421,
  failed: 500,
  full: 507,
};

/** What an answer other than the one hoped for means. Only its number is used, so a peer can put no words here. */
export function answerFault(peer: DirectPeer, status: number) {
  if (status === STATUS.refused) return notAccepted(peer);
  return status === STATUS.full ? peerFull(peer) : peerFailed(peer, status);
}
