import { statSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import type { Engine } from '../engine';
import { type FileList, isInGit } from '../envelope/file-list';
import { type Manifest, type ManifestDraft, totalSize } from '../envelope/manifest';
import type { Contents } from '../envelope/pack';
import { peerHas } from '../peers/features';
import { WHY } from '../selection/decide';
import { gather, gatherPaths, nothingLeft, type Parcel } from '../selection/gather';
import { omittedWith } from '../selection/obstacles';
import { describeStayed, isLitter, type Remarks, stayedLines } from '../selection/stayed';
import { type Survey, survey } from '../selection/survey';
import type { Peer } from '../settings/schema';
import { KEPT_ENVELOPE_BYTES, loadRecord, readManifest } from '../store/record';
import type { Store } from '../store/store';
import type { Call } from '../system/call';
import { misuse, refused } from '../system/errors';
import { fullPath, isWithin, unlessMissing } from '../system/files';
import { realPath } from '../system/links';
import { shortId } from '../text/format';
import { printableLine } from '../text/printable';
import { gitPlaceOf } from '../workcopy/branch';
import { allCopies, type Copy, openCopy, withFolder } from '../workcopy/copy';
import { stageWithLf, withoutGitsEndings } from '../workcopy/endings';
import { keepText } from '../workcopy/keep';
import { changesBetween } from '../workcopy/next-version';
import { type NextVersion, Outgoing } from '../workcopy/outgoing';
import { parentsOf } from '../workcopy/tree';
import { requireFinished } from '../workcopy/undo';
import { requireSettled } from '../workcopy/unsettled';

/* Chooses the files of a send. A single folder also carries a version, and goes whole or as its changes. */

export const VersionReport = z.object({
  wentWhole: z
    .enum(['peer-too-old', 'no-common-version'])
    .optional()
    .describe('Why the whole folder went in place of its changes'),
  unchanged: z.boolean().optional().describe('Nothing had changed, so only the note or the verdict went'),
  takesBack: z.array(z.string()).optional().describe('The paths at which it takes back a change that was received'),
});
export type VersionReport = z.infer<typeof VersionReport>;

export interface Gathered {
  draft: ManifestDraft;
  contents: Contents & { remarks?: Remarks };
  /** Adds the version to the folder's history. Call it after packing and before the commit. */
  recordVersion?: (manifest: Manifest, isKept: boolean) => Promise<VersionReport>;
}

type Named = Pick<Parcel, 'paths' | 'stdinName' | 'relativeTo'>;

/** A working copy is one folder, sent alone and under its own name. */
export function folderOf({ paths: [only, ...others], stdinName, relativeTo }: Named) {
  if (!only || others.length > 0 || stdinName) return undefined;
  const typed = fullPath(only);
  const top = path.basename(typed).normalize('NFC');
  const isFolder =
    top && !/^\.git$/i.test(top) && unlessMissing(() => statSync(typed, { throwIfNoEntry: false }))?.isDirectory();
  return isFolder && (!relativeTo || path.dirname(typed) === fullPath(relativeTo))
    ? { dir: realPath(typed), top }
    : undefined;
}

/** No apply may change a folder or its heads between the moment that it is read and the one that its send is recorded. */
export function whileFolderIsLocked<T>(store: Store, parcel: Named, call: Call, work: () => Promise<T>): Promise<T> {
  const folder = folderOf(parcel);
  return folder ? withFolder(store, folder.dir, call, work) : work();
}

export const hasHistory = ({ state }: Copy) => state.heads.length > 0 || state.cameWhole;

function noHistory({ store, dir }: Copy, peer: Peer) {
  const params = { folder: printableLine(dir), peer: peer.name };
  const around = allCopies(store).find((one) => one.isPresent && isWithin(one.dir, dir) && hasHistory(one));
  return misuse('no-base', `${params.folder} has no history: it has not been sent, applied to or saved.`, {
    fix: around
      ? `It is inside ${printableLine(around.dir)}, which has: name that whole folder.`
      : 'Send the whole folder first, or apply the transfer that it was copied from to it.',
    params,
  });
}

/** Decides how a parcel goes. Undefined if it is no one folder, or goes to a phone, from which nothing comes back. */
export function openOutgoing(engine: Engine, peer: Peer, parcel: Named & Pick<Parcel, 'changes'>) {
  const folder = peer.via === 'plain' ? undefined : folderOf(parcel);
  if (!folder && parcel.changes === true) {
    throw misuse('not-one-folder', 'Changes are those of one folder that exists, sent under its own name.', {
      fix: 'Name that folder, and nothing else.',
    });
  }
  if (!folder) return undefined;
  const copy = openCopy(engine.store(), folder.dir);
  requireFinished(copy);
  if (parcel.changes === true && !hasHistory(copy)) throw noHistory(copy, peer);
  const takesVersions = peerHas(engine, peer, 'versions');
  const outgoing = new Outgoing(copy, folder.top, peer.id);
  const start = parcel.changes && takesVersions ? outgoing.start : undefined;
  const why = takesVersions ? ('no-common-version' as const) : ('peer-too-old' as const);
  const wentWhole = parcel.changes && !start && hasHistory(copy) ? why : undefined;
  const scopeFor = (call: Call) => ({ ...outgoing.scope(call), keepLinks: takesVersions, unlimited: !!start });
  const asVersion = (found: Survey, call: Call) =>
    withoutGitsEndings(engine, outgoing, outgoing.withoutSkipped(found), call);
  return { outgoing, start, wentWhole, scopeFor, asVersion };
}

type Start = NonNullable<Outgoing['start']>;

/** A survey cut down to what differs from the start, with the version that it makes. */
export async function changesIn(outgoing: Outgoing, all: Survey, from: Start, signal?: AbortSignal) {
  const { scan, top } = outgoing;
  const found = await scan.listOf(all, signal);
  const omitted = omittedWith(all, all.obstacles);
  const version = outgoing.versionOf(found, omitted);
  const carrier = outgoing.knowledge.carrierOf(version.id);
  const start = carrier ? { exchange: carrier, files: version.files } : from;
  const changes = changesBetween(start.files, version.files);
  const differs = new Set([...changes.added, ...changes.changed]);
  // A survey has `.git` only if it was asked for. It is in no version, so all of it goes.
  const goes = (one: { path: string }) => differs.has(scan.inside(one.path)) || isInGit(one.path);
  // The receiver drops the folders that removals leave empty, except these.
  const emptied = new Set(changes.removed.flatMap((file) => [file, ...parentsOf(file)]).map((one) => `${top}/${one}`));
  const contents: Survey = {
    ...all,
    files: all.files.filter(goes),
    links: all.links.filter(goes),
    folders: all.folders.filter((folder) => emptied.has(folder) || isInGit(folder)),
  };
  const unchanged: FileList = new Map([...found].filter(([file]) => !differs.has(file)));
  return { contents, changes, unchanged, version, start, peerHasIt: !!carrier && contents.files.length === 0 };
}

function nothingChanged({ copy }: Outgoing, peer: Peer, start: Start, { omitted, remarks }: Survey, call: Call) {
  const base = start.exchange.transferId;
  const params = { folder: printableLine(copy.dir), peer: peer.name, base };
  const what = `Nothing has changed in ${params.folder} since ${shortId(base)}, so nothing was sent.`;
  const details = stayedLines(describeStayed(omitted, remarks, call));
  return refused('no-changes', what, { params, ...(details.length > 0 && { details }) });
}

function requireFiles({ copy }: Outgoing, found: Survey, call: Call): void {
  if (found.files.length + found.links.length > 0) return;
  if (found.omitted.some(({ why }) => why !== WHY.git && !isLitter({ why }))) throw nothingLeft(found, call);
  throw misuse(
    'nothing-to-send',
    `${printableLine(copy.dir)} has no files left, so its changes would remove them all.`,
    {
      fix: 'Check that its disk is connected. To get the files back, apply the last transfer to it with `--mirror`.',
    },
  );
}

/** `peerHasIt` says that the peer has this very version, or that it is on its way. */
function newsOf(outgoing: Outgoing, version: NextVersion, peerHasIt = false): VersionReport {
  if (peerHasIt) return { unchanged: true };
  const takesBack = outgoing.takenBack(version);
  return takesBack.length > 0 ? { takesBack } : {};
}

/** Several transfers may carry one version. A reply names the one that it answers, if that is among them. */
function baseOf(store: Store, { inReplyTo }: ManifestDraft, { exchange }: Start): string {
  const answered = inReplyTo === undefined ? undefined : loadRecord(store, `inbox/${inReplyTo}`);
  const isSame = answered && readManifest(answered)?.project?.version === exchange.version;
  return isSame ? answered.transferId : exchange.transferId;
}

export async function gatherParcel(
  engine: Engine,
  { peer, parcel, draft, staging }: { peer: Peer; parcel: Parcel; draft: ManifestDraft; staging: string },
  call: Call,
): Promise<Gathered> {
  const opened = openOutgoing(engine, peer, parcel);
  if (!opened) return { draft, contents: await gather(engine, parcel, staging, call, { peerId: peer.id }) };
  const { outgoing, wentWhole } = opened;
  const scope = opened.scopeFor(call);
  const gathering = opened.start
    ? gatherPaths(engine, parcel, call, scope)
    : gather(engine, parcel, staging, call, scope);
  const all = await opened.asVersion(await gathering, call);
  await requireSettled(outgoing, all, parcel, call);
  // A task may start from an empty folder, which has no files to lose.
  if (parcel.changes === true || (parcel.changes && outgoing.hadFiles)) requireFiles(outgoing, all, call);
  const changes = opened.start && (await changesIn(outgoing, all, opened.start, call.signal));
  if (changes?.peerHasIt && !draft.note && !draft.verdict) {
    outgoing.scan.save();
    throw nothingChanged(outgoing, peer, changes.start, all, call);
  }

  const git = gitPlaceOf(engine, outgoing.copy, call);
  // An empty folder is more likely a missing disk than a wish to remove every file.
  const hasFiles = all.files.length + all.links.length > 0;
  const isProject = hasFiles && (outgoing.copy.state.isProject || !!parcel.changes || !!git);
  const chosen = await stageWithLf(outgoing, changes?.contents ?? all, staging, call.signal);
  let version: NextVersion | undefined;
  // The version is made from the hashes of what is packed, so that no file is read twice for a whole send.
  const describe: Contents['describe'] = (files, omitted) => {
    const list = outgoing.listOfPacked(files, chosen.links, changes?.unchanged);
    const isAsScanned =
      changes?.version && omitted.length === all.omitted.length && isListedIn(changes.version, outgoing, files);
    version = isAsScanned ? changes.version : outgoing.versionOf(list, omitted);
    return outgoing.describe(version, files, isProject, changes?.start);
  };
  async function recordVersion(manifest: Manifest, isKept: boolean): Promise<VersionReport> {
    if (!version) return {};
    const isWorthKeeping = isProject || totalSize(manifest.files) > KEPT_ENVELOPE_BYTES;
    if (!isKept && isWorthKeeping) await keepText(engine.store(), manifest, chosen.files, call.signal);
    const news = newsOf(outgoing, version, changes?.peerHasIt);
    outgoing.record(manifest, version, git);
    return { wentWhole, ...news };
  }
  return {
    draft: { ...draft, base: changes && baseOf(engine.store(), draft, changes.start) },
    contents: { ...chosen, describe },
    recordVersion,
  };
}

/** Whether the files were packed as they had been read for a version. */
const isListedIn = ({ files }: NextVersion, { scan }: Outgoing, packed: Manifest['files']) =>
  packed.every((file) => files.get(scan.inside(file.path))?.endsWith(file.sha256));

/** What a send of a parcel would pack, without changing anything. `removed` is there if it would go as changes. */
export async function previewParcel(engine: Engine, peer: Peer | undefined, parcel: Parcel, call: Call) {
  const opened = peer && openOutgoing(engine, peer, parcel);
  if (!opened) return { found: await survey(engine, parcel, call, { peerId: peer?.id }) };
  const { outgoing, start, wentWhole } = opened;
  const all = await opened.asVersion(await survey(engine, parcel, call, opened.scopeFor(call)), call);
  await requireSettled(outgoing, all, parcel, call);
  if (!start) return { found: all, news: { wentWhole } };
  requireFiles(outgoing, all, call);
  const { contents, changes, version, peerHasIt } = await changesIn(outgoing, all, start, call.signal);
  return { found: contents, removed: changes.removed, news: newsOf(outgoing, version, peerHasIt) };
}
