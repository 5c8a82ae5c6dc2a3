import { test } from 'vitest';
import { checkKeptBack } from './testing/kept-back';

test('no file that was ever kept back leaves, or is replaced, unless the user included it', { timeout: 120_000 }, () =>
  checkKeptBack({ seed: 1, numRuns: 5 }),
);
