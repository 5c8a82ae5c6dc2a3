import { access, constants, lstat, open, rm, stat } from 'node:fs/promises';
import path from 'node:path';
import { hashFile } from '../../envelope/hash';
import { move, requireSpace, syncFolder } from '../../system/files';
import { candidateNames } from '../../text/names';
import type { Transport, Upload } from '../transport';
import { pump } from '../upload';
import { requireFolder, unlessGone } from './entries';

/** Always the same, so that the next attempt clears away what a killed one left. */
const draftOf = (folder: string, name: string) => path.join(folder, `.${name}.part`);

/** Delivers into a folder that the peer watches: on this computer, or on a shared drive. */
export const folderTransport: Transport = {
  async route({ folder = '' }) {
    await requireFolder(folder);
    return { probe: () => access(folder, constants.W_OK), deliver: (upload) => deliver(folder, upload) };
  },
  abandon: ({ folder = '' }, name) => rm(draftOf(folder, name), { force: true }),
};

async function deliver(folder: string, upload: Upload): Promise<void> {
  const draft = draftOf(folder, upload.series ?? upload.name);
  try {
    await rm(draft, { force: true });
    const { size } = await stat(upload.file);
    if (!(await freeName(folder, upload, size))) return;
    requireSpace(folder, size);
    await writeDraft(draft, upload);
    upload.signal?.throwIfAborted();
    const target = await freeName(folder, upload, size);
    await (target ? move(draft, target) : rm(draft));
    syncFolder(folder);
  } catch (error) {
    await rm(draft, { force: true }).catch(() => undefined);
    await requireFolder(folder);
    throw error;
  }
}

async function writeDraft(draft: string, upload: Upload): Promise<void> {
  const handle = await open(draft, 'wx');
  try {
    await pump(upload, (chunk) => handle.writeFile(chunk));
    await handle.sync();
  } finally {
    await handle.close();
  }
}

/** The envelope's name, or `name (1).zip` if other bytes have that. Nothing if these very bytes already wait there. */
async function freeName(folder: string, { file, name, signal }: Upload, size: number): Promise<string | undefined> {
  for (const candidates = candidateNames(name); ;) {
    const target = path.join(folder, candidates.next().value);
    const taken = await unlessGone(lstat(target));
    if (!taken) return target;
    const waiting = taken.isFile() && taken.size === size && (await unlessGone(hashFile(target, signal)));
    if (waiting && waiting === (await hashFile(file, signal))) return undefined;
  }
}
