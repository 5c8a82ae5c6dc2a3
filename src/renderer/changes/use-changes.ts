import { create } from 'zustand';
import type { Output } from '../../core/api';
import type { FileChange } from '../../main/ipc/file-changes';
import { isRunning } from '../card/standing';
import { useAnswer } from '../state/requests';
import { type Settlement, settlements, sidesOf } from './settle';

/** Goes up whenever a working copy may have changed: by an apply here, or while another program had the focus. */
export const useCopyRevision = create(() => 0);
export const compareAgain = () => useCopyRevision.setState((revision) => revision + 1);

/** The declined transfers that the person is considering after all. */
export const useReconsidered = create<Partial<Record<string, boolean>>>(() => ({}));

const NOTHING_SETTLED: Settlement = {};

export type ChangesState = NonNullable<ReturnType<typeof useChanges>>;

/** What a transfer of one folder would do to the person's own copy, or did. Undefined for any other transfer. */
export function useChanges(transfer: Output<'details'>) {
  const { ref: id, project, base, state, identity, direction, inReplyTo, rootCount } = transfer;
  const copyRevision = useCopyRevision();
  const again = useReconsidered((all) => all[id]);
  const settlement = settlements.useWork(id) ?? NOTHING_SETTLED;
  // A whole reply from 0.2 carries no version, but its apply can still be undone.
  const isOneFolder = !!project || !!base || (!!inReplyTo && rootCount === 1);
  // A task goes into a folder of its rule's, where the person has nothing to apply or undo.
  const isRules = isRunning(transfer) || transfer.events.some(({ event }) => event === 'workingIn');
  const isCompared = state !== 'quarantined' && (direction === 'in' ? isOneFolder && !isRules : !!base);
  // An apply from a terminal marks it read.
  const revision = `${copyRevision} ${state}`;
  const { value } = useAnswer('changesOf', [isCompared ? { id, again } : undefined], revision);
  if (!isCompared || value?.id !== id || !(value.folder || base || project?.isProject || value.candidates[0]))
    return undefined;

  const { fate, folder, files, problem, candidates } = value;
  const conflicts = fate === 'open' ? files.filter((file) => file.fate === 'conflicts') : [];
  const isSettled = (file: FileChange) => sidesOf(settlement, file).every(Boolean);
  const mayApply = fate === 'open' && identity === 'proven';
  const withoutCopy = candidates.length > 0 ? ('choose' as const) : ('make' as const);
  return {
    ...value,
    revision,
    again,
    settlement,
    conflicts,
    unsettled: conflicts.filter((file) => !isSettled(file)),
    hasFiles: files.length > 0 || !!problem || (!!base && fate === 'open'),
    /** Its card lists each file. */
    isListed: files.length > 0 && (fate === 'open' || fate === 'applied'),
    /** What there is to do about it. */
    offer: !mayApply ? undefined : folder ? ('apply' as const) : withoutCopy,
  };
}
