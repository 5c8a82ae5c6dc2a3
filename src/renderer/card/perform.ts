import type { TFunction } from 'i18next';
import type { DragEvent } from 'react';
import type { TreeRow } from '../../core/history/views';
import type { Transfer } from '../../core/store/transfer';
import type { Problem } from '../../core/system/errors';
import { problemWords, refusalWords } from '../../locales/phrases';
import { type Notice, tell } from '../state/notices';
import { act } from '../state/requests';
import { NOTHING_SELECTED, rowAt, select, showTab, showTransfer, useSelection } from '../state/selection';
import type { MenuItem } from '../ui/Menu';
import type { Action } from './offers';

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
function keepShowing(ref: string, moved?: Transfer) {
  if (moved && useSelection.getState().refs.has(ref)) select(moved);
}

async function release(t: TFunction, id: string) {
  const outcome = await window.waybill.request('release', { id });
  if ('value' in outcome) keepShowing(id, outcome.value);
  else tell({ tone: 'warn', text: t('done.stillRefused', { why: problemWords(t, outcome.problem).message }) });
}

async function postToTelegram(t: TFunction, id: string) {
  const result = (await act('forward', { id }))?.value;
  if (!result) return;
  const { chat, posted, skipped } = result;
  const left = skipped.slice(0, 3).map(({ path, why }) => t(`done.skipped.${why}`, { path }));
  const text = [t('done.forwarded', { count: posted.length, chat }), ...left].join(' ');
  tell({ tone: skipped.length > 0 ? 'warn' : 'good', text });
}

export const isReceived = (ref: string) => ref.startsWith('inbox/');

export async function markRead(refs: string[]): Promise<void> {
  const problem = (await act('markRead', refs.filter(isReceived)))?.value.problem;
  if (problem) tell({ tone: 'bad', problem });
}

/** The person has turned to this transfer themselves, which is what its sender may be told. */
export const markOpened = ({ state, ref }: Transfer) => (state === 'unpacked' ? markRead([ref]) : undefined);

/** What was done to several transfers, and what could not be. */
function outcomeOf(t: TFunction, done: string, failed: number, problem?: Problem): Notice {
  if (!problem) return { tone: 'good', text: done };
  return {
    tone: 'warn',
    text: `${done} ${t('done.except', { count: failed, why: problemWords(t, problem).message })}`,
  };
}

export async function save(t: TFunction, refs: string[]): Promise<void> {
  const saved = (await act('saveTo', refs.filter(isReceived)))?.value;
  if (!saved) return;
  const { dir, done, failed, problem } = saved;
  tell(problem && done === 0 ? { tone: 'bad', problem } : outcomeOf(t, t('done.saved', { dir }), failed, problem));
}

export async function forward(refs: string[]): Promise<void> {
  if (await act('draftForward', refs.filter(isReceived))) await markRead(refs);
}

/** `cards` are those of the refs that were selected, and are selected again. */
async function undelete(refs: string[], cards: string[]) {
  const { restored = [], failed = [] } = (await act('undelete', { refs }))?.value ?? {};
  if (failed[0]) tell({ tone: 'bad', problem: failed[0].problem });
  const back = new Set(restored.map(({ ref }) => ref));
  const selected = cards.filter((ref) => back.has(ref));
  if (selected[0]) await showTransfer(selected[0]);
  if (selected.length > 1) useSelection.setState({ refs: new Set(selected) });
}

/** Deletes, and selects what takes the place of the first. That one stays unread: Waybill chose it. */
export async function remove(t: TFunction, refs: string[]): Promise<void> {
  const { anchor, cursor } = useSelection.getState();
  const { deleted = [], failed = [] } = (await act('delete', refs))?.value ?? {};
  const problem = failed[0]?.problem;
  if (deleted.length === 0) {
    if (problem) tell({ tone: 'bad', problem });
    return;
  }
  const undo = {
    label: t('common.undo'),
    run: () =>
      undelete(
        deleted.map(({ ref }) => ref),
        refs,
      ),
  };
  tell({ ...outcomeOf(t, t('done.deleted', { count: deleted.length }), failed.length, problem), action: undo });

  const next = await rowAt(Math.min(anchor, cursor?.index ?? 0));
  const selected = useSelection.getState().refs;
  if (!refs.some((ref) => selected.has(ref))) return;
  useSelection.setState(NOTHING_SELECTED);
  if (next) select(...next);
}

/** Does what a button says, and tells the person whatever the card itself won't show. */
export function perform(t: TFunction, action: Action, transfer: Transfer): unknown {
  const id = transfer.ref;
  const reading = (work: () => unknown) => () => Promise.all([work(), markOpened(transfer)]);
  const actions: Record<Action, () => unknown> = {
    open: () => open(t, id),
    markRead: () => markRead([id]),
    reveal: reading(() => act('reveal', { id })),
    hand: reading(() => showTab('codex')),
    reply: reading(() => act('draftReply', { id })),
    forward: () => forward([id]),
    telegram: reading(() => postToTelegram(t, id)),
    save: () => save(t, [id]),
    copyNote: reading(() => copyText(t, transfer.note ?? '')),
    copyId: () => copyText(t, transfer.transferId),
    copyPath: () => copyPath(t, id),
    verify: () => verify(t, transfer),
    quarantine: async () => keepShowing(id, (await act('quarantine', { id }))?.value),
    release: () => release(t, id),
    tryNow: () => act('resend', { id }),
    retry: () => act('resend', { id }),
    cancel: () => act('cancel', { id }),
    delete: () => remove(t, [id]),
  };
  return actions[action]();
}

/** What can be done with one file. Unless it `isHere`, only the manifest's word for it is left. */
export function fileActions(t: TFunction, id: string, { path, sha256 = '' }: TreeRow, isHere: boolean): MenuItem[] {
  const copyHash = { label: t('action.copyHash'), run: () => copyText(t, sha256) };
  if (!isHere) return [copyHash];
  return [
    { label: t('viewer.openOutside'), run: () => open(t, id, path) },
    { label: t('action.reveal'), run: () => act('reveal', { id, path }) },
    { label: t('action.copyPath'), run: () => copyPath(t, id, path) },
    copyHash,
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
