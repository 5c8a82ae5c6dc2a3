import { statSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import type { Engine } from '../engine';
import type { Manifest, ManifestDraft } from '../envelope/manifest';
import { choosePeer } from '../peers/choose';
import { gatherPaths, type Parcel } from '../selection/gather';
import { Selection, type Survey, survey } from '../selection/survey';
import type { Peer } from '../settings/schema';
import type { Call } from '../system/call';
import { misuse, refused } from '../system/errors';
import { fullPath, isWithin, unlessMissing } from '../system/files';
import { realPath } from '../system/links';
import { shortId } from '../text/format';
import { printableLine } from '../text/printable';
import { adopt, recordSend, standingSteps } from '../workcopy/base';
import { comparing, type Start, startOf } from '../workcopy/changes';
import { allCopies, openCopy } from '../workcopy/journal';
import { contentsOf } from '../workcopy/tree';

/** A working copy is one folder, sent alone and under its own name. */
function folderOf({ paths: [only, ...others], stdinName, relativeTo }: Omit<Parcel, 'exclude' | 'gitignore'>) {
  if (!only || others.length > 0 || stdinName || !unlessMissing(() => statSync(fullPath(only)).isDirectory())) return;
  if (relativeTo && path.dirname(fullPath(only)) !== fullPath(relativeTo)) return;
  return { dir: realPath(fullPath(only)), top: path.basename(fullPath(only)).normalize('NFC') };
}

function requireFolder(parcel: Parameters<typeof folderOf>[0]) {
  const folder = folderOf(parcel);
  if (folder) return folder;
  throw misuse('not-one-folder', 'Changes are those of one folder that exists, sent under its own name.', {
    fix: 'Name that folder, and nothing else.',
  });
}

const scopeOf = (peerId: string, { base }: Start) => ({
  peerId,
  fromPeer: new Map([...base].map(([file, { sha256 = '' }]) => [file, sha256])),
});

async function compared(found: Survey, { base }: Start, folder: { dir: string; top: string }) {
  const { isKnown, changesIn } = comparing(base, folder);
  for (const file of found.files) await isKnown(file, file.size);
  return changesIn(found);
}

/** What a folder has that its base lacks, and the manifest's fields that say so. */
export async function gatherChanges(engine: Engine, peer: Peer, parcel: Parcel, draft: ManifestDraft, call: Call) {
  const { dir, top } = requireFolder(parcel);
  const copy = openCopy(engine.store(), peer.id, dir);
  const start = startOf(copy, draft.inReplyTo);
  const params = { folder: printableLine(dir), peer: peer.name };
  if (!start) {
    const around = allCopies(engine.store()).find(
      (one) => one.peerId === peer.id && isWithin(one.dir, dir) && standingSteps(one).length > 0,
    );
    throw misuse('no-base', `${params.folder} has not been sent to ${peer.name} or come from there.`, {
      fix: around
        ? `It is inside ${printableLine(around.dir)}, which has: name that whole folder.`
        : 'Send the whole folder first.',
      params,
    });
  }
  const found = await gatherPaths(engine, parcel, call, scopeOf(peer.id, start));
  const { contents, removed } = await compared(found, start, { dir, top });
  if (contents.files.length + removed.length === 0) {
    const what = `Nothing has changed in ${params.folder} since ${shortId(start.transferId)}, so nothing was sent.`;
    throw refused('no-changes', what, { params: { ...params, base: start.transferId } });
  }
  if (start.isBorrowed) adopt(copy, start.transferId, [...start.base.values()]);
  return {
    contents: { ...contents, remarks: found.remarks },
    draft: { ...draft, base: start.transferId, ...(removed.length > 0 && { removed }) },
  };
}

/** Any folder that goes out alone may come back, so each is entered in its history. Nothing comes back from a phone. */
export function recordFolder(engine: Engine, peer: Peer, parcel: Parcel, manifest: Manifest): void {
  const folder = peer.via === 'plain' ? undefined : folderOf(parcel);
  if (!folder || contentsOf(manifest).top !== folder.top) return;
  recordSend(openCopy(engine.store(), peer.id, folder.dir), manifest, parcel.exclude);
}

export const ChangesRequest = Selection.omit({ paths: true, relativeTo: true }).extend({
  dir: z.string().min(1),
  to: z.string().optional().describe('A peer’s name or alias; the default peer if absent'),
  answers: z.string().optional().describe('The whole ID of the transfer that a reply would answer'),
});

const Paths = z.array(z.string());
export const Changes = z.object({
  base: z.string().nullable().describe('The transfer that they follow; null if the peer has never had this folder'),
  added: Paths,
  changed: Paths,
  removed: Paths,
});

/** What sending a folder's changes would send, without packing them. */
export async function listChanges(engine: Engine, request: z.infer<typeof ChangesRequest>, call: Call) {
  const { dir: typed, to, answers, ...options } = request;
  const folder = folderOf({ paths: [typed] });
  const { id } = choosePeer(engine.settings.read(), to);
  const copy = folder && openCopy(engine.store(), id, folder.dir);
  const start = copy && startOf(copy, answers);
  if (!folder || !start) return { base: null, added: [], changed: [], removed: [] };
  const found = await survey(engine, { ...options, paths: [typed] }, call, scopeOf(id, start));
  const omitted = [...found.omitted, ...found.obstacles.map(({ path, why = '' }) => ({ path, why }))];
  const { contents, removed } = await compared({ ...found, omitted }, start, folder);
  const inside = (files: { path: string }[]) => files.map((file) => file.path.slice(folder.top.length + 1));
  return {
    base: start.transferId,
    added: inside(contents.files.filter((file) => !file.previousSha256)),
    changed: inside(contents.files.filter((file) => file.previousSha256)),
    removed: inside(removed),
  };
}
