import type { Transfer } from '../../core/store/transfer';
import { isOverdue } from '../../core/text/format';

export function durationText(seconds: number): string {
  if (seconds < 60) return `${Math.round(seconds)} s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** Where a transfer's run stands, if it has one. */
export function runText({ run, peer, direction }: Transfer): string | undefined {
  if (!run || run.state === 'none') return undefined;
  const where = direction === 'out' ? `on ${peer}` : 'here';
  if (isOverdue(run)) {
    return direction === 'out'
      ? `The run ${where} is past its time limit, and nothing more has been heard. Check that Waybill is running there.`
      : 'The run here was cut off. The app or `waybill watch` winds it up.';
  }
  if (run.stopping) return `The run ${where} has been asked to stop, and is not known to have yet.`;
  const seconds = (Date.now() - Date.parse(run.since)) / 1000;
  return {
    waiting: `The run ${where} is waiting to start.`,
    working: `The run ${where} is working${seconds >= 5 ? `, since ${durationText(seconds)} ago` : ''}.`,
    done: `The run ${where} is done.`,
    failed: `The run ${where} failed.`,
    stopped: `The run ${where} was stopped.`,
  }[run.state];
}
