import { createPrivateKey, generateKeyPairSync, type KeyObject } from 'node:crypto';
import { chmodSync, existsSync, readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { ANNOUNCEMENT } from '../envelope/announcement';
import { Ack, Party } from '../envelope/manifest';
import { explain, misuse } from '../system/errors';
import { makeFolder, syncFolder } from '../system/files';
import { readJsonIfValid } from '../system/json';
import { replaceFile } from '../system/replace';

const HelloRef = z.object({ transferId: z.string(), envelopeSha256: z.string() });
export type HelloRef = z.infer<typeof HelloRef>;

/** Our newest hello to a peer. It is packed when it can first leave, since only then are both nodes known. */
const OpenHello = z.object({
  transferId: z.string(),
  due: z.boolean(),
  /** Only `peer pair` lets the answer replace a pin. A hello that merely tells of a new name can't. */
  replacesPin: z.boolean(),
  packed: z.object({ base64: z.string(), envelopeSha256: z.string() }).optional(),
  rejected: z.string().optional(),
});

const TailnetNode = z.object({ node: z.string(), nodeId: z.string() });
export type TailnetNode = z.infer<typeof TailnetNode>;

const Pairing = z.object({
  /** The peer's ID. */
  peer: z.string(),
  /** The pinned public key. */
  key: z.string().optional(),
  hello: OpenHello.optional(),
  /** The peer's hellos that we have yet to acknowledge. */
  owed: z.array(HelloRef),
  /** The acks that we owe for its compact streams that could not be expanded. */
  declined: z.array(Ack).optional(),
  /** A direct peer's line was pasted here in answer to ours, so ours need not be shown again. */
  linesExchanged: z.boolean().optional(),
  /** The IDs of its last few hellos: only a new one makes us send ours again. */
  seen: z.array(z.string()),
  /** What the peer said of itself in its newest signed hello or ack, which it made at `at`. Before 0.3 it said nothing. */
  announced: z.object({ version: z.string().optional(), features: z.array(z.string()), at: z.string() }).optional(),
  /** The version and features that we last said hello with. */
  greetedAs: z.string().optional(),
  /** When its key was last pinned or confirmed. */
  pairedAt: z.string().optional(),
  /** The machine that it sends to, once this home has been on more than one. */
  knowsUsAt: TailnetNode.optional(),
  /** Another machine than its own on which its key was last used. */
  elsewhere: TailnetNode.extend({ at: z.string() }).optional(),
  /** Stored transfers have yet to be looked at again in the light of a new pin. */
  unsettled: z.enum(['pinned', 'replaced']).optional(),
});
export type Pairing = z.infer<typeof Pairing>;

export const Request = z.object({
  sender: Party,
  hello: HelloRef,
  key: z.string().optional(),
  at: z.string(),
  /** The folder that it arrived in, if not through Taildrop's inbox. */
  folder: z.string().optional(),
});
export type Request = z.infer<typeof Request>;

/** Whom we believe, kept apart from the settings that people edit. */
export const Trust = z.object({
  version: z.literal(1),
  /** This node as Tailscale last named it, for packing while Tailscale is stopped. */
  self: TailnetNode.optional(),
  pairings: z.array(Pairing),
  requests: z.array(Request),
  /** The keys of removed peers, which admit nothing. */
  removed: z.array(z.object({ key: z.string(), peerIds: z.array(z.string()) })).optional(),
});
export type Trust = z.infer<typeof Trust>;

/** A damaged file stops everything: carrying on without the pins would let forgeries in. */
export function loadTrust(file: string): Trust {
  if (!existsSync(file)) return { version: 1, pairings: [], requests: [] };
  const trust = readJsonIfValid(file, Trust);
  if (trust) return trust;
  throw misuse('trust-broken', `The peers' keys in ${file} are damaged, or from a newer Waybill.`, {
    fix: 'Upgrade Waybill, or delete that file and run `waybill peer pair NAME` for each peer.',
    params: { file },
  });
}

export const pairingWith = (trust: Trust, peerId: string) => trust.pairings.find(({ peer }) => peer === peerId);

export const THIS_VERSION = [ANNOUNCEMENT.version, ...ANNOUNCEMENT.features].join(' ');

/** This side has been upgraded since it last said hello to this paired peer. */
export const owesUpgradeHello = ({ key, greetedAs }: Pairing) => key !== undefined && greetedAs !== THIS_VERSION;

/** A key is pinned, and no hello of ours is open. */
export const isPaired = (pairing: Pairing | undefined) => !!pairing?.key && !pairing.hello;

export const owesPairing = (pairing: Pairing) =>
  pairing.hello?.due === true || pairing.owed.length > 0 || !!pairing.declined?.length || owesUpgradeHello(pairing);

/** For use on a draft: adds the pairing if there is none. */
export function editPairing(draft: Trust, peerId: string): Pairing {
  const existing = pairingWith(draft, peerId);
  if (existing) return existing;
  const added = { peer: peerId, owed: [], seen: [] };
  draft.pairings.push(added);
  return added;
}

/** Makes the installation's key unless it has one. Call it under the settings' lock, so that only one is ever made. */
export function ensureKey(file: string): void {
  if (existsSync(file)) return;
  makeFolder(path.dirname(file));
  const { privateKey } = generateKeyPairSync('ed25519');
  replaceFile(file, privateKey.export({ type: 'pkcs8', format: 'pem' }), 0o600);
  syncFolder(path.dirname(file));
}

export function loadKey(file: string): KeyObject {
  try {
    // A copy from a backup often comes back readable by everyone.
    if (process.platform !== 'win32' && statSync(file).mode & 0o077) chmodSync(file, 0o600);
    return createPrivateKey(readFileSync(file));
  } catch (error) {
    throw misuse('key-broken', `This side's key, ${file}, can't be read (${explain(error).what}).`, {
      fix: 'Restore it, or delete it and run `waybill init`; each peer must then run `waybill peer pair`.',
      params: { file },
    });
  }
}
