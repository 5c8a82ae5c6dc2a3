import { statSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import type { Engine } from '../engine';
import { type Manifest, totalSize } from '../envelope/manifest';
import { type EnvelopeName, parseEnvelopeName } from '../envelope/name';
import { Identity, Refusal } from '../envelope/refusal';
import { checkIntegrity } from '../envelope/verify';
import { conflictWith, earlierWithId } from '../inbox/duplicates';
import { BY_HAND, REPLACED, senderOfManifest, verifyArrival } from '../inbox/parties';
import { arrivalOf } from '../inbox/quarantine';
import { withOwnActivity } from '../store/events';
import { findRecord } from '../store/find';
import { changedFiles, keptEnvelope } from '../store/payload';
import { envelopeFacts, manualRef, type TransferRecord } from '../store/record';
import { identityOf, isPlain } from '../store/state';
import type { Call } from '../system/call';
import { misuse } from '../system/errors';
import { fullPath } from '../system/files';
import { meter } from '../system/pace';
import { counted, shortId } from '../text/format';

export const Checked = z.object({
  ok: z.boolean(),
  transferId: z.string().nullable(),
  ...Refusal.partial().shape,
  identity: Identity.optional(),
  checks: z.array(z.string()).optional(),
  changed: z.array(z.string()).optional().describe('Unpacked files that no longer have the bytes that arrived'),
});
export type Checked = z.infer<typeof Checked>;

async function verifyAsArrival(
  engine: Engine,
  file: string,
  name: EnvelopeName,
  signal?: AbortSignal,
): Promise<Checked> {
  const { transferId } = name;
  const earlier = earlierWithId(engine.store(), transferId);
  const quarantinedByHand = earlier?.ref === manualRef(transferId) ? BY_HAND : undefined;
  const verification = await withOwnActivity(
    engine.bus,
    { transferId, peer: name.sender, area: 'inbox' },
    'verifying',
    (onProgress) => verifyArrival(engine, file, { name, signal, onProgress }),
  );
  if (!verification.ok) return { ok: false, transferId, ...verification.refusal };
  const refusal = (earlier && (await conflictWith(earlier, verification))) ?? quarantinedByHand;
  if (refusal) return { ok: false, transferId, ...refusal };
  const { manifest, checks } = verification;
  return { ok: true, transferId, identity: senderOfManifest(engine, manifest)?.identity ?? 'claimed', checks };
}

/** The paths of the unpacked files that have changed. It takes as long as checking the envelope did. */
function checkPayload({ bus }: Engine, record: TransferRecord, manifest: Manifest, signal?: AbortSignal) {
  return withOwnActivity(bus, record, 'verifying', async (onProgress) => {
    const changed = await changedFiles(record, manifest, signal, meter(totalSize(manifest.files), onProgress));
    return changed.map((file) => file.path);
  });
}

/** Who sent it was checked when it was stored, so this asks only whether the bytes are still the same. */
async function verifyStored(engine: Engine, record: TransferRecord, signal?: AbortSignal): Promise<Checked> {
  const { transferId } = record;
  const verification = await withOwnActivity(engine.bus, record, 'verifying', (onProgress) =>
    checkIntegrity(keptEnvelope(record), { signal, onProgress }),
  );
  if (!verification.ok) return { ok: false, transferId, ...verification.refusal };
  const expected = envelopeFacts(record)?.envelopeSha256 ?? verification.sha256;
  if (expected !== verification.sha256)
    return { ok: false, transferId, ...REPLACED, expected, actual: verification.sha256 };
  if (record.area === 'quarantine' && !isPlain(record.events)) return { ok: false, transferId, ...BY_HAND };
  const identity = identityOf(record);
  const changed = record.area === 'inbox' ? await checkPayload(engine, record, verification.manifest, signal) : [];
  const [first] = changed;
  if (first === undefined)
    return { ok: true, transferId, identity, checks: identity === 'unknown' ? [] : verification.checks };
  const which = changed.length === 1 ? `${first} has` : `${counted(changed.length, 'file')}, such as ${first}, have`;
  const detail = `${which} changed or gone since arriving. The envelope is intact: \`waybill save ${shortId(transferId)} DIR\` writes fresh copies.`;
  return { ok: false, transferId, identity, reason: 'hash-mismatch', detail, path: first, changed };
}

export async function verify(
  engine: Engine,
  input: { id: string } | { file: string },
  { signal }: Call,
): Promise<Checked> {
  if ('id' in input) {
    const record = findRecord(engine.store(), input.id);
    if (record.area !== 'quarantine' || record.ref === manualRef(record.transferId))
      return verifyStored(engine, record, signal);
    return verifyAsArrival(engine, keptEnvelope(record), arrivalOf(engine, record).name, signal);
  }
  const file = fullPath(input.file);
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) throw misuse('no-such-file', `There is no file ${file}.`);
  const name = parseEnvelopeName(path.basename(file));
  if (name) return verifyAsArrival(engine, file, name, signal);
  const expected = '<sender>-to-<recipient>--<transfer-id>.zip';
  const detail = `Its name is not an envelope's, which is ${expected}.`;
  return { ok: false, transferId: null, reason: 'name-mismatch', detail, expected, actual: path.basename(file) };
}
