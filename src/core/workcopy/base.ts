import type { Manifest } from '../envelope/manifest';
import { loadRecord, readManifest, readReceipt, type TransferRecord } from '../store/record';
import { stateOf } from '../store/state';
import type { Store } from '../store/store';
import { addStep, allCopies, type Copy, filesOf, type Known, logStep, type Step } from './journal';
import { contentsOf, isInGit, type Tree } from './tree';

/** Every file that both sides are taken to have, by its path inside the folder. */
export type Base = Map<string, Known>;

const hasFallen = (sent: TransferRecord) => ['cancelled', 'rejected', 'failed'].includes(stateOf(sent));

/**
 * The steps that make up the base. A send counts by its present state, so a cancel, a rejection or a resend needs
 * no bookkeeping. Changes that follow a fallen send fall with it, since the peer would refuse them.
 */
export function standingSteps({ store, steps }: Copy): Step[] {
  // What the peer has built on, it has had, whatever our outbox says.
  const builtOn = new Set<string | undefined>();
  for (const { kind, transferId, base } of steps.toReversed()) {
    if (kind === 'applied' || builtOn.has(transferId)) builtOn.add(base);
  }
  const fallen = new Set<string | undefined>();
  const standing = steps.filter(({ kind, status, transferId, base }) => {
    if (kind !== 'sent') return status === 'done';
    if (builtOn.has(transferId)) return true;
    const record = loadRecord(store, `outbox/${transferId}`);
    const isGone = record ? hasFallen(record) : status !== 'done';
    if (isGone || fallen.has(base)) fallen.add(transferId);
    return !fallen.has(transferId);
  });
  const start = standing.findLastIndex(({ fresh }) => fresh);
  return standing.slice(Math.max(0, start));
}

export function baseOf(store: Store, steps: Step[]): Base {
  const base: Base = new Map();
  for (const file of steps.flatMap((step) => filesOf(store, step))) {
    if (file.sha256) base.set(file.path, file);
    else base.delete(file.path);
  }
  return base;
}

/**
 * The transfer that the next changes follow. After two rounds have crossed that is our own, though theirs is newer:
 * the peer has had theirs for certain, and must not skip ours.
 */
export function tipOf(steps: Step[]): string | undefined {
  const at = steps.findLastIndex(({ kind }) => kind === 'sent');
  const ours = steps[at]?.transferId;
  const hasCrossed = steps.slice(at + 1).every(({ base }) => base !== undefined && base !== ours);
  return ours && hasCrossed ? ours : steps.at(-1)?.transferId;
}

/** What a transfer does to a base. Git's own folder is never part of one. */
function knownFrom(manifest: Pick<Manifest, 'files' | 'folders' | 'removed'>): Known[] {
  const { files, removed } = contentsOf(manifest);
  return [
    ...removed.map(({ path }) => ({ path })),
    ...files.map(({ path, sha256, executable = false }) => ({ path, sha256, executable })),
  ].filter(({ path }) => !isInGit(path));
}

/** The folders that a transfer left or went into. */
export const copiesWith = (store: Store, peerId: string, transferId: string | undefined) =>
  allCopies(store).filter((copy) => copy.peerId === peerId && copy.steps.some((one) => one.transferId === transferId));

/** A transfer to or from this peer that is still stored. */
export function storedWith(store: Store, peerId: string, transferId: string) {
  const record = loadRecord(store, `inbox/${transferId}`) ?? loadRecord(store, `outbox/${transferId}`);
  const manifest = record?.peerId === peerId ? readManifest(record) : undefined;
  return record && manifest && { record, manifest };
}

/** The files as they were with a transfer: by its manifest if it is whole, or else by the steps of a folder that had it. */
export function baseAt(store: Store, peerId: string, transferId: string): Base | undefined {
  const stored = storedWith(store, peerId, transferId);
  if (stored && !stored.manifest.base) {
    const renamed = readReceipt(stored.record)?.renamed ?? {};
    // A payload lacks the names that this disk can't hold, and may lack executable bits. Neither is anyone's change.
    const files = contentsOf(stored.manifest)
      .files.filter(({ path, sentAs }) => !isInGit(path) && !Object.hasOwn(renamed, sentAs))
      .map(({ path, sha256, executable }) => ({ path, sha256, executable: executable ? undefined : false }));
    return new Map(files.map((file) => [file.path, file]));
  }
  for (const steps of copiesWith(store, peerId, transferId).map(standingSteps)) {
    const at = steps.findLastIndex((step) => step.transferId === transferId);
    if (at >= 0) return baseOf(store, steps.slice(0, at + 1));
  }
  return undefined;
}

/** Whether a folder with no history passes for a copy of a base. Unrelated projects share a name or two. */
export const holdsHalf = (tree: Tree, base: Base) =>
  [...base.keys()].filter((file) => tree.find(file).found).length >= base.size / 2;

/** The globs that the whole folder was last sent without. */
export const excludeOf = (steps: Step[]) => steps.findLast(({ base, exclude }) => !base && exclude)?.exclude ?? [];

/** Those of the folders that had a transfer, since what was kept back must stay back after a move. */
export const excludeAt = ({ store, peerId }: Copy, transferId: string) => [
  ...new Set(copiesWith(store, peerId, transferId).map(standingSteps).flatMap(excludeOf)),
];

/** Starts a folder's history from files that it got without `apply`. */
export function adopt(copy: Copy, transferId: string, files: Known[]): void {
  const exclude = excludeAt(copy, transferId);
  addStep(copy, { kind: 'adopted', status: 'done', transferId, fresh: true, exclude }, files);
}

/** A whole folder that `save` wrote is a working copy from then on. `isSaved` takes a path of the manifest. */
export function recordSave(
  copy: Copy,
  manifest: Manifest,
  isSaved: (path: string) => boolean,
  executables: boolean,
): void {
  const files = contentsOf(manifest)
    .files.filter(({ path, sentAs }) => !isInGit(path) && isSaved(sentAs))
    .map(({ path, sha256, executable = false }) => ({ path, sha256, executable: executable && executables }));
  adopt(copy, manifest.transferId, files);
}

/** Called before the send is committed: a step whose record never appears counts as fallen. */
export function recordSend(copy: Copy, manifest: Manifest, exclude: string[]): void {
  const { transferId, base } = manifest;
  const facts = { kind: 'sent', status: 'open', transferId, base, exclude } as const;
  addStep(copy, facts, knownFrom(manifest));
}

/** Fixes a send's place in its base before its record is deleted. */
export function closeSend(store: Store, sent: TransferRecord): void {
  const status = hasFallen(sent) ? 'undone' : 'done';
  for (const step of allCopies(store).flatMap(({ steps }) => steps)) {
    if (step.transferId === sent.transferId && step.kind === 'sent') logStep(store, { ...step, status });
  }
}
