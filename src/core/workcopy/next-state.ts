import { type Entry, entryAt, isInGit, isSilent } from '../envelope/file-list';
import type { Call } from '../system/call';
import { newestOf } from './ancestry';
import type { Comparison } from './compare';
import type { CopyState, KnownCopy, Received, Skipped } from './copy';
import type { Incoming } from './incoming';
import type { Step } from './journal';
import type { Settled } from './settle';

/* What a working copy's state becomes with an apply or a decline. */

/** The heads with a version added. Its list is stored, since later merges start from it. */
export function headsWith({ history, version, manifest }: Incoming, heads: string[]): string[] {
  if (version === undefined) return heads;
  history.keepList(version, manifest.project?.parents[0]);
  return newestOf(history.graph, [...heads, version]);
}

export const isOfProject = ({ manifest }: Incoming) => !!manifest.base || manifest.project?.isProject === true;

function skippedAfter({ incoming, copy, revisited, ours, isHeld }: Comparison, { outcome }: Settled): Skipped[] {
  // A removal that was held must not go back to the sender as a new file.
  const isStillHeld = (file: string) => ours.has(file) && !entryAt(incoming.list, file) && isHeld(file);
  const earlier = copy.state.skipped.filter(({ path }) => !revisited.has(path));
  const now = [...outcome.held.filter((file) => !isInGit(file)), ...[...revisited].filter(isStillHeld)];
  const all = [...earlier, ...now.map((path) => ({ path, entry: incoming.list.get(path) }))];
  return [...new Map(all.map((one) => [one.path, one])).values()];
}

/** Applying a version that the folder holds already may leave nothing to write or to record. */
export function isNews(comparison: Comparison, settled: Settled): boolean {
  const { alreadyApplied, copy } = comparison;
  return (
    !alreadyApplied ||
    settled.plan.edits.length > 0 ||
    skippedAfter(comparison, settled).length !== copy.state.skipped.length
  );
}

/** What the peer's changes do to these paths, for telling later what came from it and what a send takes back. */
export function receivedAt({ incoming, ancestor, ours }: Comparison, paths: string[]): Map<string, Received> {
  // With no ancestor, a file that was not here is no change of theirs.
  const beforeOf = (file: string): (Entry | undefined)[] =>
    ours.has(file) ? [ours.get(file)] : ancestor.size === 0 || entryAt(ancestor, file) ? [] : [undefined];
  return new Map(paths.map((file) => [file, { entry: incoming.list.get(file), before: beforeOf(file) }]));
}

/** Their removals that were not carried out, as in an ordinary folder. A later send brings those files back, and says so. */
function removalsNotMade({ incoming, ancestor, mirrors }: Comparison, handled: Set<string>) {
  if (mirrors || incoming.record.area !== 'inbox') return [];
  return [...ancestor]
    .filter(([file, entry]) => !isSilent(entry) && !entryAt(incoming.list, file) && !handled.has(file))
    .map(([file, entry]): [string, Received] => [file, { before: [entry] }]);
}

export function stateAfterApply(
  comparison: Comparison & { copy: KnownCopy },
  settled: Settled,
  { step, git }: { step: Step; git: CopyState['git'] },
  { caller }: Call,
): CopyState {
  const { incoming, copy, received, mirrors, isFresh } = comparison;
  const { record, manifest, top } = incoming;
  const touched = [...settled.plan.edits.map((edit) => edit.path), ...settled.outcome.conflicts];
  const news = receivedAt(comparison, record.area === 'inbox' ? touched.filter((file) => !isInGit(file)) : []);
  const handled = new Set([...touched, ...settled.outcome.held]);
  for (const [file, removal] of removalsNotMade(comparison, handled)) news.set(file, removal);
  const before = isFresh ? { ...copy, state: { ...copy.state, received: [] } } : copy;
  const marked = Object.entries(settled.outcome.settled ?? {}).flatMap(([file, side]) =>
    side === 'markers' ? file : [],
  );
  return {
    heads: headsWith(incoming, mirrors ? [] : copy.state.heads),
    skipped: skippedAfter(comparison, settled),
    marked: [...new Set([...(copy.state.marked ?? []), ...marked])],
    isProject: copy.state.isProject || isOfProject(incoming) || !!git || caller === 'rule',
    isTaskFolder: copy.state.isTaskFolder ?? (caller === 'rule' || undefined),
    cameWhole: copy.state.cameWhole || top !== undefined,
    received: received.extend(before, { id: step.id, sentAt: manifest.createdAt }, news),
    git,
    lastStep: step.id,
    at: new Date().toISOString(),
  };
}
