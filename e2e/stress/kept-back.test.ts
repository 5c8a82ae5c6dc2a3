import { test } from 'vitest';
import { checkKeptBack } from '../../src/core/selection/testing/kept-back';
import { seed, sizeOf } from './support/plan';

test('no random sequence lets out a file that was kept back', { timeout: 3_600_000 }, () =>
  // The quick suite plays the first sequences of seed 1.
  checkKeptBack({ seed: seed + 1, numRuns: sizeOf('keptBack') }),
);
