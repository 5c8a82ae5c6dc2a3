import { execFile, spawn } from 'node:child_process';
import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { firstLine, startKeeper } from './lifetime';

const KEEPER = `
  ip link set lo up && echo $$ && cat
  for process in /proc/[0-9]*; do
    pid=\${process#/proc/}
    [ $pid != $$ ] && [ $process/ns/net -ef /proc/$$/ns/net ] && kill -KILL $pid 2>/dev/null
  done
  rm -rf "$1" 2>/dev/null || { sleep 1; rm -rf "$1"; }`;

export interface Namespace {
  /** A scratch folder that goes when the namespace does. */
  folder: string;
  /** Its file, by which `ip` moves a device into it. */
  path: string;
  /** The command line that runs `argv` inside, as the same process: signals and pipes reach it. */
  command: (argv: string[]) => [string, ...string[]];
  /** Ends every process inside. The same happens if the tests are killed. */
  close: () => Promise<void>;
}

/** A network with nothing but loopback, so that what runs in it can't reach the outside world. */
export async function openNamespace(): Promise<Namespace> {
  const folder = await mkdtemp(join(tmpdir(), 'waybill-net-'));
  const { line: pid, close } = await startKeeper(['unshare', '--net', 'sh', '-c', KEEPER, 'keeper', folder]);
  const path = `/proc/${pid}/ns/net`;
  return { folder, path, close, command: (argv) => ['nsenter', `--net=${path}`, ...argv] };
}

/** Runs a program inside, and gives its output. */
export async function runInside({ command }: Pick<Namespace, 'command'>, ...argv: string[]): Promise<string> {
  const [program, ...args] = command(argv);
  return (await promisify(execFile)(program, args)).stdout;
}

/** Runs shell commands inside, and stops at the first that fails. */
export async function configure(namespace: Pick<Namespace, 'command'>, ...lines: string[]): Promise<void> {
  await runInside(namespace, 'sh', '-ec', lines.join('\n'));
}

/** Starts a server inside, and resolves with the first line that it prints. It ends with the namespace. */
export async function startServer({ command }: Pick<Namespace, 'command'>, ...argv: string[]) {
  const [program, ...args] = command(argv);
  const server = spawn(program, args, { stdio: ['pipe', 'pipe', 'ignore'] });
  return { line: await firstLine(server.stdout, argv.join(' ')), stdin: server.stdin };
}

/** The command line that runs a daemon as root, with a read-only /etc, no name servers and a /run of its own. */
export function sealed(argv: string[]): string[] {
  const mounts = [
    'mount --bind -o ro /etc /etc',
    'mount -t tmpfs tmpfs /run',
    '[ ! -e /etc/resolv.conf ] || mount --bind /dev/null /etc/resolv.conf',
  ];
  return ['unshare', '--mount', 'sh', '-ec', [...mounts, 'exec "$@"'].join('\n'), 'sealed', ...argv];
}
