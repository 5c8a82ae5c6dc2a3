import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { type rm, type stat, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { makeFolder, namesIn } from '../../core/system/files';
import { readJsonIfValid, writeJson } from '../../core/system/json';
import { SavedDraft } from './draft';

/** A file on disk, or a screenshot, which exists only as bytes. */
export type Given = string | { name: string; bytes: Uint8Array };

/** Each draft has a folder: its record, and the files that exist nowhere else. `fs` must not take an `.asar` for a folder. */
export function draftFiles(root: string, fs: { rm: typeof rm; stat: typeof stat }) {
  const dirOf = (id: string, token = '') => path.join(root, id, token);
  const recordOf = (id: string) => path.join(dirOf(id), 'draft.json');

  async function place(id: string, token: string, given: Given): Promise<string> {
    if (typeof given === 'string') return given;
    // Every screenshot comes as `image.png`.
    const stamp = new Date().toLocaleString('sv').replaceAll(':', '.');
    const file = path.join(dirOf(id, token), `${path.parse(given.name).name} ${stamp}${path.extname(given.name)}`);
    makeFolder(path.dirname(file));
    await writeFile(file, given.bytes, { flush: true });
    return file;
  }

  return {
    dirOf,
    remove: (id: string, token?: string) => fs.rm(dirOf(id, token), { recursive: true, force: true, maxRetries: 5 }),

    async itemOf(id: string, given: Given): Promise<SavedDraft['items'][number]> {
      const token = randomUUID();
      const file = await place(id, token, given);
      const isFolder = (await fs.stat(file).catch(() => undefined))?.isDirectory();
      return { token, path: file, name: path.basename(file) + (isFolder ? '/' : '') };
    },

    save(draft: SavedDraft): void {
      makeFolder(dirOf(draft.id));
      writeJson(recordOf(draft.id), SavedDraft.parse(draft));
    },

    /** Oldest first. A folder whose record is damaged is left as it is: it may hold the only copy of a picture. */
    load: () =>
      namesIn(root)
        .sort()
        .filter((id) => existsSync(recordOf(id)))
        .flatMap((id) => readJsonIfValid(recordOf(id), SavedDraft) ?? []),
  };
}
