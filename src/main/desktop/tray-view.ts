import type { TFunction } from 'i18next';
import { peerWords, problemWords, standingWords, titleOf } from '../../locales/phrases';
import type { Status } from '../status/status';

export type TrayState = 'idle' | 'busy' | 'unread' | 'problem';

const LABEL_LENGTH = 48;

function menuLabel(text: string): string {
  const characters = Array.from(text);
  const cut = characters.length > LABEL_LENGTH ? `${characters.slice(0, LABEL_LENGTH - 1).join('')}…` : text;
  // A lone ampersand would mark a shortcut.
  return cut.replaceAll('&', '&&');
}

const waitingIn = ({ counts, requests, plain }: Status) => counts.unread + requests.length + plain.length;

function stateOf(status: Status): TrayState {
  const { work, problems, approvals } = status;
  if (approvals.length > 0) return 'problem';
  if (work.length > 0) return 'busy';
  if (problems.length > 0) return 'problem';
  return waitingIn(status) > 0 ? 'unread' : 'idle';
}

/** Everything that the tray shows, as data, so that it is redrawn only when some of it changes. */
export function trayView(t: TFunction, status: Status) {
  const [peer] = status.peers;
  const problem = status.wait ?? status.problems[0];
  const state = stateOf(status);
  return {
    state,
    tooltip: `Waybill · ${t(`tray.state.${state}`, { count: waitingIn(status) })}`,
    peer: peer ? `${peer.name} ${peerWords(t, peer)}` : t('tray.noPeer'),
    problem: problem && menuLabel(problemWords(t, problem).message),
    approvals: status.approvals,
    recent: status.recent.map((transfer) => ({
      id: transfer.transferId,
      label: `${transfer.direction === 'in' ? '↓' : '↑'} ${menuLabel(titleOf(t, transfer))} · ${standingWords(t, transfer)}`,
    })),
    canSend: !!peer,
    dropTarget: status.setup?.settings.dropTarget,
  };
}
