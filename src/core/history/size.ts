import { lstatSync, readFileSync } from 'node:fs';
import path from 'node:path';
import type { Engine } from '../engine';
import { readCatalog } from '../store/catalog';
import type { FolderEntry } from '../store/ownership';
import { LISTED_AREAS, listRefs } from '../store/record';
import type { Store } from '../store/store';
import type { Call } from '../system/call';
import { entriesUnder, ifWritable, makeFolder, unlessMissing } from '../system/files';
import { pacer, type Pause } from '../system/pace';
import { replaceFile } from '../system/replace';

/* How much room the stored transfers take. */

export const sizeOf = (file: string) => lstatSync(file, { throwIfNoEntry: false })?.size ?? 0;

export async function bytesOf(entries: Iterable<FolderEntry>, pause: Pause): Promise<number> {
  let bytes = 0;
  for (const { file, isFile } of entries) {
    if (isFile) bytes += sizeOf(file);
    await pause();
  }
  return bytes;
}

export async function storeSize(engine: Pick<Engine, 'store'>, _: unknown, { signal }: Call) {
  const store = engine.store();
  const pause = pacer(signal);
  let bytes = 0;
  for (const area of LISTED_AREAS) bytes += await bytesOf(entriesUnder(path.join(store.root, area)), pause);
  return { bytes, transfers: readCatalog(store).length };
}

/**
 * The same for `status`, without a call for every file: a transfer is measured again only when its folder gains or loses
 * an entry. So it misses what the user has since added among the unpacked files.
 */
export async function roughStoreSize(store: Store, signal?: AbortSignal): Promise<number> {
  const file = path.join(store.indexDir, 'sizes');
  const before = unlessMissing(() => readFileSync(file, 'latin1')) ?? '';
  const known = new Map([...before.matchAll(/^(\S+ \S+) (\d+)$/gm)].map(([, key, bytes]) => [key, Number(bytes)]));
  const pause = pacer(signal);
  let total = 0;
  let now = '';
  for (const ref of listRefs(store)) {
    const dir = path.join(store.root, ref);
    const key = `${ref} ${lstatSync(dir, { throwIfNoEntry: false })?.mtimeMs ?? 0}`;
    const bytes = known.get(key) ?? (await bytesOf(entriesUnder(dir), pause));
    total += bytes;
    now += `${key} ${bytes}\n`;
  }
  if (now !== before) {
    ifWritable(() => {
      makeFolder(store.indexDir);
      replaceFile(file, now, 0o600);
    });
  }
  return total;
}
