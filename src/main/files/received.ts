import { clipboard, nativeImage, shell } from 'electron';
import type { Input } from '../../core/api';
import { problemOf, type Problem, refused } from '../../core/system/errors';
import { builtFile } from '../places';
import { asTask } from '../status/tasks';
import { inboxWindow } from '../windows/inbox';
import { call } from '../worker/owner';
import { isPlainDocument } from './kinds';
import { pickFolder } from './pick';

/** A transfer, or one file of it by its manifest path. */
type Target = Input<'place'>;

let draggedOut: string | undefined;

export const verify = ({ id }: { id: string }) => asTask('verify', [id], () => call('verify', { id }));

/** A sent file is not unpacked in the store, so a copy of it is. */
async function placeOf({ id, path }: Target) {
  if (!id.startsWith('outbox/') || path === undefined) return call('place', { id, path });
  const { file } = await asTask('verify', [id], () => call('openFile', { id, path }));
  return { file, toReveal: file, entry: { path, executable: false } };
}

/** Marks the transfer read and opens a document. Anything else could execute, a folder too, and is only revealed. */
export async function open(target: Target) {
  const isSent = target.id.startsWith('outbox/');
  const id = isSent ? target.id : (await call('read', { id: target.id })).ref;
  const { file, toReveal, entry } = await placeOf({ id, path: target.path });
  if (!entry) {
    shell.showItemInFolder(toReveal);
    return { revealed: false, changed: !(await verify({ id })).ok };
  }
  const changed = !isSent && (await asTask('verify', [id], () => call('locate', { id, path: entry.path }))).changed;
  const revealed = !isPlainDocument(entry);
  if (revealed) shell.showItemInFolder(file);
  const detail = revealed ? '' : await shell.openPath(file);
  if (detail) throw refused('cannot-open', `The file could not be opened: ${detail}`, { params: { detail } });
  return { revealed, changed };
}

export async function reveal(target: Target): Promise<void> {
  shell.showItemInFolder((await placeOf(target)).toReveal);
}

export async function copyPath(target: Target): Promise<void> {
  await clipboard.writeText((await placeOf(target)).file);
}

/** Does all that it can, and reports what it could not. */
async function forEach(ids: string[], work: (id: string) => Promise<unknown>) {
  const problems: Problem[] = [];
  for (const id of ids) await work(id).catch((error: unknown) => problems.push(problemOf(error)));
  return { done: ids.length - problems.length, failed: problems.length, problem: problems[0] };
}

export const markRead = (ids: string[]) => asTask('markRead', [], () => forEach(ids, (id) => call('read', { id })));

export async function saveTo(ids: string[]) {
  const dir = await pickFolder();
  if (!dir) return null;
  const save = (id: string) =>
    call('save', { id, dir }).then(() => (id.startsWith('inbox/') ? call('read', { id }) : undefined));
  return { dir, ...(await asTask('save', ids, () => forEach(ids, save))) };
}

export async function dragOut(which: Required<Target>): Promise<void> {
  const { file } = await placeOf(which);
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
