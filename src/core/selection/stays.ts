import { readdirSync, statSync } from 'node:fs';
import type { Engine } from '../engine';
import { parentOf } from '../envelope/paths';
import { hasCode } from '../system/errors';
import { unlessMissing } from '../system/files';
import { pacer } from '../system/pace';
import type { Entry, Folder } from './judge';
import type { SelectionRules } from './named-folder';
import { nameRoots } from './roots';
import { policyFor, type Scope, Selection } from './survey';

const isFolder = (dir: string) => unlessMissing(() => statSync(dir).isDirectory()) === true;
const isUnreadable = (error: unknown) => hasCode(error, 'file-unreadable', 'EACCES', 'EPERM');
const lastPartOf = (path: string) => path.slice(path.lastIndexOf('/') + 1);

/** Undefined if there is no such folder. */
async function open(dir: string, policy: SelectionRules): Promise<Folder | undefined> {
  const [root] = isFolder(dir) ? nameRoots([dir]) : [];
  return root && (await import('./judge')).Folder.open(root, policy);
}

const defaultPolicy = (engine: Engine, scope: Scope, gitignore = false) =>
  policyFor(engine, Selection.parse({ gitignore }), {}, scope);

/** Finds the folder at a path, judging each on the way only once. One that stays is entered too, and passes that on. */
function foldersUnder(top: Folder | undefined): (inside: string) => Folder | undefined {
  const folders = new Map([['', top]]);
  return function folderAt(inside): Folder | undefined {
    if (!folders.has(inside)) {
      const parent = folderAt(parentOf(inside));
      const entry = parent?.entry(lastPartOf(inside));
      folders.set(inside, entry?.isFolder ? parent?.enter(entry, parent.judge(entry)) : undefined);
    }
    return folders.get(inside);
  };
}

/**
 * Says whether a path exists in a folder and would stay if the folder were sent, so that nothing a peer sends may
 * replace or remove it. A folder stays if anything in it does, and so does whatever can't be read.
 */
export async function staysHere(engine: Engine, dir: string, scope: Scope = {}): Promise<(path: string) => boolean> {
  const folderAt = foldersUnder(await open(dir, await defaultPolicy(engine, scope)));

  function stays(folder: Folder, entry: Entry | undefined): boolean {
    if (!entry) return false;
    const verdict = folder.judge(entry);
    if (verdict.why !== undefined || !entry.isFolder) return verdict.why !== undefined;
    const inner = folder.enter(entry, verdict);
    return readdirSync(entry.item.source).some((name) => stays(inner, inner.entry(name)));
  }

  return (path) => {
    try {
      const folder = folderAt(parentOf(path));
      return !!folder && stays(folder, folder.entry(lastPartOf(path)));
    } catch (error) {
      if (isUnreadable(error)) return true;
      throw error;
    }
  };
}

/** Says whether Git ignores a path in a folder, or did, whether or not the path exists. */
export async function ignoredHere(
  engine: Engine,
  dir: string,
  outerRules: boolean,
): Promise<(path: string) => boolean> {
  const folderAt = foldersUnder(
    await open(dir, { ...(await defaultPolicy(engine, {}, outerRules)), guard: undefined }),
  );
  return (path) => {
    let inside = parentOf(path);
    while (inside && !folderAt(inside)) inside = parentOf(inside);
    return folderAt(inside)?.wouldIgnore(path.slice(inside ? inside.length + 1 : 0)) ?? false;
  };
}

/** Records what a folder ignores now, so that no change that is about to be written to it can release any of that. */
export async function rememberIgnored(engine: Engine, dir: string, { tracked }: Scope = {}): Promise<void> {
  const top = await open(dir, { ...(await defaultPolicy(engine, { tracked })), guard: undefined });
  const pause = pacer();

  async function judgeAll(folder: Folder): Promise<void> {
    for (const child of readdirSync(folder.item.source, { withFileTypes: true })) {
      await pause();
      const { name } = child;
      // Most entries are files that no rule matches, and need no closer look.
      if (!child.isDirectory() && !folder.wouldIgnore(name.normalize())) continue;
      const entry = folder.entry(name);
      const verdict = entry && folder.judge(entry);
      try {
        if (entry?.isFolder && verdict && !verdict.why && !verdict.ignored)
          await judgeAll(folder.enter(entry, verdict));
      } catch (error) {
        // Nothing can be sent from a folder that can't be read, nor written to it.
        if (!isUnreadable(error) && !hasCode(error, 'ENOENT')) throw error;
      }
    }
  }

  if (!top) return;
  await judgeAll(top);
  await top.root.remember();
}
