import { accessSync, chmodSync, constants, lstatSync, readdirSync, rmdirSync, unlinkSync } from 'node:fs';
import path from 'node:path';
import type { Manifest } from '../envelope/manifest';
import { hasCode } from '../system/errors';
import { entriesUnder, freeName, move, unlessMissing } from '../system/files';
import { isDraft } from '../system/replace';
import { hasGoodEnvelope, isIntact, keptDir, payloadFiles, storedPath, substitutesOf } from './payload';
import { payloadDir, readManifest, readReport, type TransferRecord } from './record';
import type { Store } from './store';
import { removeRecord } from './write';

/*
 * Waybill deletes only what it can prove that it wrote: its own records, and unpacked files that still have their
 * hash. Everything else in a transfer's folder is the user's.
 */

/** What makes a folder a transfer. Each copy of a transfer has its own. */
const RECORDS = ['envelope.zip', 'manifest.json', 'receipt.json', 'events.jsonl'];
/** What Waybill adds later, which follows the transfer from copy to copy. */
const JOURNALS = ['codex.json', 'telegram.json'];
/** A file manager leaves these in any folder that it shows. */
const LITTER = ['.DS_Store', 'Thumbs.db'];

export type FolderEntry = ReturnType<typeof entriesUnder> extends Iterable<infer Entry> ? Entry : never;

const entriesIn = (dir: string) => unlessMissing(() => readdirSync(dir, { withFileTypes: true })) ?? [];

/** People and their tools write a `report.json` too, so that name alone proves nothing. */
const isRecord = (record: TransferRecord, name: string) =>
  name === 'report.json' ? !!readReport(record) : RECORDS.includes(name) || LITTER.includes(name) || isDraft(name);

function isReadable(file: string): boolean {
  try {
    accessSync(file, constants.R_OK);
    return true;
  } catch {
    return false;
  }
}

/** Tells whether an entry of the payload is as Waybill unpacked it. */
function unpackedTest(record: TransferRecord, manifest: Manifest | undefined, renamed: Record<string, string>) {
  const root = payloadDir(record);
  // Some disks store a name decomposed.
  const files = new Map(payloadFiles(record, manifest, renamed).map((entry) => [entry.file.normalize(), entry]));
  const declared = (manifest?.folders ?? []).map((folder) => path.join(root, storedPath(renamed, folder)));
  const folders = new Set([root.normalize()]);
  for (const start of [...declared, ...[...files.keys()].map((file) => path.dirname(file))]) {
    for (let folder = start.normalize(); !folders.has(folder); folder = path.dirname(folder)) folders.add(folder);
  }
  return async ({ file, isFolder, isFile }: FolderEntry) => {
    const entry = files.get(file.normalize());
    const isOurFile = async () => (entry ? isIntact(entry) : LITTER.includes(path.basename(file)));
    return isReadable(file) && (isFolder ? folders.has(file.normalize()) : isFile && (await isOurFile()));
  };
}

/** Whether a transfer's folder holds anything that its envelope can't give back. `entries` are all that is in it. */
export async function holdsUsersWork(
  record: TransferRecord,
  manifest = readManifest(record),
  entries: Iterable<FolderEntry> = entriesUnder(record.dir),
): Promise<boolean> {
  const inPayload = payloadDir(record) + path.sep;
  // Substitute names are rare, so the receipt that lists them is read only for an entry that fits no other.
  const isUnpacked = unpackedTest(record, manifest, {});
  let isSubstitute: typeof isUnpacked | undefined;
  async function isOurs(entry: FolderEntry): Promise<boolean> {
    if (entry.file.startsWith(inPayload)) {
      if (await isUnpacked(entry)) return true;
      return (isSubstitute ??= unpackedTest(record, manifest, substitutesOf(record)))(entry);
    }
    const name = path.basename(entry.file);
    if (name === 'payload') return entry.isFolder && isReadable(entry.file);
    return entry.isFile && (isRecord(record, name) || JOURNALS.includes(name));
  }
  for (const entry of entries) if (!(await isOurs(entry))) return true;
  return !isReadable(record.dir);
}

/** Removes a file or an empty folder, also from a read-only folder, whose mode is then put back. */
function removeEntry({ file, isFolder }: { file: string; isFolder: boolean }): void {
  const parent = path.dirname(file);
  const { mode } = lstatSync(parent);
  const isReadOnly = !(mode & constants.S_IWUSR);
  if (isReadOnly) chmodSync(parent, mode | constants.S_IWUSR);
  try {
    (isFolder ? rmdirSync : unlinkSync)(file);
  } catch (error) {
    if (!hasCode(error, 'ENOTEMPTY', 'EEXIST', 'ENOENT')) throw error;
  } finally {
    if (isReadOnly) chmodSync(parent, mode);
  }
}

/**
 * Removes what was unpacked. What the user made or changed there stays as it is, in a folder renamed `edited`, and so
 * does everything if the envelope could not give it back.
 */
export async function removeUnpacked(record: TransferRecord): Promise<void> {
  const root = payloadDir(record);
  const stats = () => lstatSync(root, { throwIfNoEntry: false });
  const isUnpacked = unpackedTest(record, readManifest(record), substitutesOf(record));
  const ours: FolderEntry[] = [];
  let hasWork = false;
  for (const entry of stats() && (await hasGoodEnvelope(record)) ? entriesUnder(root) : []) {
    if (await isUnpacked(entry)) ours.push(entry);
    else hasWork = true;
  }
  // The user's commits are no use without the objects that came in the envelope.
  const isInRepository = (file: string) => path.relative(root, file).split(path.sep).includes('.git');
  for (const entry of ours.reverse()) if (!(hasWork && isInRepository(entry.file))) removeEntry(entry);
  if (stats()?.isDirectory()) removeEntry({ file: root, isFolder: true });
  if (stats()) await move(root, freeName(record.dir, path.basename(keptDir(record))));
}

/**
 * Removes a copy in quarantine once its envelope has been admitted, and moves all but its records to the admitted copy.
 * If there is none, as for a pairing message, a folder that holds the user's work stays.
 */
export async function replaceQuarantined(
  store: Store,
  inQuarantine: TransferRecord,
  admitted?: TransferRecord,
): Promise<void> {
  if (admitted && admitted.area !== 'deleted') {
    await removeUnpacked(inQuarantine);
    for (const entry of entriesIn(inQuarantine.dir)) {
      if (!(entry.isFile() && isRecord(inQuarantine, entry.name)))
        await move(path.join(inQuarantine.dir, entry.name), freeName(admitted.dir, entry.name));
    }
  } else if (await holdsUsersWork(inQuarantine)) return;
  await removeRecord(store, inQuarantine);
}
