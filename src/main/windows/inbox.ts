import { app, type BrowserWindow, screen } from 'electron';
import * as z from 'zod';
import type { EngineEvent } from '../../core/store/events';
import type { glanceAt } from '../../locales/drafts';
import { builtFile, remembered } from '../places';
import { refreshPresence, refreshSetup } from '../status/follow';
import { changesIn, drawFrom, type Status, status } from '../status/status';
import { overallProgress } from '../status/work';
import { onWorkerEvent } from '../worker/owner';
import { onScreen, whenPlaced } from './bounds';
import { openPage } from './origin';

/** Where the tray, a notification or a picker takes the window. */
export type Route =
  { to: 'inbox' | 'settings' } | { to: 'card'; id: string; quarantined?: boolean } | { to: 'draft'; id: string };

/** What main tells a page unasked. */
export type Push =
  { status: Partial<Status> } | { route: Route } | { codex: CodexEvent } | { glance: ReturnType<typeof glanceAt> };
export type CodexEvent = Extract<EngineEvent, { type: 'codex' }>;

/** How often presence is asked for while the window is open, and a problem on screen, so that it clears by itself. */
const REFRESH_MS = 2000;
const FIRST_SIZE = { width: 1200, height: 780 };

const Bounds = z.object({ x: z.int(), y: z.int(), width: z.int().positive(), height: z.int().positive() });
const place = remembered('window', z.object({ bounds: Bounds, maximized: z.boolean() }));

let window: BrowserWindow | undefined;
/** Set until the page connects. It is told nothing meanwhile: a change means nothing without the whole status. */
let loading: { route?: Route } | undefined;

export const inboxWindow = () => window;

let hidden: (() => void) | undefined;

/** `listener` is called whenever the window is minimised or closed. */
export const onInboxHidden = (listener: () => void) => void (hidden = listener);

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

function centred() {
  const { x, y, width, height } = screen.getPrimaryDisplay().workArea;
  const margin = (room: number) => Math.round(room / 2);
  return { ...FIRST_SIZE, x: x + margin(width - FIRST_SIZE.width), y: y + margin(height - FIRST_SIZE.height) };
}

// Closing destroys the window, which frees its process. The engine holds all that is needed to draw it again.
function open() {
  const { bounds = centred(), maximized } = place.read() ?? {};
  const size = { ...onScreen(bounds), minWidth: 380, minHeight: 420 };
  const opened = openPage('inbox', { ...size, title: 'Waybill', icon: builtFile('icons', 'app.png') });
  if (maximized) opened.maximize();
  whenPlaced(opened, () => place.write({ bounds: opened.getNormalBounds(), maximized: opened.isMaximized() }));
  const refresh = setInterval(
    () => (status.getState().problems.length > 0 ? refreshSetup() : refreshPresence()),
    REFRESH_MS,
  );

  opened.webContents.on('did-navigate', () => (loading ??= {}));
  opened.on('focus', refreshSetup);
  opened.on('minimize', () => hidden?.());
  // A window that has begun to close must no longer be shown or drawn on, and another may open before it is gone.
  opened.on('close', () => (window = undefined));
  opened.on('closed', () => {
    clearInterval(refresh);
    if (window && window !== opened) return;
    window = undefined;
    hidden?.();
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
