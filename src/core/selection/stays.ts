import { readdirSync, statSync } from 'node:fs';
import type { Engine } from '../engine';
import { parentOf } from '../envelope/paths';
import { unlessMissing } from '../system/files';
import type { Entry, Folder } from './judge';
import { nameRoots } from './roots';
import { policyFor, type Scope, Selection, surveyToRemember } from './survey';

const isFolder = (dir: string) => unlessMissing(() => statSync(dir).isDirectory()) === true;

/** Looks up single paths in a folder, and judges each folder on the way only once. */
export async function openForLookups(engine: Engine, dir: string, selection: Partial<Selection>, scope: Scope) {
  const { Folder } = await import('./judge');
  const [root] = nameRoots([dir]);
  const policy = await policyFor(engine, Selection.parse(selection), {}, scope);
  const folders = new Map<string, Folder | undefined>([['', root && (await Folder.open(root, policy))]]);

  /** Undefined where there is no such folder. One that stays is entered too, and passes that on. */
  function folderAt(inside: string): Folder | undefined {
    if (!folders.has(inside)) {
      const parent = folderAt(parentOf(inside));
      const entry = parent?.entry(inside.slice(inside.lastIndexOf('/') + 1));
      folders.set(inside, entry?.isFolder ? parent?.enter(entry, parent.judge(entry)) : undefined);
    }
    return folders.get(inside);
  }
  return folderAt;
}

/**
 * Says whether a path exists in a folder and would stay if the folder were sent, so that nothing a peer sends may
 * replace or remove it. A folder stays if anything in it does.
 */
export async function staysHere(engine: Engine, dir: string, scope: Scope = {}): Promise<(path: string) => boolean> {
  if (!isFolder(dir)) return () => false;
  const folderAt = await openForLookups(engine, dir, {}, scope);

  function stays(folder: Folder, entry: Entry | undefined): boolean {
    if (!entry) return false;
    const verdict = folder.judge(entry);
    if (verdict.why !== undefined || !entry.isFolder) return verdict.why !== undefined;
    const inner = folder.enter(entry, verdict);
    return readdirSync(entry.item.source).some((name) => stays(inner, inner.entry(name)));
  }

  return (path) => {
    const folder = folderAt(parentOf(path));
    return !!folder && stays(folder, folder.entry(path.slice(path.lastIndexOf('/') + 1)));
  };
}

/** Records what a folder keeps back now, so that no change that is about to be written to it can release any of it. */
export async function rememberIgnored(engine: Engine, dir: string, { tracked }: Scope = {}): Promise<void> {
  if (!isFolder(dir)) return;
  const { remember } = await surveyToRemember(engine, Selection.parse({ paths: [dir] }), {}, { tracked });
  await remember();
}
