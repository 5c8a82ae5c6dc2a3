import type { Sent } from '../../core/outbox/send';
import { counted } from '../../core/text/format';
import { printableLine } from '../../core/text/printable';
import { MOST_MERGE_BYTES } from '../../core/workcopy/byte-finder';
import type { Applied } from '../../core/workcopy/outcome';
import { outcomeRows, someOf } from './diff';
import { lines } from './layout';

export interface HowApplied {
  force?: boolean;
  keepMine?: boolean;
  markers?: boolean;
  mirror?: boolean;
}

function notWrittenText(result: Applied, { force, markers, mirror }: HowApplied, target: string): string {
  const conflicts = result.unresolved ?? result.conflicts;
  const advice =
    (force ?? mirror)
      ? 'A link that leads outside the folder, or a special file, is in the way. Move it, or use --keep-mine.'
      : markers
        ? `Markers fit only in text of up to ${MOST_MERGE_BYTES / 2 ** 20} MiB that both sides still have. Add --force to take theirs for these, or --keep-mine to keep yours.`
        : `\`waybill diff ${target}\` shows them. For what conflicts, --force takes theirs, --keep-mine keeps yours, and --markers writes both.`;
  return lines(
    `Nothing was written: your changes conflict with theirs in ${counted(conflicts.length, 'file')}.`,
    outcomeRows({ ...result, conflicts }, { conflicts: 'conflict' }),
    advice,
  );
}

export const ALREADY_TAKEN = 'has applied or declined this version already';

export const hasMarkers = ({ settled = {} }: Applied) => Object.values(settled).includes('markers');

function conflictWord({ settled, conflictEdits }: Applied, path: string): string {
  const side = settled?.[path];
  const edit = conflictEdits?.[path];
  if (side === 'markers') return 'conflict';
  if (side === 'mine') return edit ? 'kept yours, merged the rest' : 'kept yours';
  return edit === 'removed' ? 'removed yours' : 'took theirs';
}

/** `target` is the ID and the folder, as a later command would take them. */
export function appliedText(result: Applied, how: HowApplied, target: string): string {
  const { added, changed, removed, merged, conflicts, held, moved = [], written, keptIn, alreadyApplied } = result;
  if (!written) return notWrittenText(result, how, target);
  const folder = printableLine(result.dir);
  const count = [added, changed, removed, merged, Object.keys(result.conflictEdits ?? {})].flat().length - moved.length;
  const words = { added: 'added', changed: 'changed', merged: 'merged', removed: 'removed' };
  const undo = `\`waybill apply ${target} --undo\` takes that back.`;
  const unchanged =
    conflicts.length > 0 && !alreadyApplied
      ? `No file changed, and your next send overrules theirs. ${undo}`
      : held.length > 0
        ? 'No file changed.'
        : 'Nothing to change.';
  return lines(
    outcomeRows(result, {
      ...words,
      conflicts: (path) => conflictWord(result, path),
      held: 'held',
      leftOut: 'not sent',
    }),
    keptIn && `Your versions are kept in ${keptIn}`,
    held.length > 0 &&
      'What is held was not written: it stays on this machine (a secret, .git, or what is ignored or excluded here), or cannot be stored here.',
    hasMarkers(result) && 'Edit each conflict between its <<<<<<< and >>>>>>> markers.',
    alreadyApplied &&
      `${folder} ${ALREADY_TAKEN}${count > 0 ? ', so only what was held before is written' : ''}. --again merges its changes once more, and --mirror makes the folder equal to it.`,
    count > 0 ? `Applied ${counted(count, 'change')} to ${folder}. ${undo}` : unchanged,
  );
}

export const undoneText = (result: Applied) =>
  lines(
    outcomeRows(result, {
      added: 'put back',
      changed: 'put back',
      removed: 'removed',
      conflicts: 'edited since',
      held: 'in use',
    }),
    result.conflicts.length + result.held.length > 0 ? 'Undone, except for what was edited since.' : 'Undone.',
    result.asEdit &&
      'The folder has been sent or applied to since, so its history stays, and this goes with your next changes. `apply --again` brings that transfer’s changes in.',
    result.keptIn && `The earlier versions are in ${result.keptIn}`,
  );

/** What a send has to say about its folder's version. */
export function versionText({ peer, wentWhole, unchanged, takesBack }: Sent): string {
  return lines(
    wentWhole === 'peer-too-old' &&
      `The whole folder went, since ${peer} is not known to take changes. Files that you removed stay there. Pair with it, or upgrade ${peer}.`,
    wentWhole === 'no-common-version' && `The whole folder went, since ${peer} is not known to have any version of it.`,
    unchanged && 'Nothing had changed in the folder, so only your words went.',
    takesBack && `This takes back changes that you had received: ${someOf(takesBack)}`,
  );
}
