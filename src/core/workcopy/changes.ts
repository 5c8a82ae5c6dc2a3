import path from 'node:path';
import { type Contents, reading, type SourceFile } from '../envelope/pack';
import { parentOf } from '../envelope/paths';
import { refused } from '../system/errors';
import { keepsModes } from '../system/host';
import { shortId } from '../text/format';
import { printableLine } from '../text/printable';
import { type Base, baseAt, baseOf, excludeAt, excludeOf, holdsHalf, standingSteps, storedWith, tipOf } from './base';
import type { Copy } from './journal';
import { contentsOf, hashOf, parentsOf, Tree } from './tree';

/** What a folder's changes are measured from. */
export interface Start {
  transferId: string;
  base: Base;
  /** What the whole folder was last sent without, and so what its changes go without. */
  exclude: string[];
  /** The folder has no history yet: this base is that of the transfer being answered. */
  isBorrowed: boolean;
}

/** Undefined for a folder that has never been to or come from this peer. */
export function startOf(copy: Copy, answers?: string): Start | undefined {
  const killed = copy.steps.find(({ status }) => status === 'writing');
  if (killed) {
    const params = { id: shortId(killed.transferId), folder: printableLine(copy.dir) };
    throw refused('apply-unfinished', `${params.id} is only partly applied to ${params.folder}.`, {
      fix: 'Apply it again, or undo it.',
      params,
    });
  }
  const steps = standingSteps(copy);
  const transferId = tipOf(steps);
  if (transferId) return { transferId, base: baseOf(copy.store, steps), exclude: excludeOf(steps), isBorrowed: false };
  const base = answers === undefined ? undefined : baseAt(copy.store, copy.peerId, answers);
  if (!answers || !base || !isCopyOf(copy, answers, base)) return undefined;
  return { transferId: answers, base, exclude: excludeAt(copy, answers), isBorrowed: true };
}

/**
 * From an unrelated folder, or from the few files of a transfer of changes, the rest of the project would be reported
 * as removed. A copy of a whole folder that has kept its name may have been rearranged, so one file is enough there.
 */
function isCopyOf({ store, peerId, dir }: Copy, transferId: string, base: Base): boolean {
  const tree = new Tree(dir);
  if (![...base.keys()].some((file) => tree.find(file).found)) return false;
  const manifest = storedWith(store, peerId, transferId)?.manifest;
  const hasItsName = manifest && !manifest.base && contentsOf(manifest).top === path.basename(dir).normalize();
  return hasItsName || holdsHalf(tree, base);
}

/** The base's files and their folders under `top`, which are looked at even where Git ignores them. */
export function trackedPaths(base: Base, top: string): Set<string> {
  const tracked = new Set([top]);
  for (const file of base.keys()) {
    for (let one = `${top}/${file}`; !tracked.has(one); one = parentOf(one)) tracked.add(one);
  }
  return tracked;
}

/** Compares a folder, gathered under the name `top`, with its base. `isKnown` is to be asked about each file on the way. */
export function comparing(base: Base, folder: { dir: string; top: string }) {
  const same = new Set<string>();
  return {
    isKnown: async ({ path: file, source }: { path: string; source: string }, size: number) => {
      const known = base.get(file.slice(folder.top.length + 1));
      if (known && known.sha256 === (await reading(source, () => hashOf(source, size)))) same.add(file);
      return same.has(file);
    },
    changesIn: (all: Contents) => changesIn(all, folder, base, same),
  };
}

function changesIn(all: Contents, { dir, top }: { dir: string; top: string }, base: Base, same: Set<string>) {
  const hasModes = keepsModes(dir);
  const gone = new Map(base);
  const files: SourceFile[] = [];
  for (const file of all.files) {
    const inside = file.path.slice(top.length + 1);
    const known = base.get(inside);
    gone.delete(inside);
    const isSwitched = hasModes && known?.executable === !file.executable;
    if (isSwitched || !same.has(file.path)) {
      files.push({
        ...file,
        executable: isSwitched ? !known.executable : file.executable,
        previousSha256: known?.sha256,
      });
    }
  }

  const leftOut = new Set(all.omitted.map((one) => one.path));
  const removed = [...gone.values()]
    .map(({ path: file, sha256 = '' }) => ({ path: path.posix.join(top, file), sha256 }))
    .filter((file) => ![file.path, ...parentsOf(file.path)].some((one) => leftOut.has(printableLine(one))));
  // The receiver drops the folders that removals leave empty, except these.
  const emptied = new Set(removed.flatMap((file) => [file.path, ...parentsOf(file.path)]));
  const folders = all.folders.filter((folder) => emptied.has(folder));
  return { contents: { ...all, files, folders }, removed };
}
