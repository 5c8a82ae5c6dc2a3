import { type Dirent, lstatSync, readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve, sep } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { reading } from '../envelope/pack';
import { parentOf } from '../envelope/paths';
import { unlessMissing } from '../system/files';
import { askGit, hasRealFile, isRepository, repositoryOf, trackedIn } from './git';

export interface GitOptions {
  env: NodeJS.ProcessEnv;
  /** Count the rules from above the folder, and the global file, even if Git tracks nothing in it. */
  outerRules?: boolean;
  /** Stands in for Git's index. Git is then never run, and only `.gitignore` files count. */
  tracked?: ReadonlySet<string>;
  /** Told of each folder for which Git could not say what it tracks. */
  onUnanswered?: (folder: string) => void;
}

/** What Git said about the folder that was named, or about a repository inside it. */
interface Index {
  folder: string;
  /** Tracked files and their parent folders, by paths from `folder`. */
  tracked: Set<string>;
  ignorecase: boolean;
}

/** One ignore file, and the folder that its patterns start from. */
interface Layer {
  folder: string;
  rules: Ignore;
  /** Fails for most paths that no rule matches, at a fraction of the cost of trying each rule. */
  mayMatch: RegExp;
}

/** The ignore files that govern one folder, weakest first, and what Git tracks there. */
export class IgnoreRules {
  private constructor(
    private readonly options: GitOptions,
    private readonly index: Index,
    private readonly layers: Layer[],
  ) {}

  /**
   * The rules inside a folder that was named. Those from above it count only if it is part of a repository's source,
   * so that a folder of results goes whole. If Git can't say whether it is, they count.
   */
  static open(folder: string, options: GitOptions) {
    const { env } = options;
    const top = options.tracked ? undefined : repositoryOf(folder);
    const tracked = top === undefined ? [...(options.tracked ?? [])] : trackedIn(folder, env);
    if (!tracked) options.onUnanswered?.(folder);
    const isSource = top !== undefined && !!tracked && hasRealFile(tracked);
    const hasOuterRules = !options.tracked && (isSource || !tracked || options.outerRules === true);
    const settings = hasOuterRules ? settingsOf(top ?? folder, env) : undefined;
    const index = { folder, tracked: withParents(tracked ?? []), ignorecase: settings?.ignorecase ?? false };

    const files = [settings?.globalFile, top && (hasOuterRules || top === folder) && excludeFileOf(top, env)];
    const layers = files.flatMap((file) => (file ? layerOf(file, top ?? folder, index, statSync) : []));
    let rules = new IgnoreRules(options, index, layers);
    let isIgnored = false;
    for (const step of top && hasOuterRules ? foldersDownTo(folder, top) : [folder]) {
      isIgnored ||= rules.ignores(step, true);
      rules = rules.withOwnFile(step);
    }
    // Naming an ignored folder overrules what ignores it, unless it is source with untracked files beside it.
    return { rules, hasOuterRules, isIgnored: isIgnored && isSource };
  }

  /** The rules inside a subfolder. No rule of an outer repository reaches into an inner one. */
  enter(folder: string, entries?: Dirent[]): IgnoreRules {
    // A listing spares two system calls for most folders.
    if (entries?.every(({ name }) => !/^\.git/i.test(name))) return this.inherit(folder);
    const isInner = !this.options.tracked && isRepository(folder);
    return isInner ? IgnoreRules.open(folder, this.options).rules : this.withOwnFile(folder);
  }

  /** The rules inside an ignored folder that is not tracked. A repository in there is no part of the project. */
  withNothingTracked(): IgnoreRules {
    return new IgnoreRules(this.options, { ...this.index, tracked: new Set() }, []);
  }

  /** Whether a rule matches a path directly inside this folder, be it tracked or not. */
  ignores(source: string, isFolder: boolean): boolean {
    for (const { folder, rules, mayMatch } of this.layers.toReversed()) {
      const path = pathFrom(folder, source);
      if (folder === source || !mayMatch.test(path)) continue;
      const { ignored, unignored } = rules.test(path + (isFolder ? '/' : ''));
      if (ignored || unignored) return ignored;
    }
    return false;
  }

  /** For a folder, whether Git tracks anything in it. */
  tracks(source: string): boolean {
    const { tracked, folder } = this.index;
    return tracked.size > 0 && tracked.has(pathFrom(folder, source));
  }

  private withOwnFile(folder: string): IgnoreRules {
    return this.inherit(folder, layerOf(join(folder, '.gitignore'), folder, this.index, lstatSync));
  }

  /** A layer that matches the folder would match all that is in it, so the folder alone is excepted there. */
  private inherit(folder: string, own: Layer[] = []): IgnoreRules {
    const { ignorecase } = this.index;
    const layers = this.layers.map((layer) => {
      const path = `${pathFrom(layer.folder, folder)}/`;
      if (layer.folder === folder || !layer.mayMatch.test(path) || !layer.rules.ignores(path)) return layer;
      const exception = `!/${path.replace(/[\\*?[\] ]/g, '\\$&')}`;
      return { ...layer, rules: matcher(ignorecase).add(layer.rules).add(exception) };
    });
    return new IgnoreRules(this.options, this.index, [...layers, ...own]);
  }
}

const matcher = (ignorecase: boolean) => ignore({ ignorecase, allowRelativePaths: true });

/** `path.relative` would take longer than the matching does. */
function pathFrom(folder: string, source: string): string {
  const inside = source.slice(folder.length + (folder.endsWith(sep) ? 0 : 1));
  return (sep === '/' ? inside : inside.replaceAll(sep, '/')).normalize();
}

const foldersDownTo = (folder: string, top: string): string[] =>
  folder === top ? [top] : [...foldersDownTo(dirname(folder), top), folder];

export function withParents(files: Iterable<string>): Set<string> {
  const all = new Set<string>();
  for (const file of files) for (let path = file; path && !all.has(path); path = parentOf(path)) all.add(path);
  return all;
}

/** Where Git is not installed, the usual place of the global file stands in. */
function settingsOf(folder: string, env: NodeJS.ProcessEnv) {
  const query = ['config', '-z', '--type=path', '--get-regexp', '^core\\.(excludesfile|ignorecase)$'];
  const lines = askGit(folder, env, query)?.split('\0') ?? [];
  const setting = (key: string) => lines.findLast((line) => line.startsWith(`core.${key}\n`))?.split('\n')[1];
  const configHome = env.XDG_CONFIG_HOME?.trim() ? env.XDG_CONFIG_HOME : join(env.HOME ?? homedir(), '.config');
  return {
    ignorecase: /^(true|yes|on|1)$/i.test(setting('ignorecase') ?? ''),
    globalFile: resolve(folder, setting('excludesfile') ?? join(configHome, 'git', 'ignore')),
  };
}

/** In a worktree or a submodule, `.git` is a file that points elsewhere. */
function excludeFileOf(top: string, env: NodeJS.ProcessEnv): string {
  const isPointer = statSync(join(top, '.git')).isFile();
  const asked = isPointer ? askGit(top, env, ['rev-parse', '--git-path', 'info/exclude']) : undefined;
  return resolve(top, asked?.trimEnd() ?? join('.git', 'info', 'exclude'));
}

/** Git follows a link to its global file, but not a `.gitignore` that is one. */
function layerOf(file: string, folder: string, { ignorecase }: Index, stat: typeof statSync): Layer[] {
  const isFile = () => stat(file, { throwIfNoEntry: false })?.isFile();
  const bytes = reading(file, () => unlessMissing(() => isFile() && readFileSync(file)));
  if (!bytes) return [];
  // Windows PowerShell's `>` writes UTF-16. Git can't read that, but what the user meant is clear.
  const text = bytes.toString(bytes[0] === 0xff ? 'utf16le' : 'utf8').normalize();
  return [{ folder, rules: matcher(ignorecase).add(text), mayMatch: anyLiteralOf(text) }];
}

/** Matches a path that has some rule's longest literal part. A rule that has none makes it match every path. */
function anyLiteralOf(text: string): RegExp {
  const rules = text.split(/\r?\n/).filter((line) => line !== '' && !line.startsWith('#'));
  const literals = rules.map((rule) => {
    const parts = rule.replace(/[[\\].*/s, '').match(/[\w.~-]+(?:\/[\w.~-]+)*/g) ?? [];
    return parts.reduce((longest, part) => (part.length > longest.length ? part : longest), '');
  });
  return new RegExp(literals.join('|').replaceAll('.', '\\.'), 'i');
}
