import { symlinkSync } from 'node:fs';
import path from 'node:path';
import { isInGit, isSilent } from '../envelope/file-list';
import { escapingLinks } from '../envelope/links';
import type { Manifest } from '../envelope/manifest';
import { checkProject } from '../envelope/version';
import { refusalOf } from '../envelope/refusal';
import type { TransferRecord } from '../store/record';
import type { Store } from '../store/store';
import { hasCode } from '../system/errors';
import { isUnsupported, makeFolder } from '../system/files';
import { openCopy, ReceivedFrom, registerCopy, writeState } from './copy';
import { openIncoming } from './incoming';
import { logStep, newStep } from './journal';
import { headsWith, isOfProject } from './next-state';
import { Tree } from './tree';

/* What `save` adds to unpacking a folder: its links, and its place in the history. */

/**
 * Makes the links under `root`, a folder of the manifest that is unpacked at `dir`, and gives the manifest paths of
 * those that it didn't: the held ones, any that would lead out of `root`, and any that the disk refuses.
 */
export function makeLinks(
  manifest: Manifest,
  root: string,
  dir: string,
  mayMake: (named: string, target: string) => boolean,
) {
  const { project } = manifest;
  if (!project?.links || refusalOf(() => checkProject(manifest, project))) return [];
  const inRoot = project.links
    .map((link) => ({ ...link, named: `${project.name}/${link.path}` }))
    .filter(({ named }) => named.startsWith(`${root}/`));
  const inside = (named: string) => named.slice(root.length + 1);
  const escaping = new Set(escapingLinks(new Map(inRoot.map(({ named, target }) => [inside(named), target]))));
  const tree = new Tree(dir);
  const isFree = (file: string) => !(tree.find(file).found ?? tree.find(file).blocker);
  const allowed = inRoot.filter(
    ({ named, target }) => !escaping.has(inside(named)) && isFree(inside(named)) && mayMake(named, target),
  );
  // Every folder is made before any link, so that none is made through one.
  const withFolders = allowed.filter(({ named }) =>
    tried(() => makeFolder(path.dirname(path.join(dir, inside(named))), 0o777)),
  );
  const made = new Set(
    withFolders.filter(({ named, target }) => tried(() => symlinkSync(target, path.join(dir, inside(named))))),
  );
  return inRoot.filter((link) => !made.has(link)).map(({ named }) => named);
}

function tried(make: () => unknown): boolean {
  try {
    make();
    return true;
  } catch (error) {
    if (isUnsupported(error) || hasCode(error, 'EEXIST', 'ENOENT', 'ENAMETOOLONG')) return false;
    throw error;
  }
}

/** A whole folder that `save` wrote is a working copy from then on. `isSaved` takes a path of the manifest. */
export function recordSave(
  store: Store,
  record: TransferRecord,
  dir: string,
  { isSaved, isInTransit }: { isSaved: (named: string) => boolean; isInTransit?: boolean },
): void {
  const incoming = openIncoming(store, record);
  const { list, top = '', manifest, peerId } = incoming;
  const opened = openCopy(store, dir);
  const copy = registerCopy({ ...opened, state: { ...opened.state, received: [] } });
  const named = new Map(manifest.files.map((file) => [incoming.inside(file.path), file.path]));
  const entries = [...list].filter(([file, entry]) => !isSilent(entry) && !isInGit(file));
  const wasSaved = ([file]: (typeof entries)[number]) => isSaved(named.get(file) ?? `${top}/${file}`);
  const step = newStep(copy, { kind: 'adopted', transferId: record.transferId });
  const news = new Map(entries.filter(wasSaved).map(([file, entry]) => [file, { entry, before: [] }]));
  writeState(copy, {
    heads: headsWith(incoming, []),
    skipped: entries.filter((one) => !wasSaved(one)).map(([file, entry]) => ({ path: file, entry })),
    isProject: isOfProject(incoming),
    isInTransit,
    cameWhole: true,
    received: new ReceivedFrom(copy, peerId).extend(copy, { id: step.id, sentAt: manifest.createdAt }, news),
    at: new Date().toISOString(),
  });
  logStep(step, 'done');
}
