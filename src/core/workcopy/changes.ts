import path from 'node:path';
import type { Contents, SourceFile } from '../envelope/pack';
import { pacer } from '../system/pace';
import { refused } from '../system/errors';
import { keepsModes } from '../system/host';
import { shortId } from '../text/format';
import { plainLine } from '../text/plain';
import { type Base, baseAt, baseOf, standingSteps, tipOf } from './base';
import type { Copy } from './journal';
import { hashOf, parentsOf, Tree } from './tree';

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
    const params = { id: shortId(killed.transferId), folder: plainLine(copy.dir) };
    throw refused('apply-unfinished', `${params.id} is only partly applied to ${params.folder}.`, {
      fix: 'Apply it again, or undo it.',
      params,
    });
  }
  const steps = standingSteps(copy);
  const transferId = tipOf(steps);
  if (transferId) {
    const exclude = steps.findLast(({ kind, base }) => kind === 'sent' && !base)?.exclude ?? [];
    return { transferId, base: baseOf(copy.store, steps), exclude, isBorrowed: false };
  }
  const base = answers === undefined ? undefined : baseAt(copy.store, copy.peerId, answers);
  // From some unrelated folder, every file of the project would be reported as removed.
  const tree = new Tree(copy.dir);
  const isRelated = base && (base.size <= 1 || [...base.keys()].some((file) => tree.find(file).found));
  return answers && isRelated ? { transferId: answers, base, exclude: [], isBorrowed: true } : undefined;
}

/** The base's files and their folders under `top`, which are looked at even where Git ignores them. */
export const trackedPaths = (base: Base, top: string) =>
  new Set([...base.keys()].flatMap((file) => [file, ...parentsOf(file)]).map((one) => `${top}/${one}`));

/** Narrows all that a folder holds, gathered under the name `top`, to what differs from the base. */
export async function changesIn(
  all: Contents,
  { dir, top }: { dir: string; top: string },
  base: Base,
  signal?: AbortSignal,
) {
  const inside = (one: string) => one.slice(top.length + 1);
  const hasModes = keepsModes(dir);
  const [gone, pause] = [new Map(base), pacer(signal)];
  const files: SourceFile[] = [];
  for (const file of all.files) {
    const known = base.get(inside(file.path));
    gone.delete(inside(file.path));
    const isSwitched = hasModes && known?.executable === !file.executable;
    if (!known) files.push(file);
    else if (isSwitched || known.sha256 !== (await hashOf(file.source, file.size))) {
      const executable = isSwitched ? !known.executable : file.executable;
      files.push({ ...file, executable, previousSha256: known.sha256 });
    }
    await pause();
  }

  const leftOut = new Set(all.omitted.map((one) => one.path));
  const removed = [...gone.values()]
    .map(({ path: file, sha256 = '' }) => ({ path: path.posix.join(top, file), sha256 }))
    .filter((file) => ![file.path, ...parentsOf(file.path)].some((one) => leftOut.has(plainLine(one))));
  // The receiver drops the folders that removals leave empty, except these.
  const emptied = new Set(removed.flatMap((file) => [file.path, ...parentsOf(file.path)]));
  const folders = all.folders.filter((folder) => emptied.has(folder));
  return { contents: { ...all, files, folders }, removed };
}
