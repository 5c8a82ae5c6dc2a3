import type { Transfer } from '../../core/store/transfer';

export type Action =
  | 'open'
  | 'markRead'
  | 'reveal'
  | 'hand'
  | 'reply'
  | 'forward'
  | 'save'
  | 'copyId'
  | 'copyPath'
  | 'verify'
  | 'quarantine'
  | 'release'
  | 'tryNow'
  | 'retry'
  | 'cancel'
  | 'delete'
  | 'details';

/** Buttons at the start and the end of a card's last row, and the rest in its menu. */
type Offers = Record<'start' | 'end' | 'menu', Action[]>;

const those = (...actions: (Action | false | undefined)[]) => actions.filter((action) => !!action);

export function offersFor(transfer: Transfer, telegram: boolean): Offers {
  const { direction, state, sending, canResend, problem } = transfer;
  const hasFiles = transfer.rootCount > 0;
  if (state === 'quarantined') {
    return { start: ['verify', 'release'], end: ['delete', 'details'], menu: ['copyId'] };
  }
  if (direction === 'out') {
    return {
      start: those(canResend && (sending ? !!problem && 'tryNow' : 'retry')),
      end: those(sending && 'cancel'),
      menu: those('details', 'copyId', !sending && 'delete'),
    };
  }
  const markRead = state !== 'read' && 'markRead';
  if (transfer.verdict && !hasFiles)
    return { start: those(markRead), end: ['details'], menu: ['reply', 'hand', 'copyId', 'delete'] };
  const rest = those(markRead, 'reply', 'save', telegram && 'forward', 'copyId', 'copyPath', 'delete');
  // A request for review leaves room for its verdict's button.
  if (transfer.thread && hasFiles)
    return { start: ['open', 'hand'], end: ['details'], menu: ['reveal', 'verify', 'quarantine', ...rest] };
  return {
    start: hasFiles ? ['open', 'reveal', 'hand'] : those(markRead, 'reply', 'hand'),
    end: ['verify', 'quarantine', 'details'],
    menu: hasFiles ? rest : ['copyId', 'delete'],
  };
}
