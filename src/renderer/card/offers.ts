import type { Reason } from '../../core/envelope/refusal';
import type { Transfer } from '../../core/store/transfer';

export type Action =
  | 'open'
  | 'markRead'
  | 'reveal'
  | 'hand'
  | 'reply'
  | 'forward'
  | 'telegram'
  | 'save'
  | 'copyNote'
  | 'copyId'
  | 'copyPath'
  | 'verify'
  | 'quarantine'
  | 'release'
  | 'tryNow'
  | 'retry'
  | 'cancel'
  | 'delete';

/** Buttons at the start and the end of the pane's row of actions, and the rest in its menu. */
type Offers = Record<'start' | 'end' | 'menu', Action[]>;

/** What this computer has. An action that needs something missing is not offered. */
export interface Means {
  telegram: boolean;
  codex: boolean;
  /** The IDs of today's peers. */
  peers: string[];
}

/** Refusals that turn on settings, peers or history. The same bytes would fail any other check again. */
const MAY_PASS_LATER: Reason[] = [
  'manual',
  'unknown-sender',
  'wrong-recipient',
  'untrusted-key',
  'too-large',
  'id-conflict',
];

const those = (...actions: (Action | false | null | undefined | '')[]) => actions.filter((action) => !!action);

export function offersFor(transfer: Transfer, { telegram, codex, peers }: Means): Offers {
  const { direction, state, sending, canResend, problem, refusal, note } = transfer;
  const isPeer = peers.some((id) => id === transfer.peerId);
  if (state === 'quarantined') {
    const mayPass = !!refusal && MAY_PASS_LATER.includes(refusal.reason);
    return { start: those(mayPass && 'release'), end: ['verify', 'delete'], menu: ['copyId'] };
  }
  if (direction === 'out') {
    // Nothing is wrong with a plain send that was handed off, so sending it again is not urged.
    const again = canResend && isPeer && 'retry';
    if (transfer.plain && state === 'handedOff')
      return { start: [], end: ['delete'], menu: those(again, note && 'copyNote', 'copyId') };
    return {
      start: those(again && (sending ? problem && 'tryNow' : again)),
      end: [sending ? 'cancel' : 'delete'],
      menu: those(note && 'copyNote', 'copyId'),
    };
  }
  const hasFiles = transfer.rootCount > 0;
  const markRead = state !== 'read' && 'markRead';
  const reply = isPeer && 'reply';
  const hand = codex && 'hand';
  // A review leaves room for its verdict's button, and changes for theirs.
  const start = transfer.thread
    ? those(hasFiles && 'open', hasFiles && hand)
    : transfer.base
      ? those('open', reply)
      : those(hasFiles ? 'open' : markRead, reply, hasFiles && 'save', hand);
  const rest = those(
    markRead,
    reply,
    hasFiles && 'save',
    hand,
    peers.length > 0 && 'forward',
    telegram && hasFiles && 'telegram',
    hasFiles && 'reveal',
    note && 'copyNote',
    'copyId',
    hasFiles && 'copyPath',
  );
  return { start, end: ['verify', 'quarantine', 'delete'], menu: rest.filter((action) => !start.includes(action)) };
}
