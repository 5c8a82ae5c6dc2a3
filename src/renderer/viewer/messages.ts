import type { transfers } from '../../locales/en/transfers';

/** What the frame can draw. `path` is a manifest path: it picks the colours, and is where a relative link starts. */
export type Content =
  | { kind: 'text' | 'markdown' | 'picture' | 'pdf'; path: string; bytes: Blob }
  | { kind: 'diff'; path?: string; bytes: Blob }
  | { kind: 'gallery'; paths: string[] };

/** All that the window tells the frame. */
export interface Showing {
  content: Content;
  /** Laying it out has hung a frame already. */
  asText: boolean;
  language: string;
  words: typeof transfers.frame;
}

export type Key = Pick<KeyboardEvent, 'code' | 'ctrlKey' | 'metaKey'>;

/** All that the frame may ask of the window. `read` is answered on the port that comes with it. */
export type FrameMessage =
  | { type: 'ready' | 'taken' | 'drawn' | 'dragging' }
  | { type: 'read' | 'choose'; path: string }
  | { type: 'link'; address: string }
  | { type: 'key'; key: Key };

/** Only keys that move or close something leave the frame, so it can't press one that acts on a transfer. */
export const leavesFrame = ({ code, ctrlKey, metaKey }: Key) =>
  (ctrlKey || metaKey ? ['KeyF', 'KeyW', 'Comma'] : ['Escape', 'ArrowLeft', 'ArrowRight']).includes(code);
