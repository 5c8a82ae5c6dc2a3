import { existsSync, lstatSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import * as z from 'zod';
import { hashFile } from '../envelope/hash';
import type { FileEntry, Manifest } from '../envelope/manifest';
import { checkIntegrity, type UnpackTarget } from '../envelope/verify';
import { explain, misuse, refused } from '../system/errors';
import { entriesUnder, namesIn, unlessMissing } from '../system/files';
import type { Log } from '../system/log';
import { pacer, type Progress } from '../system/pace';
import { shortId } from '../text/format';
import { findRecord } from './find';
import { envelopeFacts, envelopeFile, payloadDir, readManifest, readReceipt, type TransferRecord } from './record';
import type { Store } from './store';

export const Located = z.object({
  path: z.string().describe('As the manifest spells it'),
  file: z.string(),
  size: z.number(),
  changed: z.boolean().describe('It is missing, or no longer has the bytes that arrived'),
});
export type Located = z.infer<typeof Located>;

type PayloadFile = FileEntry & { file: string };

/** Manifest path to stored path, for the names that this disk refused. */
export const substitutesOf = (record: TransferRecord) => readReceipt(record)?.renamed ?? {};

/** The manifest's files, each with where it was unpacked. */
export function payloadFiles(
  record: TransferRecord,
  manifest = readManifest(record),
  renamed = substitutesOf(record),
): PayloadFile[] {
  const files = manifest?.files ?? [];
  return files.map((entry) => ({ ...entry, file: path.join(payloadDir(record), storedPath(renamed, entry.path)) }));
}

export async function isIntact(
  { file, size, sha256 }: PayloadFile,
  signal?: AbortSignal,
  advance?: (bytes: number) => void,
): Promise<boolean> {
  const stats = unlessMissing(() => lstatSync(file));
  return !!stats?.isFile() && stats.size === size && (await hashFile(file, signal, advance)) === sha256;
}

export async function changedFiles(
  record: TransferRecord,
  manifest?: Manifest,
  signal?: AbortSignal,
  advance?: (bytes: number) => void,
): Promise<PayloadFile[]> {
  const changed = [] as PayloadFile[];
  const pause = pacer(signal);
  for (const entry of payloadFiles(record, manifest)) {
    if (!(await isIntact(entry, signal, advance))) changed.push(entry);
    await pause();
  }
  return changed;
}

const noSuchFile = ({ transferId }: TransferRecord, file: string) =>
  misuse('no-such-file', `Transfer ${shortId(transferId)} has no file "${file}".`);

/**
 * The manifest's paths at or under one as people type it: with either separator, in any Unicode form, and with or
 * without the one top folder. `depth` is how many of their parts it stands for.
 */
export function pathsUnder(record: TransferRecord, manifest: Manifest | undefined, typed: string) {
  const all = [...(manifest?.files ?? []).map((file) => file.path), ...(manifest?.folders ?? [])];
  const wanted = path.posix.join('.', typed.replaceAll(path.sep, '/'), '/').normalize();
  const [top, ...others] = new Set(all.map((entry) => entry.normalize().split('/')[0]));
  for (const root of top && others.length === 0 ? [wanted, `${top}/${wanted}`] : [wanted]) {
    const [first, ...rest] = all.filter((entry) => `${entry.normalize()}/`.startsWith(root));
    if (first) return { paths: [first, ...rest] as const, depth: root.split('/').length - 1 };
  }
  throw noSuchFile(record, typed);
}

/** Where the payload is, or one file or folder in it. */
export function pathOf(store: Store, input: { id: string; path?: string }) {
  const record = findRecord(store, input.id, 'inbox');
  const { transferId } = record;
  if (input.path === undefined) return { transferId, path: payloadDir(record) };
  const { paths, depth } = pathsUnder(record, readManifest(record), input.path);
  const stored = storedPath(substitutesOf(record), paths[0]);
  return { transferId, path: path.join(payloadDir(record), ...stored.split('/', depth)) };
}

/** The one file that a typed path names. */
export function fileAt(record: TransferRecord, typed: string): PayloadFile {
  const manifest = readManifest(record);
  const { paths, depth } = pathsUnder(record, manifest, typed);
  const entry = payloadFiles(record, manifest).find((file) => file.path === paths[0]);
  if (entry?.path.split('/').length !== depth) throw noSuchFile(record, typed);
  return entry;
}

export async function locate(store: Store, input: { id: string; path: string }): Promise<Located> {
  const entry = fileAt(findRecord(store, input.id, 'inbox'), input.path);
  return { path: entry.path, file: entry.file, size: entry.size, changed: !(await isIntact(entry)) };
}

/** Where the user's own edits go when the payload is removed. */
export const keptDir = ({ dir }: TransferRecord) => path.join(dir, 'edited');

export const hasKeptFiles = (record: TransferRecord) =>
  existsSync(keptDir(record)) && namesIn(keptDir(record)).length > 0;

/** Where a manifest path is under a payload folder: elsewhere only if this system can't store its name. */
export const storedPath = (renamed: Record<string, string>, path: string) =>
  (Object.hasOwn(renamed, path) ? renamed[path] : undefined) ?? path;

/** A sent envelope is dropped once the peer has verified it, or by `prune`. */
export function keptEnvelope(record: TransferRecord): string {
  if (existsSync(envelopeFile(record))) return envelopeFile(record);
  throw refused('no-envelope', `The envelope of ${shortId(record.transferId)} is no longer kept.`, {
    fix: 'It was pruned, or too large to keep once it was confirmed. Send the files anew.',
  });
}

/** Whether the stored envelope is still, byte for byte, the one that its timeline names. */
export async function hasGoodEnvelope(record: TransferRecord): Promise<boolean> {
  // Opening a pipe would hang.
  if (!unlessMissing(() => statSync(envelopeFile(record)))?.isFile()) return false;
  const sha256 = await hashFile(envelopeFile(record)).catch(() => 'unreadable');
  return sha256 === envelopeFacts(record)?.envelopeSha256;
}

/** Unpacks a stored transfer's envelope again, checking every byte. */
export async function unpackAfresh(
  record: TransferRecord,
  target: UnpackTarget,
  signal?: AbortSignal,
  onProgress?: (progress: Progress) => void,
) {
  const id = shortId(record.transferId);
  const verification = await checkIntegrity(keptEnvelope(record), {
    unpackTo: () => target,
    signal,
    onProgress,
  });
  const damaged = (why: string) => refused('record-damaged', `The stored envelope of ${id} is damaged. ${why}`);
  if (!verification.ok) throw damaged(verification.refusal.detail);
  const arrivedAs = record.area === 'outbox' ? undefined : envelopeFacts(record)?.envelopeSha256;
  if (arrivedAs && arrivedAs !== verification.sha256) throw damaged('It is not the one that arrived.');
  return verification;
}

const INTERNET_ZONE = '[ZoneTransfer]\r\nZoneId=3\r\n';

const PATHS_A_COMMAND = 200;

const MARKERS: Partial<Record<NodeJS.Platform, (what: string | string[]) => void | Promise<void>>> = {
  win32(what) {
    const files = Array.isArray(what)
      ? what
      : [...entriesUnder(what)].flatMap(({ file, isFile }) => (isFile ? file : []));
    for (const file of files) {
      const { atime, mtime } = statSync(file);
      writeFileSync(`${file}:Zone.Identifier`, INTERNET_ZONE);
      utimesSync(file, atime, mtime);
    }
  },
  async darwin(what) {
    const { execFile } = await import('node:child_process');
    const mark = `0081;${Math.floor(Date.now() / 1000).toString(16)};Waybill;`;
    for (const paths = [what].flat(); paths.length > 0;) {
      await promisify(execFile)('/usr/bin/xattr', [
        '-w',
        '-r',
        'com.apple.quarantine',
        mark,
        ...paths.splice(0, PATHS_A_COMMAND),
      ]);
    }
  },
};

/** Marks a tree, or a list of files, as downloaded, so that the system asks before running any of it. Linux has no such mark. */
export async function markDownloaded(what: string | string[], log: Log, platform = process.platform): Promise<void> {
  try {
    await MARKERS[platform]?.(what);
  } catch (error) {
    // FAT and some network drives can't hold the mark.
    log(`Could not mark files as downloaded: ${explain(error).what}`);
  }
}
