import { expect, test } from 'vitest';
import { checkTally, runnerTally, summarise } from './tally';

const clean = { passed: 5, failed: 0, skipped: 0 };

test('the closing line adds up every runner', () => {
  const tallies = [checkTally(true), runnerTally(true, clean), runnerTally(true, clean)];
  expect(summarise(tallies, 'forbidden')).toEqual({ line: '10 passed, 0 failed', ok: true });
});

test.each([
  ['lint fails', checkTally(false)],
  ['a runner fails with no failed test', runnerTally(false, clean)],
  ['a runner leaves no report', runnerTally(true, undefined)],
])('the run fails when %s', (_, tally) => {
  expect(summarise([tally], 'allowed')).toEqual({ line: `${tally.passed} passed, 1 failed`, ok: false });
});

test('a skipped test fails the run only where skipping is not allowed', () => {
  const tallies = [{ ...clean, skipped: 2 }];
  expect(summarise(tallies, 'allowed')).toEqual({ line: '5 passed, 0 failed, 2 skipped', ok: true });
  expect(summarise(tallies, 'deferred')).toEqual({
    line: '`npm run test:all` runs the rest.\n5 passed, 0 failed',
    ok: true,
  });
  expect(summarise(tallies, 'forbidden').ok).toBe(false);
});
