import { type BrowserWindow, screen } from 'electron';
import { drawFrom, type Status, status } from '../status/status';
import { onScreen } from './bounds';
import { dropTargetBounds } from './drop-target';
import { openFloating } from './origin';

const WIDTH = 380;
const HEIGHT = { first: 64, most: 420 };
const GAP = 6;

let window: BrowserWindow | undefined;

const partOf = ({ drafts, peers, work, language }: Status) => {
  const floating = drafts.filter(({ surface }) => surface === 'floating');
  return floating.length > 0 ? { drafts: floating, peers, work, language } : undefined;
};

function push() {
  const part = partOf(status.getState());
  if (part && window?.isDestroyed() === false) window.webContents.send('push', { status: part });
}

/** On the side of the drop target that has more room, so that the target stays free for the next drop. */
function boundsFor(height: number): Electron.Rectangle {
  const target = dropTargetBounds();
  const area = screen.getDisplayMatching(target).workArea;
  const isRight = target.x > area.x + area.width / 2;
  const isLow = target.y > area.y + area.height / 2;
  return onScreen({
    width: WIDTH,
    height,
    x: isRight ? target.x - WIDTH - GAP : target.x + target.width + GAP,
    y: isLow ? target.y + target.height - height : target.y,
  });
}

export function fitDraftPanel(height: number): void {
  window?.setBounds(boundsFor(Math.min(Math.ceil(height), HEIGHT.most)));
}

/** Answers the drops that were made outside the inbox. It is open only meanwhile, so it costs the idle app nothing. */
export function keepDraftPanelDrawn(): void {
  drawFrom(partOf, (part) => {
    if (!part) {
      window?.destroy();
      window = undefined;
    } else if (window) push();
    else {
      window = openFloating('drafts', boundsFor(HEIGHT.first), {});
      window.webContents.on('did-finish-load', push);
      // It holds the only Undo that is in sight.
      window.on('close', (event) => event.preventDefault());
    }
  });
}
