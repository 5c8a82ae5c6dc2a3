import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { createDeadline } from './deadline';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function watched(seconds: number) {
  const deadline = createDeadline(seconds);
  const passed = vi.fn();
  void deadline.passed.then(passed);
  return { deadline, passed };
}

it('does not run out while a person decides, and runs again once they have', async () => {
  const { deadline, passed } = watched(10);
  const answered = deadline.excusing(new Promise((resolve) => setTimeout(resolve, 60_000, true)));
  await vi.advanceTimersByTimeAsync(69_000);
  expect(await answered).toBe(true);
  expect(passed).not.toHaveBeenCalled();
  await vi.advanceTimersByTimeAsync(1000);
  expect(passed).toHaveBeenCalled();
});

it('takes a limit of years as a long time, not as none', async () => {
  const { passed } = watched(1e9);
  await vi.advanceTimersByTimeAsync(86_400_000);
  expect(passed).not.toHaveBeenCalled();
});
