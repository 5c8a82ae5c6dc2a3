import type { TFunction } from 'i18next';
import type { Transfer } from '../../core/store/transfer';
import type { Problem } from '../../core/system/errors';
import { namesWords, noReplyWords, problemWords, reasonWords, titleOf } from '../../locales/phrases';
import type { Route } from '../windows/inbox';
import type { WorkerEvent } from '../worker/owner';

/** Something that the person should hear of even with the window closed. */
export type News =
  | { kind: 'arrived'; peer: string; id: string }
  | { kind: 'quarantined' | 'rejected'; peer: string; id: string; reason: string }
  | { kind: 'failed' | 'ruleFailed' | 'noReply'; peer: string; id: string; problem: Problem }
  | { kind: 'plain'; peer?: undefined; names: string[] }
  | { kind: 'request'; peer: string; node: string };

export interface Notice {
  title: string;
  body: string;
  route: Route;
}

export function newsIn(event: WorkerEvent, collectsPlain = false): News | undefined {
  if (event.type === 'plain' && event.added.length > 0)
    return { kind: 'plain', names: event.added.map(({ name }) => name) };
  if (event.type === 'request') return { kind: 'request', peer: event.name, node: event.node };
  if (event.type !== 'transfer') return undefined;
  const { peer, transferId: id } = event;
  // A request for files, and a listing that answers one, are seen as they arrive.
  if (event.events.some((entry) => entry.event === 'seen')) return undefined;
  for (const entry of event.events) {
    // What the person did by hand is no news to them.
    if (entry.event === 'released' || (entry.event === 'received' && entry.plain && !collectsPlain)) return undefined;
    if (entry.event === 'unpacked') return { kind: 'arrived', peer, id };
    if (entry.event === 'failed') return { kind: 'failed', peer, id, problem: entry.problem };
    if (entry.event === 'jobFinished' && entry.problem && entry.problem.code !== 'job-withdrawn') {
      return { kind: 'ruleFailed', peer, id, problem: entry.problem };
    }
    if (entry.event === 'noReply' && event.direction === 'out') {
      return { kind: 'noReply', peer, id, problem: { code: entry.code, message: entry.message } };
    }
    if (entry.event === 'rejected' || (entry.event === 'quarantined' && entry.reason !== 'manual')) {
      return { kind: entry.event, peer, id, reason: entry.reason };
    }
  }
  return undefined;
}

export function noticeOf(t: TFunction, news: News, transfer?: Transfer): Notice {
  const { peer } = news;
  const title = t(`news.${news.kind}`, { peer });
  const card: Route =
    'id' in news ? { to: 'card', id: news.id, quarantined: news.kind === 'quarantined' } : { to: 'inbox' };
  switch (news.kind) {
    case 'plain':
      return { title, body: namesWords(t, news.names), route: card };
    case 'arrived':
      if (transfer?.plain) return { title: t('news.plain'), body: titleOf(t, transfer), route: card };
      return {
        title: transfer?.identity === 'proven' ? title : t('news.arrivedClaimed', { peer }),
        body: transfer ? titleOf(t, transfer) : '',
        route: card,
      };
    case 'quarantined':
    case 'rejected':
      return { title, body: reasonWords(t, news.reason), route: card };
    case 'noReply':
      return { title, body: noReplyWords(t, news.problem), route: card };
    case 'ruleFailed':
    case 'failed':
      return {
        title,
        body: problemWords(t, news.problem).message,
        route: card,
      };
    case 'request':
      return { title, body: t('news.requestBody', { node: news.node }), route: card };
  }
}

/** One notice for a burst: how many of each kind. */
export function summaryOf(t: TFunction, burst: News[]): Notice {
  const counts = new Map<News['kind'], number>();
  for (const { kind } of burst) counts.set(kind, (counts.get(kind) ?? 0) + 1);
  return {
    title: t('news.burst', { count: burst.length }),
    body: [...counts].map(([kind, count]) => t(`news.counted.${kind}`, { count })).join(' · '),
    route: { to: 'inbox' },
  };
}
