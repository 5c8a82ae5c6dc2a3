import { readFileSync } from 'node:fs';
import type { Command } from 'commander';
import { v7 as uuid } from 'uuid';
import type { Asked } from '../../core/daemon/ask';
import { LONG_ANSWER } from '../../core/outbox/reply';
import { WHY } from '../../core/selection/decide';
import { describeStayed, isLitter, stayedInBrief } from '../../core/selection/stayed';
import { loadRecord } from '../../core/store/record';
import { describeTransfer, type Transfer } from '../../core/store/transfer';
import { misuse } from '../../core/system/errors';
import { counted, shortId } from '../../core/text/format';
import { printable, printableLine } from '../../core/text/printable';
import { parcelOf, type ParcelOptions, withParcel, withRecipient, withTimeout } from '../arguments';
import { outcomeRows } from '../render/diff';
import { lines } from '../render/layout';
import { problemText } from '../render/problem';
import { runText } from '../render/run';
import { changesText, headline, standing } from '../render/transfer';
import type { Session } from '../session';

interface AskOptions extends ParcelOptions {
  to?: string;
  after?: string;
  apply?: boolean;
  timeout?: number;
}

const say = (text: string) => text && process.stderr.write(`${printable(text)}\n`);

function leftOutText({ omitted }: Transfer) {
  const worthSaying = omitted.filter((one) => !isLitter(one) && one.why !== WHY.git);
  return worthSaying.length > 0 && `Left out: ${printableLine(stayedInBrief(describeStayed(worthSaying).groups))}`;
}

/** Says on standard error what was sent, and then each change in how it stands. Returns the end of that. */
function narrateTask({ engine }: Session, transferId: string): () => void {
  let said: string | undefined;
  return engine.bus.subscribe((event) => {
    if (event.type === 'problems') say(lines(...event.problems.map(problemText)));
    const record =
      event.type === 'transfer' && event.transferId === transferId && loadRecord(engine.store(), event.ref);
    if (!record) return;
    const task = describeTransfer(engine.store(), record);
    if (said === undefined) say(lines(`Task ${headline(task)}`, leftOutText(task)));
    const now = task.run?.state ?? task.standing;
    if (now !== said && !['sending', 'none'].includes(now)) say(runText(task) ?? standing(task));
    said = now;
  });
}

function appliedText({ applied, transferId }: Asked): string {
  const id = shortId(transferId);
  if (!applied) return '';
  const target = `${id} "${applied.dir}"`;
  if (!applied.written) {
    return lines(
      `Nothing was applied, since ${counted(applied.conflicts.length, 'file')} of ${applied.dir} would conflict.`,
      outcomeRows(applied, { conflicts: 'conflict', held: 'held' }),
      `\`waybill diff ${target}\` shows them. \`waybill apply ${target}\` with --force, --keep-mine or --markers settles them.`,
      applied.held.length > 0 && 'That also writes the held files, which programs or agents obey, so read them first.',
    );
  }
  const rows = outcomeRows(applied, {
    added: 'added',
    changed: 'changed',
    merged: 'merged',
    removed: 'removed',
    held: 'held',
  });
  return lines(
    rows && lines(`Applied to ${applied.dir}:`, rows, `\`waybill apply ${id} --undo\` takes that back.`),
    applied.held.length > 0 &&
      `The held files were not written, since programs or agents obey them. See them with \`waybill diff ${target}\`; \`waybill apply ${target}\` writes them.`,
  );
}

/** What is left to say once the answer is printed. */
function epilogue(reply: Asked): string {
  const { applied, notApplied, changeCount, unfinished } = reply;
  const id = shortId(reply.transferId);
  const isWaiting = !applied && (changeCount ?? (reply.project ? reply.fileCount : 0)) > 0;
  return lines(
    isWaiting && changesText(reply),
    appliedText(reply),
    leftOutText(reply),
    notApplied && `Nothing was applied. ${problemText(notApplied)}`,
    isWaiting &&
      !notApplied &&
      `\`waybill diff ${id}\` shows the changes${unfinished ? ', which are unfinished' : ''}. \`waybill apply ${id}\` takes them, and \`waybill decline ${id}\` turns them down.`,
    `To follow up: waybill ask "…" --after ${id}`,
  );
}

/** An answer that was too long for a note came as a file. */
async function answerOf(session: Session, { note, files, ref }: Asked): Promise<string> {
  if (note !== null || files[0]?.path !== LONG_ANSWER) return note ?? '';
  return readFileSync((await session.call('openFile', { id: ref, path: LONG_ANSWER })).file, 'utf8');
}

export function addAskCommand(program: Command, session: Session): void {
  const command = withParcel(program.command('ask').argument('<text>', 'what the agent is to do'));
  command.options.find(({ long }) => long === '--note')?.hideHelp();
  withTimeout(withRecipient(command))
    .description('give a task to the agent on another machine, and print its answer')
    .option('--after <id>', 'continue this conversation, with its peer and its working copy as that is now')
    .option('--apply', 'apply the changes that come back, if the run finished')
    .addHelpText('after', '\nExample:\n  waybill ask "Add retries, and run the tests" client/ --to hermes --apply')
    .action(async (note: string, paths: string[], options: AskOptions) => {
      if (options.note !== undefined)
        throw misuse('bad-usage', '`ask` takes its text as the first argument, and no `--note`.');
      const { to, after, apply, timeout: timeoutSeconds } = options;
      const { parcel, call } = parcelOf(paths, options);
      const transferId = uuid();
      const endNarration = narrateTask(session, transferId);
      const reply = await session
        .call('ask', { ...parcel, note, to, after, apply, timeoutSeconds }, { ...call, transferId })
        .finally(endNarration);
      const isDone = !reply.unfinished && !reply.notApplied && reply.applied?.written !== false;
      session.print(reply, session.json ? '' : await answerOf(session, reply), isDone ? 'done' : 'refused');
      if (!session.json) say(epilogue(reply));
    });
}
