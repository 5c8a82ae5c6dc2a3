import type { viewer } from '../../locales/en/viewer';
import { commandOf, type Key } from '../shell/keys';
import type { Kind } from './kinds';

/**
 * What the frame can draw. `path` is a manifest path: it picks the colours, and is where a relative link starts.
 * Text is in UTF-8 by now.
 */
export type Content = { kind: Kind; path?: string; bytes: Blob } | { kind: 'gallery'; paths: string[] };

export interface Showing {
  type: 'show';
  content: Content;
  /** Laying it out has hung a frame already. */
  asText: boolean;
  /** Words to find in it from the start. */
  find?: string;
  language: string;
  words: typeof viewer.frame;
}

/** All that the window tells the frame. */
export type WindowMessage = Showing | { type: 'find' };

/** All that the frame may ask of the window. `read` is answered on the port that comes with it. */
export type FrameMessage =
  | { type: 'ready' | 'taken' | 'drawn' | 'dragging' }
  | { type: 'read' | 'choose'; path: string }
  | { type: 'link'; address: string }
  | { type: 'key'; key: Key };

/** The frame can't press a key that sends, deletes or undoes anything. */
export function leavesFrame(key: Key): boolean {
  const command = commandOf(key);
  return command ? command !== 'undo' : ['Escape', 'ArrowLeft', 'ArrowRight'].includes(key.key);
}
