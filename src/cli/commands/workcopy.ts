import { type Command, Option } from 'commander';
import { counted, formatBytes, shortId } from '../../core/text/format';
import { printableLine } from '../../core/text/printable';
import type { ProjectRow } from '../../core/workcopy/projects';
import { ALREADY_TAKEN, appliedText, type HowApplied, undoneText } from '../render/applied';
import { diffText } from '../render/diff';
import { lines, table } from '../render/layout';
import type { Session } from '../session';

interface ApplyOptions extends HowApplied {
  again?: boolean;
  anyBranch?: boolean;
  undo?: boolean;
}

const DIR =
  'your copy of the transfer’s folder, or the parent of its loose files (default: the one working copy that fits)';
const MIRROR = 'make DIR equal to what was sent, but for what either side leaves out';
const AGAIN = 'merge its changes once more, as after a stash or a decline';

/** A path that needs quoting is left for the user to fill in, since each shell quotes differently. */
function targetOf(id: string, dir: string | undefined): string {
  return dir === undefined ? shortId(id) : `${shortId(id)} ${/^[\p{L}\d./\\:~_-]+$/u.test(dir) ? dir : 'DIR'}`;
}

function addApply(program: Command, session: Session): void {
  program
    .command('apply')
    .description('merge a received folder, or its changes, into your own copy')
    .argument('<id>')
    .argument('[dir]', `${DIR}; it may be new`)
    .addOption(
      new Option('--force', 'where lines conflict take theirs; yours are kept in the store').conflicts('keepMine'),
    )
    .option('--keep-mine', 'where lines conflict keep yours')
    .option('--markers', 'where lines conflict write both, between Git’s markers')
    .addOption(
      new Option('--mirror', `${MIRROR}; your own work is kept in the store`).conflicts([
        'keepMine',
        'markers',
        'again',
      ]),
    )
    .option('--again', AGAIN)
    .option('--any-branch', 'go on although the folder is on another Git branch than it was')
    .addOption(
      new Option('--undo', 'take back applying or declining it').conflicts([
        'force',
        'keepMine',
        'markers',
        'mirror',
        'again',
      ]),
    )
    .action(async (id: string, dir: string | undefined, options: ApplyOptions) => {
      const { force, keepMine, markers, mirror, again, anyBranch, undo } = options;
      const side = force ? 'theirs' : keepMine ? 'mine' : undefined;
      const choices = markers ? ({ conflicts: 'markers', otherwise: side } as const) : ({ conflicts: side } as const);
      const result = await (undo
        ? session.call('undo', { id, dir })
        : session.call('apply', { id, dir, ...choices, mirror, again, anyBranch }));
      const { written, ...value } = result;
      const isDone = written && !(undo && value.conflicts.length + value.held.length > 0);
      const text = undo ? undoneText(result) : appliedText(result, options, targetOf(id, dir));
      session.print(value, text, isDone ? 'done' : 'refused');
    });
}

const projectRow = ({ dir, exists, peers, bytes, waiting }: ProjectRow) => [
  dir + (exists ? '' : ' (gone)'),
  peers.join(', '),
  formatBytes(bytes),
  waiting.length > 0
    ? `${counted(waiting.length, 'transfer')} to apply, the newest ${shortId(waiting.at(-1) ?? '')}`
    : '',
];

function addProject(program: Command, session: Session): void {
  const project = program.command('project').description('list or forget the folders whose history is kept');

  project
    .command('list')
    .description('show each project, its peers, and the space that the store keeps for it')
    .action(async () => {
      const { projects } = await session.call('projects', {});
      session.print({ projects }, projects.length > 0 ? table(projects.map(projectRow)) : 'There are no projects.');
    });

  project
    .command('forget')
    .description('drop a folder’s history and what was kept for it; the folder may be gone, and is not touched')
    .argument('<dir>')
    .action(async (dir: string) => {
      const result = await session.call('forgetProject', { dir });
      const text = lines(
        `Forgot ${printableLine(result.dir)}, which frees ${formatBytes(result.freedBytes)}. Send it whole, or apply a transfer to it, to start a new history.`,
        ...result.keptIn.map((folder) => `Your own versions are still kept in ${folder}`),
      );
      session.print(result, text);
    });
}

export function addWorkcopyCommands(program: Command, session: Session): void {
  program
    .command('diff')
    .description('show a transfer’s changes as a unified diff, and what `apply` would merge or find in conflict')
    .argument('<id>')
    .argument('[dir]', DIR)
    .addOption(new Option('--mirror', `what it would take to ${MIRROR}`).conflicts('again'))
    .option('--again', `what it would take to ${AGAIN}`)
    .action(async (id: string, dir: string | undefined, options: { mirror?: boolean; again?: boolean }) => {
      const { patches, ...outcome } = await session.call('diff', { id, dir, ...options, patches: !session.json });
      const nothing = outcome.alreadyApplied ? `The folder ${ALREADY_TAKEN}. --again shows its changes.` : '';
      session.print(outcome, diffText({ ...outcome, patches }) || `Nothing would change. ${nothing}`.trim());
    });

  addApply(program, session);

  program
    .command('decline')
    .description(
      'turn a transfer’s changes down: later replies don’t bring them, and your next send takes them out there',
    )
    .argument('<id>')
    .argument('[dir]', DIR)
    .action(async (id: string, dir: string | undefined) => {
      const result = await session.call('decline', { id, dir });
      const folder = printableLine(result.dir);
      const undo = `\`waybill apply ${targetOf(id, dir)} --undo\``;
      const text = result.alreadyApplied
        ? `${folder} ${ALREADY_TAKEN}. If it was the last, ${undo} takes that back.`
        : `Declined, and no file in ${folder} changed. ${undo} takes that back.`;
      session.print(result, text);
    });

  addProject(program, session);
}
