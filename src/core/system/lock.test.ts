import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { longWaits, tryLock, withLock } from './lock';
import { hasLiveOwner, newOwnerName, sweepAbandoned } from './owner';

function scratchLock(owner?: string) {
  const dir = mkdtempSync(path.join(tmpdir(), 'waybill-lock-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const lock = path.join(dir, 'lock');
  if (owner) mkdirSync(lock);
  if (owner) writeFileSync(path.join(lock, owner), '');
  return { dir, lock };
}

describe('a lock', () => {
  it('admits one at a time, and leaves nothing behind even after a failure', async () => {
    const { dir, lock } = scratchLock();
    let count = 0;
    const increment = async () => {
      const seen = count;
      await sleep(1);
      count = seen + 1;
      throw new Error('failed');
    };
    await Promise.allSettled(Array.from({ length: 10 }, () => withLock(lock, increment)));
    expect([count, readdirSync(dir)]).toEqual([10, []]);
  });

  it('is free at once when its owner has died', () => {
    const { pid } = spawnSync(process.execPath, ['-e', '']);
    expect(tryLock(scratchLock(newOwnerName().replace(/^\d+/, String(pid))).lock)).toBeDefined();
  });

  it.runIf(process.platform === 'linux')('is free at once when its owner’s ID has passed to another process', () => {
    for (const pid of [process.pid, process.ppid]) {
      const earlier = newOwnerName().replace(/^\d+(.*)-\d+$/, `${pid}$1-99999999999`);
      expect(tryLock(scratchLock(earlier).lock)).toBeDefined();
    }
  });
});

describe('an owner in a container', () => {
  const OWNER = '7-00000000-00000000-1';

  function held() {
    vi.useFakeTimers({ toFake: ['Date', 'performance'] });
    onTestFinished(() => void vi.useRealTimers());
    const { lock } = scratchLock(OWNER);
    const renew = () => utimesSync(path.join(lock, OWNER), new Date(), new Date());
    renew();
    return { lock, renew };
  }

  it('loses its lock seconds after it is killed', () => {
    const { lock } = held();
    vi.advanceTimersByTime(3500);
    expect(tryLock(lock)).toBeUndefined();
    vi.advanceTimersByTime(3500);
    expect(tryLock(lock)).toBeDefined();
  });

  it('keeps its lock through a night’s sleep, if it renews it on waking', () => {
    const { lock, renew } = held();
    vi.advanceTimersByTime(8 * 3_600_000);
    for (let second = 0; second < 10; second++) {
      expect(tryLock(lock)).toBeUndefined();
      vi.advanceTimersByTime(1000);
      renew();
    }
  });

  it('counts as running only while it renews, and its unfinished work is kept for minutes', () => {
    const { lock: dir } = held();
    expect(hasLiveOwner(dir)).toBe(true);
    vi.advanceTimersByTime(60_000);
    expect([hasLiveOwner(dir), sweepAbandoned(dir)]).toEqual([false, 1]);
    vi.advanceTimersByTime(300_000);
    expect(sweepAbandoned(dir)).toBe(1);
    vi.advanceTimersByTime(61_000);
    expect(sweepAbandoned(dir)).toBe(0);
  });

  it.each(['a minute', 'an interrupt'])('is named once while we wait, and again when %s ends the wait', async (end) => {
    const { lock, renew } = held();
    function pass(ms: number) {
      vi.advanceTimersByTime(ms);
      renew();
    }
    const interrupt = new AbortController();
    const report = vi.fn();
    const withdraw = vi.fn();
    const reported = new Promise((resolve) => report.mockImplementation(resolve));
    Object.assign(longWaits, { report, withdraw, signal: interrupt.signal });
    onTestFinished(() => void Object.assign(longWaits, { report: undefined, withdraw: undefined, signal: undefined }));
    const waiting = withLock(lock, () => undefined);
    pass(2500);
    await reported;
    if (end === 'a minute') pass(60_000);
    else interrupt.abort();
    await expect(waiting).rejects.toThrow(
      /in a container or on another machine, is working on the same thing.*end process 7/,
    );
    expect(report).toHaveBeenCalledOnce();
    expect(String(report.mock.calls[0]?.[0])).not.toContain('7');
    expect(withdraw.mock.calls).toEqual(report.mock.calls);
  });
});
