import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { unlessMissing } from '../system/files';
import { findProgram, type Host, outputOf, thisHost, windowsFolder } from '../system/host';

/** Asks the shell, since people move Downloads. */
const windowsDownloads = (host: Host) =>
  windowsFolder(host, "(New-Object -ComObject Shell.Application).NameSpace('shell:Downloads').Self.Path");

/** Where Tailscale's apps put what arrives: the user's Downloads, and under WSL Windows' Downloads too. */
export async function defaultWatchFolders(env: NodeJS.ProcessEnv, host = thisHost(env)): Promise<string[]> {
  const home = (host.system === 'windows' ? env.USERPROFILE : env.HOME) ?? homedir();
  const usual = path.join(home, 'Downloads');
  if (host.system === 'macos') return [usual];
  if (host.system === 'windows') return [(await windowsDownloads(host)) ?? usual];

  const own = xdgDownloads(env, home) ?? usual;
  const shared = host.system === 'wsl' ? await windowsDownloads(host) : undefined;
  if (!shared) return [own];
  return existsSync(own) ? [own, shared] : [shared];
}

/** Folders through which another agent on this same computer can be reached: Windows and WSL share Downloads. */
export async function localAgentFolders(host = thisHost(process.env)): Promise<{ label: string; folder: string }[]> {
  const label = host.system === 'wsl' ? 'Windows' : (await hasWsl(host)) && 'WSL';
  const folder = label && (await windowsDownloads(host));
  return label && folder ? [{ label, folder }] : [];
}

/** `wsl.exe` ships with Windows, so only a listed distribution shows that WSL is in use. */
const hasWsl = async (host: Host) =>
  host.system === 'windows' && Boolean(await outputOf(findProgram(host, 'wsl.exe'), ['--list', '--quiet'], host));

function xdgDownloads(env: NodeJS.ProcessEnv, home: string): string | undefined {
  const file = path.join(env.XDG_CONFIG_HOME || path.join(home, '.config'), 'user-dirs.dirs');
  const [, quoted] = /^\s*XDG_DOWNLOAD_DIR="(.+)"/m.exec(unlessMissing(() => readFileSync(file, 'utf8')) ?? '') ?? [];
  // Naming the home folder itself is how that file says "none".
  if (!quoted || /^\$HOME\/?$/.test(quoted)) return undefined;
  return path.resolve(
    home,
    quoted.replace(/^\$HOME\//, '').replace(/\\(.)/g, (_, escaped: string) => escaped),
  );
}
