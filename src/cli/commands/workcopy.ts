import { type Command, Option } from 'commander';
import { counted, shortId } from '../../core/text/format';
import type { Applied } from '../../core/workcopy/apply';
import { diffText, outcomeRows } from '../render/diff';
import { lines } from '../render/layout';
import type { Session } from '../session';

interface ApplyOptions {
  force?: boolean;
  keepMine?: boolean;
  undo?: boolean;
}

const EDITS = { added: 'added', changed: 'changed', removed: 'removed' };

function appliedText(result: Applied, { force }: ApplyOptions, again: string): string {
  const { added, changed, removed, conflicts, written, keptIn } = result;
  if (!written) {
    return lines(
      `Nothing was written: ${counted(conflicts.length, 'file')} here differ${conflicts.length === 1 ? 's' : ''} from what the sender had.`,
      outcomeRows(result, { conflicts: 'conflict' }),
      force
        ? 'A link or a special file is in the way, which --force leaves alone. Move it, or use --keep-mine.'
        : `\`waybill diff ${again}\` shows them. --force takes theirs, and --keep-mine keeps yours.`,
    );
  }
  const count = added.length + changed.length + removed.length + (force ? conflicts.length : 0);
  return lines(
    outcomeRows(result, { ...EDITS, conflicts: force ? 'took theirs' : 'kept yours', held: 'held' }),
    keptIn && `Your versions are kept in ${keptIn}`,
    count > 0
      ? `Applied ${counted(count, 'change')}. \`waybill apply ${again} --undo\` takes that back.`
      : 'Nothing to change.',
  );
}

const undoneText = (result: Applied) =>
  lines(
    outcomeRows(result, {
      added: 'put back',
      changed: 'put back',
      removed: 'removed',
      conflicts: 'edited since',
      held: 'in use',
    }),
    result.conflicts.length + result.held.length > 0 ? 'Undone, except for what was edited since.' : 'Undone.',
    result.keptIn && `The earlier versions are in ${result.keptIn}`,
  );

/** A path that needs quoting is left for the user to fill in, since each shell quotes differently. */
const word = (text: string) => (/^[\p{L}\d./\\:~_-]+$/u.test(text) ? text : 'DIR');

export function addWorkcopyCommands(program: Command, session: Session): void {
  const DIR = 'your copy of the transfer’s top folder, or the parent of its loose files';

  program
    .command('diff')
    .description('show what `apply` would do, as a unified diff')
    .argument('<id>')
    .argument('<dir>', DIR)
    .action(async (id: string, dir: string) => {
      const { patches, ...outcome } = await session.call('diff', { id, dir, patches: !session.json });
      session.print(outcome, diffText({ ...outcome, patches }) || 'Nothing would change.');
    });

  program
    .command('apply')
    .description('put a received folder, or its changes, into your own copy')
    .argument('<id>')
    .argument('<dir>', `${DIR}; it may be new`)
    .addOption(new Option('--force', 'in a conflict take theirs; yours is kept in the store').conflicts('keepMine'))
    .option('--keep-mine', 'in a conflict keep yours')
    .addOption(new Option('--undo', 'put back what applying it replaced').conflicts(['force', 'keepMine']))
    .action(async (id: string, dir: string, options: ApplyOptions) => {
      const conflicts = options.force ? 'theirs' : options.keepMine ? 'mine' : undefined;
      const result = await (options.undo
        ? session.call('undo', { id, dir })
        : session.call('apply', { id, dir, conflicts }));
      const { written, ...value } = result;
      const text = options.undo ? undoneText(result) : appliedText(result, options, `${shortId(id)} ${word(dir)}`);
      session.print(
        value,
        text,
        written && !(options.undo && value.conflicts.length + value.held.length > 0) ? 'done' : 'refused',
      );
    });
}
