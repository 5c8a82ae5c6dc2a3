import { constants, createReadStream, createWriteStream, type Stats, statSync } from 'node:fs';
import { chmod, copyFile, readdir, rm } from 'node:fs/promises';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import { hasEndRecord } from '../../envelope/zip/end-record';
import { hasCode } from '../../system/errors';
import { isUnsupported } from '../../system/files';
import type { Arrival, Source } from '../transport';
import { envelopeNamesIn, regularFile, requireFolder, unlessGone, versionOf } from './entries';
import { watchFolder } from './watch';

/** How long a file with no end may rest before it counts as cut short. */
const PATIENCE_MS = 60_000;
const PROGRESS_MS = 200;

export function folderSource(folder: string): Source {
  return {
    watch: (hint) => watchFolder(folder, hint),
    async list() {
      const [names] = await Promise.all([envelopeNamesIn(folder), requireFolder(folder)]);
      const found = names.map(async (name) => {
        const stats = await regularFile(path.join(folder, name));
        return stats ? [arrival(path.join(folder, name), stats)] : [];
      });
      return (await Promise.all(found)).flat();
    },
  };
}

/** The files in a folder that have these names, each with when it last changed or moved. */
export async function filesNamed(folder: string, isWanted: (name: string) => boolean) {
  const found = ((await unlessGone(readdir(folder))) ?? []).filter(isWanted).map(async (name) => {
    const stats = await regularFile(path.join(folder, name));
    return stats ? [{ ...arrival(path.join(folder, name), stats), changedAt: stats.ctimeMs }] : [];
  });
  return (await Promise.all(found)).flat();
}

function arrival(location: string, listed: Stats): Arrival {
  const isUnchanged = async () => versionOf(await regularFile(location)) === versionOf(listed);
  async function lend<T>(read: (file: string) => Promise<T>): Promise<T | undefined> {
    if (!(await isUnchanged())) return undefined;
    try {
      const result = await read(location);
      return (await isUnchanged()) ? result : undefined;
    } catch (error) {
      if (await isUnchanged()) throw error;
      return undefined;
    }
  }
  return {
    name: path.basename(location),
    size: listed.size,
    location,
    version: versionOf(listed),
    device: listed.dev,
    async isGrowing() {
      const stats = await regularFile(location);
      if (!stats || Date.now() - stats.mtimeMs >= PATIENCE_MS) return false;
      try {
        return (await unlessGone(hasEndRecord(location))) === false;
      } catch (error) {
        // Windows locks a file while it is being copied in.
        if (hasCode(error, 'EBUSY')) return true;
        throw error;
      }
    },
    lend,
    async copyTo(file, onProgress) {
      const copied = await lend(async () => {
        // The system's own copy is one pass, and none on a disk that can clone. It tells no progress, so we look.
        const timer = setInterval(
          () => onProgress?.(statSync(file, { throwIfNoEntry: false })?.size ?? 0),
          PROGRESS_MS,
        );
        await copyPrivately(location, file, listed).finally(() => clearInterval(timer));
        onProgress?.(listed.size);
        return true;
      });
      return copied ?? false;
    },
    async remove() {
      if (await isUnchanged()) await rm(location, { force: true });
    },
  };
}

async function copyPrivately(from: string, to: string, { mode }: Stats): Promise<void> {
  try {
    await copyFile(from, to, constants.COPYFILE_FICLONE);
    // A copy keeps its mode, and Windows syncs only a file that may be written.
    if (!(mode & constants.S_IWUSR)) await chmod(to, 0o600);
  } catch (error) {
    // The system's copy fails whole on a disk that refuses to set a mode, as FAT and some shares do.
    if (!isUnsupported(error)) throw error;
    await pipeline(createReadStream(from), createWriteStream(to, { mode: 0o600 }));
  }
}
