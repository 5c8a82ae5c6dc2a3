import type { TFunction } from 'i18next';
import type { Transfer } from '../../core/store/transfer';
import { problemWords, refusalWords } from '../../locales/phrases';
import { replyTo } from '../compose/start';
import { setConversationOpen } from '../state/conversations';
import { tell } from '../state/notices';
import { act } from '../state/requests';
import { useStatus } from '../state/status';
import { openSheet } from '../state/view';
import type { Action } from './offers';

export async function open(t: TFunction, id: string, path?: string): Promise<void> {
  const { changed, revealed } = (await act('open', { id, path }))?.value ?? {};
  if (changed) tell({ tone: 'warn', text: t('done.changed') });
  else if (revealed) tell({ tone: 'good', text: t('done.revealed') });
}

async function verify(t: TFunction, { ref: id, peer, state }: Transfer) {
  const checked = (await act('verify', { id }))?.value;
  if (!checked) return;
  const { ok, reason, detail = '', changed = [] } = checked;
  if (ok) tell({ tone: 'good', text: t(state === 'quarantined' ? 'done.releasable' : 'done.verified') });
  else if (changed.length > 0)
    tell({ tone: 'warn', text: t('done.edited', { count: changed.length, path: changed[0] }) });
  else if (reason) tell({ tone: 'warn', text: refusalWords(t, { ...checked, reason, detail }, peer).lead });
}

async function release(t: TFunction, id: string) {
  const outcome = await window.waybill.request('release', { id });
  if ('value' in outcome) return;
  tell({ tone: 'warn', text: t('done.stillRefused', { why: problemWords(t, outcome.problem).message }) });
}

async function save(t: TFunction, id: string) {
  const saved = (await act('saveTo', { id }))?.value;
  if (saved) tell({ tone: 'good', text: t('done.saved', { dir: saved.dir }) });
}

async function forward(t: TFunction, id: string) {
  const result = (await act('forward', { id }))?.value;
  if (!result) return;
  const { chat, posted, skipped } = result;
  const left = skipped.slice(0, 3).map(({ path, why }) => t(`done.skipped.${why}`, { path }));
  const text = [t('done.forwarded', { count: posted.length, chat }), ...left].join(' ');
  tell({ tone: skipped.length > 0 ? 'warn' : 'good', text });
}

/** Does what a card's button says, and tells the person whatever the card itself won't show. */
export function perform(t: TFunction, action: Action, transfer: Transfer): unknown {
  const id = transfer.ref;
  const thenSay = (text: string) => (done: unknown) => done && tell({ tone: 'good', text });
  const actions: Record<Action, () => unknown> = {
    open: () => open(t, id),
    markRead: () => act('read', { id }),
    reveal: () => act('reveal', { id }),
    hand: () => setConversationOpen(transfer.transferId, true),
    reply: () => replyTo(transfer),
    forward: () => forward(t, id),
    save: () => save(t, id),
    copyId: () => act('copy', { id, what: 'id' }).then(thenSay(t('done.copied'))),
    copyPath: () => act('copy', { id, what: 'path' }).then(thenSay(t('done.copied'))),
    verify: () => verify(t, transfer),
    quarantine: () => act('quarantine', { id }),
    release: () => release(t, id),
    tryNow: () => act('resend', { id }),
    retry: () => act('resend', { id }),
    cancel: () => act('cancel', { id }),
    // The trial leaves nothing in the trash.
    delete: () => act('delete', { id }).then(useStatus.getState().trial ? undefined : thenSay(t('done.deleted'))),
    details: () => openSheet({ kind: 'details', id }),
  };
  return actions[action]();
}
