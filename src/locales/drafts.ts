import type { TFunction } from 'i18next';
import { formatBytes } from '../core/text/format';
import { printableLine } from '../core/text/printable';
import type { Draft, Result, Stayed } from '../main/drafts/draft';
import { goesAsChanges, isUnchanged } from '../shared/drafts';
import type { Status } from '../main/status/status';
import { namesWords, problemWords, progressWords } from './phrases';

const TONES = { failed: 'bad', waiting: 'warn', sent: 'good', cancelled: 'plain' } as const;
const NAME_LENGTH = 40;

/** The ending is kept, since it says what kind of file this is. */
function shortName(name: string): string {
  const letters = Array.from(name);
  return letters.length > NAME_LENGTH ? `${letters.slice(0, 26).join('')}…${letters.slice(-12).join('')}` : name;
}

const whatOf = (t: TFunction, { items }: Draft) =>
  items.length === 0
    ? t('draft.aNote')
    : namesWords(
        t,
        items.slice(0, 2).map(({ name }) => shortName(name)),
        items.length,
      );

const lastPart = (path: string) => shortName(/[^/]+\/?$/.exec(path)?.[0] ?? path);

/** How much would go. */
export function amountWords(t: TFunction, draft: Draft): string {
  const { contents, problem } = draft;
  if (!contents) return problem ? '' : t('draft.previewing');
  const { changed = 0, isWholeForSome, fileCount, totalBytes } = contents;
  const whole = `${t('card.files', { count: fileCount })} · ${formatBytes(totalBytes)}`;
  if (!goesAsChanges(draft)) return whole;
  if (isWholeForSome) return t('draft.wholeForSome', { whole });
  return changed === 0 ? t('draft.unchanged') : t('draft.changed', { count: changed });
}

const countOf = (groups: Stayed[]) => groups.reduce((sum, { count }) => sum + count, 0);

function namesOf(groups: Stayed[]): string {
  const first = groups.flatMap(({ paths }) => paths).slice(0, 2);
  return [...first.map(lastPart), ...(countOf(groups) > first.length ? ['…'] : [])].join(', ');
}

/** `1 secret left out (.env) · 2 left out (node_modules/, .git/)`. */
export function stayingWords(t: TFunction, draft: Draft): string {
  const { contents, items, includeSecrets } = draft;
  if (!contents || items.length === 0) return '';
  const secrets = contents.stayed.filter(({ consent }) => consent === 'includeSecrets');
  const obstacles = {
    why: '',
    count: contents.obstacles.count,
    paths: contents.obstacles.first.map(({ path }) => path),
  };
  const others = [
    ...contents.stayed.filter((group) => !secrets.includes(group) && !(group.consent && draft[group.consent])),
    obstacles,
  ];
  const about = (groups: Stayed[]) => ({ count: countOf(groups), names: namesOf(groups) });
  return [
    secrets.length > 0 && t(includeSecrets ? 'draft.secretsIn' : 'draft.secretsOut', about(secrets)),
    countOf(others) > 0 && t('draft.namedOut', about(others)),
  ]
    .filter(Boolean)
    .join(' · ');
}

const contentsWords = (t: TFunction, draft: Draft) =>
  draft.contents && draft.items.length > 0
    ? [amountWords(t, draft), stayingWords(t, draft)].filter(Boolean).join(' · ')
    : '';

/** What most needs saying of a draft's sends. */
const resultOf = ({ sends }: Draft) =>
  (Object.keys(TONES) as Result[]).find((result) => sends.some((send) => send.result === result));

/** The share of a draft's bytes that is done in the present phase, and words for that. */
function progressOf(t: TFunction, { sends }: Draft, work: Status['work']) {
  const found = work.find((each) => sends.some((send) => send.transferId === each.transferId));
  if (!found?.progress?.total) return undefined;
  const { phase, done, total } = found.progress;
  return { share: done / total, detail: `${t(`step.${phase}`)} · ${progressWords(t, found)}` };
}

interface Bar {
  lead: string;
  detail: string;
  tone: (typeof TONES)[Result];
  share?: number;
}

/** What goes to whom, and how that stands. "Sent" says only that the transport took the bytes. */
export function barOf(t: TFunction, draft: Draft, { peers, work }: Pick<Status, 'peers' | 'work'>): Bar {
  const peersOf = (ids: string[]) => peers.flatMap(({ id, name }) => (ids.includes(id) ? name : [])).join(', ');
  const values = { what: whatOf(t, draft), peers: peersOf(draft.to) };
  const plain = { detail: contentsWords(t, draft), tone: 'plain' } as const;
  const trouble = draft.problem && { detail: problemWords(t, draft.problem).message, tone: 'bad' as const };
  switch (draft.stage) {
    case 'previewing':
      if (draft.items.length === 0) return { ...plain, lead: t('draft.previewing') };
      return { ...plain, lead: t('draft.sending', values), detail: t('draft.previewing') };
    case 'ready':
    case 'counting':
      return { ...plain, lead: t('draft.aboutToSend', values) };
    case 'sending':
      return { ...plain, lead: t('draft.sending', values), ...progressOf(t, draft, work) };
    case 'discarded':
      return { ...plain, lead: t('draft.discarded', values), detail: t('draft.nothingLeft') };
    case 'open': {
      if (!values.peers) return { ...plain, lead: t('draft.forNobody', values), detail: t('draft.choosePeer') };
      const lead = t(trouble && draft.isRefused ? 'draft.result.failed' : 'draft.waiting', values);
      if (draft.contents?.secretItems.length) return { lead, detail: t('draft.secretAsks'), tone: 'warn' };
      if (trouble) return { ...trouble, lead, tone: draft.isRefused ? 'bad' : 'warn' };
      return { ...plain, lead, detail: printableLine(draft.note.slice(0, 80)) || plain.detail };
    }
    case 'done': {
      const result = resultOf(draft) ?? 'sent';
      const those = peersOf(draft.sends.flatMap((send) => (send.result === result ? send.to : [])));
      const lead = t(`draft.result.${result}`, { ...values, peers: those });
      return { ...plain, lead, tone: TONES[result], ...trouble };
    }
  }
}

/** One word for the drop target, on the latest drop that it took. */
export function glanceAt(t: TFunction, drafts: Draft[]): Pick<Bar, 'lead' | 'tone'> {
  const draft = drafts.findLast(({ surface, stage }) => surface === 'floating' && stage !== 'discarded');
  if (draft?.stage === 'open' && !draft.problem && isUnchanged(draft))
    return { lead: t('draft.glance.unchanged'), tone: 'plain' };
  const result = draft && (draft.stage === 'open' ? 'failed' : resultOf(draft));
  if (!draft || result === 'cancelled') return { lead: t('tray.dropHere'), tone: 'plain' };
  return { lead: t(`draft.glance.${result ?? 'sending'}`), tone: result ? TONES[result] : 'plain' };
}
