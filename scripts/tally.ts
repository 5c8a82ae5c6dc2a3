import * as z from 'zod';

export interface Tally {
  passed: number;
  failed: number;
  skipped: number;
}

export const VitestReport = z
  .object({ numTotalTests: z.number(), numPassedTests: z.number(), numFailedTests: z.number() })
  .transform(({ numTotalTests: total, numPassedTests: passed, numFailedTests: failed }) => ({
    passed,
    failed,
    skipped: total - passed - failed,
  }));

export const PlaywrightReport = z
  .object({ stats: z.object({ expected: z.number(), unexpected: z.number(), flaky: z.number(), skipped: z.number() }) })
  .transform(({ stats }) => ({
    passed: stats.expected,
    failed: stats.unexpected + stats.flaky,
    skipped: stats.skipped,
  }));

/** The build, lint and types are no tests, so they show in the count only by failing. */
export const checkTally = (ok: boolean): Tally => ({ passed: 0, failed: ok ? 0 : 1, skipped: 0 });

/** A runner can fail with no failed test, as when a file doesn't load. That counts as one. */
export function runnerTally(ok: boolean, report: Tally | undefined): Tally {
  return report ? { ...report, failed: Math.max(report.failed, ok ? 0 : 1) } : checkTally(false);
}

/** What it means that a test did not run: it belongs to the full run, it can't run here, or the run fails. */
export type Skipping = 'deferred' | 'allowed' | 'forbidden';

export function summarise(tallies: Tally[], skipping: Skipping): { line: string; ok: boolean } {
  const sum = (key: keyof Tally) => tallies.reduce((total, tally) => total + tally[key], 0);
  const passed = sum('passed');
  const failed = sum('failed');
  const skipped = sum('skipped');
  const counts = `${passed} passed, ${failed} failed`;
  if (!skipped) return { line: counts, ok: failed === 0 };
  if (skipping === 'deferred') return { line: `\`npm run test:all\` runs the rest.\n${counts}`, ok: failed === 0 };
  const line = `${counts}, ${skipped} skipped`;
  return skipping === 'allowed'
    ? { line, ok: failed === 0 }
    : { line: `In CI, a skipped test fails the run.\n${line}`, ok: false };
}
