import type { Engine } from '../engine';
import { type Manifest, type Party, sameParty } from '../envelope/manifest';
import type { Refusal } from '../envelope/refusal';
import { type Verification, verifyEnvelope } from '../envelope/verify';
import { peerNamed, senderOf } from '../peers/choose';
import { peerAnsweredBy } from '../peers/handshake';
import { asArgument } from '../peers/requests';
import type { Settings } from '../settings/schema';
import { pairingWith, type Trust } from '../settings/trust';
import { partyName } from '../text/format';

/*
 * Whether an intact envelope may come in: is it for us, and from a peer? This is asked until it has been
 * admitted and never after, so a change of peers or of these rules can't make one unreadable.
 */

/** Who we are and whom we know, at the moment of one verification. */
interface Context {
  settings: Settings;
  trust: Trust;
  /** What Tailscale calls this node now, if it was asked. */
  node?: Omit<Party, 'name'>;
}

type Check = (context: Context, manifest: Manifest, signer: string | undefined) => Refusal | undefined;

const wrongRecipient: Check = ({ settings, trust, node }, { recipient }) => {
  const { name } = settings;
  const self = { name, node: settings.node };
  if ([self, { ...self, ...trust.self }, { ...self, ...node }].some((one) => sameParty(one, recipient)))
    return undefined;
  return {
    reason: 'wrong-recipient',
    detail: `It is addressed to ${partyName(recipient)}, but this is ${partyName(self)}. If it was meant for here, run \`waybill peer pair ${name} --node ${asArgument(self.node)}\` on the sender.`,
    expected: partyName(self),
    actual: partyName(recipient),
  };
};

const unknownSender: Check = ({ settings, trust }, { kind, sender }, signer) => {
  if (kind === 'hello' || senderOf(settings, trust, sender, signer)) return undefined;
  const peer = peerNamed(settings, sender.name);
  const target = `${sender.name} --node ${asArgument(sender.node)}`;
  return {
    reason: 'unknown-sender',
    detail: peer
      ? `It says it is from ${partyName(sender)}, but ${peer.name} is on ${peer.node}. If you reinstalled it, run \`waybill peer pair ${target}\`.`
      : `It says it is from ${partyName(sender)}, which is not a peer. If that is yours, run \`waybill peer add ${target}\`.`,
    expected: peer ? partyName(peer) : 'a configured peer',
    actual: partyName(sender),
  };
};

const untrustedKey: Check = ({ settings, trust }, manifest, signer) => {
  const { kind, sender } = manifest;
  const from = senderOf(settings, trust, sender, signer);
  const pinned = from && pairingWith(trust, from.peer.id)?.key;
  const pairs = kind === 'hello' || peerAnsweredBy(settings, trust, manifest);
  if (pinned === undefined || pinned === signer || pairs) return undefined;
  return {
    reason: 'untrusted-key',
    detail: signer
      ? `It is signed with another key than the one pinned for ${sender.name}. If you reinstalled Waybill there, run \`waybill peer pair ${sender.name}\`.`
      : `It is unsigned, and ${sender.name} signs all that it sends. If a script of yours made it, add the script as a peer with another name.`,
    expected: pinned,
    actual: signer ?? 'no signature',
  };
};

const PARTY_CHECKS = [wrongRecipient, unknownSender, untrustedKey];

type Options = Omit<Parameters<typeof verifyEnvelope>[1], 'maxUnpackedBytes' | 'admit'>;

/** Verifies an envelope as addressed to this side. */
export async function verifyArrival(engine: Engine, file: string, options: Options): Promise<Verification> {
  const verifyAs = (node?: Context['node']) => {
    const context = { settings: engine.settings.read(), trust: engine.trust.read(), node };
    return verifyEnvelope(file, {
      ...options,
      maxUnpackedBytes: context.settings.maxUnpackedBytes,
      admit: (manifest, signer) => PARTY_CHECKS.map((check) => check(context, manifest, signer)).find(Boolean),
    });
  };
  const verification = await verifyAs();
  if (verification.ok || verification.refusal.reason !== 'wrong-recipient') return verification;
  // This node may have been renamed, or logged in anew, since Tailscale was last asked.
  const node = await engine.tailscale.self().catch(() => undefined);
  return node ? verifyAs(node) : verification;
}

/** The peer that a verified manifest is from, and how surely. */
export const senderOfManifest = ({ settings, trust }: Engine, { sender, signature }: Manifest) =>
  senderOf(settings.read(), trust.read(), sender, signature?.publicKey);

export const BY_HAND: Refusal = {
  reason: 'manual',
  detail: 'It was put in quarantine by hand. Release it to verify it again.',
};

export const REPLACED: Refusal = { reason: 'hash-mismatch', detail: 'The stored envelope has been replaced.' };
