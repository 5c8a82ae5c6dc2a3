import { type BrowserWindow, screen } from 'electron';
import * as z from 'zod';
import { glanceAt } from '../../locales/drafts';
import { remembered } from '../places';
import { wording } from '../status/language';
import { drawFrom, type Status, status } from '../status/status';
import { onScreen, whenPlaced } from './bounds';
import { openFloating } from './origin';

const SIZE = { width: 88, height: 92 };
const MARGIN = 24;
const place = remembered('drop-target', z.object({ x: z.int(), y: z.int() }));

let window: BrowserWindow | undefined;

/** Where it is, or would be: where it was left, or the corner nearest the tray. */
export function dropTargetBounds(): Electron.Rectangle {
  if (window?.isDestroyed() === false) return window.getBounds();
  const area = screen.getPrimaryDisplay().workArea;
  const corner = {
    x: area.x + area.width - SIZE.width - MARGIN,
    y: process.platform === 'darwin' ? area.y : area.y + area.height - SIZE.height - MARGIN,
  };
  return onScreen({ ...SIZE, ...(place.read() ?? corner) });
}

const glanceOf = ({ drafts }: Status) => glanceAt(wording(), drafts);

function showGlance() {
  if (window?.isDestroyed() === false) window.webContents.send('push', { glance: glanceOf(status.getState()) });
}

/** Only macOS lets files be dropped on a tray icon; elsewhere this small window stands in for it. */
export function keepDropTargetDrawn(): void {
  drawFrom(
    ({ setup, peers, language }) => ({ peer: setup?.settings.dropTarget ? peers[0]?.name : undefined, language }),
    ({ peer, language }) => {
      if (window?.isDestroyed() === false) window.destroy();
      window = peer ? open(peer, language) : undefined;
    },
  );
  drawFrom(glanceOf, showGlance);
}

function open(peer: string, language: string) {
  const words = { language, peer, lead: wording()('tray.dropHere'), hint: wording()('tray.dropHint', { peer }) };
  const opened = openFloating('drop-target', dropTargetBounds(), words);
  opened.webContents.on('did-finish-load', showGlance);
  whenPlaced(opened, () => {
    const { x, y } = opened.getBounds();
    place.write({ x, y });
  });
  return opened;
}
