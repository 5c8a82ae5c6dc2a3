import { posix, relative, resolve, sep } from 'node:path';
import picomatch from 'picomatch';
import { misuse } from '../system/errors';
import { isWithin } from '../system/files';
import { printableLine } from '../text/printable';

/** A pattern of `--include` or `--exclude`. As in Git, one with no slash before its end matches a name at any depth. */
export class Glob {
  readonly text: string;
  readonly isAnyDepth: boolean;
  private readonly foldersOnly: boolean;
  private readonly bare: string;
  private readonly test: (path: string) => boolean;
  private steps?: ((name: string) => boolean)[];

  constructor(given: string) {
    this.text = (process.platform === 'win32' ? given.replaceAll('\\', '/') : given).normalize();
    this.isAnyDepth = !/\/./.test(this.text);
    this.foldersOnly = this.text.endsWith('/');
    this.bare = this.text.replace(/^\.?\/|\/$/g, '');
    if (!this.bare)
      throw misuse('bad-glob', `"${printableLine(given)}" is not a glob.`, { fix: 'Use one like "*.log".' });
    this.test = picomatch(this.bare, { dot: true });
  }

  /** Whether it spells out `.git`, which no wildcard stands for. */
  get namesGit(): boolean {
    return posix.basename(this.bare) === '.git';
  }

  matches(path: string, isFolder: boolean): boolean {
    return (isFolder || !this.foldersOnly) && this.test(this.isAnyDepth ? posix.basename(path) : path);
  }

  /** Whether an ignored folder has to be entered to look for matches. */
  mayMatchInside(folder: string): boolean {
    if (this.isAnyDepth) return !this.foldersOnly;
    const parts = this.bare.split('/');
    // From a part that can stand for several folders on, anything may match.
    const open = parts.findIndex((part) => /\*\*|[{(]/.test(part));
    const names = folder.split('/');
    this.steps ??= parts.slice(0, open < 0 ? -1 : open).map((part) => picomatch(part || '/', { dot: true }));
    return (open >= 0 || names.length < parts.length) && names.every((name, at) => this.steps?.[at]?.(name) ?? true);
  }

  /** Whether it repeats another glob, at least as widely. */
  repeats(other: Glob): boolean {
    return this.bare === other.bare && (this.isAnyDepth || !other.isAnyDepth);
  }

  /**
   * What it means inside a folder, whatever that is called later. People start a path inside the folder, with the name
   * that the folder is sent under, or as the shell completes it.
   */
  relativeTo(folder: { path: string; typed: string }): Glob[] {
    if (this.isAnyDepth) return [this];
    const parts = this.bare.split('/');
    const names = folder.path.split('/');
    const startsWithName = names.every((name, at) => name && picomatch.isMatch(name, parts[at] || '/', { dot: true }));
    const completed = resolve(this.text);
    const spellings = [
      this.bare,
      startsWithName && parts[0] !== '**' ? parts.slice(names.length).join('/') : '',
      isWithin(folder.typed, completed) ? relative(folder.typed, completed).replaceAll(sep, '/') : '',
    ];
    return [...new Set(spellings)].filter(Boolean).map((bare) => new Glob(`./${bare}${this.foldersOnly ? '/' : ''}`));
  }
}

export const globsOf = (texts: Iterable<string>) => [...texts].map((text) => new Glob(text));
