import type { TFunction } from 'i18next';
import type { Transfer } from '../../core/store/transfer';
import { formatBytes } from '../../core/text/format';
import { printableLine } from '../../core/text/printable';
import { shortReasonWords, titleOf } from '../../locales/phrases';
import type { Tone } from '../ui/Callout';
import type { Step } from './steps';

const GIST_LENGTH = 200;

/** A card is headed by its names, or by its note if it has no files. */
export function headingOf(t: TFunction, transfer: Transfer): string {
  const title = titleOf(t, transfer.rootCount > 0 ? { ...transfer, note: null } : transfer);
  return transfer.changeCount ? t('changes.title', { folder: title, count: transfer.changeCount }) : title;
}

/** A refused envelope's note has passed no check, so it is never shown. */
export const noteOf = ({ note, state }: Transfer) => (state === 'quarantined' ? '' : (note?.trim() ?? ''));

export function whoWords(t: TFunction, { direction, peer, identity }: Transfer): string {
  if (direction === 'out') return t('card.to', { peer });
  if (identity === 'unknown') return t('plain.from');
  return t(identity === 'proven' ? 'card.from' : 'card.claimsFrom', { peer });
}

export function sizeWords(t: TFunction, { fileCount, totalBytes, base }: Transfer): string[] {
  if (fileCount === 0 || base) return [];
  return [...(fileCount > 1 ? [t('card.files', { count: fileCount })] : []), formatBytes(totalBytes)];
}

/** What a card says under its heading: who, and then the note or else the size. */
export function gistOf(t: TFunction, transfer: Transfer): string {
  const note = transfer.rootCount > 0 && printableLine(noteOf(transfer).slice(0, GIST_LENGTH));
  return [whoWords(t, transfer), ...(note ? [note] : sizeWords(t, transfer))].join(' · ');
}

export interface Standing {
  text: string;
  tone?: Tone;
}

/** The words beside a card's small timeline: the step that it has got to. */
export function standingOf(t: TFunction, steps: Step[], transfer?: Transfer): Standing {
  const { label = '', mark, detail } = steps.findLast((step) => step.mark !== 'open') ?? {};
  const reason = (transfer?.refusal ?? transfer?.rejection)?.reason;
  if (mark === 'failed') {
    const why = reason && reason !== 'manual' ? shortReasonWords(t, reason) : detail;
    return { text: [label, why].filter(Boolean).join(': '), tone: transfer?.state === 'cancelled' ? undefined : 'bad' };
  }
  if (transfer?.sending && transfer.problem)
    return { text: t('card.waitingFor', { peer: transfer.peer }), tone: 'warn' };
  if (mark === 'active') return { text: [label, detail].filter(Boolean).join(' · ') };
  if (transfer?.problem) return { text: t('card.needsAttention'), tone: 'bad' };
  if (transfer?.jobs?.some(({ problem }) => problem)) return { text: t('card.ruleFailed'), tone: 'bad' };
  if (transfer?.direction === 'out' && transfer.noReply) return { text: t('card.noReply.short'), tone: 'bad' };
  if (transfer?.plain && transfer.state === 'handedOff') return { text: t('plain.final.short') };
  return { text: transfer?.state === 'unpacked' && !transfer.plain ? t('step.verified') : label };
}
