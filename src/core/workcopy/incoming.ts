import type { Engine } from '../engine';
import { type Entry, fileEntry, type FileList, isInGit } from '../envelope/file-list';
import type { Manifest } from '../envelope/manifest';
import { checkPath } from '../envelope/paths';
import { refusalOf } from '../envelope/refusal';
import { withOwnActivity } from '../store/events';
import { loadRecord, readManifest, recordsDamaged, requireManifest, type TransferRecord } from '../store/record';
import { isTrusted } from '../store/state';
import type { Store } from '../store/store';
import { misuse, notYet, refused } from '../system/errors';
import { meter } from '../system/pace';
import { shortId } from '../text/format';
import { askForWhole, learnVersion, peerIdOf } from './arrivals';
import { History } from './history';

/** A stored transfer as something to merge. All its paths start inside the folder. */
export interface Incoming {
  history: History;
  record: TransferRecord;
  manifest: Manifest;
  peerId: string;
  /** Its sender is proven, or it was sent from here. */
  isTrusted: boolean;
  /** The folder's name. Loose files have none. */
  top?: string;
  /** Turns a path of the manifest into one from inside the folder. */
  inside: (path: string) => string;
  /** Its version, if that is known here. */
  version?: string;
  list: FileList;
  /** For changes with no version: what they say that the files which they name were before. */
  previous?: FileList;
  /** The files of a `.git` that was sent along. */
  git: FileList;
  /** This transfer, then the one that it follows. */
  records: TransferRecord[];
}

/** The one folder that all of a manifest's paths lie in. */
export function topOf({ project, files, folders = [], removed = [] }: Manifest): string | undefined {
  if (project) return project.name;
  const paths = [...[...files, ...removed].map((file) => file.path), ...folders.map((folder) => `${folder}/`)];
  const first = paths[0]?.split('/')[0];
  return paths.every((one) => one.startsWith(`${first}/`)) ? first : undefined;
}

/** The stored transfer that a transfer of changes follows, if it was exchanged with the same peer. */
function baseOf(store: Store, { peerId }: TransferRecord, { base }: Manifest): TransferRecord | undefined {
  const record = base && (loadRecord(store, `outbox/${base}`) ?? loadRecord(store, `inbox/${base}`));
  return record && record.peerId === peerId ? record : undefined;
}

export function startMissing(store: Store, record: TransferRecord, what: string) {
  const params = { id: shortId(record.transferId), peer: record.peer };
  const isAsked = askForWhole(store, record);
  return (isAsked ? notYet : refused)('missing-base', `${params.id} ${what}.`, {
    fix: isAsked
      ? `Waybill asks ${record.peer} for the whole folder. Run \`waybill receive\`, and try again once that has arrived.`
      : 'The whole folder has to be sent again.',
    params,
  });
}

export function openIncoming(store: Store, record: TransferRecord): Incoming {
  const history = new History(store);
  const manifest = requireManifest(record);
  const { project, files, removed = [], folders = [] } = manifest;
  const id = shortId(record.transferId);
  if (!project && files.length + removed.length + folders.length === 0)
    throw misuse('nothing-to-apply', `${id} has no files.`, { params: { id } });
  if (refusalOf(() => [...files.map(({ path }) => path), ...folders].forEach(checkPath)))
    throw recordsDamaged(record.dir);

  const base = baseOf(store, record, manifest);
  const baseManifest = base && !project ? readManifest(base) : undefined;
  // Changes to loose files may happen to lie in one folder.
  const top = baseManifest && !baseManifest.base && topOf(baseManifest) === undefined ? undefined : topOf(manifest);
  const inside = (path: string) => (top === undefined ? path : path.slice(top.length + 1)).normalize('NFC');
  const all = files.map((file) => [inside(file.path), fileEntry(file.sha256, file.executable)] as const);
  const facts = {
    history,
    record,
    manifest,
    peerId: peerIdOf(record),
    isTrusted: isTrusted(record),
    top,
    inside,
    git: new Map(all.filter(([path]) => isInGit(path))),
    records: base ? [record, base] : [record],
  };

  const list = project && learnVersion(history, record, manifest) ? history.listOf(project.version) : undefined;
  if (project && list) return { ...facts, version: project.version, list };
  if (project && facts.isTrusted) throw startMissing(store, record, 'holds changes to a version that is not here');
  const named = new Map(all.filter(([path]) => !isInGit(path)));
  return { ...facts, list: named, previous: manifest.base ? previousOf(manifest, inside) : undefined };
}

/** Such a manifest states a file's mode only where that is to be set. */
function previousOf({ files, removed = [] }: Manifest, inside: Incoming['inside']): FileList {
  const previous = new Map<string, Entry>(removed.map(({ path, sha256 }) => [inside(path), fileEntry(sha256)]));
  for (const { path, previousSha256, executable } of files) {
    if (previousSha256) previous.set(inside(path), fileEntry(previousSha256, executable === false));
  }
  return new Map([...previous].filter(([path]) => !isInGit(path)));
}

export function notProven(transferId: string, peer: string) {
  const params = { id: shortId(transferId), peer };
  return refused('not-proven', `${params.id} is not proven to be from ${peer}, so it is not applied here.`, {
    fix: 'Only the user can, in a terminal: `waybill diff` shows it, and `waybill apply` applies it.',
    params,
  });
}

/** Shows how much of `total` bytes `work` has done, once it has proved to be long. */
export function withProgress<T>(
  { bus }: Pick<Engine, 'bus'>,
  { record }: Pick<Incoming, 'record'>,
  { phase, total }: { phase: 'verifying' | 'saving'; total: number },
  work: (advance: (bytes: number) => void) => Promise<T>,
): Promise<T> {
  return withOwnActivity(bus, record, phase, (report) => work(meter(total, report)), { quietAtFirst: true });
}
