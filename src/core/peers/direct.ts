import path from 'node:path';
import type { Engine } from '../engine';
import { publicKeyOf } from '../envelope/signature';
import { runDirOf } from '../settings/places';
import { DEFAULT_PREFERENCES, type Peer } from '../settings/schema';
import { pairingWith } from '../settings/trust';
import { misuse } from '../system/errors';
import type { Home } from '../transport/direct/home';
import { tailnetOf } from '../transport/direct/network';
import { isHandheld, peerNamed } from './choose';
import { noteElsewhere } from './moves';

/* Direct peers: which nodes need that route, the fingerprints that they are pinned from, and what the route is given. */

type Machine = Awaited<ReturnType<Engine['tailscale']['machines']>>[number];

/** Why this machine is reached directly, if Taildrop never will reach it. A phone or a television runs no Waybill. */
export const whyDirect = ({ os, unavailable }: Machine) =>
  isHandheld({ os }) || os === 'tvOS' ? undefined : unavailable?.why;

/** An Ed25519 key is no longer than a hash of it would be, so its fingerprint is the key itself, written to be read. */
export const fingerprintOf = (key: string) =>
  Buffer.from(key, 'base64')
    .toString('hex')
    .replace(/.{8}(?!$)/g, '$&-');

export const ownFingerprint = ({ key }: Pick<Engine, 'key'>) => fingerprintOf(publicKeyOf(key()));

/** Case, spaces and separators mean nothing, so it may be typed, or pasted from a line that wrapped. */
export function keyFromFingerprint(engine: Pick<Engine, 'key'>, typed: string): string {
  const digits = typed.replace(/[\s:\p{Dash}]/gu, '');
  const fix = 'Copy it from `waybill peer list` on the other side.';
  if (!/^[0-9a-f]{64}$/i.test(digits))
    throw misuse('bad-fingerprint', 'That is not a whole fingerprint, which has 64 digits of 0-9 and a-f.', { fix });
  const key = Buffer.from(digits, 'hex').toString('base64');
  if (key === publicKeyOf(engine.key()))
    throw misuse('own-fingerprint', 'That is this side’s own fingerprint.', { fix });
  return key;
}

const portOf = ({ port = DEFAULT_PREFERENCES.directPort }: { port?: number }) => port;

/** What the other side must give `peer add` to reach this one directly. */
export function directFlags(engine: Engine): string {
  const { directPort } = engine.settings.read();
  const port = directPort === DEFAULT_PREFERENCES.directPort ? '' : ` --port ${directPort}`;
  return `--direct${port} --fingerprint ${ownFingerprint(engine)}`;
}

interface PastedLine {
  name: string;
  node?: string;
  port?: number;
  fingerprint?: string;
  /** The peer that the line was pasted for, where the surface knows that. */
  addedAs?: string;
}

/**
 * The peer as which the side that printed this line was added before, if its name was a guess, as in `peer add build-1`.
 * One port of a node is one Waybill, and a peer that has a pinned key is never taken for another.
 */
export function guessedPeer(engine: Pick<Engine, 'settings' | 'trust'>, line: PastedLine): Peer | undefined {
  const settings = engine.settings.read();
  if (line.fingerprint === undefined || peerNamed(settings, line.name)) return undefined;
  const isMeant = (peer: Peer) =>
    line.addedAs ? peer.name === line.addedAs : peer.node === line.node && portOf(peer) === portOf(line);
  return settings.peers.find(
    (peer) => peer.via === 'direct' && isMeant(peer) && !pairingWith(engine.trust.read(), peer.id)?.key,
  );
}

export function directHome(
  engine: Pick<Engine, 'configDir' | 'settings' | 'trust' | 'key' | 'store' | 'tailscale' | 'bus' | 'log'>,
): Home {
  const { settings, trust, tailscale } = engine;
  const withKey = ({ id, name, node, nodeId, port }: Peer) => {
    return { id, name, node, nodeId, port: portOf({ port }), key: pairingWith(trust.read(), id)?.key };
  };
  return {
    network: tailnetOf(tailscale),
    name: () => settings.read().name,
    key: engine.key,
    peers: () => settings.read().peers.flatMap((peer) => (peer.via === 'direct' ? withKey(peer) : [])),
    port: () => settings.read().directPort,
    maxUnpackedBytes: () => settings.read().maxUnpackedBytes,
    spoolDir: () => path.join(engine.store().workDir, 'direct'),
    runDir: path.join(runDirOf(engine.configDir), 'direct'),
    patienceMs: tailscale.stallSeconds * 1000,
    onKeyShown: () => engine.bus.publish({ type: 'setup' }),
    onElsewhere: ({ id }, node) => noteElsewhere(engine, id, node),
    log: engine.log,
  };
}
