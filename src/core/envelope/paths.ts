import type { Pause } from '../system/pace';
import { checkLimit, LIMITS, quoted, failCheck } from './refusal';

const FORBIDDEN: [RegExp, string][] = [
  [/^\//, 'is absolute'],
  [/\\/, 'has a backslash'],
  [/\p{Cc}/u, 'has a control character'],
  [/\p{Cs}/u, 'is not valid Unicode'],
  [/(?:^|\/)\.{0,2}(?:\/|$)/, 'has an empty, "." or ".." part'],
];

const ANY_FORBIDDEN = new RegExp(FORBIDDEN.map(([{ source }]) => source).join('|'), 'u');

export function checkPath(path: string): void {
  if (ANY_FORBIDDEN.test(path)) {
    const [, fault = ''] = FORBIDDEN.find(([pattern]) => pattern.test(path)) ?? [];
    failCheck('unsafe-path', `The path ${quoted(path)} ${fault}. Rename it or leave it out, then send again.`, {
      path,
    });
  }
  const bytes = Buffer.byteLength(path);
  checkLimit('path', bytes, path);
  if (bytes > LIMITS.part.most) for (const part of path.split('/')) checkLimit('part', Buffer.byteLength(part), path);
}

/** Equal for names that differ only in case or Unicode form. Unicode's folding keeps the dotless ı apart from i. */
export function foldName(name: string): string {
  if (!/[^ -~]/.test(name)) return name.toUpperCase();
  const folded = name.normalize('NFD').replace(/[^ı]+/g, (run) => run.toLowerCase().toUpperCase());
  return folded.normalize('NFD');
}

export const parentOf = (path: string) => path.slice(0, Math.max(0, path.lastIndexOf('/')));

/** A `parent` is a folder that is only implied by the paths inside it. */
type Use = 'file' | 'folder' | 'parent';

/** The paths seen so far. Adding one that some file system would confuse with another refuses the envelope. */
export class PathTree {
  private readonly seen = new Map<string, { path: string; use: Use }>();
  private readonly counts = { files: 0, folders: 0 };

  constructor(private readonly options = { isLimited: true }) {}

  add(path: string, use: 'file' | 'folder'): void {
    let key = foldName(path);
    let isNew = this.claim(key, path, use);
    while (isNew && path.includes('/')) {
      [key, path] = [parentOf(key), parentOf(path)];
      isNew = this.claim(key, path, 'parent');
    }
  }

  hasFolder(path: string): boolean {
    const known = this.seen.get(foldName(path));
    return known?.path === path && known.use !== 'file';
  }

  private claim(key: string, path: string, use: Use): boolean {
    const known = this.seen.get(key);
    if (!known) {
      const limit = use === 'file' ? 'files' : 'folders';
      if (this.options.isLimited) checkLimit(limit, ++this.counts[limit]);
      this.seen.set(key, { path, use });
      return true;
    }
    const clash = describeClash(known, { path, use });
    if (clash) failCheck('duplicate-name', `${clash}. Rename one or leave it out, then send again.`, { path });
    if (use === 'folder') known.use = use;
    return false;
  }
}

function describeClash(a: { path: string; use: Use }, b: { path: string; use: Use }): string | undefined {
  if (a.path !== b.path) {
    return `${quoted(a.path)} and ${quoted(b.path)} differ only in case or Unicode form, so many disks can't hold both`;
  }
  if ((a.use === 'file') !== (b.use === 'file')) return `${quoted(a.path)} is both a file and a folder`;
  return a.use === b.use && a.use !== 'parent' ? `There are two of ${quoted(a.path)}` : undefined;
}

/** Holds a manifest's files and folders to the path rules, and returns the tree that they describe. */
export async function checkDeclared(
  { files, folders = [] }: { files: { path: string }[]; folders?: string[] },
  pause: Pause,
): Promise<PathTree> {
  const tree = new PathTree();
  for (const [use, paths] of [
    ['file', files.map((file) => file.path)],
    ['folder', folders],
  ] as const) {
    for (const path of paths) {
      checkPath(path);
      tree.add(path, use);
      await pause();
    }
  }
  return tree;
}

/** The top-level file, or the top-level folder with its slash, that a path is or lies in. */
export const rootOf = (path: string) => path.slice(0, path.indexOf('/') + 1) || path;
