import type { PlainFile } from '../../core/store/events';
import type { Standing } from '../../core/store/standing';
import { lastEvent } from '../../core/store/timeline';
import type { State, Transfer, TransferDetails } from '../../core/store/transfer';
import { counted, formatBytes, isOverdue, shortId } from '../../core/text/format';
import { printableLine } from '../../core/text/printable';
import { lines, quoted, table } from './layout';
import { problemText } from './problem';
import { runText } from './run';
import { findingsText, verdictText } from './verdict';

const STATE_WORDS: Record<State | 'resent' | 'forwarded', string> = {
  received: 'received',
  unpacked: 'unpacked',
  quarantined: 'quarantined',
  packed: 'packed',
  queued: 'queued',
  failed: 'failed',
  resent: 'resent',
  handedOff: 'handed off',
  cancelled: 'cancelled',
  rejected: 'rejected',
  verified: 'verified',
  read: 'read',
  forwarded: 'forwarded',
};
const PAST_TITLE_LENGTH = /^(.{47}).{2,}$/u;
const FILES_SHOWN = 50;

function roleOf({ intent, thread, verdict, base, changeCount, request, answer }: Transfer): string | undefined {
  if (request) return `[${request.list ? 'list' : 'get'} ${printableLine(request.path) || 'the shares'}]`;
  if (answer) return '[answer]';
  if (base && !verdict) return changeCount === 0 ? '[unchanged]' : '[changes]';
  if (verdict) return `[verdict: ${verdict.status}]`;
  return intent === 'review' && thread ? `[review, round ${thread.round}]` : undefined;
}

export function titleOf(transfer: Transfer): string {
  const { note, roots, rootCount, project, verdict } = transfer;
  // A version may come with no files, and so with no root.
  const names = project
    ? `${project.name}/`
    : roots.join(', ') + (rootCount > roots.length ? ` and ${rootCount - roots.length} more` : '');
  const [files = '', words = ''] = [names, note ?? verdict?.summary ?? ''].map((text) =>
    printableLine(text).trim().replace(PAST_TITLE_LENGTH, '$1…'),
  );
  return [roleOf(transfer), files, words && `"${words}"`].filter(Boolean).join(' ');
}

export function sizeOf({ fileCount, totalBytes, changeCount, note, rootCount, request }: Transfer): string {
  if (request) return `a request for ${request.list ? 'a list of ' : ''}${printableLine(request.path) || 'the shares'}`;
  if (note !== null && rootCount === 0 && changeCount === undefined) return 'a note';
  if (changeCount === 0) return 'no changes';
  if (changeCount !== undefined) return `${counted(changeCount, 'change')}, ${formatBytes(totalBytes)}`;
  return fileCount > 0 ? `${counted(fileCount, 'file')}, ${formatBytes(totalBytes)}` : 'no files';
}

export function partyOf({ direction, peer, identity }: Transfer): string {
  if (direction === 'out') return `to ${peer}`;
  if (identity === 'unknown') return 'by Taildrop (sender unknown)';
  return identity === 'proven' ? `from ${peer} (proven)` : `from ${peer} (claimed)`;
}

const two = (value: number) => String(value).padStart(2, '0');

/** In this machine's time zone. */
export function localTime(iso: string): string {
  const at = new Date(iso);
  return `${at.getFullYear()}-${two(at.getMonth() + 1)}-${two(at.getDate())} ${[at.getHours(), at.getMinutes(), at.getSeconds()].map(two).join(':')}`;
}

/** A list says what is true now, where a timeline says what happened. */
const LIST_WORDS = { ...STATE_WORDS, packed: 'not sent yet', unpacked: 'unread' };

function setbackOf({ noReply, jobs, run, unfinished, request }: Transfer): string | undefined {
  if (request) return noReply && 'refused';
  if (unfinished) return 'unfinished';
  if (isOverdue(run)) return 'run overdue';
  if (run && ['waiting', 'working', 'stopped'].includes(run.state)) return `run ${run.state}`;
  const failed = jobs?.find(({ problem }) => problem);
  return failed ? `${failed.job} failed` : noReply ? 'no reply' : run?.state === 'failed' ? 'run failed' : undefined;
}

export const transferTable = (transfers: (Transfer & { matchedFile?: string })[]) =>
  table(
    transfers.map((one) => [
      shortId(one.transferId),
      localTime(one.at).slice(0, -3),
      partyOf(one),
      [LIST_WORDS[one.state], setbackOf(one)].filter(Boolean).join(', '),
      titleOf(one) + (one.matchedFile === undefined ? '' : `  (found in ${one.matchedFile})`),
    ]),
  );

const sentAsText = ({ sentAs = [] }: Transfer) =>
  sentAs.length > 0 && capped(sentAs.map(({ path, name }) => [path || 'The note', 'went as', name]));

function rejectedText({ peer, rejection, transferId }: Transfer): string {
  if (rejection?.damaged)
    return `Rejected by ${peer}: it arrived damaged. \`waybill resend ${shortId(transferId)}\` sends it again.`;
  if (rejection?.reason === 'manual') return `Rejected by ${peer}: it was put in quarantine there by hand.`;
  return `Rejected by ${peer}: ${printableLine(rejection?.reason ?? '')}.`;
}

const causeOf = ({ problem }: Transfer) => (problem ? problemText(problem) : '');

const STANDING_TEXT: Record<Standing, (transfer: Transfer) => string> = {
  quarantined: ({ refusal }) => `Quarantined (${refusal?.reason ?? ''}): ${printableLine(refusal?.detail ?? '')}`,
  damaged: (transfer) => `Failed: ${causeOf(transfer)}`,
  unread: () => 'Verified and unpacked; unread.',
  unreadPlain: () => 'Taken in, with no manifest to check it against; unread.',
  read: () => 'Read.',
  sending: () => 'Not handed off yet, and still in the outbox.',
  queued: (transfer) => `Queued: ${causeOf(transfer)}`,
  failed: (transfer) => `Failed: ${causeOf(transfer)}`,
  handedOff: ({ peer }) => `Handed off. ${peer} has not confirmed receiving it yet.`,
  handedOffPlain: (transfer) =>
    lines(
      `Handed off as plain files. Nothing further can be known, since ${transfer.peer} runs no Waybill.`,
      sentAsText(transfer),
    ),
  cancelled: () => 'Cancelled before any of it left.',
  cancelledMayArrive: () => 'Cancelled, but bytes had already left, so it may arrive all the same.',
  rejected: rejectedText,
  noReply: ({ peer, noReply }) => `${peer} has it, but no reply is coming. ${noReply?.message ?? ''}`,
  verifiedThere: ({ peer }) => `Arrived intact at ${peer}. Not opened yet.`,
  readThere: ({ peer }) => `Read by ${peer}.`,
};

/** Says exactly how far a transfer is known to have got, and no further. */
export const standing = (transfer: Transfer) =>
  [STANDING_TEXT[transfer.standing](transfer), runText(transfer)].filter(Boolean).join(' ');

export const headline = (transfer: Transfer) =>
  `${shortId(transfer.transferId)} ${partyOf(transfer)}, ${sizeOf(transfer)}`;

function capped(rows: string[][]): string {
  const more = rows.length - FILES_SHOWN;
  return lines(table(rows.slice(0, FILES_SHOWN), '  '), more > 0 && `  and ${more} more (--json lists all)`);
}

/** The rarest reasons come first, so that one secret isn't lost among a thousand links. */
export function omittedText({ omitted }: Pick<Transfer, 'omitted'>) {
  const counts = new Map<string, number>();
  for (const { why } of omitted) counts.set(why, (counts.get(why) ?? 0) + 1);
  const rows = omitted.toSorted((a, b) => (counts.get(a.why) ?? 0) - (counts.get(b.why) ?? 0));
  return rows.length > 0 && lines('Left out:', capped(rows.map(({ path, why }) => [path, why])));
}

export function growingText({ files }: Pick<Transfer, 'files'>) {
  const rows = files.flatMap(({ path, size, growing }) => (growing ? [[path, `the first ${formatBytes(size)}`]] : []));
  return rows.length > 0 && lines('Still being written, so sent only so far:', capped(rows));
}

/** For the names that this disk refused. */
const renamedText = (files: { path: string; storedAs?: string }[]) => {
  const rows = files.flatMap(({ path, storedAs }) => (storedAs ? [[storedAs, `sent as ${path}`]] : []));
  return rows.length > 0 && lines('Under another name, since this disk can’t store its own:', capped(rows));
};

export const savedAsText = (files: { path: string; savedAs: string }[] = []) =>
  renamedText(files.map(({ path, savedAs }) => ({ path, storedAs: savedAs })));

/** A row per change, for a transfer that is only changes. */
export function changesText({ base, files, project, removed = [] }: Transfer): string | undefined {
  if (!base) return undefined;
  const rows = [
    ...files.map(({ path, previousSha256 }) => [previousSha256 ? 'changed' : 'added', path]),
    ...(project?.links ?? []).map(({ path, target }) => ['link', `${project?.name ?? ''}/${path} -> ${target}`]),
    ...removed.map(({ path }) => ['removed', path]),
  ];
  return `Changes since ${shortId(base)}:${rows.length > 0 ? `\n${capped(rows)}` : ' none'}`;
}

const applyHint = ({ changeCount, payloadDir, transferId }: Transfer) =>
  !!changeCount &&
  payloadDir &&
  `\`waybill diff ${shortId(transferId)} DIR\` shows the changes, and \`waybill apply\` makes them in your copy.`;

function earlierText({ task, findings, since }: NonNullable<Transfer['earlier']>): string {
  const rounds = [...new Set(findings.map(({ round }) => round))];
  const rows = (['added', 'changed', 'removed'] as const).flatMap(
    (how) => since?.[how].map((path) => [how, path]) ?? [],
  );
  return lines(
    task && lines('Task:', quoted(task)),
    ...rounds.map((round) =>
      lines(
        `Found in round ${round}:`,
        findingsText({ summary: '', findings: findings.filter((one) => one.round === round) }),
      ),
    ),
    since &&
      (rows.length > 0
        ? lines(`Since round ${since.round}:`, capped(rows))
        : `No file has changed since round ${since.round}.`),
  );
}

function workedIn({ events = [] }: Partial<TransferDetails>): string[][] {
  const { dir, keptIn } = lastEvent(events, 'workingIn') ?? {};
  return [
    ...(dir ? [['Task folder', dir]] : []),
    ...(keptIn ? [['Set aside', `The folder’s unsent edits, in ${keptIn}`]] : []),
  ];
}

export function transferText(transfer: Transfer & Partial<TransferDetails>): string {
  const { note, files, verdict, thread, inReplyTo, replyLabel, answeredBy, payloadDir, identity, direction } = transfer;
  const facts = [
    ['ID', transfer.transferId],
    thread && ['Review', `${shortId(thread.id)}, round ${thread.round}`],
    inReplyTo && [
      'Reply to',
      `${shortId(inReplyTo)}${replyLabel && replyLabel !== 'answer' ? ` (${replyLabel}: not its answer)` : ''}`,
    ],
    transfer.unfinished && ['Unfinished', 'Its run failed or was stopped, and this is the work so far'],
    ...workedIn(transfer),
    ...(transfer.takenInto ?? []).map(({ dir, how }) => [how === 'applied' ? 'Applied to' : 'Declined in', dir]),
    answeredBy && ['Answer', shortId(answeredBy)],
    transfer.rootCount > 0 && [payloadDir ? 'Files in' : 'Kept in', payloadDir ?? transfer.dir],
    transfer.editedDir && ['Your edits', transfer.editedDir],
    ...(transfer.jobs ?? []).map(({ job, state, problem }) => [
      `Its ${job}`,
      problem ? `failed: ${problem.message}` : state,
    ]),
  ];
  return lines(
    headline(transfer),
    standing(transfer),
    direction === 'in' &&
      identity === 'claimed' &&
      (transfer.refusal ? 'The sender is not proven.' : 'The sender is not proven: no pinned key signed it.'),
    table(facts.filter((fact) => Array.isArray(fact))),
    transfer.noReply && transfer.request && direction === 'in' && `Refused: ${transfer.noReply.message}`,
    transfer.noReply &&
      !transfer.request &&
      payloadDir &&
      `No reply was sent. \`waybill rerun ${shortId(transfer.transferId)}\` runs the rule again.`,
    note && lines('Note:', quoted(note)),
    verdict && verdictText(verdict),
    transfer.earlier && earlierText(transfer.earlier),
    changesText(transfer),
    !transfer.takenInto && applyHint(transfer),
    direction === 'in' &&
      transfer.intent === 'review' &&
      `It asks for a review: \`waybill reply ${shortId(transfer.transferId)} --verdict clean|changes --finding …\``,
    !transfer.base &&
      files.length > 0 &&
      lines(
        'Files:',
        capped(files.map(({ path, size, storedAs }) => [formatBytes(size).padStart(6), storedAs ?? path])),
      ),
    renamedText(files),
    growingText(transfer),
    omittedText(transfer),
    lines(
      'Timeline:',
      table(
        transfer.timeline.map(({ state, at }) => [localTime(at), STATE_WORDS[state]]),
        '  ',
      ),
    ),
  );
}

export const arrivalText = (transfer: Transfer) =>
  lines(
    `Received ${headline(transfer)}: ${titleOf(transfer)}`,
    transfer.fileCount > 0 && `  ${transfer.payloadDir ?? transfer.dir}`,
    renamedText(transfer.files),
    !!transfer.changeCount && `  ${applyHint(transfer) || ''}`,
    transfer.omitted.length > 0 &&
      `  The sender left out ${counted(transfer.omitted.length, 'item')}: \`waybill show ${shortId(transfer.transferId)}\` lists them.`,
  );

export const editsText = ({ editedDir }: Transfer) => editedDir && `The files that you had edited are in ${editedDir}`;

export const waitingText = (files: PlainFile[]) =>
  files.length > 0 &&
  lines(
    `${counted(files.length, 'plain file')} came by Taildrop, from a sender unknown:`,
    capped(files.map(({ size, location }) => [formatBytes(size).padStart(6), location])),
    `\`waybill receive --plain\` takes ${files.length === 1 ? 'it' : 'them'} in.`,
  );
