import { createHash } from 'node:crypto';
import { constants, existsSync, statSync } from 'node:fs';
import { copyFile, link, open, rm } from 'node:fs/promises';
import path from 'node:path';
import { forLater } from '../../system/abort';
import { makeFolder, move, namesIn, removeSync, requireSpace, syncAsWritten, syncFolder } from '../../system/files';
import type { Arrival } from '../transport';

/*
 * What a direct peer has delivered waits here for the intake, as it would in Taildrop's inbox. An upload grows in
 * `SLOT.part` and becomes `SLOT.NAME` once it is whole and synced.
 */

const PART = 'part';
const SLOT = /^[0-9a-f]{32}\.(.+)$/;
const BATCH_BYTES = 2 ** 20;
const KEEP_PARTS = { most: 32, ms: 24 * 60 * 60 * 1000 };

export interface Announced {
  name: string;
  size: number;
  /** The sender's word for these very bytes, as in an ETag. */
  tag: string;
}

export type Slot = ReturnType<typeof slotFor>;

/** Each peer has slots of its own, so none can add to another's upload or learn of it. */
export function slotFor(dir: string, peerId: string, { name, size, tag }: Announced) {
  const id = createHash('sha256')
    .update(JSON.stringify([peerId, name, tag]))
    .digest('hex')
    .slice(0, 32);
  return { id, dir, size, part: path.join(dir, `${id}.${PART}`), whole: path.join(dir, `${id}.${name}`) };
}

const statOf = (file: string) => statSync(file, { throwIfNoEntry: false });

/** Where the upload goes on from. Throws if the rest wouldn't fit together with the files that it unpacks to. */
export function resumeAt(slot: Slot): number {
  if (existsSync(slot.whole)) return slot.size;
  if (makeFolder(slot.dir)) syncFolder(path.dirname(slot.dir));
  const spooled = statOf(slot.part)?.size ?? 0;
  requireRoom(slot, spooled);
  return spooled;
}

const requireRoom = ({ dir, size }: Slot, spooled: number) => requireSpace(dir, size - spooled + size);

/** Adds to an upload at `offset`, durably. If `body` breaks off, what came is kept. */
export async function fill(slot: Slot, offset: number, body: AsyncIterable<Buffer>): Promise<void> {
  if (existsSync(slot.whole)) return;
  const handle = await open(slot.part, 'a', 0o600);
  let spooled = offset;
  let batch: Buffer[] = [];
  let batchBytes = 0;
  let appending = Promise.resolve();
  async function append(chunks: Buffer[], bytes: number) {
    // Others write to this disk too.
    requireRoom(slot, spooled);
    const { bytesWritten } = await handle.writev(chunks);
    // A write that fails part-way reports only its count. Writing the rest brings the error.
    if (bytesWritten < bytes) await handle.appendFile(Buffer.concat(chunks).subarray(bytesWritten));
    spooled += bytes;
  }
  /** One batch is written while the next arrives. */
  async function flush() {
    await appending;
    appending = forLater(append(batch, batchBytes));
    batch = [];
    batchBytes = 0;
  }
  async function write() {
    try {
      for await (const chunk of body) {
        batch.push(chunk);
        if ((batchBytes += chunk.length) >= BATCH_BYTES) await flush();
      }
    } finally {
      await flush()
        .then(() => appending)
        .finally(() => handle.close());
    }
  }
  if (offset === 0) dropOldParts(slot.dir);
  const written = write();
  await syncAsWritten(slot.part, written).finally(() => written);
}

/** Turns a filled slot into an arrival. */
export async function complete(slot: Slot): Promise<void> {
  if (existsSync(slot.whole)) return;
  if (statOf(slot.part)?.size !== slot.size) throw new Error('The upload did not come to its size');
  await move(slot.part, slot.whole);
  syncFolder(slot.dir);
}

/** Nobody tells us that an upload was cancelled, so only the recent ones are kept. */
function dropOldParts(dir: string): void {
  const parts = namesIn(dir)
    .filter((name) => SLOT.exec(name)?.[1] === PART)
    .map((name) => ({ file: path.join(dir, name), at: statOf(path.join(dir, name))?.mtimeMs ?? 0 }))
    .sort((a, b) => b.at - a.at);
  for (const [index, { file, at }] of parts.entries()) {
    if (index >= KEEP_PARTS.most || Date.now() - at > KEEP_PARTS.ms) removeSync(file);
  }
}

export function listSpool(dir: string): Arrival[] {
  dropOldParts(dir);
  return namesIn(dir).flatMap((entry) => {
    const [file, name = PART] = [path.join(dir, entry), SLOT.exec(entry)?.[1]];
    const stats = name === PART ? undefined : statOf(file);
    return stats ? arrival(file, name, stats.size) : [];
  });
}

const arrival = (file: string, name: string, size: number): Arrival => ({
  name,
  size,
  location: `direct:${name}`,
  isGrowing: () => Promise.resolve(false),
  async copyTo(copy) {
    try {
      // The file is ours and never changes, so a second name is as private as a copy. Not every disk has links.
      await link(file, copy).catch(() => copyFile(file, copy, constants.COPYFILE_FICLONE));
      return true;
    } catch (error) {
      if (existsSync(file)) throw error;
      return false;
    }
  },
  remove: () => rm(file, { force: true }),
});
