import { expect, test } from 'vitest';
import type { Progress } from '../../core/store/events';
import { overallProgress, SILENCE_MS, withEvent, withoutSilent, type Work } from './work';

const activity = { transferId: 'a', direction: 'out', peer: 'hermes' } as const;
const after = (...reports: [at: number, phase: Progress['phase'], done: number][]) =>
  reports.reduce<Work[]>(
    (all, [at, phase, done]) => withEvent(all, { type: 'progress', ...activity, phase, done, total: 1000 }, at),
    [],
  );

test('time left comes from this attempt’s own rate, so a resumed upload doesn’t look fast', () => {
  expect(after([0, 'handingOff', 500], [2000, 'handingOff', 600])).toMatchObject([{ secondsLeft: 8 }]);
});

test.each([
  ['too early', after([0, 'packing', 0], [100, 'packing', 10])],
  ['nothing has moved', after([0, 'packing', 10], [5000, 'packing', 10])],
  ['a new phase has begun', after([0, 'packing', 0], [5000, 'handingOff', 10])],
])('no time left is given when %s', (_why, [work]) => {
  expect(work).not.toHaveProperty('secondsLeft');
});

test('work ends when it is completed, or falls silent', () => {
  const all = after([0, 'packing', 250]);
  expect(overallProgress(all)).toBe(0.25);
  expect(withoutSilent(all, SILENCE_MS - 1)).toEqual(all);
  expect(withoutSilent(all, SILENCE_MS)).toEqual([]);
  expect(overallProgress(withEvent(all, { type: 'completed', ...activity }, 1))).toBe(-1);
});
