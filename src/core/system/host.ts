import { existsSync } from 'node:fs';
import { release } from 'node:os';
import path from 'node:path';

/** The computer we run on, as data, so that every platform's rules can be tested on any. */
export interface Host {
  system: 'linux' | 'wsl' | 'macos' | 'windows';
  env: NodeJS.ProcessEnv;
  /** What the system's fixed paths hang from. */
  root: string;
}

export function thisHost(env: NodeJS.ProcessEnv): Host {
  if (process.platform === 'darwin') return { system: 'macos', env, root: '/' };
  if (process.platform === 'win32') return { system: 'windows', env, root: `${env.SystemDrive ?? 'C:'}\\` };
  // A service has none of WSL's variables, but the kernel's name gives it away.
  return { system: /microsoft/i.test(release()) ? 'wsl' : 'linux', env, root: '/' };
}

/** Looks on the PATH, then in `usualFolders`, since apps and services start with a short PATH. */
export function findProgram({ env, root }: Host, name: string, ...usualFolders: string[]): string | undefined {
  const onPath = (env.PATH ?? env.Path ?? '').split(path.delimiter).filter((folder) => path.isAbsolute(folder));
  return [...onPath, ...usualFolders.map((folder) => path.join(root, folder))]
    .map((folder) => path.join(folder, name))
    .find((file) => existsSync(file));
}

/** What a program prints, or nothing if it is absent, fails or hangs. */
export async function outputOf(program: string | undefined, args: string[], { env }: Host): Promise<string> {
  if (!program) return '';
  const { execFile } = await import('node:child_process');
  return new Promise((resolve) => {
    execFile(program, args, { env, timeout: 15_000, windowsHide: true }, (error, stdout) => {
      resolve(error ? '' : stdout.trim());
    }).stdin?.end();
  });
}
