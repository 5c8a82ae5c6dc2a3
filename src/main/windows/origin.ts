import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { Readable } from 'node:stream';
import {
  app,
  BrowserWindow,
  type BrowserWindowConstructorOptions,
  type ContextMenuParams,
  Menu,
  nativeTheme,
  protocol,
  session,
} from 'electron';
import fs from 'original-fs';
import type { Input } from '../../core/api';
import { hasCode } from '../../core/system/errors';
import { builtFile } from '../places';
import { wording } from '../status/language';
import { call } from '../worker/owner';

export const ORIGIN = 'waybill://app';
export type Page = 'inbox' | 'drop-target' | 'drafts' | 'toast';

const OWN_FILES_ONLY =
  "default-src 'none'; style-src 'self'; font-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'";

/** Any host but `app` is the viewer: another origin in another process, which is handed what it draws and can reach nothing. */
const SITES = {
  pages: `${OWN_FILES_ONLY}; script-src 'self'; img-src 'self'; frame-src waybill:; frame-ancestors 'none'`,
  viewer: `${OWN_FILES_ONLY}; script-src 'self' 'wasm-unsafe-eval'; img-src blob:; media-src blob:; frame-src 'self'`,
};
/** The viewer's frame for a peer's web page, which has its own styles and what it is handed, and nothing else. */
const WEB_PAGE = `default-src 'none'; style-src 'self' 'unsafe-inline'; img-src blob: data:; font-src data:; base-uri 'none'; form-action 'none'; sandbox allow-same-origin`;
const TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript',
  '.css': 'text/css',
  '.woff2': 'font/woff2',
  '.png': 'image/png',
  '.wasm': 'application/wasm',
};

/** Electron has no menu of its own for a field or for selected text. */
function showTextMenu({ isEditable, selectionText, editFlags, frame }: ContextMenuParams) {
  if (!isEditable && !selectionText) return;
  const can = { cut: editFlags.canCut, copy: editFlags.canCopy, paste: editFlags.canPaste, selectAll: true };
  const roles = isEditable ? (['cut', 'copy', 'paste', 'selectAll'] as const) : (['copy'] as const);
  const items = roles.map((role) => ({ role, label: wording()(`action.${role}`), enabled: can[role] }));
  Menu.buildFromTemplate(items).popup({ frame: frame ?? undefined });
}

/** Must run before the app is ready. */
export function declareOrigin(): void {
  const privileges = { standard: true, secure: true, supportFetchAPI: true };
  protocol.registerSchemesAsPrivileged([{ scheme: 'waybill', privileges }]);
  app.on('web-contents-created', (_event, contents) => {
    contents.on('will-navigate', (event) => event.preventDefault());
    contents.on('context-menu', (_event, at) => showTextMenu(at));
    contents.setWindowOpenHandler(() => ({ action: 'deny' }));
  });
}

export function serveOrigin(): void {
  session.defaultSession.setPermissionRequestHandler((_contents, _permission, grant) => grant(false));
  session.defaultSession.setPermissionCheckHandler(() => false);
  // The spell checker would fetch dictionaries from the internet.
  session.defaultSession.setSpellCheckerLanguages([]);
  protocol.handle('waybill', ({ url }) =>
    respond(new URL(url)).catch(
      (error: unknown) => new Response(null, { status: hasCode(error, 'no-envelope') ? 410 : 404 }),
    ),
  );
}

/** A file of a stored transfer, received or sent. The window checks what it got against the manifest before drawing it. */
async function fileResponse(which: Input<'openFile'>): Promise<Response> {
  const { file, changed } = await call('openFile', which);
  return new Response(Readable.toWeb(fs.createReadStream(file, { highWaterMark: 2 ** 20 })) as ReadableStream, {
    headers: {
      'Content-Type': 'application/octet-stream',
      'X-Content-Type-Options': 'nosniff',
      'Cache-Control': 'no-store',
      'Unpacked-File-Changed': String(changed),
    },
  });
}

async function respond({ host, pathname, searchParams }: URL): Promise<Response> {
  const site = host === 'app' ? 'pages' : 'viewer';
  if (site === 'pages' && pathname === '/file') {
    return fileResponse({ id: searchParams.get('id') ?? '', path: searchParams.get('path') ?? '' });
  }
  const name = path.basename(pathname);
  const policy = site === 'viewer' && name === 'page.html' ? WEB_PAGE : SITES[site];
  return new Response(await readFile(builtFile(site, name)), {
    headers: { 'Content-Type': TYPES[path.extname(name)] ?? 'text/plain', 'Content-Security-Policy': policy },
  });
}

/** A sandboxed window on one of our pages. Its colour is the page's, so it can show before that has loaded. */
export function openPage(page: Page, options: BrowserWindowConstructorOptions, words: Record<string, string> = {}) {
  const window = new BrowserWindow({
    backgroundColor: nativeTheme.shouldUseDarkColors ? '#181816' : '#f5f4f0',
    webPreferences: { preload: builtFile('preload.cjs'), sandbox: true, contextIsolation: true, spellcheck: false },
    ...options,
  });
  window.webContents.on('render-process-gone', (_event, { reason }) => {
    if (reason !== 'clean-exit' && reason !== 'launch-failed' && !window.isDestroyed()) window.reload();
  });
  // Loading is cut short if the window is closed first.
  window.loadURL(`${ORIGIN}/${page}.html?${new URLSearchParams(words).toString()}`).catch(() => undefined);
  return window;
}

/** A small window that stays above the others and out of the taskbar. */
export function openFloating(page: Page, bounds: Electron.Rectangle, words: Record<string, string>) {
  const floating = { frame: false, resizable: false, maximizable: false, alwaysOnTop: true, skipTaskbar: true };
  const window = openPage(page, { ...bounds, ...floating, show: false }, words);
  window.webContents.once('did-finish-load', () => window.showInactive());
  return window;
}
