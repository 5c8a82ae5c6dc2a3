import { createHash } from 'node:crypto';
import { hashFile } from '../envelope/hash';
import type { Manifest } from '../envelope/manifest';
import type { Refusal } from '../envelope/refusal';
import type { Verification } from '../envelope/verify';
import {
  envelopeFacts,
  envelopeFile,
  loadAdmitted,
  loadRecord,
  readManifest,
  type TransferRecord,
} from '../store/record';
import type { Store } from '../store/store';
import { lastEvent } from '../store/timeline';

/* An envelope whose ID is already known: the same transfer again, or a conflict. */

/** A digest of the signer and of all that a transfer says, but not of whom it names: that changes with a rename. */
export function contentIdOf(manifest: Manifest): string | undefined {
  const { signature, files, folders, note, inReplyTo, intent, thread, verdict, base, removed } = manifest;
  if (!signature) return undefined;
  const content = [signature.publicKey, folders, note, inReplyTo, intent, thread, verdict, base, removed];
  return createHash('sha256')
    .update(JSON.stringify([...content, files.map(({ path, sha256 }) => [path, sha256])]))
    .digest('hex');
}

export const earlierWithId = (store: Store, transferId: string) =>
  loadAdmitted(store, transferId) ?? loadRecord(store, `outbox/${transferId}`);

function storedContentId(record: TransferRecord): string | undefined {
  const recorded = lastEvent(record.events, 'unpacked')?.contentId;
  const manifest = recorded ? undefined : readManifest(record);
  return manifest ? contentIdOf(manifest) : recorded;
}

/** Why an envelope with an earlier transfer's ID is refused. Undefined if it is a duplicate of that transfer. */
export async function conflictWith(earlier: TransferRecord, verification: Verification): Promise<Refusal | undefined> {
  const expected =
    envelopeFacts(earlier)?.envelopeSha256 ?? (await hashFile(envelopeFile(earlier)).catch(() => 'unknown'));
  const wasReceived = earlier.area !== 'outbox';
  if (wasReceived && expected === verification.sha256) return undefined;
  if (!verification.ok) return verification.refusal;
  const contentId = contentIdOf(verification.manifest);
  if (wasReceived && contentId && contentId === storedContentId(earlier)) return undefined;
  const detail = 'It reuses the ID of an earlier transfer, with other bytes. The earlier one is untouched.';
  return { reason: 'id-conflict', detail, expected, actual: verification.sha256 };
}
