import { expect, test } from 'vitest';
import { checkModel } from '../../src/core/testing/model';
import { report, seed, sizeOf } from './support/plan';

test('no random sequence of commands breaks a promise', { timeout: 3 * 3_600_000 }, async () => {
  // The quick suite plays the first sequences of seed 1.
  const played = await checkModel({ seed: seed + 1, numRuns: sizeOf('sequences') });
  report('sequences', { played });
  expect(played).toBe(sizeOf('sequences'));
});
