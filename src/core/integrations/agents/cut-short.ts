import { refused } from '../../system/errors';

/* The ways in which a run ends before its agent does. */

export const runStopped = () => refused('run-stopped', 'The run was stopped.');

export const runTimedOut = (seconds: number) =>
  refused('run-timed-out', `The run was stopped after ${seconds} seconds.`, {
    fix: 'Allow longer with `--timeout SECONDS` on the rule.',
    params: { seconds: String(seconds) },
  });

export const ruleInterrupted = () =>
  refused('rule-interrupted', 'The arrival rule was interrupted. It may have acted, so it is not repeated unasked.', {
    fix: 'Check what it did.',
  });
