import { create } from 'zustand';
import type { Problem } from '../../core/system/errors';

/** The result of the person's last action. */
export type Notice = ({ tone: 'good' | 'warn'; text: string } | { tone: 'bad'; problem: Problem }) & {
  /** One thing to do about it, such as Undo. */
  action?: { label: string; run: () => unknown };
};

const GOOD_NEWS_MS = 4000;
/** How long good news offers its action. */
const OFFER_MS = 8000;

export const useNotice = create<{ notice?: Notice }>(() => ({}));
export const dismissNotice = () => useNotice.setState({ notice: undefined });

/** Good news leaves by itself. The rest stays until it is dismissed, or the person goes on to something else. */
export function tell(notice: Notice): void {
  useNotice.setState({ notice });
  if (notice.tone !== 'good') return;
  setTimeout(() => useNotice.getState().notice === notice && dismissNotice(), notice.action ? OFFER_MS : GOOD_NEWS_MS);
}

/** Runs the action that the notice offers, if it offers one. */
export function takeOffer(): void {
  const action = useNotice.getState().notice?.action;
  if (!action) return;
  dismissNotice();
  action.run();
}

/** A complaint about one action must not be read as the result of the next. */
export function dismissStaleNotices(): void {
  const moveOn = ({ type, target }: Event) => {
    const on = (selector: string) => target instanceof Element && target.closest(selector);
    if (useNotice.getState().notice?.action || on('.notice-bar')) return;
    if (type !== 'click' || on('button, input, select, article, [role=option]')) dismissNotice();
  };
  for (const type of ['click', 'submit', 'drop', 'paste']) window.addEventListener(type, moveOn, { capture: true });
}
