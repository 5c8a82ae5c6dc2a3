import { type BrowserWindow, type Rectangle, screen } from 'electron';

const STILL_MS = 500;

/** The nearest bounds that lie wholly on a display, since the one they were on may have gone. */
export function onScreen(wanted: Rectangle): Rectangle {
  const area = screen.getDisplayMatching(wanted).workArea;
  const width = Math.min(wanted.width, area.width);
  const height = Math.min(wanted.height, area.height);
  return {
    width,
    height,
    x: Math.max(area.x, Math.min(wanted.x, area.x + area.width - width)),
    y: Math.max(area.y, Math.min(wanted.y, area.y + area.height - height)),
  };
}

/** Calls `save` once the window has stopped moving or changing size, or is about to go. */
export function whenPlaced(window: BrowserWindow, save: () => void): void {
  let pending: NodeJS.Timeout | undefined;
  const flush = () => {
    if (pending && !window.isDestroyed()) save();
    clearTimeout(pending);
    pending = undefined;
  };
  const changed = () => {
    clearTimeout(pending);
    pending = setTimeout(flush, STILL_MS);
  };
  window.on('move', changed).on('resize', changed).on('hide', flush).on('close', flush);
}
