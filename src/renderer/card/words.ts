import type { TFunction } from 'i18next';
import type { Card } from '../../core/history/cards';
import type { Transfer } from '../../core/store/transfer';
import type { Problem } from '../../core/system/errors';
import { formatBytes } from '../../core/text/format';
import { printableLine } from '../../core/text/printable';
import { firstLineOf } from '../../locales/first-line';
import { problemWords, titleOf } from '../../locales/phrases';
import type { Notice } from '../state/notices';

/** A lone transfer is headed by its names, or by its note if it has no files. */
export function headingOf(t: TFunction, transfer: Transfer): string {
  const title = titleOf(t, transfer.rootCount > 0 ? { ...transfer, note: null } : transfer);
  return transfer.changeCount ? t('changes.title', { folder: title, count: transfer.changeCount }) : title;
}

/** A conversation is headed by what its first transfer said or asked for. */
export const subjectOf = (t: TFunction, first: Transfer) =>
  first.request?.path && !first.request.list ? printableLine(first.request.path) : titleOf(t, first);

/** It was sent as an instruction, which a rule at the peer has taken up. Its note is what it is known by. */
export const isTask = (transfer: Transfer) =>
  transfer.direction === 'out' && !!noteOf(transfer) && (transfer.run?.state ?? 'none') !== 'none';

/** A refused envelope's note has passed no check, so it is never shown. */
export const noteOf = ({ note, state }: Transfer) => (state === 'quarantined' ? '' : (note?.trim() ?? ''));

export const isClaimed = ({ direction, identity }: Transfer) => direction === 'in' && identity !== 'proven';

export function whoWords(t: TFunction, { direction, peer, identity }: Transfer): string {
  if (direction === 'out') return t('card.to', { peer });
  if (identity === 'unknown') return t('plain.from');
  return t(identity === 'proven' ? 'card.from' : 'card.claimsFrom', { peer });
}

export function sizeWords(t: TFunction, { fileCount, totalBytes, base }: Transfer): string[] {
  if (fileCount === 0 || base) return [];
  return [...(fileCount > 1 ? [t('card.files', { count: fileCount })] : []), formatBytes(totalBytes)];
}

function conversationGist(t: TFunction, first: Transfer, latest: Transfer): string[] {
  const { peer } = latest;
  if ([first, latest].some(isClaimed)) return [t('card.claimsFrom', { peer })];
  if (first.request) return [t(first.direction === 'out' ? 'card.gotFrom' : 'card.sharedWith', { peer })];
  const folder = (latest.project ?? first.project)?.name;
  return [printableLine(peer), ...(folder && noteOf(first) ? [`${printableLine(folder)}/`] : [])];
}

/** What a card says under its heading: who, and then the file that was found, the project or the note. */
export function gistOf(t: TFunction, { latest, first = isTask(latest) ? latest : undefined, match }: Card): string {
  const note = latest.rootCount > 0 && firstLineOf(noteOf(latest));
  const [who = '', ...rest] = first ? conversationGist(t, first, latest) : [whoWords(t, latest), note];
  return [who, ...(match?.path ? [printableLine(match.path)] : rest)].filter(Boolean).join(' · ');
}

/** What was done to several transfers, and what could not be. */
export function noticeOfBatch(t: TFunction, done: string, failed: number, problem?: Problem): Notice {
  if (!problem) return { tone: 'good', text: done };
  return {
    tone: 'warn',
    text: `${done} ${t('done.except', { count: failed, why: problemWords(t, problem).message })}`,
  };
}
