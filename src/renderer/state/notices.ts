import { create } from 'zustand';
import type { Problem } from '../../core/system/errors';

/** The result of the person's last action. */
export type Notice = ({ tone: 'good' | 'warn'; text: string } | { tone: 'bad'; problem: Problem }) & {
  /** Takes the action back. */
  undo?: () => unknown;
  /** Names the action, if a button elsewhere takes it back too. */
  action?: string;
};

const GOOD_NEWS_MS = 4000;
/** How long good news offers its Undo. */
const OFFER_MS = 8000;
/** How long the key still undoes an action. The engine keeps a deleted transfer for a minute. */
const UNDO_MS = 55_000;

export const useNotice = create<{ notice?: Notice }>(() => ({}));
export const dismissNotice = () => useNotice.setState({ notice: undefined });

/** The actions that can be undone, oldest first. */
const undoable = new Set<Notice>();

/** Good news leaves by itself. The rest stays until it is dismissed, or the person goes on to something else. */
export function tell(notice: Notice): void {
  useNotice.setState({ notice });
  if (notice.undo) {
    undoable.add(notice);
    setTimeout(() => undoable.delete(notice), UNDO_MS);
  }
  if (notice.tone !== 'good') return;
  setTimeout(() => useNotice.getState().notice === notice && dismissNotice(), notice.undo ? OFFER_MS : GOOD_NEWS_MS);
}

let lastTurn: Promise<unknown> = Promise.resolve();

/** Runs `work` after all that was asked before it, so that quick deletes and undos happen in the order of their keys. */
export function inTurn<T>(work: () => T | Promise<T>): Promise<T> {
  const turn = lastTurn.then(work);
  lastTurn = turn.catch(() => undefined);
  return turn;
}

async function takeBack(notice: Notice | undefined) {
  if (!notice) return;
  undoable.delete(notice);
  if (useNotice.getState().notice === notice) dismissNotice();
  await notice.undo?.();
}

/** It has been taken back another way, and Ctrl+Z must not do that again. */
export function forgetUndo(action: string): void {
  for (const notice of undoable) if (notice.action === action) undoable.delete(notice);
  if (useNotice.getState().notice?.action === action) dismissNotice();
}

export const undoAction = (notice: Notice) => inTurn(() => takeBack(notice));

/** Each call goes one action further back. */
export const undoLastAction = () => inTurn(() => takeBack([...undoable].at(-1)));

/** A complaint about one action must not be read as the result of the next. */
export function dismissStaleNotices(): void {
  const moveOn = ({ type, target }: Event) => {
    const on = (selector: string) => target instanceof Element && target.closest(selector);
    if (useNotice.getState().notice?.undo || on('.notice-bar')) return;
    if (type !== 'click' || on('button, input, select, article, [role=option]')) dismissNotice();
  };
  for (const type of ['click', 'submit', 'drop', 'paste']) window.addEventListener(type, moveOn, { capture: true });
}
