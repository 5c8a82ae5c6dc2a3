import { existsSync, statSync } from 'node:fs';
import * as z from 'zod';
import type { Engine } from '../engine';
import { folderKey } from '../selection/folders';
import { findReceivedOrSent } from '../store/find';
import { readManifest, type TransferRecord } from '../store/record';
import type { Store } from '../store/store';
import type { Call } from '../system/call';
import { misuse } from '../system/errors';
import { fullPath, isWithin, namesIn, unlessMissing } from '../system/files';
import { realPath } from '../system/links';
import { shortId } from '../text/format';
import { printableLine } from '../text/printable';
import { commonAncestors, historyOf } from './ancestry';
import { learnVersion, peerIdOf } from './arrivals';
import { branchLeft, gitPlaceOf } from './branch';
import { holdsVersion } from './compare';
import { allCopies, copiesMeeting, type KnownCopy, openCopy } from './copy';
import { History } from './history';
import { format2Steps, partFile, readBefore, type Step, stepsOf } from './journal';
import { Outcome } from './outcome';
import { canBeTakenBack } from './undo';

/* Which working copy a transfer belongs to, and what has become of it there. */

/** A transfer's version if that is known here, or else the one that its changes start from. */
function placeInHistory(history: History, record: TransferRecord) {
  const manifest = readManifest(record);
  const version = manifest && learnVersion(history, record, manifest) ? manifest.project?.version : undefined;
  const isStart = (one: { version: string; peerId: string }) =>
    one.version === manifest?.project?.start && one.peerId === peerIdOf(record);
  return { manifest, version, nearest: version ?? history.exchanges.find(isStart)?.version };
}

const takesChanges = ({ isPresent, state }: KnownCopy & { isPresent: boolean }) => isPresent && !state.isInTransit;

/** The existing folders that share a transfer's history, or that it went into. The one that it left comes first. */
export function copiesSharing(store: Store, record: TransferRecord, history = new History(store)): string[] {
  const { manifest, nearest } = placeInHistory(history, record);
  if (nearest !== undefined) {
    const left = history.exchangeOf(record)?.copy;
    // The next task would overwrite whatever else was applied to a task's folder.
    const isOpenTo = (copy: KnownCopy) =>
      !copy.state.isTaskFolder ||
      copy.key === left ||
      stepsOf(copy).some((step) => step.transferId === record.transferId);
    const copies = copiesMeeting(history, nearest).filter((copy) => takesChanges(copy) && isOpenTo(copy));
    return copies.sort((a, b) => Number(b.key === left) - Number(a.key === left)).map(({ dir }) => dir);
  }
  // With no version, the transfer that changes follow is all that is recorded.
  const ids = [record.transferId, manifest?.base];
  const hadIt = (step: Step) => ids.includes(step.transferId) && step.status !== 'undone';
  const sentFrom = history.exchanges.filter((one) => ids.includes(one.transferId) && one.peerId === peerIdOf(record));
  const copies = allCopies(store).filter(
    (copy) => takesChanges(copy) && (sentFrom.some((one) => one.copy === copy.key) || stepsOf(copy).some(hadIt)),
  );
  const older = format2Steps(store).filter((step) => hadIt(step) && existsSync(step.dir));
  return [...new Set([...copies, ...older].map(({ dir }) => dir))];
}

/** The first version of a transfer's history. Undefined if it has no version. */
export function historyKeyOf(store: Store, record: TransferRecord): string | undefined {
  const history = new History(store);
  const { nearest } = placeInHistory(history, record);
  const all = historyOf(history.graph, nearest === undefined ? [] : [nearest]);
  return history.versions.find((version) => all.has(version));
}

function namedFolder(typed: string): string {
  const folder = realPath(fullPath(typed));
  if (unlessMissing(() => statSync(folder))?.isDirectory() !== false) return folder;
  throw misuse('no-such-folder', `${folder} is a file.`, { fix: 'Give a folder.', params: { folder } });
}

/**
 * Refuses a folder that is around a transfer's working copy, or a part of it, as `.` is when typed one level off.
 * It shares no history, so it would get every file of the project. An empty folder and an inner repository may.
 */
function requireNotNested(store: Store, record: TransferRecord, dir: string): void {
  const names = namesIn(dir);
  const isNested = (copy: { dir: string; isPresent: boolean }) =>
    copy.isPresent &&
    copy.dir !== dir &&
    (isWithin(dir, copy.dir) || (isWithin(copy.dir, dir) && !names.includes('.git')));
  if (names.length === 0 || !allCopies(store).some(isNested)) return;
  const history = new History(store);
  const { nearest } = placeInHistory(history, record);
  const copies = nearest === undefined ? [] : copiesMeeting(history, nearest);
  const meant = copies.find((copy) => isNested(copy) && !copy.state.isTaskFolder);
  const key = folderKey(dir);
  if (!meant || copies.some((copy) => copy.key === key)) return;
  const params = { id: shortId(record.transferId), folder: printableLine(dir), copy: printableLine(meant.dir) };
  const place = isWithin(dir, meant.dir) ? 'inside' : 'around';
  throw misuse('no-working-copy', `${params.id} belongs to ${params.copy}, which is ${place} ${params.folder}.`, {
    fix: 'Name that folder, or a new one. If it is no longer your copy, run `waybill project forget` on it.',
    params,
  });
}

/** The folder that was named, or else the one working copy that fits. */
export function folderFor(store: Store, record: TransferRecord, typed: string | undefined): string {
  if (typed !== undefined) {
    const named = namedFolder(typed);
    requireNotNested(store, record, named);
    return named;
  }
  const dirs = copiesSharing(store, record);
  const [dir] = dirs;
  if (dir !== undefined && dirs.length === 1) return dir;
  const params = { id: shortId(record.transferId), folders: printableLine(dirs.join(', ')) };
  if (dir === undefined) {
    const fix = 'Name a folder, which may be new. One that was moved is known again once it is named.';
    throw misuse('no-working-copy', `No working copy here shares a history with ${params.id}.`, { fix, params });
  }
  const what = `Several working copies share a history with ${params.id}: ${params.folders}.`;
  throw misuse('several-working-copies', what, { fix: 'Name one of them.', params });
}

export const Destination = z.object({
  dir: z.string().nullable().describe('The given folder, or the one that it left or went into, or the only candidate'),
  candidates: z.array(z.string()).describe('The working copies that share its history'),
  branch: z.string().optional(),
  otherBranch: z.string().optional().describe('The branch that the folder has left, so that `apply` needs `anyBranch`'),
  applied: z.boolean(),
  declined: z.boolean(),
  included: z.boolean().describe('The folder holds this version without either, as after a later round'),
  canUndo: z.boolean(),
  canDecline: z.boolean(),
  outcome: Outcome.optional().describe('What applying it did'),
});
export type Destination = z.infer<typeof Destination>;

const NOWHERE = { dir: null, applied: false, declined: false, included: false, canUndo: false, canDecline: false };

export function destinationOf(engine: Engine, input: { id: string; dir?: string }, call: Call): Destination {
  const store = engine.store();
  const record = findReceivedOrSent(store, input.id);
  const history = new History(store);
  const { version } = placeInHistory(history, record);
  const candidates = copiesSharing(store, record, history);
  const isOwn = (step: Step) => step.transferId === record.transferId && step.status === 'done' && canBeTakenBack(step);
  const takenInto = () => candidates.find((one) => stepsOf(openCopy(store, one)).some(isOwn));
  const isCertain = candidates.length === 1 || record.area === 'outbox';
  const dir = input.dir === undefined ? (isCertain ? candidates[0] : takenInto()) : namedFolder(input.dir);
  if (dir === undefined) return { ...NOWHERE, candidates };

  const copy = openCopy(store, dir);
  const journal = stepsOf(copy).filter(({ status }) => status === 'done');
  const own = journal.filter(isOwn);
  const step = own.at(-1);
  const holds = holdsVersion(history, copy, version);
  const isRelated = version !== undefined && commonAncestors(history.graph, copy.state.heads, [version]).length > 0;
  const git = gitPlaceOf(engine, copy, call);
  const isKept =
    step?.kind === 'declined' ? copy.state.lastStep === step.id : step && existsSync(partFile(step, 'edits'));
  return {
    dir,
    candidates,
    branch: git?.branch,
    otherBranch: branchLeft(engine, copy, git),
    applied: step?.kind === 'applied',
    declined: step?.kind === 'declined',
    included: holds && !step,
    canUndo: !!isKept && step === journal.findLast(canBeTakenBack),
    canDecline: record.area === 'inbox' && isRelated && !holds,
    outcome: combinedOutcome(own),
  };
}

/** An apply, with those after it that wrote what it had skipped. */
function combinedOutcome(steps: Step[]): Outcome | undefined {
  let all: Outcome | undefined;
  for (const { outcome, continues } of steps.flatMap((step) => readBefore(step) ?? [])) {
    const earlier = continues ? all : undefined;
    all = outcome && { ...earlier, ...outcome };
    for (const list of ['added', 'changed', 'removed', 'merged', 'conflicts'] as const) {
      if (all && earlier) all[list] = [...earlier[list], ...all[list]].sort();
    }
  }
  return all;
}
