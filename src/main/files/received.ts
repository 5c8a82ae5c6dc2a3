import { clipboard, nativeImage, shell } from 'electron';
import { refused } from '../../core/system/errors';
import { builtFile } from '../places';
import { inboxWindow } from '../windows/inbox';
import { call, view } from '../worker/owner';
import type { Target } from '../worker/views';
import { isPlainDocument } from './kinds';
import { pickFolder } from './pick';

let draggedOut: string | undefined;

/** Marks the transfer read and opens a document. Anything else could execute, a folder too, and is only revealed. */
export async function open(target: Target) {
  const { ref: id } = await call('read', { id: target.id });
  const { file, toReveal, entry } = await view('place', { id, path: target.path });
  if (!entry) {
    shell.showItemInFolder(toReveal);
    return { revealed: false, changed: !(await call('verify', { id })).ok };
  }
  const { changed } = await call('locate', { id, path: entry.path });
  const revealed = !isPlainDocument(entry);
  if (revealed) shell.showItemInFolder(file);
  const detail = revealed ? '' : await shell.openPath(file);
  if (detail) throw refused('cannot-open', `The file could not be opened: ${detail}`, { params: { detail } });
  return { revealed, changed };
}

export async function reveal(target: Target): Promise<void> {
  shell.showItemInFolder((await view('place', target)).toReveal);
}

export async function copy({ id, what }: { id: string; what: 'id' | 'path' }): Promise<void> {
  const text = what === 'id' ? (await view('details', { id })).transferId : (await view('place', { id })).file;
  await clipboard.writeText(text);
}

export async function saveTo({ id }: Target) {
  const dir = await pickFolder();
  return dir ? { dir, count: (await call('save', { id, dir })).saved.length } : null;
}

export async function dragOut(which: Required<Target>): Promise<void> {
  const { file } = await view('place', which);
  const icon = nativeImage.createFromPath(builtFile('icons', 'app.png')).resize({ width: 48 });
  draggedOut = file;
  inboxWindow()?.webContents.startDrag({ file, icon });
}

/** Whether this drop is the end of a drag that began in our own window. */
export function endsOwnDrag(paths: string[]): boolean {
  const own = paths.length === 1 && paths[0] === draggedOut;
  draggedOut = undefined;
  return own;
}
