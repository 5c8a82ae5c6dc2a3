import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { hasCode } from '../system/errors';
import ignore, { type Ignore } from 'ignore';

/** The ignore files that govern one folder, outermost first. */
export class GitRules {
  private constructor(private readonly layers: { base: string; rules: Ignore }[]) {}

  /** The rules that reach `folder` from the folders above it, up to the top of its repository. */
  static above(folder: string): GitRules {
    const parents: string[] = [];
    for (let at = folder; !existsSync(join(at, '.git')); at = dirname(at)) {
      if (dirname(at) === at) return new GitRules([]);
      parents.unshift(dirname(at));
    }
    return parents.reduce((rules, parent) => rules.enter(parent), new GitRules([]));
  }

  /** The rules inside `folder`. A file that ignores the folder itself has been overruled, so it no longer counts. */
  enter(folder: string): GitRules {
    const kept = this.layers.filter(({ base, rules }) => !rules.ignores(gitPath(base, folder, true)));
    const own = [join(folder, '.git', 'info', 'exclude'), join(folder, '.gitignore')].flatMap(readIfThere);
    return new GitRules([
      ...kept,
      ...own.map((text) => ({
        base: folder,
        rules: ignore({ ignorecase: false, allowRelativePaths: true }).add(text),
      })),
    ]);
  }

  ignores(source: string, isFolder: boolean): boolean {
    const verdicts = this.layers.map(({ base, rules }) => rules.test(gitPath(base, source, isFolder)));
    return verdicts.findLast(({ ignored, unignored }) => ignored || unignored)?.ignored ?? false;
  }
}

const gitPath = (base: string, source: string, isFolder: boolean) =>
  relative(base, source).replaceAll(sep, '/') + (isFolder ? '/' : '');

function readIfThere(file: string): string[] {
  try {
    return [readFileSync(file, 'utf8')];
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR', 'EISDIR')) return [];
    throw error;
  }
}
