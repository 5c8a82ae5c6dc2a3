import { test } from 'vitest';
import { checkTaskSequences } from '../../src/core/tasks/testing/sequences';
import { seed, sizeOf } from './support/plan';

test.skipIf(process.platform === 'win32')('no random use of tasks runs one twice, or loses work', () =>
  checkTaskSequences({ seed, numRuns: sizeOf('taskSequences') }),
);
