import { readdirSync, readFileSync } from 'node:fs';
import { defineConfig } from 'vitest/config';

/** Loading the engine afresh for each file would add a minute, so only the tests that replace a module do. */
const mocking = readdirSync('src', { recursive: true, encoding: 'utf8' })
  .map((file) => `src/${file.replaceAll('\\', '/')}`)
  .filter(
    (file) => /\.test\.tsx?$/.test(file) && /\bvi\.(mock|doMock|resetModules)\(/.test(readFileSync(file, 'utf8')),
  );
const UNIT = ['src/**/*.test.{ts,tsx}', 'scripts/**/*.test.ts'];

export default defineConfig(({ mode }) => ({
  test: {
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { requireAssertions: true, poll: { timeout: 30_000 } },
    globalSetup: 'scripts/scratch.ts',
    projects: [
      { extends: true, test: { name: 'unit', include: UNIT, exclude: mocking, isolate: false } },
      { extends: true, test: { name: 'mocking', include: mocking } },
      { extends: true, test: { name: 'e2e', include: ['e2e/*.test.ts'] } },
      // `--mode full` runs these at full size: see e2e/stress/support/plan.ts.
      {
        extends: true,
        test: { name: 'stress', include: ['e2e/stress/*.test.ts'], testTimeout: 1_200_000, env: { STRESS_SIZE: mode } },
      },
    ],
  },
}));
