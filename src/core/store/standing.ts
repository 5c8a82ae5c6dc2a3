import * as z from 'zod';
import type { Reason } from '../system/reasons';
import { isRunOpen } from './state';

/* How a transfer stands and what can be done with it. Every surface words these, and none works them out again. */

/** Finer than its state: one word for each thing that a person would be told. */
export const Standing = z.enum([
  'quarantined',
  'damaged',
  'unread',
  'unreadPlain',
  'read',
  'sending',
  'queued',
  'failed',
  'handedOff',
  'handedOffPlain',
  'cancelled',
  'cancelledMayArrive',
  'rejected',
  'noReply',
  'verifiedThere',
  'readThere',
]);
export type Standing = z.infer<typeof Standing>;

/** Each is named for the operation that does it. `send` sends its files on. */
export const Action = z.enum([
  'read',
  'reply',
  'save',
  'send',
  'hand',
  'forward',
  'verify',
  'quarantine',
  'release',
  'resend',
  'cancel',
  'delete',
]);
export type Action = z.infer<typeof Action>;

/** What these decisions rest on. A `Transfer` has the first part. */
export interface Facts {
  direction: 'in' | 'out';
  state: string;
  rootCount: number;
  plain?: boolean;
  sending?: boolean;
  mayArrive?: boolean;
  canResend?: boolean;
  problem?: { code: string };
  refusal?: { reason: Reason };
  noReply?: object;
  run?: { state: string };
  /** The other side is still a peer, and runs Waybill. */
  canBeAnswered: boolean;
  isPeer: boolean;
  /** Its envelope is still stored. */
  hasBytes: boolean;
}

export function standingOf({ direction, state, plain, sending, mayArrive, problem, noReply }: Facts): Standing {
  if (state === 'quarantined') return 'quarantined';
  if (problem?.code === 'record-damaged' || (direction === 'in' && problem)) return 'damaged';
  if (direction === 'in') return state === 'read' ? 'read' : plain ? 'unreadPlain' : 'unread';
  if (sending) return problem ? 'queued' : 'sending';
  if (state === 'rejected') return 'rejected';
  if (state === 'cancelled') return mayArrive ? 'cancelledMayArrive' : 'cancelled';
  if (state === 'handedOff') return plain ? 'handedOffPlain' : 'handedOff';
  if (state !== 'verified' && state !== 'read') return 'failed';
  if (noReply) return 'noReply';
  return state === 'read' ? 'readThere' : 'verifiedThere';
}

/** Refusals that depend on settings, peers or history. The same bytes would fail any other check again. */
const MAY_PASS_LATER: Reason[] = [
  'manual',
  'unknown-sender',
  'wrong-recipient',
  'untrusted-key',
  'too-large',
  'id-conflict',
];

const isStored = ({ state }: Facts) => state !== 'quarantined';
const isReceived = (facts: Facts) => facts.direction === 'in' && isStored(facts);
const hasFiles = (facts: Facts) => isStored(facts) && facts.rootCount > 0 && facts.hasBytes;

const IS_OFFERED: Record<Action, (facts: Facts) => boolean> = {
  read: (facts) => isReceived(facts) && facts.state !== 'read',
  reply: (facts) => isStored(facts) && facts.canBeAnswered,
  save: hasFiles,
  send: (facts) => hasFiles(facts) || (isStored(facts) && facts.rootCount === 0),
  hand: isReceived,
  forward: (facts) => isReceived(facts) && hasFiles(facts),
  verify: ({ direction }) => direction === 'in',
  quarantine: isReceived,
  release: ({ refusal }) => !!refusal && MAY_PASS_LATER.includes(refusal.reason),
  // While the first attempt is under way there is nothing to try again.
  resend: ({ canResend, isPeer, sending, problem }) => !!canResend && isPeer && !(sending && !problem),
  cancel: ({ sending, run }) => !!sending || isRunOpen(run),
  delete: ({ sending }) => !sending,
};

/** Whether this computer has Codex or a Telegram chat is no fact of a transfer, and is left to the surface. */
export const actionsOf = (facts: Facts) => Action.options.filter((action) => IS_OFFERED[action](facts));
