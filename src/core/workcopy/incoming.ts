import { existsSync } from 'node:fs';
import path from 'node:path';
import type { Engine } from '../engine';
import { type Manifest, totalSize } from '../envelope/manifest';
import { portableName } from '../envelope/unpack';
import { withOwnActivity } from '../store/events';
import { findRecord } from '../store/find';
import { loadRecord, readReceipt, requireManifest, type TransferRecord } from '../store/record';
import { identityOf } from '../store/state';
import { misuse, refused } from '../system/errors';
import { fullPath, isWithin, namesIn } from '../system/files';
import { keepsModes } from '../system/host';
import { realPath } from '../system/links';
import { meter } from '../system/pace';
import { shortId } from '../text/format';
import { printableLine } from '../text/printable';
import { type Base, baseAt, baseOf, copiesWith, holdsHalf, standingSteps, storedWith } from './base';
import { type Copy, filesOf, openCopy, peerIdOf, type Step } from './journal';
import { type Change, planChanges, type Policy } from './plan';
import { contentsOf, hashOf, isInGit, Tree } from './tree';

/** A received transfer, and the folder that it is to go into. */
export interface Incoming {
  record: TransferRecord;
  manifest: Manifest;
  contents: ReturnType<typeof contentsOf>;
  isProven: boolean;
  copy: Copy;
}

export function openIncoming(engine: Engine, input: { id: string; dir: string }): Incoming {
  const store = engine.store();
  const record = findRecord(store, input.id, 'inbox');
  const manifest = requireManifest(record);
  const contents = contentsOf(manifest);
  if (contents.top === undefined && contents.files.length + contents.removed.length + contents.folders.length === 0) {
    const id = shortId(record.transferId);
    throw misuse('nothing-to-apply', `${id} has no files.`, { params: { id } });
  }
  const folder = realPath(fullPath(input.dir));
  if (new Tree(folder).find('').found?.stats.isDirectory() === false) {
    throw misuse('no-such-folder', `${folder} is a file.`, { fix: 'Give a folder.', params: { folder } });
  }
  const isProven = identityOf(record) === 'proven';
  return { record, manifest, contents, isProven, copy: openCopy(store, peerIdOf(record), folder) };
}

export function notProven(transferId: string, peer: string) {
  const params = { id: shortId(transferId), peer };
  return refused('not-proven', `${params.id} is not proven to be from ${peer}, so it is not applied here.`, {
    fix: 'Only the user can, in a terminal: `waybill diff` shows it, and `waybill apply` applies it.',
    params,
  });
}

/** The folder that a transfer went into, or else the one that had what it follows or answers. */
export function destinationOf(engine: Engine, input: { id: string; dir?: string }) {
  const store = engine.store();
  const record = findRecord(store, input.id, 'inbox');
  const manifest = requireManifest(record);
  const appliedTo = copiesWith(store, peerIdOf(record), record.transferId).filter(({ steps }) =>
    steps.some(
      ({ kind, status, transferId }) => transferId === record.transferId && kind === 'applied' && status === 'done',
    ),
  );
  // A whole reply to a project may be any folder, such as a report on it.
  const isSameProject = ({ dir }: Copy) =>
    !!manifest.base || path.basename(dir).normalize() === contentsOf(manifest).top;
  const before = copiesWith(store, peerIdOf(record), manifest.base ?? manifest.inReplyTo).filter(isSameProject);
  const dir = input.dir
    ? realPath(fullPath(input.dir))
    : [...appliedTo, ...before].find((copy) => existsSync(copy.dir))?.dir;
  return { dir: dir ?? null, applied: appliedTo.some((copy) => copy.dir === dir) };
}

function missingBase({ copy, record }: Incoming, baseId: string) {
  const params = { id: shortId(record.transferId), base: shortId(baseId), folder: printableLine(copy.dir) };
  const elsewhere = copiesWith(copy.store, copy.peerId, baseId).find(
    (other) =>
      other.dir !== copy.dir &&
      existsSync(other.dir) &&
      standingSteps(other).some((step) => step.transferId === baseId),
  );
  // With no history here and some elsewhere, the folder is more likely mistyped than behind.
  const isBehind = loadRecord(copy.store, `inbox/${baseId}`) && (copy.steps.length > 0 || !elsewhere);
  const fix = isBehind
    ? `Apply ${params.base} first.`
    : elsewhere
      ? `Apply it to ${printableLine(elsewhere.dir)}, which has.`
      : `If that is still on its way, wait for it. Otherwise ask ${record.peer} for the whole folder.`;
  const what = `${params.id} follows ${baseId}, which ${params.folder} has not had.`;
  return refused('missing-base', what, { fix, params });
}

/**
 * A folder with no history may still have had a transfer, if it was moved, cloned or copied out of a payload. It must
 * hold half of the files, and none may be as it was before that transfer's changes.
 */
async function borrowedBase(incoming: Incoming, tree: Tree, baseId: string): Promise<Base> {
  const { store, peerId } = incoming.copy;
  const base = baseAt(store, peerId, baseId);
  if (!base || !tree.find('').found) throw missingBase(incoming, baseId);
  const manifest = storedWith(store, peerId, baseId)?.manifest;
  for (const { path: file, from, to } of manifest?.base ? changesOf(contentsOf(manifest)) : []) {
    const { found } = tree.find(file);
    const now = found?.stats.isFile() ? await hashOf(path.join(tree.dir, found.file), found.stats.size) : undefined;
    if (now !== to && from.includes(now)) throw missingBase(incoming, baseId);
  }
  if (!holdsHalf(tree, base)) throw missingBase(incoming, baseId);
  return base;
}

function changesOf({ files, removed }: Incoming['contents']): Change[] {
  return [
    ...removed.map(({ path, sha256 }) => ({ path, from: [sha256] })),
    ...files.map(({ path, sha256, previousSha256, executable }) => ({
      path,
      to: sha256,
      from: [previousSha256],
      executable,
    })),
  ];
}

/** A whole folder doesn't say what it was made from, so only bytes that the peer is known to have had give way. */
function wholeChanges({ copy, manifest, contents }: Incoming, steps: Step[], isFresh: boolean): Change[] {
  const { store, peerId } = copy;
  const applied = baseOf(
    store,
    steps.filter(({ kind }) => kind !== 'sent'),
  );
  const answered = manifest.inReplyTo && !isFresh ? baseAt(store, peerId, manifest.inReplyTo) : undefined;
  const cameFromHere = steps.some(({ transferId }) => transferId === manifest.inReplyTo);
  return contents.files.map(({ path, sha256, executable }) => {
    const theyHad = [answered?.get(path)?.sha256, applied.get(path)?.sha256].filter((one) => one !== undefined);
    const isUntouched = theyHad[0] === sha256;
    const staysRemoved = cameFromHere && answered?.get(path)?.sha256 === sha256;
    const from = staysRemoved ? theyHad : [...theyHad, undefined];
    return { path, to: sha256, from, isUntouched, executable: (!isUntouched && executable) || undefined };
  });
}

/** Applying a transfer again must not take back unasked what later ones did, so those paths become conflicts. */
function yieldingToLater({ copy, record }: Incoming, steps: Step[], changes: Change[]): Change[] {
  const first = steps.findIndex(({ transferId }) => transferId === record.transferId);
  if (first < 0) return changes;
  const later = steps.slice(first).filter((step) => step.kind === 'applied' && step.transferId !== record.transferId);
  const superseded = new Set(later.flatMap((step) => filesOf(copy.store, step)).map((file) => file.path));
  return changes.map((change) => (superseded.has(change.path) ? { ...change, from: [] } : change));
}

/** What no `apply` writes: Git's own folder where one may be in use, Waybill's files, and names that the disk would refuse. */
function alwaysHeld(
  engine: Engine,
  { record, copy, contents }: Incoming,
  { creates, hasModes }: { creates: boolean; hasModes: boolean },
): (path: string) => boolean {
  const root = realPath(copy.store.root);
  const own = [realPath(engine.configDir), root];
  // People do work inside a payload.
  const isPayload = /^inbox[\\/][^\\/]+[\\/]payload([\\/]|$)/.test(path.relative(root, copy.dir));
  const near = isPayload ? [] : own.filter((dir) => isWithin(dir, copy.dir) || isWithin(copy.dir, dir));
  const renamed = Object.keys(readReceipt(record)?.renamed ?? {});
  const unstorable = new Set(renamed.map(contents.inside));
  const isOwn = (file: string) =>
    near.some((dir) => isWithin(dir.toLowerCase(), realPath(path.join(copy.dir, file)).toLowerCase()));
  // The disks without modes are the ones that follow Windows' rules for names.
  const isRefused = (file: string) => !hasModes && file.split('/').some((name) => portableName(name) !== name);
  return (file) => (!creates && isInGit(file)) || unstorable.has(file) || isRefused(file) || isOwn(file);
}

const nearestExisting = (dir: string): string =>
  existsSync(dir) || path.dirname(dir) === dir ? dir : nearestExisting(path.dirname(dir));

/** The window asks for a diff at every click, and a quick one must not flash a bar. */
const QUIET_MS = 200;

/** Shows how much of `total` bytes `work` has done, once it has proved to be long. */
export function withProgress<T>(
  { bus }: Engine,
  { record }: Incoming,
  { phase, total }: { phase: 'verifying' | 'saving'; total: number },
  work: (advance: (bytes: number) => void) => Promise<T>,
): Promise<T> {
  const quietUntil = performance.now() + QUIET_MS;
  return withOwnActivity(bus, record, phase, (report) =>
    work(meter(total, (progress) => performance.now() > quietUntil && report(progress))),
  );
}

/** Works out what applying would do. It refuses changes that follow a transfer which the folder has not had. */
export async function planIncoming(engine: Engine, incoming: Incoming, policy: Policy) {
  const { copy, manifest, contents, isProven } = incoming;
  const tree = new Tree(copy.dir);
  const creates = !tree.find('').found;
  const isFresh = manifest.base ? creates : namesIn(copy.dir).length === 0;
  const steps = isFresh ? [] : standingSteps(copy);

  const hasHadBase = [...steps, ...(isFresh ? [] : copy.steps.filter(({ kind }) => kind === 'sent'))].some(
    ({ transferId }) => transferId === manifest.base || transferId === manifest.transferId,
  );
  let borrowed: Base | undefined;
  if (manifest.base && !hasHadBase) {
    if (steps.length > 0) throw missingBase(incoming, manifest.base);
    borrowed = await borrowedBase(incoming, tree, manifest.base);
  }

  const sent = manifest.base ? changesOf(contents) : wholeChanges(incoming, steps, isFresh);
  const asked = yieldingToLater(incoming, steps, sent);
  const hasModes = keepsModes(nearestExisting(copy.dir));
  const changes = isProven && hasModes ? asked : asked.map((change) => ({ ...change, executable: undefined }));
  const isAlwaysHeld = alwaysHeld(engine, incoming, { creates, hasModes });
  const isHeld = (file: string) => isAlwaysHeld(file) || policy.isHeld(file);
  const sizes = new Map(contents.files.map((file) => [file.path, file.size]));
  const checking = { phase: 'verifying', total: totalSize(manifest.files) } as const;
  const plan = await withProgress(engine, incoming, checking, (advance) => {
    const onChecked = (file: string) => advance(sizes.get(file) ?? 0);
    return planChanges(tree, changes, contents.folders, { ...policy, isHeld, onChecked });
  });
  const earlier = steps.filter(({ transferId }) => transferId === manifest.transferId);
  const recorded = new Set(earlier.flatMap((step) => filesOf(copy.store, step)).map((file) => file.path));
  return { plan, changes, steps, recorded, borrowed, isFresh };
}
