import type { Stats } from 'node:fs';
import { lstat, readdir, stat } from 'node:fs/promises';
import { parseEnvelopeName } from '../../envelope/name';
import { hasCode, notYet } from '../../system/errors';

/** How a missing path, an unplugged drive or a lost network share shows itself. */
const GONE = ['ENOENT', 'ENOTDIR', 'ENODEV', 'ESTALE', 'ENOTCONN', 'EHOSTDOWN', 'EHOSTUNREACH', 'ETIMEDOUT', 'UNKNOWN'];

export async function unlessGone<T>(reading: Promise<T>): Promise<T | undefined> {
  try {
    return await reading;
  } catch (error) {
    if (hasCode(error, ...GONE)) return undefined;
    throw error;
  }
}

/** We never create the folder: under an unmounted drive's mount point, that would hide the files. */
export async function requireFolder(folder: string): Promise<void> {
  if ((await unlessGone(stat(folder)))?.isDirectory()) return;
  throw notYet('folder-unavailable', `The folder ${folder} is not there.`, {
    fix: 'Connect its drive, or create the folder.',
    params: { folder },
  });
}

/** Names only, so that thousands of other files cost no more than one read of the folder. */
export const envelopeNamesIn = async (folder: string) =>
  ((await unlessGone(readdir(folder))) ?? []).filter((name) => /\.(zip|wbz)$/.test(name) && parseEnvelopeName(name));

/** Nothing for a link, a folder or a pipe, whatever its name. */
export async function regularFile(file: string): Promise<Stats | undefined> {
  const stats = await unlessGone(lstat(file));
  return stats?.isFile() ? stats : undefined;
}
