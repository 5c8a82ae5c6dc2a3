import type { TFunction } from 'i18next';
import type { Refusal } from '../core/envelope/refusal';
import type { PeerView } from '../core/peers/overview';
import type { Transfer } from '../core/store/transfer';
import type { Problem } from '../core/system/errors';
import { formatBytes, shortId } from '../core/text/format';
import { printableLine } from '../core/text/printable';
import type { Work } from '../main/status/work';
import { firstLineOf } from './first-line';
import { timeLeftWords } from './time';

const TITLE_LENGTH = 200;
const PAIRING_WORDS = { done: 'peers.proven', waiting: 'peers.waiting', none: 'plain.peer' } as const;

/** The words under a key that is only known at run time, or nothing if there are none or they lack a value. */
function lookUp(t: TFunction, key: string, values: Record<string, string> = {}): string | undefined {
  const words = t(key, { defaultValue: '', nsSeparator: false, replace: values }) as unknown;
  return typeof words === 'string' && words && !/\{\{\w+\}\}/.test(words) ? words : undefined;
}

/** Words for a code that a peer or a newer Waybill may have made up. */
export const codeWords = (t: TFunction, kind: 'check' | 'omitted' | 'unavailable', code: string, otherwise = code) =>
  lookUp(t, `${kind}.${code}`) ?? printableLine(otherwise);

/** `a.jpg`, `a.jpg and b.jpg`, or `a.jpg and 4 more`. */
export function namesWords(t: TFunction, [first = '', ...others]: string[], count = others.length + 1): string {
  if (count === 1) return printableLine(first);
  return count === 2 ? t('card.two', { first, second: others[0] }) : t('card.many', { first, count: count - 1 });
}

export const requestWords = (t: TFunction, { path, list }: NonNullable<Transfer['request']>) =>
  t(!list ? 'card.askedFor' : path ? 'card.listed' : 'card.listedShares', { path });

/** What a person recognises a transfer by: the first line of its note, or its names. */
export function titleOf(t: TFunction, { note, roots, rootCount, transferId, state, request }: Transfer): string {
  // A refused envelope's note has passed no check, so it gets no say in its own headline.
  const firstLine = state === 'quarantined' ? '' : firstLineOf(note ?? '');
  if (firstLine) return firstLine;
  if (request) return requestWords(t, request);
  return rootCount === 0 ? t('card.untitled', { id: shortId(transferId) }) : namesWords(t, roots, rootCount);
}

/** Where a transfer stands, in a word or two. */
export const standingWords = (t: TFunction, { standing }: Transfer): string => t(`standing.${standing}`);

/** `1.2 GB of 4 GB · about 10 s`, or as much of that as is known. */
export function progressWords(t: TFunction, { progress, secondsLeft }: Work): string {
  if (!progress) return '';
  const bytes = t('step.bytes', { done: formatBytes(progress.done), total: formatBytes(progress.total) });
  return secondsLeft === undefined ? bytes : `${bytes} · ${timeLeftWords(t, secondsLeft)}`;
}

/** `hermes on server`, or the one word if a side is named after its machine. */
export const partyWords = (t: TFunction, name: string, node: string) =>
  name === node ? printableLine(name) : t('peers.party', { name, node });

/** A direct peer's machine may be online while no connection to it can be made. */
export const absenceWords = (t: TFunction, { problem }: PeerView) =>
  t(problem?.code.startsWith('direct-') ? 'direct.notConnected' : 'peers.offline');

/** `on server · identity proven`, to follow the peer's name. */
export function peerWords(t: TFunction, peer: PeerView): string {
  const { name, node, folder, online, pairing } = peer;
  const where = folder ? t('peers.byFolder') : name !== node && t('peers.on', { node });
  const state = online ? t(PAIRING_WORDS[pairing]) : absenceWords(t, peer);
  return where ? `${where} · ${state}` : state;
}

/** Which limit was passed, and by what. A refusal that 0.1 recorded doesn't say. */
function limitWords(t: TFunction, { limit = '', expected = '', actual = '', path }: Partial<Record<string, string>>) {
  const show = (text: string) => {
    const number = Number(text.replace(/\D/g, ''));
    return limit === 'total' ? formatBytes(number) : number.toLocaleString('en');
  };
  return lookUp(t, `limit.${limit}`, { most: show(expected), actual: show(actual), ...(path && { path }) });
}

/** The window has a switch or a button where the command line has a flag. */
const withoutFlags = (fix: string) =>
  fix
    .split(/(?<=\.) /)
    .filter(
      (sentence) =>
        !/(^|[ `])--[a-z]/.test(sentence) || sentence.includes('`waybill ') || sentence.includes('tailscale '),
    )
    .join(' ');

/** The engine words its problems in English, details and all. Another language has its own words for each code. */
export function problemWords(t: TFunction, { code, message, fix = '', params }: Problem) {
  const values = { detail: message, ...params };
  const own = (key: string) => lookUp(t, `problem.${code}.${key}`, values);
  const otherwise = lookUp(t, 'problem.failed.message', { detail: message });
  // The engine's words for this one send the person to a terminal.
  if (!otherwise && code === 'too-large' && params?.limit === 'total')
    return { message: `${limitWords(t, values) ?? ''} ${t('limit.sendLess')}`, fix: '' };
  if (!otherwise) return { message: printableLine(message), fix: own('fix') ?? printableLine(withoutFlags(fix)) };

  const lead = own('message') ?? lookUp(t, `reason.${code}.lead`);
  const facts = !own('message') && (limitWords(t, values) ?? lookUp(t, `reason.${code}.facts`, values));
  // Words that we lack are given in English rather than lost.
  if (!lead) return { message: otherwise, fix: own('fix') ?? printableLine(withoutFlags(fix)) };
  return { message: facts ? `${lead} ${facts}` : lead, fix: own('fix') ?? '' };
}

/** Why a peer says that no reply is coming. Most causes quote a program, and come only in the peer's own words. */
export const noReplyWords = (t: TFunction, cause: Problem) =>
  ['deleted', 'automatic'].includes(cause.code) ? problemWords(t, cause).message : printableLine(cause.message);

/** `reason` may be a peer's word, and so anything. */
export const reasonWords = (t: TFunction, reason: string) =>
  lookUp(t, `reason.${reason}.lead`) ?? t('card.otherReason', { reason: reason.slice(0, 80) });

export const shortReasonWords = (t: TFunction, reason: string) =>
  lookUp(t, `reason.${reason}.short`) ?? reasonWords(t, reason);

const shortened = (value: string) => (/^[0-9a-f]{64}$/.test(value) ? `${value.slice(0, 6)}…${value.slice(-4)}` : value);

export function refusalWords(t: TFunction, { reason, path, expected, actual, limit }: Refusal, peer: string) {
  const given = Object.entries({ path, expected, actual, peer }).flatMap(([name, value]) =>
    value === undefined ? [] : [[name, shortened(value.slice(0, TITLE_LENGTH))] as const],
  );
  const values = Object.fromEntries(given);
  // The verifier names a party in English.
  const [, name, node] = /^(\S+) on (.+)$/s.exec(values.actual ?? '') ?? [];
  if (name && node && ['wrong-recipient', 'unknown-sender'].includes(reason)) values.actual = partyWords(t, name, node);
  const facts = limitWords(t, { ...values, limit }) ?? lookUp(t, `reason.${reason}.facts`, values);
  const sentences = [facts, t(`reason.${reason}.advice`, { peer })];
  return {
    lead: lookUp(t, `reason.${reason}.leadWithPath`, values) ?? reasonWords(t, reason),
    text: sentences.filter(Boolean).join(' '),
  };
}
