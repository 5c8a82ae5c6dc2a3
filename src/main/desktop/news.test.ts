import { expect, test } from 'vitest';
import type { TimelineEvent } from '../../core/store/timeline';
import { english, transferThrough } from '../../locales/testing/sample';
import { newsIn, noticeOf } from './news';

const at = '2026-12-31T09:00:00Z';
const heard = (...events: TimelineEvent[]) =>
  newsIn({ type: 'transfer', transferId: 'a', ref: 'inbox/a', direction: 'in', peer: 'hermes', events });

test('a failure is news, and being queued is not', () => {
  const problem = { code: 'peer-refuses', message: 'No.' };
  expect(heard({ event: 'failed', at, problem })).toEqual({ kind: 'failed', peer: 'hermes', id: 'a', problem });
  expect(heard({ event: 'queued', at, problem })).toBeUndefined();
});

test('what the person did by hand is no news', () => {
  expect(heard({ event: 'quarantined', at, reason: 'manual' })).toBeUndefined();
  expect(heard({ event: 'released', at }, { event: 'unpacked', at })).toBeUndefined();
});

test('an arrival is said to be from a peer only if that is proven', () => {
  const titleFor = (identity: 'proven' | 'claimed') =>
    noticeOf(english, { kind: 'arrived', peer: 'hermes', id: 'a' }, transferThrough(['received'], { identity })).title;
  expect(titleFor('proven')).toBe('Verified transfer from hermes');
  expect(titleFor('claimed')).toBe('Transfer that claims to be from hermes');
});

test('a failed rule is news on its own side, and the missing reply on the sender’s', () => {
  const cause = { code: 'rule-failed', message: 'No model.' };
  const events: TimelineEvent[] = [{ event: 'noReply', at, ...cause }];
  expect(heard({ event: 'jobFinished', at, job: 'rule', problem: cause }, ...events)?.kind).toBe('ruleFailed');
  expect(heard(...events)).toBeUndefined();
  const news = newsIn({ type: 'transfer', transferId: 'a', ref: 'outbox/a', direction: 'out', peer: 'hermes', events });
  expect(news && noticeOf(english, news)).toMatchObject({ title: 'No reply is coming from hermes', body: 'No model.' });
});
