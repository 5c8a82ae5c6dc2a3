import type { Peer, Settings } from '../settings/schema';
import { misuse } from '../system/errors';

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

/** The peer that a person means, or the default one if they name none. An unknown name is never the default. */
export function choosePeer(settings: Settings, called: string | undefined): Peer {
  const { peers } = settings;
  const peer =
    called === undefined
      ? peers[0]
      : (peers.find((one) => answersTo(one, called)) ?? peerNamed(settings, builtInName(called) ?? ''));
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

export const usesTaildrop = ({ peers }: Settings) => peers.some((peer) => !peer.folder);
