import { createHash, type KeyObject } from 'node:crypto';
import { closeSync, createWriteStream, fstatSync, openSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { orAbort } from '../system/abort';
import { hasCode, misuse, refused } from '../system/errors';
import { openToRead } from '../system/files';
import { meter, pacer, type Pause, type Progress } from '../system/pace';
import { stampOf } from '../system/stamp';
import { printableLine } from '../text/printable';
import { checkContent, checkTotalSize } from './admission';
import { type FileEnd, hasOnlyGrown } from './growing';
import { type Hashing, startHashing } from './hash';
import {
  type FileEntry,
  type Manifest,
  MANIFEST_ENTRY,
  type ManifestDraft,
  type Omitted,
  PAYLOAD_PREFIX,
  totalSize,
} from './manifest';
import { parseManifest } from './parse';
import { checkDeclared } from './paths';
import { checkLimit, Refused } from './refusal';
import { signManifest } from './signature';
import { verifyEnvelope } from './verify';
import { levelFor, samplesOf } from './zip/compression';
import { CHUNK, readFully } from './zip/read';
import { type NewEntry, writeZip } from './zip/write';

/** A file to pack: its entry in the manifest, but for the hash. */
export interface SourceFile extends Omit<FileEntry, 'sha256'> {
  /** Where it is on disk, as an absolute path. */
  source: string;
  /** The {@link stampOf} the file that was chosen. Packing fails if it has another by then. */
  stamp?: string;
  /** Lets a log that is added to meanwhile go as far as `size`. */
  end?: FileEnd;
}

/** What goes into an envelope, and what was left out. */
export interface Contents {
  files: SourceFile[];
  folders: string[];
  omitted: Omitted[];
  /** Gives the manifest's fields that depend on the hashes of what was packed. */
  describe?: (files: FileEntry[], omitted: Omitted[]) => Pick<Manifest, 'files' | 'removed' | 'project'>;
  /** Whether a file that changes before it is packed may be left out too. */
  skipUnsendable?: boolean;
}

/** Runs a read of something to be sent, and words the usual failures so that they name it. */
export function reading<T>(path: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    const params = { path: printableLine(path) };
    if (hasCode(error, 'ENOENT', 'ENOTDIR') && path.includes('\ufffd')) {
      throw misuse('name-not-utf8', `The name of ${params.path} is not UTF-8.`, { fix: 'Rename it.', params });
    }
    if (hasCode(error, 'ENOENT', 'ENOTDIR', 'ELOOP')) {
      throw misuse('file-missing', `Cannot find ${params.path}.`, { fix: 'Check the path.', params });
    }
    if (hasCode(error, 'EACCES', 'EPERM', 'EBUSY', 'EIO', 'ENAMETOOLONG')) {
      const fix = 'Check its permissions, close any program that has locked it, or leave it out.';
      throw misuse('file-unreadable', `Cannot read ${params.path}.`, { fix, params });
    }
    throw error;
  }
}

/** Turns what a receiver would refuse into the sender's error, with the reason as its code. */
export function asSendError(error: unknown): unknown {
  if (!(error instanceof Refused)) return error;
  const { reason, detail, ...params } = error.refusal;
  return refused(reason, detail, { params });
}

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
  /** Deflates nothing, for an envelope that will travel as a compact stream. */
  stored?: boolean;
  /** Called once the file exists. It is only ever appended to, until `written` settles. */
  onWriting?: (written: Promise<void>) => void;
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
    const written = writeZip(entriesOf(draft, contents, options), out);
    options.onWriting?.(written);
    await written;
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
    await checkDeclared(contents, pacer(options.signal));
    const records = contents.files.map((file) => recordOf(file, ANY_HASH));
    const bare = encode(manifestOf(draft, contents, []));
    checkContent({ ...parseManifest(bare).manifest, files: records, project: undefined });
    const listed = records.reduce((sum, record) => sum + Buffer.byteLength(JSON.stringify(record)) + 1, 0);
    checkLimit('manifest', bare.length + listed + SIGNATURE_ROOM);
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
    const { sha256, growing } = yield* entryFor(file, {
      pause,
      advance,
      signal: options.signal,
      stored: options.stored,
    });
    files.push(recordOf(growing ? { ...file, growing } : file, sha256));
    await pause();
  }
  const manifest = { ...manifestOf(draft, contents, files), ...contents.describe?.(files, contents.omitted) };
  const data = encode(signManifest(manifest, options.key));
  const compressionLevel = options.stored || data.length <= 4096 ? 0 : 6;
  yield { name: MANIFEST_ENTRY, data, options: { mode: 0o100644, compressionLevel } };
}

function recordOf(file: SourceFile, sha256: string): FileEntry {
  const { path, size, modifiedAt, executable, growing, previousSha256 } = file;
  return { path, size, sha256, modifiedAt, executable, private: file.private, growing, previousSha256 };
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

/** Each file would start a thread of its own, which below this costs more than it saves. */
const THREAD_FROM = 64 * 2 ** 20;

interface Work {
  pause: Pause;
  advance: (bytes: number) => void;
  signal?: AbortSignal;
  stored?: boolean;
}

/**
 * Yields the ZIP entry for one file, then returns its SHA-256. A large file is read a second time for that, on another
 * thread; if the two readings differed, the envelope would fail its self-check.
 */
async function* entryFor(
  file: SourceFile,
  { pause, advance, signal, stored }: Work,
): AsyncGenerator<NewEntry, Pick<FileEntry, 'sha256' | 'growing'>> {
  const { path, source, size, executable } = file;
  const fd = openSource(source);
  let hashing: Hashing | undefined;
  try {
    const before = fstatSync(fd);
    const stamp = file.stamp ?? stampOf(before);
    const isAsChosen = before.size === size && stampOf(before) === stamp;
    if (!before.isFile() || !(isAsChosen || (await hasOnlyGrown(file, fd)))) throw fileChanged(file);
    let isLonger = false;

    if (size >= THREAD_FROM) hashing = await startHashing({ fd, size });
    const hash = createHash('sha256');
    const read = (position: number) => {
      const length = Math.min(CHUNK, size - position);
      // Asking for a byte more finds a file that is longer than its stated size.
      const found = readFully(fd, Buffer.allocUnsafeSlow(position + length === size ? length + 1 : length), position);
      if (found.length < length) throw fileChanged(file);
      isLonger = found.length > length;
      const chunk = found.subarray(0, length);
      if (!hashing) hash.update(chunk);
      advance(length);
      return chunk;
    };
    async function* chunks() {
      for (let position = 0; position < size; position += CHUNK) {
        yield read(position);
        await pause();
      }
    }

    const whole = size <= CHUNK ? read(0) : undefined;
    const compressionLevel = stored ? 0 : levelFor(size, whole ? [whole] : samplesOf(fd, size));
    const mode = (executable ? 0o100755 : 0o100644) & (file.private ? 0o100700 : 0o100777);
    const options = { compressionLevel, mtime: before.mtime, mode };
    yield { name: PAYLOAD_PREFIX + path, data: whole ?? chunks(), options };
    if (hashing) await orAbort(Promise.allSettled([hashing.sha256]), signal);
    const growing = stampOf(fstatSync(fd)) !== stamp || isLonger;
    if (growing && !(await hasOnlyGrown(file, fd))) throw fileChanged(file);
    return { sha256: await (hashing?.sha256 ?? hash.digest('hex')), growing };
  } finally {
    await hashing?.stop();
    closeSync(fd);
  }
}

/** Writes an ordinary ZIP, with no manifest. The same files give the same bytes, so an upload of it can resume. */
export function zipFiles({ files, folders }: Pick<Contents, 'files' | 'folders'>, file: string, signal?: AbortSignal) {
  const work = { pause: pacer(signal), advance: () => undefined, signal };
  async function* entries() {
    for (const one of files) {
      for await (const entry of entryFor(one, work)) yield { ...entry, name: one.path };
      await work.pause();
    }
  }
  return writeZip(entries(), createWriteStream(file), folders);
}

/** The bytes of the large files that won't be compressed. Text may shrink to almost nothing, so it isn't counted. */
export function leastPackedSize(files: SourceFile[]): number {
  function isStored({ source, size }: SourceFile) {
    const fd = openSource(source);
    try {
      return levelFor(size, samplesOf(fd, size)) === 0;
    } finally {
      closeSync(fd);
    }
  }
  return totalSize(files.filter((file) => file.size > CHUNK && isStored(file)));
}

const openSource = (source: string) => reading(source, () => openToRead(source));

export function fileChanged({ source }: SourceFile) {
  const path = printableLine(source);
  return refused('file-changed', `${path} changed while it was being packed.`, {
    fix: 'Send it again once nothing is writing to it, or send a copy.',
    params: { path },
  });
}
