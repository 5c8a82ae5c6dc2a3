import type { KeyObject } from 'node:crypto';
import { createWriteStream, openSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { refused } from '../system/errors';
import { asSendError, type Contents, type SourceFile } from './contents';
import { checkLimit } from './limits';
import { type FileEntry, type Manifest, MANIFEST_ENTRY, type ManifestDraft } from './manifest';
import { checkDeclared, checkTotalSize, parseManifest, totalSize } from './manifest-rules';
import { meter, pacer, type Progress } from './pace';
import { signManifest } from './signature';
import { entryFor } from './source-entry';
import { verifyEnvelope } from './verify';
import { type NewEntry, writeZip } from './zip/write';

const ANY_HASH = '0'.repeat(64);
const SIGNATURE_ROOM = 256;

interface PackOptions {
  /** Where the envelope goes. Nothing may be there yet. */
  file: string;
  key: KeyObject;
  maxUnpackedBytes: number;
  /** Has the disk make it durable during the self-check. */
  sync?: boolean;
  signal?: AbortSignal;
  onProgress?: (progress: Progress & { phase: 'packing' | 'verifying' }) => void;
}

interface Packed {
  manifest: Manifest;
  manifestBytes: Buffer;
  sha256: string;
  size: number;
}

/** Writes a signed envelope that has passed the receiver's own checks, or leaves no file. */
export async function pack(draft: ManifestDraft, contents: Contents, options: PackOptions): Promise<Packed> {
  const { file, maxUnpackedBytes, sync, signal, onProgress } = options;
  await checkBeforeWork(draft, contents, options);
  const out = createWriteStream(file, { fd: openSync(file, 'wx', 0o600), highWaterMark: 4 * 2 ** 20 });
  const closed = new Promise<void>((resolve) => out.once('close', resolve));
  try {
    await writeZip(entriesOf(draft, contents, options), out);
    const result = await verifyEnvelope(file, {
      maxUnpackedBytes,
      sync,
      signal,
      onProgress: (progress) => onProgress?.({ phase: 'verifying', ...progress }),
    });
    if (!result.ok) {
      const { reason, detail } = result.refusal;
      const what = `The envelope failed its own check (${reason}), so nothing was sent.`;
      throw refused('self-check', what, { fix: 'Check the disk, then send again.', params: { reason, detail } });
    }
    const { manifest, manifestBytes, sha256, size } = result;
    return { manifest, manifestBytes, sha256, size };
  } catch (error) {
    await closed;
    await rm(file, { force: true });
    throw error;
  }
}

/** Holds the manifest to the receiver's rules, with stand-ins of the right length for what isn't known yet. */
async function checkBeforeWork(draft: ManifestDraft, contents: Contents, options: PackOptions): Promise<void> {
  try {
    checkTotalSize(contents.files, options.maxUnpackedBytes);
    await checkDeclared({ ...contents, note: draft.note }, pacer(options.signal));
    const bare = encode(manifestOf(draft, contents, []));
    parseManifest(bare);
    const records = contents.files.reduce(
      (sum, file) => sum + Buffer.byteLength(JSON.stringify(recordOf(file, ANY_HASH))) + 1,
      0,
    );
    checkLimit('manifest', bare.length + records + SIGNATURE_ROOM);
  } catch (error) {
    throw asSendError(error);
  }
}

/** The manifest comes last, since it holds the hashes of what went before. */
async function* entriesOf(draft: ManifestDraft, contents: Contents, options: PackOptions): AsyncGenerator<NewEntry> {
  const pause = pacer(options.signal);
  const advance = meter(totalSize(contents.files), (progress) =>
    options.onProgress?.({ phase: 'packing', ...progress }),
  );
  const files: FileEntry[] = [];
  for (const file of contents.files) {
    files.push(recordOf(file, yield* entryFor(file, { pause, advance, signal: options.signal })));
    await pause();
  }
  const data = encode(signManifest(manifestOf(draft, contents, files), options.key));
  yield { name: MANIFEST_ENTRY, data, options: { mode: 0o100644, compressionLevel: data.length > 4096 ? 1 : 0 } };
}

function recordOf({ path, size, modifiedAt, executable }: SourceFile, sha256: string): FileEntry {
  return { path, size, sha256, modifiedAt, executable };
}

function manifestOf(draft: ManifestDraft, { folders, omitted }: Contents, files: FileEntry[]): Manifest {
  return {
    protocol: 'waybill',
    schemaVersion: 1,
    ...draft,
    files,
    ...(folders.length > 0 && { folders }),
    ...(omitted.length > 0 && { omitted }),
  };
}

/** Indented while it is short enough for a person to read. */
const encode = (manifest: Manifest) =>
  Buffer.from(`${JSON.stringify(manifest, undefined, manifest.files.length <= 1000 ? 2 : undefined)}\n`);
