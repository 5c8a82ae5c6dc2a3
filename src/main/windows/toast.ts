import { type BrowserWindow, screen } from 'electron';
import type { Notice } from '../desktop/news';
import { status } from '../status/status';
import { showInbox } from './inbox';
import { openFloating } from './origin';

const SIZE = { width: 360, height: 76 };
const MARGIN = 16;
const SHOWN_MS = 8000;

let shown: { window: BrowserWindow; notice: Notice; timer?: NodeJS.Timeout } | undefined;
/** Those that stay up until they are clicked or withdrawn. Other news covers them only for its own time. */
const staying = new Set<Notice>();

/** Waybill's own notification, for systems that refuse to show one. */
export function showToast(notice: Notice, staysUp: boolean): void {
  closeToast();
  if (staysUp) staying.add(notice);
  const area = screen.getPrimaryDisplay().workArea;
  const bounds = { ...SIZE, x: area.x + area.width - SIZE.width - MARGIN, y: area.y + MARGIN };
  const words = { language: status.getState().language, title: notice.title, body: notice.body };
  const window = openFloating('toast', bounds, words);
  const timer = staysUp ? undefined : setTimeout(withdrawToast, SHOWN_MS, notice);
  // Its time counts from when it can be read.
  window.once('show', () => timer?.refresh());
  shown = { window, notice, timer };
}

export function withdrawToast(notice: Notice): void {
  staying.delete(notice);
  if (shown?.notice !== notice) return;
  closeToast();
  const [next] = staying;
  if (next) showToast(next, true);
}

export function followToast(): void {
  const notice = shown?.notice;
  showInbox(notice?.route);
  if (notice) withdrawToast(notice);
}

function closeToast() {
  clearTimeout(shown?.timer);
  if (shown?.window.isDestroyed() === false) shown.window.destroy();
  shown = undefined;
}
