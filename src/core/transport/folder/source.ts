import { constants, type Stats } from 'node:fs';
import { chmod, copyFile, open, readdir, rm } from 'node:fs/promises';
import path from 'node:path';
import { hasTrailer } from '../../compact/format';
import { parseEnvelopeName } from '../../envelope/name';
import { hasEndRecord } from '../../envelope/zip/end-record';
import { hasCode } from '../../system/errors';
import { isLarge } from '../../system/scheduler';
import { stampOf } from '../../system/stamp';
import type { Arrival, Source } from '../transport';
import { pump } from '../upload';
import { envelopeNamesIn, regularFile, requireFolder, unlessGone } from './entries';
import { watchFolder } from './watch';

/** How long a file with no end may rest before it counts as cut short. */
const PATIENCE_MS = 60_000;

export function folderSource(folder: string): Source {
  return {
    watch: (hint) => watchFolder(folder, hint),
    async list() {
      const [names] = await Promise.all([envelopeNamesIn(folder), requireFolder(folder)]);
      return arrivalsIn(folder, names);
    },
  };
}

/** The files in a folder that have these names, each with when it last changed or moved. */
export async function filesNamed(folder: string, isWanted: (name: string) => boolean) {
  return arrivalsIn(folder, ((await unlessGone(readdir(folder))) ?? []).filter(isWanted));
}

async function arrivalsIn(folder: string, names: string[]) {
  const found = names.map(async (name) => {
    const stats = await regularFile(path.join(folder, name));
    return stats ? [{ ...arrival(path.join(folder, name), stats), changedAt: stats.ctimeMs }] : [];
  });
  return (await Promise.all(found)).flat();
}

function arrival(location: string, listed: Stats): Arrival {
  const isUnchanged = async () => stampOf(await regularFile(location)) === stampOf(listed);
  return {
    name: path.basename(location),
    size: listed.size,
    location,
    stamp: stampOf(listed),
    async isGrowing() {
      const stats = await regularFile(location);
      if (!stats || Date.now() - stats.mtimeMs >= PATIENCE_MS) return false;
      try {
        const hasEnd = parseEnvelopeName(path.basename(location))?.stream ? hasTrailer : hasEndRecord;
        return (await unlessGone(hasEnd(location))) === false;
      } catch (error) {
        // Windows locks a file while it is being copied in.
        if (hasCode(error, 'EBUSY')) return true;
        throw error;
      }
    },
    async copyTo(file, onProgress) {
      if (!(await isUnchanged())) return false;
      try {
        if (!(isLarge(listed.size) && (await clone(location, file)))) await copy(location, file, onProgress);
        return await isUnchanged();
      } catch (error) {
        if (await isUnchanged()) throw error;
        return false;
      }
    },
    async remove() {
      if (await isUnchanged()) await rm(location, { force: true });
    },
  };
}

/** Takes no time or space, on the disks that can do it. */
const clone = (from: string, to: string) =>
  copyFile(from, to, constants.COPYFILE_FICLONE_FORCE)
    .then(() => chmod(to, 0o600))
    .then(
      () => true,
      () => false,
    );

/** Not the system's own copy, which doesn't say how much of the file is in place. */
async function copy(from: string, to: string, onProgress?: (bytes: number) => void): Promise<void> {
  const handle = await open(to, 'w', 0o600);
  await pump({ file: from, onProgress }, (chunk) => handle.writeFile(chunk)).finally(() => handle.close());
}
