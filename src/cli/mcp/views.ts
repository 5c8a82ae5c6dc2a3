import type { State, Transfer } from '../../core/store/transfer';
import type { Problem } from '../../core/system/errors';
import { isOverdue } from '../../core/text/format';

const NOTE_PREVIEW = 120;
/** Enough to recognise a transfer by. */
const NAMES_SHOWN = 10;

/** For the states that a model would otherwise take for more than they say. */
const MEANINGS: Partial<Record<State, string>> = {
  packed: 'Not sent yet.',
  queued: 'Not sent yet. It is kept for another try: do not send it again.',
  failed: 'Not sent, and it will not be tried again by itself.',
  handedOff: 'The transport took it. The peer has NOT confirmed receiving it.',
  quarantined: 'Refused, and its contents are withheld. Only the user can look into it, in Waybill.',
};

const PLAIN_MEANINGS: Partial<Record<State, string>> = {
  handedOff:
    'Taildrop took it as plain files. This is final: the peer runs no Waybill, so there is nothing to wait for.',
  unpacked: 'It came as plain files. Its sender is unknown, and it is not verified.',
};

export const HELD =
  'The `held` files were not written: they are secrets, Git’s own, or files that programs or agents obey. Tell the user, who can run the same command in a terminal (for `.git`, into a new folder). Don’t write them some other way.';

/** One about an arrival that was left quotes its name, which for a plain file is anyone's free text. */
export const problemView = ({ code, message, fix, params }: Problem) =>
  params?.left ? { code, fix, untrusted: { message } } : { code, message, fix };

export const unlessEmpty = <T>(items: T[]) => (items.length > 0 ? items : undefined);

/** An agent is told to go on waiting while a run is `working`, so one that should have ended is not called that. */
export const runStateOf = (run: Transfer['run']) => (isOverdue(run) ? 'overdue' : run?.state);

/** What Waybill itself says of a transfer. None of it is a peer's free text. */
export function factsOf(transfer: Transfer) {
  const { transferId, direction, peer, state, at, refusal } = transfer;
  const known = {
    transferId,
    direction,
    peer,
    state,
    meaning: (transfer.plain && PLAIN_MEANINGS[state]) || MEANINGS[state],
    at,
  };
  if (state === 'quarantined') return { ...known, reason: refusal?.reason };
  const { identity, fileCount, totalBytes, inReplyTo, replyLabel, answeredBy, thread, intent, problem } = transfer;
  const { run, unfinished } = transfer;
  return {
    ...known,
    identity,
    fileCount,
    totalBytes,
    changesSince: transfer.base,
    removedCount: transfer.removed?.length,
    inReplyTo,
    replyLabel,
    answeredBy,
    run: run && run.state !== 'none' ? { ...run, state: runStateOf(run), overdueAt: undefined } : undefined,
    unfinished,
    thread,
    sentAs: transfer.sentAs,
    intent: intent === 'review' ? intent : undefined,
    problem: problem && problemView(problem),
  };
}

export function omittedOf({ omitted }: Transfer) {
  return omitted.length > 0 ? { omitted, omittedCount: omitted.length } : {};
}

/** Enough to recognise a transfer by. A sent one's text is marked too: a reply may quote, and a rejection is the peer's. */
export function rowOf(transfer: Transfer) {
  if (transfer.state === 'quarantined') return factsOf(transfer);
  const { note, roots, rejection, verdict, noReply } = transfer;
  const preview = (text?: string | null) =>
    text && text.length > NOTE_PREVIEW ? `${text.slice(0, NOTE_PREVIEW)}…` : (text ?? undefined);
  return {
    ...factsOf(transfer),
    untrusted: {
      note: preview(note),
      names: unlessEmpty(roots.slice(0, NAMES_SHOWN)),
      verdict: verdict?.status,
      rejection: preview(rejection?.reason),
      noReplyBecause: noReply?.message,
    },
  };
}
