import path from 'node:path';
import type { Engine } from '../engine';
import { type Manifest, type ManifestDraft, type Party, sameParty, totalSize } from '../envelope/manifest';
import { type Contents, leastPackedSize, pack } from '../envelope/pack';
import type { Parties } from '../peers/reach';
import { withoutChanged } from '../selection/obstacles';
import type { Reporter } from '../store/events';
import { storedPath, unpackAfresh } from '../store/payload';
import { envelopeFile, manifestFile, type TransferRecord } from '../store/record';
import { happened } from '../store/state';
import { withStaging } from '../store/store';
import { eventsSince } from '../store/timeline';
import { addEvents, writeDurably } from '../store/write';
import { refused } from '../system/errors';
import { freeBytes, move, requireSpace, syncFolder } from '../system/files';
import { formOf } from './stream';

interface Sealing {
  reporter: Reporter;
  signal?: AbortSignal;
  /** It will travel as a compact stream. */
  compact?: boolean;
  onWriting?: (written: Promise<void>) => void;
}

/** Packs, signs and self-checks into `dir`, as a durable `envelope.zip` and `manifest.json`. */
export async function seal(
  engine: Engine,
  dir: string,
  { draft, contents }: { draft: ManifestDraft; contents: Contents },
  { reporter, signal, compact, onWriting }: Sealing,
) {
  reporter.start();
  const file = envelopeFile({ dir });
  const { maxUnpackedBytes } = engine.settings.read();
  const { root } = engine.store();
  const bytes = totalSize(contents.files);
  // Past the limit, that is the thing to say, and packing says it.
  if (bytes <= maxUnpackedBytes)
    requireSpace(root, compact || bytes < freeBytes(root) / 2 ? bytes : leastPackedSize(contents.files));
  const options = {
    file,
    key: engine.key(),
    maxUnpackedBytes,
    sync: true,
    stored: compact,
    signal,
    onWriting,
    onProgress: reporter.progress,
  };
  const packAll = (what: Contents): ReturnType<typeof pack> =>
    pack(draft, what, options).catch((error: unknown) => packAll(withoutChanged(what, error)));
  const packed = await packAll(contents);
  writeDurably(manifestFile({ dir }), packed.manifestBytes);

  const facts = { peer: draft.recipient.name, envelopeSha256: packed.sha256, envelopeBytes: packed.size };
  return { facts: { ...facts, ...(compact && { compact }) }, manifest: packed.manifest };
}

/**
 * Packs a waiting transfer again if either side has been renamed or reinstalled, since the manifest names both.
 * `manifest.json` is replaced last, so a crash part-way means only that this is done again.
 */
export async function readdressed(
  engine: Engine,
  record: TransferRecord,
  parties: Parties,
  how: { reporter: Reporter; signal: AbortSignal },
  stored: Manifest | undefined,
): Promise<{ record: TransferRecord; sender: Party }> {
  if (!stored) return { record, sender: parties.sender };
  // Other bytes under an ID that the peer may hold already would be refused as a conflict.
  const mayHoldIt = happened(eventsSince(record.events, 'rejected', 'readdressed'), 'uploading');
  const senderWillDo = mayHoldIt || sameParty(stored.sender, parties.sender);
  if (senderWillDo && sameParty(stored.recipient, parties.recipient)) return { record, sender: stored.sender };

  return withStaging(engine.store(), async (dir) => {
    const unpacked = path.join(dir, 'payload');
    const { manifest, renamed } = await unpackAfresh(record, { dir: unpacked, executables: false }, how.signal);
    const { protocol, schemaVersion, signature, files, folders = [], omitted = [], ...kept } = manifest;
    if (kept.transferId !== record.transferId)
      throw refused('record-damaged', `${envelopeFile(record)} is another transfer's envelope.`);
    const sources = files.map((file) => ({ ...file, source: path.join(unpacked, storedPath(renamed, file.path)) }));
    const { facts } = await seal(
      engine,
      dir,
      { draft: { ...kept, ...parties }, contents: { files: sources, folders, omitted } },
      { ...how, compact: formOf(record.events) !== 'envelope' },
    );
    await move(envelopeFile({ dir }), envelopeFile(record));
    const updated = addEvents(engine.store(), record, { event: 'readdressed', ...facts });
    await move(manifestFile({ dir }), manifestFile(record));
    syncFolder(record.dir);
    return { record: updated, sender: parties.sender };
  });
}
