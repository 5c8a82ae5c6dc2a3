import type { Engine } from '../../core/engine';
import { describeRequests } from '../../core/peers/requests';
import type { EngineEvent } from '../../core/store/events';
import { loadRecord } from '../../core/store/record';
import { type EventName, lastEvent } from '../../core/store/timeline';
import { describeTransfer } from '../../core/store/transfer';
import { shortId } from '../../core/text/format';
import { lines } from './layout';
import { problemText } from './problem';
import { arrivalText, partyOf, standing, waitingText } from './transfer';

const NEWSWORTHY: EventName[] = [
  'quarantined',
  'queued',
  'failed',
  'handedOff',
  'cancelled',
  'rejected',
  'verified',
  'read',
];

/** A reply to a request for review that leaves it open, which whoever waits for the verdict should hear of. */
export function withoutVerdictText(event: EngineEvent): string | undefined {
  const reply = event.type === 'transfer' && lastEvent(event.events, 'repliedWithoutVerdict');
  if (!reply) return undefined;
  return `${event.peer} replied without a verdict, so the review is still open. See \`waybill show ${shortId(reply.by)}\`.`;
}

function ofTransfer(engine: Engine, event: EngineEvent & { type: 'transfer' }) {
  const record = loadRecord(engine.store(), event.ref);
  const transfer = record && describeTransfer(engine.store(), record);
  const value = { ...event, transfer };
  if (!transfer) return { value, text: '' };
  const about = `${shortId(transfer.transferId)} ${partyOf(transfer)}`;
  if (event.events.some((entry) => entry.event === 'unpacked')) return { value, text: arrivalText(transfer) };
  if (event.events.some((entry) => NEWSWORTHY.includes(entry.event)))
    return { value, text: `${about}: ${standing(transfer)}` };
  if (transfer.request && transfer.noReply) return { value, text: `${about}: refused. ${transfer.noReply.message}` };
  const remark = withoutVerdictText(event);
  if (remark) return { value, text: remark };
  const job = event.events.find((entry) => entry.event === 'jobFinished');
  return {
    value,
    text:
      job && 'job' in job
        ? `${about}: its ${job.job} ${job.problem ? `failed. ${problemText(job.problem)}` : 'ran.'}`
        : '',
  };
}

function textOf(engine: Engine, event: EngineEvent): string {
  switch (event.type) {
    case 'paired':
      return `Paired with ${event.peer}: what it sends is now proven.`;
    case 'request':
      return lines(
        ...describeRequests(engine)
          .filter(({ name, node }) => name === event.name && node === event.node)
          .map(problemText),
      );
    case 'plain':
      return waitingText(event.added) || '';
    case 'problems':
      return lines(...event.problems.map(problemText)) || 'The problems have cleared.';
    default:
      return '';
  }
}

/** An event for `watch`: as JSON, with its transfer attached, and as text, which is empty if a person wouldn't care. */
export function narrate(engine: Engine, event: EngineEvent): { value: unknown; text: string } {
  try {
    return event.type === 'transfer' ? ofTransfer(engine, event) : { value: event, text: textOf(engine, event) };
  } catch {
    // The settings or the store can't be read just now, which the watcher reports as a problem.
    return { value: event, text: '' };
  }
}
