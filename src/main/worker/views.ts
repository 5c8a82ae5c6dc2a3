import path from 'node:path';
import type { Engine } from '../../core/engine';
import type { FileEntry } from '../../core/envelope/manifest';
import { findRecord } from '../../core/store/find';
import { payloadFiles } from '../../core/store/payload';
import { payloadDir, readManifest } from '../../core/store/record';
import { showTransfer, type Transfer } from '../../core/store/transfer';

/** A transfer, or one file of it by its manifest path. */
export interface Target {
  id: string;
  path?: string;
}

const LISTED = 200;

const isTransfer = (answer: unknown): answer is Transfer => answer instanceof Object && 'fileCount' in answer;

/** Main copies whatever passes through it, and a list of 100,000 files would stall it and every window. */
export function withShortLists<T>(answer: T): T {
  if (!isTransfer(answer)) return answer;
  return { ...answer, files: answer.files.slice(0, LISTED), omitted: answer.omitted.slice(0, LISTED) };
}

function details(engine: Engine, input: { id: string }) {
  const { folders, ...transfer } = showTransfer(engine, input);
  return { ...withShortLists(transfer), omittedCount: transfer.omitted.length };
}

/** The first `limit` rows directly under `prefix`, which is empty or ends in `/`. Folders come first. */
function folder(engine: Engine, { id, prefix, limit }: { id: string; prefix: string; limit: number }) {
  const manifest = readManifest(findRecord(engine.store(), id));
  const sizes = new Map<string, number>();
  const files: FileEntry[] = [];
  const count = (inside: string, bytes: number) => {
    const name = inside.slice(prefix.length, inside.indexOf('/', prefix.length));
    sizes.set(name, (sizes.get(name) ?? 0) + bytes);
  };
  for (const file of manifest?.files ?? []) {
    if (!file.path.startsWith(prefix)) continue;
    if (file.path.includes('/', prefix.length)) count(file.path, file.size);
    else files.push(file);
  }
  for (const empty of manifest?.folders ?? []) if (empty.startsWith(prefix)) count(`${empty}/`, 0);
  return {
    folders: [...sizes].slice(0, limit).map(([name, bytes]) => ({ name, bytes })),
    files: files.slice(0, Math.max(0, limit - sizes.size)),
    total: sizes.size + files.length,
  };
}

/**
 * Where the file that is meant lies, or else the transfer's folder. `toReveal` is then the first thing inside that.
 * Unlike `locate` it hashes nothing, so a drag starts at once however large the file.
 */
function place(engine: Engine, target: Target): { file: string; toReveal: string; entry?: FileEntry } {
  const record = findRecord(engine.store(), target.id);
  if (record.area !== 'inbox') return { file: record.dir, toReveal: record.dir };
  const [dir, files] = [payloadDir(record), payloadFiles(record)];
  const wanted = target.path ?? (files.length === 1 ? files[0]?.path : undefined);
  const entry = files.find((each) => each.path === wanted);
  if (entry) return { file: entry.file, toReveal: entry.file, entry };
  const [root = ''] = path.relative(dir, files[0]?.file ?? dir).split(path.sep);
  return { file: dir, toReveal: path.join(dir, root) };
}

/** What the app needs to know of a transfer's files, worked out in the worker so that little crosses to main. */
export const views = { details, folder, place };

export type ViewName = keyof typeof views;
export type ViewInput<N extends ViewName> = Parameters<(typeof views)[N]>[1];
export type View<N extends ViewName> = ReturnType<(typeof views)[N]>;
