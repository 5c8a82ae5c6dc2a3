import type { TFunction } from 'i18next';
import type { Transfer } from '../../core/store/transfer';
import { isOverdue } from '../../core/text/format';
import { shortReasonWords } from '../../locales/phrases';
import { durationWords } from '../../locales/time';
import type { Tone } from '../ui/Callout';
import type { Step } from './steps';

/** The words beside a small timeline. */
export interface Standing {
  text: string;
  tone?: Tone;
}

export const isRunning = ({ run }: Transfer) => run?.state === 'waiting' || run?.state === 'working';

export const runningFor = (t: TFunction, { since }: NonNullable<Transfer['run']>, now: number) =>
  durationWords(t, (now - Date.parse(since)) / 1000);

/** The step that has been reached, with its detail while it is under way or if it has failed. */
export function standingOfSteps(steps: Step[]): Standing {
  const { label = '', mark, detail } = steps.findLast((step) => step.mark !== 'open') ?? {};
  if (mark === 'done' || !detail) return { text: label };
  return { text: [label, detail].join(mark === 'failed' ? ': ' : ' · ') };
}

/** What a rule's run adds, while it lasts or if it ended badly. */
function standingOfRun(t: TFunction, { run, jobs, unfinished }: Transfer, now: number): Standing | undefined {
  if (unfinished) return { text: t('run.short.unfinished'), tone: 'warn' };
  if (isOverdue(run, now)) return { text: t('run.short.overdue'), tone: 'warn' };
  if (run?.state === 'stopped') return { text: t('run.short.stopped') };
  if (run?.state === 'waiting' || run?.state === 'working') {
    const state = run.stopping ? 'stopping' : run.state;
    return { text: t(`run.short.${state}`, { time: runningFor(t, run, now) }), tone: 'info' };
  }
  const hasFailed = run?.state === 'failed' || jobs?.some(({ problem }) => problem);
  return hasFailed ? { text: t('card.ruleFailed'), tone: 'bad' } : undefined;
}

/** Words the engine's `standing`. */
export function standingOf(t: TFunction, transfer: Transfer, steps: Step[], now: number): Standing {
  const reached = standingOfSteps(steps);
  switch (transfer.standing) {
    case 'quarantined':
    case 'rejected': {
      const reason = (transfer.refusal ?? transfer.rejection)?.reason ?? 'manual';
      const label = steps.at(-1)?.label ?? '';
      return { text: reason === 'manual' ? reached.text : `${label}: ${shortReasonWords(t, reason)}`, tone: 'bad' };
    }
    case 'failed':
      return { ...reached, tone: 'bad' };
    case 'damaged':
      return { text: t('card.needsAttention'), tone: 'bad' };
    case 'queued':
      return { text: t('card.waitingFor', { peer: transfer.peer }), tone: 'warn' };
    case 'noReply':
      return { text: t('card.noReply.short'), tone: 'bad' };
    case 'handedOffPlain':
      return { text: t('plain.final.short') };
    case 'unread':
      return standingOfRun(t, transfer, now) ?? { text: t(transfer.inReplyTo ? 'card.answered' : 'step.verified') };
    case 'read': {
      // Marked as read, or saved, without being opened. That it was unpacked is no news.
      const isOnlySeen = steps.at(-1)?.mark === 'open' && !transfer.plain;
      return standingOfRun(t, transfer, now) ?? (isOnlySeen ? { text: t('step.verified') } : reached);
    }
    case 'verifiedThere':
    case 'readThere':
      return standingOfRun(t, transfer, now) ?? reached;
    default:
      return reached;
  }
}

const AT_REST: Transfer['standing'][] = ['unread', 'unreadPlain', 'read', 'verifiedThere', 'readThere', 'cancelled'];

/** Something is under way or wrong, so the whole timeline is worth its room. */
export const needsWatching = ({ standing, jobs }: Transfer) =>
  !AT_REST.includes(standing) || !!jobs?.some(({ problem }) => problem);
