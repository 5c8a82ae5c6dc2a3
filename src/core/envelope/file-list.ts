import { createHash, hash } from 'node:crypto';
import { parentOf } from './paths';
import type { Version } from './project';

/** The version says nothing about this path or anything under it. */
export const LEFT_OUT = '-';
/** Only in an ancestor: what was at or under this path is not known, so two sides that differ there conflict. */
export const UNKNOWN = '?';

/** A file by its hash, an executable file, or a link by its target. As a string, it is compared and hashed as it is. */
export type Entry = `f:${string}` | `x:${string}` | `l:${string}` | typeof LEFT_OUT | typeof UNKNOWN;

/** All that a folder holds, by paths from inside it, in NFC. Empty folders and Git's own are no part of it. */
export type FileList = ReadonlyMap<string, Entry>;

export const fileEntry = (sha256: string, executable = false): Entry => `${executable ? 'x' : 'f'}:${sha256}`;
export const linkEntry = (target: string): Entry => `l:${target}`;

export const isSilent = (entry: Entry | undefined) => entry === LEFT_OUT || entry === UNKNOWN;
export const isExecutableEntry = (entry: Entry | undefined) => entry?.[0] === 'x';
export const fileHashOf = (entry: Entry | undefined) =>
  entry?.[0] === 'f' || entry?.[0] === 'x' ? entry.slice(2) : undefined;
export const targetOf = (entry: Entry | undefined) => (entry?.[0] === 'l' ? entry.slice(2) : undefined);

/** What stands for a link where a file has its hash, as in a manifest's `removed`. */
export const linkHash = (target: string) => hash('sha256', `link\0${target}`);

/** The hash of a file or a link, whatever its mode. */
export function contentOf(entry: Entry | undefined): string | undefined {
  const target = targetOf(entry);
  return target === undefined ? fileHashOf(entry) : linkHash(target);
}

/** A path's own entry, or the mark of a folder around it that the list is silent about. */
export function entryAt(list: FileList, path: string): Entry | undefined {
  const own = list.get(path);
  if (own !== undefined || path === '') return own;
  const around = entryAt(list, parentOf(path));
  return isSilent(around) ? around : undefined;
}

export function linksIn(list: FileList): Map<string, string> {
  const links = new Map<string, string>();
  for (const [path, entry] of list) if (entry[0] === 'l') links.set(path, entry.slice(2));
  return links;
}

/** Windows opens `.git` as `git~1` and `.git.` too, and macOS skips some invisible characters in a name. */
export const isInGit = (path: string) => /(^|\/)(\.git[. ]*|git~1)(\/|$)/i.test(path.replace(/\p{Cf}/gu, ''));

/** The hash of a line `PATH<tab>ENTRY` for each path, in the order of their UTF-16 code units. */
export function hashList(list: FileList): string {
  const lines = [...list.keys()].sort().map((path) => `${path}\t${list.get(path) ?? ''}\n`);
  return createHash('sha256').update(lines.join('')).digest('hex');
}

/** The hash of a line for the list's hash, and one for each parent in ascending order. */
export const versionId = ({ list, parents }: Version) =>
  hash('sha256', [list, ...parents.toSorted()].map((line) => `${line}\n`).join(''));
