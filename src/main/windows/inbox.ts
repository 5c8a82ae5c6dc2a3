import { app, type BrowserWindow } from 'electron';
import type { EngineEvent } from '../../core/store/events';
import type { Problem } from '../../core/system/errors';
import type { DraftItem } from '../files/draft';
import { builtFile } from '../places';
import { refreshSetup } from '../status/follow';
import { changesIn, drawFrom, type Status, status } from '../status/status';
import { overallProgress } from '../status/work';
import { onWorkerEvent } from '../worker/owner';
import { openPage } from './origin';

/** Where the tray, a notification or a picker takes the window. */
export type Route =
  | { to: 'inbox' | 'settings' }
  | { to: 'card'; id: string; quarantined?: boolean }
  | { to: 'draft'; items: DraftItem[] }
  | { to: 'problem'; problem: Problem };

/** What main tells the window unasked. */
export type Push = { status: Partial<Status> } | { route: Route } | { codex: CodexEvent };
export type CodexEvent = Extract<EngineEvent, { type: 'codex' }>;

/** While a problem is on screen, it is checked for this often, so that it clears by itself. */
const REFRESH_MS = 3000;
const isAmiss = ({ problems, peers, recent }: Status) =>
  problems.length > 0 || peers.some((peer) => !peer.online) || recent.some((each) => each.sending && each.problem);

let window: BrowserWindow | undefined;
/** Set until the page connects. It is told nothing meanwhile: a change means nothing without the whole status. */
let loading: { route?: Route } | undefined;

export const inboxWindow = () => window;

function push(message: Push) {
  if (!loading && window?.webContents.isDestroyed() === false) window.webContents.send('push', message);
}

export function showInbox(route?: Route): void {
  if (!window) open();
  else if (window.isMinimized()) window.restore();
  else window.show();

  if (loading) loading.route = route ?? loading.route;
  else if (route) push({ route });
}

/** The page is listening: gives it everything that it missed. */
export function connectInbox(): void {
  const route = loading?.route;
  loading = undefined;
  push({ status: status.getState() });
  if (route) push({ route });
}

// Closing destroys the window, which frees its process. The engine holds all that is needed to draw it again.
function open() {
  const size = { width: 1200, height: 780, minWidth: 380, minHeight: 420 };
  const opened = openPage('inbox', { ...size, title: 'Waybill', icon: builtFile('icons', 'app.png') });
  const refresh = setInterval(() => isAmiss(status.getState()) && refreshSetup(), REFRESH_MS);

  opened.webContents.on('did-navigate', () => (loading ??= {}));
  opened.on('focus', refreshSetup);
  opened.on('closed', () => {
    clearInterval(refresh);
    window = undefined;
    app.dock?.hide();
  });
  void app.dock?.show();
  [window, loading] = [opened, {}];
}

export function keepInboxDrawn(): void {
  onWorkerEvent((event) => event.type === 'codex' && push({ codex: event }));
  status.subscribe((now, before) => push({ status: changesIn(now, before) }));
  drawFrom(
    ({ work }) => overallProgress(work),
    (share) => window?.setProgressBar(share),
  );
}
