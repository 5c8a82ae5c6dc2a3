import { forLater } from '../system/abort';
import { removeTree, syncFile } from '../system/files';
import { meter, pacer, type Pause, type Progress } from '../system/pace';
import { type Admission, checkAdmission, checkContent } from './admission';
import { hashWhile } from './hash';
import { checkEntries, checkHashes, checkSizes } from './integrity';
import { type Manifest, MANIFEST_ENTRY, PAYLOAD_PREFIX, totalSize } from './manifest';
import { parseManifest, StoredManifest } from './parse';
import { checkDeclared } from './paths';
import { checkLimit, quoted, type Refusal, failCheck, Refused } from './refusal';
import { Unpacker, type UnpackTarget } from './unpack';
import { readEntries } from './zip/directory';
import { checkCrc, type Entry, readChunks, type Source, withSource } from './zip/read';

export type { UnpackTarget } from './unpack';

/** Every check's ID, in order, as receipts record them. */
export const CHECKS = [
  'structure',
  'paths',
  'manifest',
  'name',
  'signature',
  'parties',
  'entries',
  'sizes',
  'hashes',
] as const;

interface ReadOptions {
  /** A folder for this call alone, which a refusal or an error removes. A function is asked just before inflating. */
  unpackTo?: string | ((manifest: Manifest) => UnpackTarget | undefined);
  /** The file's hash, if that is being worked out already. */
  sha256?: Promise<string>;
  /** Has the disk make the envelope durable meanwhile. */
  sync?: boolean;
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}

export type VerifyOptions = ReadOptions & Admission;

type Outcome =
  | {
      ok: true;
      manifest: Manifest;
      manifestBytes: Buffer;
      /** The key that signed the manifest, in base64. */
      signer: string | undefined;
      checks: string[];
      /** Manifest path to stored path, for names that this disk can't store. */
      renamed: Record<string, string>;
    }
  | { ok: false; refusal: Refusal; manifest?: Manifest; signer?: string };

/** `sha256` and `size` are the whole file's. */
export type Verification = { sha256: string; size: number } & Outcome;

/** What the checks have established so far. It outlives a refusal. */
interface Findings {
  manifest?: Manifest;
  signer?: string;
  target?: UnpackTarget;
}

/**
 * Checks a new envelope for admission and for integrity, and unpacks it on the way if asked. A fault of the envelope
 * is a refusal; only the disk, an abort or one of the caller's own functions makes this throw.
 */
export const verifyEnvelope = (file: string, options: VerifyOptions) => verify(file, options, options);

/** The same for a stored envelope, checking only that its bytes are the declared ones. Its admission is not reopened. */
export const checkIntegrity = (file: string, options: ReadOptions = {}) => verify(file, options);

async function verify(file: string, options: ReadOptions, admission?: Admission): Promise<Verification> {
  const { unpackTo, signal } = options;
  const found: Findings = {};
  if (typeof unpackTo === 'string') found.target = { dir: unpackTo, executables: false };

  async function checkSource(source: Source, sha256: Promise<string>): Promise<Verification> {
    const synced = options.sync && forLater(syncFile(file));
    const outcome = await runChecks(source, found, options, admission).catch((error: unknown): Outcome => {
      signal?.throwIfAborted();
      if (!(error instanceof Refused)) throw error;
      return { ok: false, refusal: error.refusal, manifest: found.manifest, signer: found.signer };
    });
    await synced;
    return { sha256: await sha256, size: source.size, ...outcome };
  }

  let verification: Verification | undefined;
  try {
    verification = await withSource(file, (source) =>
      options.sha256
        ? checkSource(source, options.sha256)
        : hashWhile(source, (sha256) => checkSource(source, sha256), signal),
    );
    return verification;
  } finally {
    if (found.target && !verification?.ok) await removeTree(found.target.dir);
  }
}

/** Every check, in order. Only the last inflates the payload. */
async function runChecks(source: Source, found: Findings, options: ReadOptions, admission?: Admission) {
  const pause = pacer(options.signal);
  const entries = await readEntries(source, pause);
  const manifestBytes = await readManifest(source, entries, pause);
  const { manifest, json } = parseManifest(manifestBytes, admission ? undefined : StoredManifest);
  if (admission) checkContent(manifest);
  found.manifest = manifest;
  const tree = await checkDeclared(manifest, pause);
  if (admission) checkAdmission(manifest, json, admission, found);

  const declared = new Map(manifest.files.map((file) => [PAYLOAD_PREFIX + file.path, file]));
  checkEntries(entries, declared, tree);
  checkSizes(entries, declared);
  await pause();
  if (typeof options.unpackTo === 'function') found.target = options.unpackTo(manifest);
  const unpacker = found.target && new Unpacker(found.target, manifest);
  const advance = meter(totalSize(manifest.files), options.onProgress);
  await checkHashes(source, entries, declared, { unpacker, advance, pause });
  for (const folder of manifest.folders ?? []) {
    unpacker?.for(folder)?.folder(folder);
    await pause();
  }

  const optional: Record<string, unknown> = {
    name: admission?.name,
    signature: found.signer,
    parties: admission?.admit,
  };
  const checks = CHECKS.filter((check) => !(check in optional) || optional[check]);
  const renamed = Object.fromEntries(unpacker?.renamed ?? []);
  return { ok: true, manifest, manifestBytes, signer: found.signer, checks, renamed } as const;
}

async function readManifest(source: Source, entries: Entry[], pause: Pause): Promise<Buffer> {
  const entry = entries.find(({ name }) => name === MANIFEST_ENTRY);
  if (!entry) {
    const nested = entries.find(({ name }) => name.endsWith(`/${MANIFEST_ENTRY}`) && !name.startsWith(PAYLOAD_PREFIX));
    const fix = nested
      ? `It has ${quoted(nested.name)}: zip what is in that folder, not the folder itself.`
      : 'Pack it with `waybill send`.';
    failCheck('manifest-missing', `The ZIP has no ${MANIFEST_ENTRY} at its top level. ${fix}`);
  }
  checkLimit('manifest', entry.size);
  const bytes = Buffer.alloc(entry.size);
  let filled = 0;
  const crc = await readChunks(source, entry, (chunk) => {
    filled += chunk.copy(bytes, filled);
    return pause();
  });
  checkCrc(entry, crc);
  return bytes;
}
