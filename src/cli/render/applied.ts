import type { Sent } from '../../core/outbox/send';
import { counted } from '../../core/text/format';
import { printableLine } from '../../core/text/printable';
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
        ? 'Markers fit only in text. Add --force to take theirs for these, or --keep-mine to keep yours.'
        : `\`waybill diff ${target}\` shows them. For what conflicts, --force takes theirs, --keep-mine keeps yours, and --markers writes both.`;
  return lines(
    `Nothing was written: your changes conflict with theirs in ${counted(conflicts.length, 'file')}.`,
    outcomeRows({ ...result, conflicts }, { conflicts: 'conflict' }),
    advice,
  );
}

/** `target` is the ID and the folder, as a later command would take them. */
export function appliedText(result: Applied, how: HowApplied, target: string): string {
  const { added, changed, removed, merged, conflicts, held, moved = [], written, keptIn, alreadyApplied } = result;
  if (!written) return notWrittenText(result, how, target);
  const settled = how.markers ? 'conflict' : how.keepMine ? 'kept yours' : 'took theirs';
  const count = [added, changed, removed, merged, how.keepMine ? [] : conflicts].flat().length - moved.length;
  const words = { added: 'added', changed: 'changed', merged: 'merged', removed: 'removed', conflicts: settled };
  return lines(
    outcomeRows(result, { ...words, held: 'held', leftOut: 'not sent' }),
    keptIn && `Your versions are kept in ${keptIn}`,
    held.length > 0 && 'What is held was not written: it stays on this machine, or this disk cannot store it.',
    how.markers && conflicts.length > 0 && 'Edit each conflict between its <<<<<<< and >>>>>>> markers.',
    alreadyApplied &&
      `${printableLine(result.dir)} already holds this version${count > 0 ? ', so only what was held before is written' : ''}. --again merges its changes once more, and --mirror makes the folder equal to it.`,
    count > 0
      ? `Applied ${counted(count, 'change')} to ${printableLine(result.dir)}. \`waybill apply ${target} --undo\` takes that back.`
      : 'Nothing to change.',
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
      `The whole folder went, since ${peer} is not known to take changes. Pair with it, or upgrade ${peer}.`,
    wentWhole === 'no-common-version' && `The whole folder went, since ${peer} is not known to have any version of it.`,
    unchanged && 'Nothing had changed in the folder, so only your words went.',
    takesBack && `This takes back changes that you had received: ${someOf(takesBack)}`,
  );
}
