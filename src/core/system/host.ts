import { existsSync, statfsSync, statSync } from 'node:fs';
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

/** Linux's numbers for FAT, exFAT, NTFS, SMB, VirtualBox's shares and WSL 1's drives. */
const WITHOUT_MODES = [
  0x4d44, 0x2011bab0, 0x5346544e, 0x7366746e, 0x517b, 0xff534d42, 0xfe534d42, 0x786f4256, 0x53464846,
];
/** WSL 2 reaches Windows' drives by this protocol, which elsewhere carries real modes. */
const PLAN_9 = 0x01021997;
/** FUSE carries any kind of disk. Its drivers for exFAT and NTFS give themselves away by showing everything as 0777. */
const FUSE = 0x65735546;

/** Whether the modes on this file's disk were set by anyone. Under WSL's `/mnt/c`, say, every file is 0777. */
export function keepsModes(file: string, { system } = thisHost(process.env)): boolean {
  if (system === 'windows') return false;
  if (system === 'macos') return true;
  const type = statfsSync(file).type >>> 0;
  if (type === FUSE) return (statSync(file).mode & 0o777) !== 0o777;
  return !WITHOUT_MODES.includes(type) && !(system === 'wsl' && type === PLAN_9);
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

const POWERSHELL_FOLDER = 'Windows/System32/WindowsPowerShell/v1.0';

/** The folder that a PowerShell expression names, as a path of ours: from Windows, or from WSL. */
export async function windowsFolder(host: Host, expression: string): Promise<string | undefined> {
  const powershell = findProgram(host, 'powershell.exe', POWERSHELL_FOLDER, `mnt/c/${POWERSHELL_FOLDER}`);
  // Without the first statement, a name such as 다운로드 is garbled.
  const script = `[Console]::OutputEncoding = [Text.Encoding]::UTF8; ${expression}`;
  const folder = await outputOf(powershell, ['-NoProfile', '-NonInteractive', '-Command', script], host);
  if (!folder || host.system === 'windows') return folder || undefined;
  return (await outputOf(findProgram(host, 'wslpath', 'usr/bin'), ['-u', folder], host)) || undefined;
}
