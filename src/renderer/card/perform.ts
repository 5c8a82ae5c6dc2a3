import type { TFunction } from 'i18next';
import type { DragEvent } from 'react';
import type { TreeRow } from '../../core/history/views';
import type { Transfer } from '../../core/store/transfer';
import { problemWords, refusalWords } from '../../locales/phrases';
import { makeWorkingCopy } from '../changes/apply';
import { showReplyBox } from '../compose/reply';
import { forgetUndo, tell } from '../state/notices';
import { act } from '../state/requests';
import { showTab, showTransfer, useSelection } from '../state/selection';
import type { MenuItem } from '../ui/Menu';
import type { Action } from './offers';
import { markOpened, markRead, markUnread } from './reading';
import { deleteTransfer } from './remove';
import { noticeOfBatch } from './words';

const thenSay = (text: string) => (done: unknown) => {
  if (done) tell({ tone: 'good', text });
};

export const copyText = (t: TFunction, text: string) => act('copyText', text).then(thenSay(t('done.copied')));
const copyPath = (t: TFunction, id: string, path?: string) =>
  act('copyPath', { id, path }).then(thenSay(t('done.copied')));

export async function open(t: TFunction, id: string, path?: string): Promise<void> {
  const { changed, revealed } = (await act('open', { id, path }))?.value ?? {};
  if (changed) tell({ tone: 'warn', text: t('done.changed') });
  else if (revealed) tell({ tone: 'good', text: t('done.revealed') });
}

async function verify(t: TFunction, { ref: id, peer, state, plain }: Transfer) {
  const checked = (await act('verify', { id }))?.value;
  if (!checked) return;
  const { ok, reason, detail = '', changed = [] } = checked;
  // Being held by hand is the last thing that is checked, so all else has passed.
  if (ok || reason === 'manual')
    tell({
      tone: 'good',
      text: t(plain ? 'plain.unchanged' : state === 'quarantined' ? 'done.releasable' : 'done.verified'),
    });
  else if (changed.length > 0)
    tell({ tone: 'warn', text: t('done.edited', { count: changed.length, path: changed[0] }) });
  else if (reason) tell({ tone: 'warn', text: refusalWords(t, { ...checked, reason, detail }, peer).lead });
}

/** Keeps a transfer in the pane as it moves to another part of the store, unless the person has moved on. */
function keepShowing(ref: string, moved: Transfer) {
  if (useSelection.getState().refs.has(ref)) void showTransfer(moved.ref);
}

async function release(t: TFunction, id: string) {
  const outcome = await window.waybill.request('release', { id });
  if ('value' in outcome) {
    forgetUndo(`quarantine ${id}`);
    keepShowing(id, outcome.value);
  } else tell({ tone: 'warn', text: t('done.stillRefused', { why: problemWords(t, outcome.problem).message }) });
}

async function postToTelegram(t: TFunction, id: string) {
  const result = (await act('forward', { id }))?.value;
  if (!result) return;
  const { chat, posted, skipped } = result;
  const left = skipped.slice(0, 3).map(({ path, why }) => t(`done.skipped.${why}`, { path }));
  const text = [t('done.forwarded', { count: posted.length, chat }), ...left].join(' ');
  tell({ tone: skipped.length > 0 ? 'warn' : 'good', text });
}

/** Whether there is anything to act on. If not, it says so. */
function hasReceived(t: TFunction, refs: string[]): boolean {
  if (refs.length === 0) tell({ tone: 'warn', text: t('done.noneReceived') });
  return refs.length > 0;
}

export async function save(t: TFunction, refs: string[]): Promise<void> {
  const saved = hasReceived(t, refs) ? (await act('saveTo', refs))?.value : undefined;
  if (!saved) return;
  const { dir, done, failed, problem } = saved;
  tell(problem && done === 0 ? { tone: 'bad', problem } : noticeOfBatch(t, t('done.saved', { dir }), failed, problem));
}

export async function forward(t: TFunction, refs: string[]): Promise<void> {
  if (hasReceived(t, refs) && (await act('draftForward', refs))) await markRead(refs);
}

/** A transfer that leaves its conversation for quarantine is out of sight at once, so the way back is offered. */
async function quarantine(t: TFunction, id: string) {
  const moved = (await act('quarantine', { id }))?.value;
  if (!moved) return;
  keepShowing(id, moved);
  tell({
    tone: 'good',
    text: t('done.quarantined'),
    action: `quarantine ${moved.ref}`,
    undo: () => release(t, moved.ref),
  });
}

/** Does what a button says, and tells the person whatever the card itself won't show. */
export function perform(t: TFunction, action: Action, transfer: Transfer): unknown {
  const id = transfer.ref;
  const reading = (work: () => unknown) => () => Promise.all([work(), markOpened(transfer)]);
  const actions: Record<Action, () => unknown> = {
    open: () => open(t, id),
    markRead: () => markRead([id]),
    markUnread: () => markUnread([id]),
    reveal: reading(() => act('reveal', { id })),
    hand: reading(() => showTab(id, 'codex')),
    reply: reading(showReplyBox),
    forward: () => forward(t, [id]),
    telegram: reading(() => postToTelegram(t, id)),
    save: () => save(t, [id]),
    copyNote: reading(() => copyText(t, transfer.note ?? '')),
    copyId: () => copyText(t, transfer.transferId),
    copyPath: () => copyPath(t, id),
    verify: () => verify(t, transfer),
    quarantine: () => quarantine(t, id),
    release: () => release(t, id),
    tryNow: () => act('resend', { id }),
    retry: () => act('resend', { id }),
    sendAgain: () => act('draftAgain', { id }),
    makeCopy: () => makeWorkingCopy(t, id),
    cancel: () => act('cancel', { id }),
    delete: () => deleteTransfer(t, transfer),
  };
  return actions[action]();
}

/** What can be done with one file. Unless it `isHere`, only the manifest's word for it is left. */
export function fileActions(t: TFunction, id: string, { path, sha256 }: TreeRow, isHere: boolean): MenuItem[] {
  const copyHash = sha256 ? [{ label: t('action.copyHash'), run: () => copyText(t, sha256) }] : [];
  if (!isHere) return copyHash;
  return [
    { label: t('viewer.openOutside'), run: () => open(t, id, path) },
    { label: t('action.reveal'), run: () => act('reveal', { id, path }) },
    { label: t('action.copyPath'), run: () => copyPath(t, id, path) },
    ...copyHash,
  ];
}

/** Lets an element be dragged out of the window as the file that it stands for. */
export const draggingOut = (id: string, path: string) => ({
  draggable: true,
  onDragStart(event: DragEvent) {
    event.preventDefault();
    void act('dragOut', { id, path });
  },
});
