import path from 'node:path';
import type { Engine } from '../engine';
import { type Manifest, totalSize } from '../envelope/manifest';
import { parentOf } from '../envelope/paths';
import { syncTree } from '../inbox/durability';
import { holdFor } from '../selection/hold';
import { withOwnActivity } from '../store/events';
import { findReceivedOrSent } from '../store/find';
import { markDownloaded, pathsUnder, storedPath, unpackAfresh } from '../store/payload';
import { readManifest, type TransferRecord } from '../store/record';
import { isPlain, isTrusted } from '../store/state';
import { addEvents } from '../store/write';
import type { Call } from '../system/call';
import {
  freeName,
  fullPath,
  makeDestination,
  move,
  namesIn,
  removeTree,
  requireSpace,
  syncFolder,
} from '../system/files';
import { realPath } from '../system/links';
import { newOwnerName, sweepAbandoned } from '../system/owner';
import { topOf } from '../workcopy/incoming';
import { makeLinks, recordSave } from '../workcopy/saved';

/** Not hidden, so that what a killed save leaves can be seen. The next save there removes it. */
const STAGING = '.waybill-saving';

/** The manifest's paths that lie in the files and folders asked for, each with the depth of the one that it lies in. */
function select(record: TransferRecord, manifest: Manifest | undefined, typed: string[]): Map<string, number> {
  const selected = new Map<string, number>();
  for (const { paths, depth } of typed.map((given) => pathsUnder(record, manifest, given)))
    for (const entry of paths) selected.set(entry, Math.min(depth, selected.get(entry) ?? depth));
  return selected;
}

/** Saves everything, or each of `paths` under its own last name, as `cp -r` would. */
export async function save(
  engine: Engine,
  input: { id: string; dir: string; paths?: string[]; isInTransit?: boolean },
  call: Call,
) {
  const record = findReceivedOrSent(engine.store(), input.id);
  const manifest = readManifest(record);
  const selected = input.paths?.length ? select(record, manifest, input.paths) : undefined;
  const dir = fullPath(input.dir);
  const { signal } = call;
  const hold = await holdFor(engine, dir, input.id, call);
  makeDestination(dir);
  sweepAbandoned(dir, STAGING);
  const savedAs = (entry: string) => entry.split('/').slice((selected?.get(entry) ?? 1) - 1);
  // Checked as the envelope names each entry, since the stored manifest may have been edited or damaged.
  const isHeld = new Map<string, boolean>();
  function only(entry: string): boolean {
    if (selected && !selected.has(entry)) return false;
    if (hold && !isHeld.has(entry)) isHeld.set(entry, hold(savedAs(entry).join('/')));
    return !isHeld.get(entry);
  }
  requireSpace(dir, totalSize(manifest?.files.filter((file) => only(file.path)) ?? []));
  // Unpacked beside its destination, so that nothing takes a real name until every byte has been checked.
  const staging = path.join(dir, newOwnerName() + STAGING);
  try {
    const target = { dir: staging, executables: isTrusted(record), only };
    const { renamed } = await withOwnActivity(engine.bus, record, 'saving', (onProgress) =>
      unpackAfresh(record, target, signal, onProgress),
    );
    await markDownloaded(staging, engine.log);
    // A plain file has no sender to ask again, so `prune` waits until a copy of it is on the disk.
    const isOnlyCopy = isPlain(record.events) && manifest?.files.every((file) => only(file.path));
    if (isOnlyCopy) await syncTree(staging);
    const tops = selected
      ? new Set(
          [...selected]
            .filter(([entry]) => only(entry))
            .map(([entry, depth]) => storedPath(renamed, entry).split('/', depth).join('/')),
        )
      : namesIn(staging);
    const places = new Map<string, string>();
    const unlinked = new Set<string>();
    for (const top of tops) {
      const mayLink = (entry: string, to: string) =>
        isTrusted(record) && !hold?.(entry.slice(top.lastIndexOf('/') + 1), to);
      for (const entry of manifest ? makeLinks(manifest, top, path.join(staging, top), mayLink) : [])
        unlinked.add(entry);
      const place = freeName(dir, path.basename(top));
      await move(path.join(staging, top), place);
      places.set(top, place);
    }
    if (isOnlyCopy) {
      syncFolder(dir);
      addEvents(engine.store(), record, { event: 'saved' });
    }
    const copy = manifest && !manifest.base && !manifest.answer && places.get(topOf(manifest) ?? '');
    const { isInTransit } = input;
    if (copy && (record.area === 'inbox' || isInTransit)) {
      const isSaved = (entry: string) => !isHeld.get(entry) && !unlinked.has(entry) && !Object.hasOwn(renamed, entry);
      recordSave(engine.store(), record, realPath(copy), { isSaved, isInTransit });
    }
    const { transferId } = record;
    const unwritten = [...[...isHeld.keys()].filter((entry) => isHeld.get(entry)), ...unlinked].sort();
    const held = hold || unwritten.length > 0 ? unwritten : undefined;
    return { transferId, saved: [...places.values()], renamed: substitutes(renamed, places), held };
  } finally {
    await removeTree(staging);
  }
}

/** Where each name that the disk refused ended up. `places` says where each saved file or folder was moved to. */
function substitutes(renamed: Record<string, string>, places: Map<string, string>) {
  return Object.entries(renamed).map(([original, stored]) => {
    let top = stored;
    while (top && !places.has(top)) top = parentOf(top);
    return { path: original, savedAs: path.join(places.get(top) ?? '', stored.slice(top.length)) };
  });
}
