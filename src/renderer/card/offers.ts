import type { Transfer } from '../../core/store/transfer';

export type Action =
  | 'open'
  | 'markRead'
  | 'markUnread'
  | 'reveal'
  | 'hand'
  | 'reply'
  | 'forward'
  | 'sendAgain'
  | 'telegram'
  | 'save'
  | 'makeCopy'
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

/** Buttons at the start and the end of a row of actions, and the rest in a menu. */
export type Offers = Record<'start' | 'end' | 'menu', Action[]>;

/** What this computer has. An action that needs something missing is not offered. */
export interface Means {
  telegram: boolean;
  codex: boolean;
  hasPeers: boolean;
}

/** The engine says what a transfer allows. These are the window's controls for that, in the order of its menu. */
function controlsFor(transfer: Transfer, { telegram, codex, hasPeers }: Means): Action[] {
  const { direction, standing, sending, rootCount, payloadDir, note, base, project, identity } = transfer;
  const allows = (action: Transfer['actions'][number]) => transfer.actions.includes(action);
  const isUnpacked = !!payloadDir && rootCount > 0;
  const offered: Record<Action, boolean> = {
    release: allows('release'),
    tryNow: allows('resend') && !!sending,
    retry: allows('resend') && !sending,
    open: isUnpacked,
    markRead: allows('read'),
    markUnread: !!payloadDir && !allows('read'),
    reply: allows('reply'),
    save: allows('save'),
    makeCopy: !!project && !!payloadDir && identity === 'proven',
    hand: allows('hand') && codex,
    forward: allows('send') && direction === 'in' && hasPeers,
    // Changes are sent again from their working copy, and what can be retried needs no second transfer.
    sendAgain: allows('send') && direction === 'out' && hasPeers && !base && !sending && !allows('resend'),
    telegram: allows('forward') && telegram,
    reveal: isUnpacked,
    copyNote: !!note && standing !== 'quarantined',
    copyId: true,
    copyPath: isUnpacked,
    verify: allows('verify'),
    quarantine: allows('quarantine'),
    // A run has its own Stop.
    cancel: allows('cancel') && !!sending,
    delete: allows('delete'),
  };
  return (Object.keys(offered) as Action[]).filter((action) => offered[action]);
}

/** Which actions deserve a button of their own. A review leaves room for its verdict's, and changes for theirs. */
function leadingActions({ direction, standing, rootCount, thread, base, project }: Transfer): Action[] {
  // Nothing is wrong with a plain send that was handed off, so sending it again is not urged.
  if (standing === 'handedOffPlain') return [];
  if (standing === 'quarantined') return ['release'];
  if (direction === 'out') return rootCount > 0 ? ['tryNow', 'retry', 'reply', 'sendAgain'] : ['tryNow', 'retry'];
  if (rootCount === 0) return thread ? [] : ['markRead', 'hand'];
  if (thread) return ['open', 'hand'];
  return base || project?.isProject ? ['open', 'reply'] : ['open', 'reply', 'save', 'hand'];
}

const AT_THE_END: Action[] = ['verify', 'quarantine', 'cancel', 'delete'];
/** Among other cards there is a reply box below, and less room. */
const IN_A_CONVERSATION: Action[] = ['tryNow', 'retry', 'open', 'verify', 'quarantine', 'cancel'];

export function offersFor(transfer: Transfer, means: Means, place: 'alone' | 'conversation' = 'alone'): Offers {
  const all = controlsFor(transfer, means);
  // What was asked for is wanted somewhere, so saving it is not left to the menu.
  const fits = (action: Action) =>
    place === 'alone' || IN_A_CONVERSATION.includes(action) || (action === 'save' && !!transfer.answer);
  const start = all.filter((action) => leadingActions(transfer).includes(action) && fits(action));
  const end = all.filter((action) => AT_THE_END.includes(action) && fits(action));
  return { start, end, menu: all.filter((action) => !start.includes(action) && !end.includes(action)) };
}
