import { existsSync, readFileSync, readlinkSync } from 'node:fs';
import path from 'node:path';
import type { WaybillError } from '../../system/errors';
import { unlessMissing } from '../../system/files';
import { findProgram, type Host, outputOf } from '../../system/host';
import { namedSocketDead, tailscaleMissing, tailscaleStopped } from './problems';

export type Endpoint = { socketPath: string } | { port: number; token: string };
/** The LocalAPI, or Windows' own command when seen from WSL. */
export type Way = Endpoint | { program: string };

const WINDOWS_PIPE = String.raw`\\.\pipe\ProtectedPrefix\Administrators\Tailscale\tailscaled`;

/** Where a daemon may be, cheapest first. Files outlive their daemon, so only an answer proves one. */
export async function* waysToDaemon(host: Host): AsyncGenerator<Way | undefined> {
  if (host.env.WAYBILL_TAILSCALE_SOCKET) {
    yield { socketPath: host.env.WAYBILL_TAILSCALE_SOCKET };
  } else if (host.system === 'windows') {
    yield { socketPath: WINDOWS_PIPE };
  } else if (host.system === 'macos') {
    yield standaloneApp(host);
    yield { socketPath: path.join(host.root, 'var/run/tailscaled.socket') };
    yield await appStoreApp(host);
  } else {
    yield { socketPath: path.join(host.root, 'var/run/tailscale/tailscaled.sock') };
    const program = host.system === 'wsl' && windowsCommand(host);
    if (program) yield { program };
  }
}

/** What to say when none of them answered. */
export function whyAbsent(host: Host): WaybillError {
  if (host.env.WAYBILL_TAILSCALE_SOCKET) return namedSocketDead(host.env.WAYBILL_TAILSCALE_SOCKET);
  const installed =
    findProgram(host, 'tailscale', 'usr/bin', 'usr/local/bin', 'opt/homebrew/bin') ??
    windowsCommand(host) ??
    existsSync(path.join(host.root, 'Applications/Tailscale.app'));
  return installed ? tailscaleStopped('absent') : tailscaleMissing();
}

const windowsCommand = (host: Host) =>
  findProgram(host, 'tailscale.exe', 'Program Files/Tailscale', 'mnt/c/Program Files/Tailscale');

function standaloneApp({ root }: Host): Endpoint | undefined {
  const folder = path.join(root, 'Library/Tailscale');
  return unlessMissing(() => {
    const port = Number(readlinkSync(path.join(folder, 'ipnport')));
    return { port, token: readFileSync(path.join(folder, `sameuserproof-${port}`), 'utf8').trim() };
  });
}

/** The sandboxed app publishes its port and token in the name of a file that it holds open. */
async function appStoreApp(host: Host): Promise<Endpoint | undefined> {
  const args = ['-n', '-a', `-u${process.getuid?.() ?? ''}`, '-c', 'IPNExtension', '-F'];
  const openFiles = await outputOf(findProgram(host, 'lsof', 'usr/sbin'), args, host);
  const [, port, token] = /\.tailscale\.ipn\.macos\/sameuserproof-(\d+)-(\w+)/.exec(openFiles) ?? [];
  return token ? { port: Number(port), token } : undefined;
}
