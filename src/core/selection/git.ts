import { existsSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { hasCode } from '../system/errors';

const GIT_TIMEOUT_MS = 20_000;

/** Files that people commit only so that Git keeps an otherwise empty folder. */
const PLACEHOLDER = /(^|\/)\.(gitkeep|keep|keepme|gitignore|empty|placeholder)$/;

export function isRepository(folder: string): boolean {
  const git = path.join(folder, '.git');
  try {
    // An agent's sandbox makes an empty one for a moment, even in `/`.
    return existsSync(git) && readdirSync(git).length > 0;
  } catch (error) {
    // It is a pointer file, or another user's.
    return !hasCode(error, 'ENOENT');
  }
}

/** The top of the repository that a folder is in. */
export function repositoryOf(folder: string): string | undefined {
  if (isRepository(folder)) return folder;
  return path.dirname(folder) === folder ? undefined : repositoryOf(path.dirname(folder));
}

/** Runs Git in a folder. The status is null if Git is not installed or did not finish. */
function runGit(folder: string, env: NodeJS.ProcessEnv, args: string[]) {
  const { GIT_DIR, GIT_COMMON_DIR, GIT_WORK_TREE, GIT_INDEX_FILE, ...kept } = env;
  // Loaded on use, since most commands never start a program.
  const { spawnSync } = process.getBuiltinModule('node:child_process');
  // The folder may have come from a peer: its settings can name a monitor to run, and Windows would run its `git.exe`.
  const { status, stdout, error } = spawnSync('git', ['-C', folder, '-c', 'core.fsmonitor=', ...args], {
    cwd: path.dirname(process.execPath),
    env: {
      ...kept,
      GIT_NO_LAZY_FETCH: '1',
      GIT_ALLOW_PROTOCOL: '',
      // Git skips a damaged `.git`, and would answer for a repository further up.
      GIT_CEILING_DIRECTORIES: path.dirname(repositoryOf(folder) ?? folder),
    },
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'ignore'],
    maxBuffer: Infinity,
    timeout: GIT_TIMEOUT_MS,
    windowsHide: true,
  });
  return error ? { status: null, stdout: '' } : { status, stdout };
}

/** Git's output, or undefined if it failed. */
export function askGit(folder: string, env: NodeJS.ProcessEnv, args: string[]): string | undefined {
  const { status, stdout } = runGit(folder, env, args);
  return status === 0 ? stdout : undefined;
}

/** What Git tracks in a folder, by paths from that folder. Undefined if Git could not say. */
export function trackedIn(folder: string, env: NodeJS.ProcessEnv): string[] | undefined {
  return askGit(folder, env, ['ls-files', '-z'])?.normalize().split('\0').filter(Boolean);
}

export const hasRealFile = (tracked: string[]) => tracked.some((file) => !PLACEHOLDER.test(file));

/** False also where Git can't say, which is the cautious answer for its one use: telling a secret. */
export function isKnownToBeTracked(file: string, env: NodeJS.ProcessEnv): boolean {
  const folder = path.dirname(file);
  const args = ['--literal-pathspecs', 'ls-files', '--', path.basename(file)];
  return repositoryOf(folder) !== undefined && !!askGit(folder, env, args);
}

export type GitFacts =
  | { answered: false }
  | {
      answered: true;
      /** Git tracks a file in the folder, other than a placeholder such as `.gitkeep`. */
      tracksAFile: boolean;
      /** Absent when HEAD is detached. */
      branch?: string;
      /** Absent before the first commit. */
      commit?: string;
    };

/** Undefined for a folder that is in no repository. */
export function gitFactsOf(folder: string, env: NodeJS.ProcessEnv): GitFacts | undefined {
  if (repositoryOf(folder) === undefined) return undefined;
  const tracked = trackedIn(folder, env);
  if (!tracked) return { answered: false };
  return {
    answered: true,
    tracksAFile: hasRealFile(tracked),
    branch: askGit(folder, env, ['symbolic-ref', '--quiet', '--short', 'HEAD'])?.trim(),
    commit: askGit(folder, env, ['rev-parse', '--quiet', '--verify', 'HEAD'])?.trim(),
  };
}

/** Whether a commit is in the history of what is checked out. Undefined if Git can't say. */
export function branchHasCommit(folder: string, commit: string, env: NodeJS.ProcessEnv): boolean | undefined {
  const { status } = runGit(folder, env, ['merge-base', '--is-ancestor', '--end-of-options', commit, 'HEAD']);
  return status === 0 || status === 1 ? status === 0 : undefined;
}
