import type { TFunction } from 'i18next';
import { formatBytes } from '../core/text/format';
import { printableLine } from '../core/text/printable';
import type { Draft, Result } from '../main/drafts/draft';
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

const lastPart = (path: string) => shortName(path.split(/[\\/]/).findLast(Boolean) ?? path);

export function sizeWords(t: TFunction, { contents, changes, problem }: Draft): string {
  if (!contents) return problem ? '' : t('draft.looking');
  if (changes) return t('draft.changed', { count: contents.changed ?? 0 });
  return `${t('card.files', { count: contents.fileCount })} · ${formatBytes(contents.totalBytes)}`;
}

/** `48 files · 2 MB · 1 secret left out (.env)`. */
function contentsWords(t: TFunction, draft: Draft): string {
  const { contents, items, includeSecrets } = draft;
  if (!contents || items.length === 0) return '';
  const { secrets, obstacles, omitted } = contents;
  const names =
    secrets.first
      .slice(0, 2)
      .map(({ path }) => lastPart(path))
      .join(', ') + (secrets.count > 2 ? ', …' : '');
  const others = obstacles.count + omitted.count;
  return [
    sizeWords(t, draft),
    secrets.count > 0 && t(includeSecrets ? 'draft.secretsIn' : 'draft.secretsOut', { count: secrets.count, names }),
    others > 0 && t('draft.othersOut', { count: others }),
  ]
    .filter(Boolean)
    .join(' · ');
}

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
  const namesOf = (ids: string[]) => peers.flatMap(({ id, name }) => (ids.includes(id) ? name : [])).join(', ');
  const values = { what: whatOf(t, draft), peers: namesOf(draft.to) };
  const plain = { detail: contentsWords(t, draft), tone: 'plain' } as const;
  const trouble = draft.problem && { detail: problemWords(t, draft.problem).message, tone: 'bad' as const };
  switch (draft.stage) {
    case 'looking':
      if (draft.items.length === 0) return { ...plain, lead: t('draft.looking') };
      return { ...plain, lead: t('draft.sending', values), detail: t('draft.looking') };
    case 'ready':
    case 'counting':
      return { ...plain, lead: t('draft.aboutToSend', values) };
    case 'sending':
      return { ...plain, lead: t('draft.sending', values), ...progressOf(t, draft, work) };
    case 'discarded':
      return { ...plain, lead: t('draft.discarded', values), detail: t('draft.nothingLeft') };
    case 'held':
      if (!values.peers) return { ...plain, lead: t('draft.forNobody', values), detail: t('draft.choosePeer') };
      if (trouble) return { ...trouble, lead: t('draft.result.failed', values) };
      return {
        ...plain,
        lead: t('draft.held', values),
        detail: printableLine(draft.note.slice(0, 80)) || plain.detail,
      };
    case 'done': {
      const result = resultOf(draft) ?? 'sent';
      const those = namesOf(draft.sends.flatMap((send) => (send.result === result ? send.to : [])));
      const lead = t(`draft.result.${result}`, { ...values, peers: those });
      return { ...plain, lead, tone: TONES[result], ...trouble };
    }
  }
}

/** One word for the drop target, on the latest drop that it took. */
export function glanceAt(t: TFunction, drafts: Draft[]): Pick<Bar, 'lead' | 'tone'> {
  const draft = drafts.findLast(({ surface, stage }) => surface === 'floating' && stage !== 'discarded');
  const result = draft && (draft.stage === 'held' ? 'failed' : resultOf(draft));
  if (!draft || result === 'cancelled') return { lead: t('tray.dropHere'), tone: 'plain' };
  return { lead: t(`draft.glance.${result ?? 'sending'}`), tone: result ? TONES[result] : 'plain' };
}
