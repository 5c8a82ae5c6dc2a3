import { spawnSync } from 'node:child_process';
import { existsSync, lstatSync, readFileSync, type Stats, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, relative, resolve, sep } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { reading } from '../envelope/pack';
import { unlessMissing } from '../system/files';

/** What holds for a whole repository, or for a folder that is in none. */
interface Repository {
  env: NodeJS.ProcessEnv;
  ignorecase: boolean;
  /** The full paths of the tracked files that a rule matches, and of their folders. */
  tracked: Set<string>;
}

interface Layer {
  base: string;
  rules: Ignore;
}

const GIT_TIMEOUT_MS = 20_000;

/** The ignore files that govern one folder, weakest first. */
export class GitRules {
  private constructor(
    private readonly repository: Repository,
    private readonly layers: Layer[],
    /** The repository's top, or the folder that was named if it is in none. */
    private readonly top: string,
  ) {}

  /** The rules that reach `folder` from Git's settings and from the folders above it. */
  static above(folder: string, env: NodeJS.ProcessEnv): GitRules {
    const parents: string[] = [];
    for (let at = folder; !isRepository(at); at = dirname(at)) {
      if (dirname(at) === at) return GitRules.at(folder, env);
      parents.unshift(dirname(at));
    }
    return parents.reduce((rules, parent) => rules.enter(parent), GitRules.at(parents[0] ?? folder, env));
  }

  /** Git knows where its own files are and what it tracks. Where it is not installed, their usual places stand in. */
  private static at(top: string, env: NodeJS.ProcessEnv): GitRules {
    const config = git(top, env, ['config', '-z', '--type=path', '--get-regexp', '^core\\.(excludesfile|ignorecase)$']);
    const setting = (key: string) => config.findLast((line) => line.startsWith(`core.${key}\n`))?.split('\n')[1];
    const inRepository = (...args: string[]) => (isRepository(top) ? git(top, env, args) : []);
    const tracked = new Set<string>();
    for (const file of inRepository('ls-files', '-z', '--cached', '--ignored', '--exclude-standard')) {
      for (let at = join(top, file); at !== top && !tracked.has(at); at = dirname(at)) tracked.add(at);
    }
    const repository = { env, tracked, ignorecase: /^(true|yes|on|1)$/i.test(setting('ignorecase') ?? '') };
    const configHome = env.XDG_CONFIG_HOME?.trim() ? env.XDG_CONFIG_HOME : join(env.HOME ?? homedir(), '.config');
    const files = [
      setting('excludesfile') ?? join(configHome, 'git', 'ignore'),
      inRepository('rev-parse', '--git-path', 'info/exclude')[0]?.trimEnd() ?? join('.git', 'info', 'exclude'),
    ];
    const layers = files.flatMap((file) => layerOf(resolve(top, file), top, repository, statSync));
    return new GitRules(repository, layers, top);
  }

  /** The rules inside `folder`. A file that ignores the folder itself has been overruled, so it no longer counts. */
  enter(folder: string): GitRules {
    const { repository, top } = this;
    // No rule of an outer repository reaches into an inner one.
    if (folder !== top && isRepository(folder)) return GitRules.at(folder, repository.env).enter(folder);
    const kept = this.layers.filter(
      ({ base, rules }) => base === folder || !rules.ignores(gitPath(base, folder, true)),
    );
    return new GitRules(
      repository,
      [...kept, ...layerOf(join(folder, '.gitignore'), folder, repository, lstatSync)],
      top,
    );
  }

  ignores(source: string, isFolder: boolean): boolean {
    const verdicts = this.layers.map(({ base, rules }) => rules.test(gitPath(base, source, isFolder)));
    return verdicts.findLast(({ ignored, unignored }) => ignored || unignored)?.ignored ?? false;
  }

  /** Git's rules don't apply to what it tracks already. */
  tracks(source: string): boolean {
    return this.repository.tracked.has(source);
  }
}

/** Whether any of these files or folders is staged or was ever committed, and so is in the `.git` at `top`. */
export function isInHistory(top: string, sources: string[], env: NodeJS.ProcessEnv): boolean {
  const paths = sources.map((source) => gitPath(top, source, false));
  const isStaged = (file: string) => paths.some((path) => `${file}/`.startsWith(`${path}/`));
  const search = ['--literal-pathspecs', 'rev-list', '--all', '--reflog', '--full-history', '-1', '--stdin'];
  return (
    git(top, env, ['ls-files', '-z']).some(isStaged) || git(top, env, search, `--\n${paths.join('\n')}\n`).length > 0
  );
}

const isRepository = (folder: string) => existsSync(join(folder, '.git'));

const gitPath = (base: string, source: string, isFolder: boolean) =>
  relative(base, source).replaceAll(sep, '/') + (isFolder ? '/' : '');

/** Git follows a link to its global file, but not a `.gitignore` that is one. */
function layerOf(file: string, base: string, { ignorecase }: Repository, stat: (file: string) => Stats): Layer[] {
  const text = reading(file, () => unlessMissing(() => stat(file).isFile() && readFileSync(file, 'utf8')));
  return text ? [{ base, rules: ignore({ ignorecase, allowRelativePaths: true }).add(text) }] : [];
}

/** Git's answer split at NULs, or nothing if it has none or is not installed. */
function git(folder: string, env: NodeJS.ProcessEnv, args: string[], input = ''): string[] {
  const { GIT_DIR, GIT_WORK_TREE, GIT_INDEX_FILE, ...kept } = env;
  // The folder may have come from a peer: its settings can name a monitor to run, and Windows would run its `git.exe`.
  const { status, stdout } = spawnSync('git', ['-C', folder, '-c', 'core.fsmonitor=', ...args], {
    cwd: dirname(process.execPath),
    env: { ...kept, GIT_NO_LAZY_FETCH: '1', GIT_ALLOW_PROTOCOL: '' },
    encoding: 'utf8',
    input,
    stdio: ['pipe', 'pipe', 'ignore'],
    maxBuffer: Infinity,
    timeout: GIT_TIMEOUT_MS,
    windowsHide: true,
  });
  return status === 0 ? stdout.split('\0').filter(Boolean) : [];
}
