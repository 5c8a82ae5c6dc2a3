import type { TreeRow } from '../../core/history/views';
import { decodeText } from '../../core/text/decode';
import { isText, type Kind, kindOf, mayBeLog } from './kinds';

export interface Wanted extends Pick<TreeRow, 'path' | 'sha256'> {
  id: string;
}

/**
 * A file ready to draw, or why it isn't shown. `text` is the file in UTF-8, and `encoding` what it was saved in.
 * `isRestored`: it came from the envelope, since the unpacked file has changed.
 */
export type Loaded =
  | { kind: Kind; bytes: Blob; text?: Blob; encoding?: string; isRestored: boolean }
  | { why: 'unreadable' | 'notKept' | 'binary' };

const GONE = 410;

async function sha256Of(bytes: Uint8Array<ArrayBuffer>) {
  const digest = new Uint8Array(await crypto.subtle.digest('SHA-256', bytes));
  return [...digest].map((byte) => byte.toString(16).padStart(2, '0')).join('');
}

/** What is hashed is the very copy that gets drawn. */
async function load({ id, path, sha256 }: Wanted): Promise<Loaded> {
  const response = await fetch(`/file?${new URLSearchParams({ id, path }).toString()}`);
  if (response.status === GONE) return { why: 'notKept' };
  const raw = new Uint8Array(await response.arrayBuffer());
  if (!response.ok || (await sha256Of(raw)) !== sha256) return { why: 'unreadable' };
  const kind = kindOf(path);
  const isRestored = response.headers.get('Unpacked-File-Changed') === 'true';
  if (!isText(path)) return { kind, bytes: new Blob([raw]), isRestored };

  const decoded = await decodeText(raw);
  if (!decoded) return { why: 'binary' };
  const text = new Blob([decoded.text]);
  return {
    kind: mayBeLog(path) && decoded.text.includes('\x1b[') ? 'log' : kind,
    bytes: kind === 'picture' ? new Blob([raw]) : text,
    text,
    encoding: decoded.encoding,
    isRestored,
  };
}

self.onmessage = ({ data, ports }: MessageEvent<Wanted>) =>
  void load(data)
    .catch((): Loaded => ({ why: 'unreadable' }))
    .then((loaded) => ports[0]?.postMessage(loaded));
