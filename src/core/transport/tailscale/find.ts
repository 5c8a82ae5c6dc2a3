import { existsSync, readFileSync, readlinkSync } from 'node:fs';
import path from 'node:path';
import { hasCode, WaybillError } from '../../system/errors';
import { findProgram, type Host, outputOf } from '../../system/host';
import type { Daemon } from './daemon';
import type { Endpoint } from './local-api';
import { namedSocketDead, notOperator, notRunning, tailscaleMissing } from './problems';

/** The daemon's socket, Windows' own command, or why a way that is there can't be used. */
type Way = Endpoint | { program: string } | WaybillError;

export const isAbsent = (error: unknown) => error instanceof WaybillError && error.advice.params?.state === 'absent';

/** Gives a function that finds the daemon. Files outlive their daemon, so only an answer proves one. */
export function daemonFinder(host: Host): () => Promise<Daemon> {
  // Kept between searches, since it remembers a failure and so spares starting the command for each.
  let command: Daemon | undefined;
  async function open(way: Way): Promise<Daemon> {
    if (way instanceof WaybillError) throw way;
    if ('program' in way) return (command ??= (await import('./command')).tailscaleCommand(way.program, host));
    return (await import('./local-api')).localApi(way);
  }

  return async () => {
    let fault: WaybillError | undefined;
    for await (const way of waysToDaemon(host)) {
      if (!way) continue;
      try {
        const daemon = await open(way);
        await daemon.status();
        return daemon;
      } catch (error) {
        if (isAbsent(error)) continue;
        // A Mac's ways lead to one machine. WSL's own daemon is another machine than Windows', and no stand-in for it.
        if (host.system !== 'macos' || !(error instanceof WaybillError)) throw error;
        fault ??= error;
      }
    }
    throw fault ?? whyAbsent(host);
  };
}

/** Where a daemon may be, cheapest first. */
async function* waysToDaemon(host: Host): AsyncGenerator<Way | undefined> {
  if (host.system === 'windows') {
    yield windowsCommand(host);
  } else if (host.env.WAYBILL_TAILSCALE_SOCKET) {
    yield { socketPath: host.env.WAYBILL_TAILSCALE_SOCKET };
  } else if (host.system === 'macos') {
    yield standaloneApp(host);
    yield { socketPath: path.join(host.root, 'var/run/tailscaled.socket') };
    yield await appStoreApp(host);
  } else {
    yield { socketPath: path.join(host.root, 'var/run/tailscale/tailscaled.sock') };
    if (host.system === 'wsl') yield windowsCommand(host);
  }
}

/** What to say when none of them answered. */
function whyAbsent(host: Host): WaybillError {
  if (host.env.WAYBILL_TAILSCALE_SOCKET) return namedSocketDead(host.env.WAYBILL_TAILSCALE_SOCKET);
  const hasOwn = findProgram(host, 'tailscale', 'usr/bin', 'usr/local/bin', 'opt/homebrew/bin');
  if (host.system === 'macos') {
    return hasOwn || existsSync(path.join(host.root, 'Applications/Tailscale.app'))
      ? notRunning('macos')
      : tailscaleMissing();
  }
  if (host.system !== 'linux' && windowsCommand(host)) return notRunning('windows');
  return hasOwn && host.system !== 'windows' ? notRunning('linux') : tailscaleMissing();
}

function windowsCommand(host: Host): Way | undefined {
  const program = findProgram(host, 'tailscale.exe', 'Program Files/Tailscale', 'mnt/c/Program Files/Tailscale');
  return program ? { program } : undefined;
}

/** Only administrators can read the first token. From Tailscale 1.106 anyone can read the second, which can dial. */
const TOKEN_FILES = ['sameuserproof', 'sameuserproof-ro'];

function standaloneApp({ root }: Host): Way | undefined {
  const folder = path.join(root, 'Library/Tailscale');
  let denied: WaybillError | undefined;
  for (const name of TOKEN_FILES) {
    try {
      const port = Number(readlinkSync(path.join(folder, 'ipnport')));
      return { port, token: readFileSync(path.join(folder, `${name}-${port}`), 'utf8').trim() };
    } catch (error) {
      if (hasCode(error, 'EACCES', 'EPERM')) denied = notOperator('macos');
    }
  }
  return denied;
}

/** The sandboxed app publishes its port and token in the name of a file that it holds open. */
async function appStoreApp(host: Host): Promise<Endpoint | undefined> {
  const args = ['-n', '-a', `-u${process.getuid?.() ?? ''}`, '-c', 'IPNExtension', '-F'];
  const openFiles = await outputOf(findProgram(host, 'lsof', 'usr/sbin'), args, host);
  const [, port, token] = /\.tailscale\.ipn\.macos\/sameuserproof-(\d+)-(\w+)/.exec(openFiles) ?? [];
  return token ? { port: Number(port), token } : undefined;
}
