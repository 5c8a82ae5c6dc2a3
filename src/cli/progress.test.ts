import { expect, it, onTestFinished, vi } from 'vitest';
import { progressLine, showCount } from './progress';

it('shows bytes done against the total, and a time left once there is a pace to go by', () => {
  expect(progressLine({ phase: 'handingOff', done: 1e9, total: 4e9 }, 10_000)).toBe(
    'Handing off [#####               ] 1 GB of 4 GB, about 30 s left',
  );
  expect(progressLine({ phase: 'packing', done: 0, total: 0 }, 0)).toBe(
    'Packing     [                    ] 0 B of 0 B',
  );
});

it('a count of transfers shows once it has taken a while, and is cleared at its end', () => {
  const clock = vi.spyOn(performance, 'now').mockReturnValue(0);
  const written = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  onTestFinished(() => void vi.restoreAllMocks());
  const show = showCount();
  show({ done: 1, total: 400 });
  clock.mockReturnValue(2000);
  for (const done of [100, 400]) show({ done, total: 400 });
  expect(written.mock.calls.flat()).toEqual([
    '\rTransfers   [#####               ] 100 of 400, about 6 s left\x1b[K',
    '\r\x1b[K',
  ]);
});
