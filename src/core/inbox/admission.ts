import type { Engine } from '../engine';
import { hashFile } from '../envelope/hash';
import { type Manifest, type Party, sameParty } from '../envelope/manifest';
import type { EnvelopeName } from '../envelope/name';
import type { Identity, Refusal } from '../envelope/refusal';
import { type Verification, verifyEnvelope } from '../envelope/verify';
import { peerNamed } from '../peers/choose';
import { answersOpenHello } from '../peers/handshake';
import { asArgument } from '../peers/requests';
import { pairingWith, type Trust } from '../peers/trust';
import type { Settings } from '../settings/schema';
import { envelopeFacts, envelopeFile, loadAdmitted, loadRecord, type TransferRecord } from '../store/record';
import type { Store } from '../store/store';

/** Who we are and whom we know, at the moment of one verification. */
export interface Knowledge {
  settings: Settings;
  trust: Trust;
  /** What Tailscale calls this node now, if it was asked. */
  node?: Omit<Party, 'name'>;
}

export const knowledgeOf = (engine: Engine): Knowledge => ({
  settings: engine.settings.read(),
  trust: engine.trust.read(),
});

const spoken = ({ name, node }: Party) => `${name} on ${node}`;

function wrongRecipient({ settings, trust, node }: Knowledge, { recipient }: Manifest): Refusal | undefined {
  const { name } = settings;
  const self = { name, node: settings.node };
  if ([self, { ...self, ...trust.self }, { ...self, ...node }].some((one) => sameParty(one, recipient)))
    return undefined;
  return {
    reason: 'wrong-recipient',
    detail: `It is addressed to ${spoken(recipient)}, but this is ${spoken(self)}. If it was meant for here, run \`waybill peer pair ${name} --node ${asArgument(self.node)}\` on the sender.`,
    expected: spoken(self),
    actual: spoken(recipient),
  };
}

function unknownSender({ settings }: Knowledge, { kind, sender }: Manifest): Refusal | undefined {
  const peer = peerNamed(settings, sender.name);
  if (kind === 'hello' || (peer && sameParty(peer, sender))) return undefined;
  const target = `${sender.name} --node ${asArgument(sender.node)}`;
  return {
    reason: 'unknown-sender',
    detail: peer
      ? `It says it is from ${spoken(sender)}, but ${peer.name} is on ${peer.node}. If you reinstalled it, run \`waybill peer pair ${target}\`.`
      : `It says it is from ${spoken(sender)}, which is not a peer. If that is yours, run \`waybill peer add ${target}\`.`,
    expected: peer ? spoken(peer) : 'a configured peer',
    actual: spoken(sender),
  };
}

function untrustedKey(
  { trust }: Knowledge,
  { kind, sender, ack }: Manifest,
  signer: string | undefined,
): Refusal | undefined {
  const pinned = pairingWith(trust, sender.name)?.key;
  const pairs = kind === 'hello' || (kind === 'ack' && answersOpenHello(trust, sender.name, ack));
  if (pinned === undefined || pinned === signer || pairs) return undefined;
  return {
    reason: 'untrusted-key',
    detail: signer
      ? `It is signed with another key than the one pinned for ${sender.name}. If you reinstalled Waybill there, run \`waybill peer pair ${sender.name}\`.`
      : `It is unsigned, and ${sender.name} signs all that it sends. If a script of yours made it, add the script as a peer with another name.`,
    expected: pinned,
    actual: signer ?? 'no signature',
  };
}

/** The checks that depend on who is asking, in order. */
const PARTY_CHECKS = [wrongRecipient, unknownSender, untrustedKey];

export function checkParties(
  knowledge: Knowledge,
  manifest: Manifest,
  signer: string | undefined,
): Refusal | undefined {
  return PARTY_CHECKS.map((check) => check(knowledge, manifest, signer)).find(Boolean);
}

export function identityOf(trust: Trust, sender: Party, signer: string | undefined): Identity {
  return signer !== undefined && pairingWith(trust, sender.name)?.key === signer ? 'proven' : 'claimed';
}

type Options = Omit<Parameters<typeof verifyEnvelope>[1], 'maxUnpackedBytes' | 'admit'>;

/** Verifies an envelope as addressed to this side. */
export async function examine(engine: Engine, file: string, options: Options): Promise<Verification> {
  const knowing = (knowledge: Knowledge) =>
    verifyEnvelope(file, {
      ...options,
      maxUnpackedBytes: knowledge.settings.maxUnpackedBytes,
      admit: (manifest, signer) => checkParties(knowledge, manifest, signer),
    });
  const verification = await knowing(knowledgeOf(engine));
  if (verification.ok || verification.refusal.reason !== 'wrong-recipient') return verification;
  // This node may have been renamed, or logged in anew, since Tailscale was last asked.
  const node = await engine.tailscale.self().catch(() => undefined);
  return node ? knowing({ ...knowledgeOf(engine), node }) : verification;
}

export const BY_HAND: Refusal = {
  reason: 'manual',
  detail: 'It was put in quarantine by hand. Release it to verify it again.',
};

export const earlierWithId = (store: Store, transferId: string) =>
  loadAdmitted(store, transferId) ?? loadRecord(store, `outbox/${transferId}`);

/** An earlier transfer with this ID: the same bytes again, or else a conflict. */
export async function precedentFor(
  store: Store,
  file: string,
  { transferId }: EnvelopeName,
): Promise<{ record: TransferRecord; sha256: string; conflict?: Refusal } | undefined> {
  const record = earlierWithId(store, transferId);
  if (!record) return undefined;
  const sha256 = await hashFile(file);
  const expected =
    envelopeFacts(record)?.envelopeSha256 ?? (await hashFile(envelopeFile(record)).catch(() => 'unknown'));
  if (expected === sha256 && record.area !== 'outbox') return { record, sha256 };
  const detail = 'It reuses the ID of an earlier transfer, with other bytes. The earlier one is untouched.';
  return { record, sha256, conflict: { reason: 'id-conflict', detail, expected, actual: sha256 } };
}
