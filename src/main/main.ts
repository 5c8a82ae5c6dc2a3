import path from 'node:path';
import { app, BrowserWindow, powerMonitor } from 'electron';

import { announceApprovals } from './desktop/approvals';
import { handOver, pathsFrom, pathsOpened } from './desktop/open-with';
import { keepLoginItemSet, startedAtLogin } from './desktop/login';
import { keepMenuBarDrawn } from './desktop/menu-bar';
import { notifyOfNews } from './desktop/notifications';
import { whyNoDropTarget } from './desktop/session';
import { keepTrayDrawn } from './desktop/tray';
import { closeDrafts, drop, followDrafts } from './drafts/compose';
import { serveRequests } from './ipc/serve';
import { dropLateListings } from './ipc/shares';
import { configDir, log } from './places';
import { followEngine } from './status/follow';
import { removeTrial } from './trial';
import { keepDraftPanelDrawn } from './windows/draft-panel';
import { keepDropTargetDrawn } from './windows/drop-target';
import { keepInboxDrawn, showInbox } from './windows/inbox';
import { declareOrigin, serveOrigin } from './windows/origin';
import { rescan, startWorker, stopWorker } from './worker/owner';

const OPEN_WITH_MS = 500;

const removeScratch = () => removeTrial().catch(() => undefined);

async function start() {
  await app.whenReady();
  await removeScratch();
  keepMenuBarDrawn();
  serveOrigin();
  serveRequests();
  followEngine();
  followDrafts();
  dropLateListings();
  notifyOfNews();
  announceApprovals();
  keepTrayDrawn();
  keepInboxDrawn();
  keepDraftPanelDrawn();
  keepLoginItemSet();
  if (!whyNoDropTarget()) keepDropTargetDrawn();
  // The owner logs a failure, and `doctor` explains it.
  startWorker().catch(() => undefined);
  powerMonitor.on('resume', () => void rescan());
}

let quitting: Promise<void> | undefined;

async function quit() {
  // From here on, "Open with" starts a new app rather than hand its files to this one.
  app.releaseSingleInstanceLock();
  for (const window of BrowserWindow.getAllWindows()) window.hide();
  await closeDrafts()
    .then(stopWorker)
    .then(removeScratch)
    .finally(() => app.exit());
}

function run() {
  // No page uses the network, so Chromium's service for it need not cost a process.
  app.commandLine.appendSwitch('enable-features', 'NetworkServiceInProcess2');
  // Nor may a peer's web page have a host looked up, which no content security policy prevents.
  app.commandLine.appendSwitch('host-resolver-rules', 'MAP * ~NOTFOUND');
  declareOrigin();
  app.setAppUserModelId('app.waybill');
  const started = start();

  // One "Open with" is one transfer, though macOS reports its files singly and Explorer starts the app for each.
  const opened: string[] = [];
  const sendOpened = setTimeout(() => opened.length > 0 && void drop(opened.splice(0), 'window'), OPEN_WITH_MS);
  const launchedWith = async (files: string[]) => {
    await started;
    showInbox();
    opened.push(...files);
    sendOpened.refresh();
  };
  void started.then(() =>
    startedAtLogin() && pathsOpened.length === 0 ? app.dock?.hide() : launchedWith(pathsOpened),
  );
  app.on('second-instance', (_event, _argv, _cwd, launch) => void launchedWith(pathsFrom(launch)));
  app.on('open-file', (event, file) => {
    event.preventDefault();
    void launchedWith([file]);
  });
  app.on('activate', () => void launchedWith([]));

  // Listening is what keeps the app in the tray.
  app.on('window-all-closed', () => undefined);
  // Electron's own quit waits for the last window to close, and so never ends if one opens meanwhile.
  app.on('before-quit', (event) => {
    event.preventDefault();
    quitting ??= quit();
  });
  process.on('unhandledRejection', (error) => log(`The app failed: ${String(error)}`));
}

// The lock is kept in `userData`, so each home gets an instance of its own.
if (process.env.WAYBILL_HOME) app.setPath('userData', path.join(configDir, 'app'));
if (app.requestSingleInstanceLock(handOver(pathsOpened))) run();
else app.quit();
