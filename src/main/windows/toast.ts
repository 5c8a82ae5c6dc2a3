import { type BrowserWindow, screen } from 'electron';
import type { Notice } from '../desktop/news';
import { status } from '../status/status';
import { showInbox } from './inbox';
import { openFloating } from './origin';

const SIZE = { width: 360, height: 76 };
const MARGIN = 16;
const SHOWN_MS = 8000;

let shown: { window: BrowserWindow; notice: Notice; timer: NodeJS.Timeout } | undefined;

/** Waybill's own notification, for systems that refuse to show one. */
export function showToast(notice: Notice): void {
  closeToast();
  const area = screen.getPrimaryDisplay().workArea;
  const bounds = { ...SIZE, x: area.x + area.width - SIZE.width - MARGIN, y: area.y + MARGIN };
  const words = { language: status.getState().language, title: notice.title, body: notice.body };
  const window = openFloating('toast', bounds, words);
  const timer = setTimeout(closeToast, SHOWN_MS);
  // Its time counts from when it can be read.
  window.once('show', () => timer.refresh());
  shown = { window, notice, timer };
}

export function followToast(): void {
  showInbox(shown?.notice.route);
  closeToast();
}

function closeToast() {
  clearTimeout(shown?.timer);
  if (shown?.window.isDestroyed() === false) shown.window.destroy();
  shown = undefined;
}
