import { statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { Engine } from '../engine';
import type { Manifest } from '../envelope/manifest';
import { zipFiles } from '../envelope/pack';
import { rootOf } from '../envelope/paths';
import type { Reporter } from '../store/events';
import { storedPath, unpackAfresh } from '../store/payload';
import { requireManifest, type TransferRecord } from '../store/record';
import { isSending, presentSend } from '../store/state';
import { withStaging } from '../store/store';
import { addEvents } from '../store/write';
import { plainNames } from '../transport/plain-names';
import type { Route } from '../transport/transport';

/* Delivering to a peer that has no Waybill. The outbox keeps an envelope as ever, and only what leaves is plain. */

/** A part is a top-level file, a top-level folder with a slash after it, or the empty string for the note. */
const wantedName = (part: string) => (part ? part.replace(/\/$/, '.zip') : 'note.txt');

/** Each part of a transfer, with the name that it goes under. Files come first, so that they keep their own. */
function partsOf({ files, folders = [], note }: Manifest) {
  const all = new Set([...files.map((file) => rootOf(file.path)), ...folders.map((folder) => rootOf(`${folder}/`))]);
  const parts = [...[...all].sort((a, b) => Number(a.endsWith('/')) - Number(b.endsWith('/'))), ...(note ? [''] : [])];
  const names = plainNames(parts.map(wantedName));
  return parts.map((part, index) => ({ part, name: names[index] ?? '' }));
}

/**
 * Hands off each file under its own name, each folder as a ZIP and the note as text, all from the stored envelope.
 * Each is recorded as it goes, so a retry sends none twice. False if the send was cancelled.
 */
export function deliverPlain(
  engine: Engine,
  stored: TransferRecord,
  route: Route,
  { reporter, signal }: { reporter: Reporter; signal: AbortSignal },
): Promise<boolean> {
  const store = engine.store();
  const manifest = requireManifest(stored);
  const sent = new Set(presentSend(stored.events).flatMap((entry) => (entry.event === 'sentPart' ? entry.part : [])));
  const left = partsOf(manifest).filter(({ part }) => !sent.has(part));

  return withStaging(store, async (staging) => {
    const dir = path.join(staging, 'payload');
    const target = { dir, executables: false, only: (entry: string) => !sent.has(rootOf(entry)) };
    const { renamed } = await unpackAfresh(stored, target, signal, (now) =>
      reporter.progress({ phase: 'packing', ...now }),
    );
    const sourceOf = (entry: string) => path.join(dir, storedPath(renamed, entry));

    async function prepare(part: string, made: string): Promise<string> {
      if (part && !part.endsWith('/')) return sourceOf(part);
      const { files, folders = [], note = '' } = manifest;
      const inside = {
        files: files
          .filter((file) => file.path.startsWith(part))
          .map((file) => ({ ...file, source: sourceOf(file.path) })),
        folders: folders.filter((folder) => `${folder}/`.startsWith(part)),
      };
      if (part) await zipFiles(inside, made, signal);
      else writeFileSync(made, note);
      return made;
    }

    const uploads = [];
    for (const [index, { part, name }] of left.entries()) {
      const file = await prepare(part, path.join(staging, String(index)));
      uploads.push({ part, name, file, size: statSync(file).size });
    }
    const total = uploads.reduce((sum, { size }) => sum + size, 0);
    let record = addEvents(store, stored, { event: 'uploading' });
    let before = 0;
    for (const { part, name, file, size } of uploads) {
      if (!isSending(record)) return false;
      const onProgress = (done: number) => reporter.progress({ phase: 'handingOff', done: before + done, total });
      onProgress(0);
      await route.deliver({ file, name, signal, onProgress });
      record = addEvents(store, record, { event: 'sentPart', part, name });
      before += size;
    }
    return true;
  });
}
