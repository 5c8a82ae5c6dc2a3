import { createHash, randomBytes } from 'node:crypto';
import { closeSync, fsyncSync, openSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { CHUNK, readFully } from '../envelope/zip/read';
import { type Store, withStaging } from '../store/store';
import { writeDurably } from '../store/write';
import { makeFolder, move, namesIn, openToRead, syncFolder, unlessMissing } from '../system/files';
import { readJsonIfValid } from '../system/json';
import { pacer, type Pause } from '../system/pace';
import { projectsDir } from './history';

/*
 * The bytes that projects need and no transfer holds. They are kept in packs, since a project may have 100,000 small
 * files: `bytes` has them one after another, and `index.json` says where. A pack is committed by one rename.
 */

/** A run of bytes in some file, and the hash that it should have. */
export interface Piece {
  sha256: string;
  file: string;
  offset: number;
  size: number;
}

const Index = z.array(z.tuple([z.string(), z.number(), z.number()]));

export function keptPacks(store: Store): { dir: string; pieces: Piece[] }[] {
  return namesIn(projectsDir(store, 'kept')).map((name) => {
    const dir = projectsDir(store, 'kept', name);
    const file = path.join(dir, 'bytes');
    const index = unlessMissing(() => readJsonIfValid(path.join(dir, 'index.json'), Index)) ?? [];
    return { dir, pieces: index.map(([sha256, offset, size]) => ({ sha256, file, offset, size })) };
  });
}

export const keptPieces = (store: Store) =>
  new Map(keptPacks(store).flatMap(({ pieces }) => pieces.map((piece) => [piece.sha256, piece])));

/** Appends a piece to an open file. Gives how many bytes that added, and whether they were the right ones. */
export async function appendPiece({ sha256, file, offset, size }: Piece, out: number, pause: Pause) {
  const fd = unlessMissing(() => openToRead(file));
  if (fd === undefined) return { added: 0, isRight: false };
  const hash = createHash('sha256');
  const buffer = Buffer.allocUnsafe(Math.min(CHUNK, size));
  let added = 0;
  try {
    while (added < size) {
      const chunk = readFully(fd, buffer.subarray(0, size - added), offset + added);
      if (chunk.length === 0) break;
      writeFileSync(out, chunk);
      hash.update(chunk);
      added += chunk.length;
      await pause();
    }
  } finally {
    closeSync(fd);
  }
  return { added, isRight: hash.digest('hex') === sha256 };
}

/** Makes a pack, durably. A piece that no longer has its hash is passed over. */
export async function keepPieces(store: Store, pieces: Piece[], signal?: AbortSignal): Promise<void> {
  if (pieces.length === 0) return;
  await withStaging(store, async (staging) => {
    const dir = path.join(staging, 'pack');
    makeFolder(dir);
    const out = openSync(path.join(dir, 'bytes'), 'wx', 0o600);
    const index: z.infer<typeof Index> = [];
    const pause = pacer(signal);
    let offset = 0;
    try {
      for (const piece of pieces) {
        const { added, isRight } = await appendPiece(piece, out, pause);
        if (isRight) index.push([piece.sha256, offset, added]);
        offset += added;
      }
      fsyncSync(out);
    } finally {
      closeSync(out);
    }
    writeDurably(path.join(dir, 'index.json'), JSON.stringify(index));
    syncFolder(dir);
    const kept = projectsDir(store, 'kept');
    if (makeFolder(kept)) syncFolder(projectsDir(store));
    await move(dir, path.join(kept, randomBytes(8).toString('hex')));
    syncFolder(kept);
  });
}
