import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import type { OperationName, Output } from '../../src/core/api';

export const CLI = fileURLToPath(new URL('../../dist/cli/waybill.cjs', import.meta.url));

const NO_TAILSCALE = 'no-tailscale.sock';

export interface Ran {
  status: number | null;
  stdout: string;
  stderr: string;
}

export type Reply<N extends OperationName> = Output<N> & {
  status: number | null;
  error?: { code: string; message: string };
};

/** One installation of the built command, in a scratch home of its own. */
export interface Side {
  name: string;
  root: string;
  home: string;
  downloads: string;
  env: NodeJS.ProcessEnv;
  spawn: (...args: string[]) => ChildProcess;
  run: (args: string[], stdin?: string | Buffer) => Promise<Ran>;
  /** Runs with `--json`; the exit status is added to the result. `N` is the operation whose output it prints. */
  json: <N extends OperationName = 'show'>(...args: string[]) => Promise<Reply<N>>;
  /** Starts `waybill watch --json`, and resolves once it is watching. */
  watch: () => Promise<{ events: Record<string, unknown>[]; pid: number; stop: () => Promise<void> }>;
  /** Writes a file under `root`, and returns its path. */
  write: (file: string, content: string | Buffer) => string;
  close: () => Promise<void>;
}

/** Without a `socket` it has no Tailscale. `program` replaces the built command. Nothing is set up: see {@link startSide}. */
export function openSide(
  name: string,
  options: { socket?: string; env?: NodeJS.ProcessEnv; program?: string } = {},
): Side {
  const root = realpathSync.native(mkdtempSync(path.join(tmpdir(), `waybill-${name}-`)));
  const home = path.join(root, 'waybill');
  const downloads = path.join(root, 'Downloads');
  mkdirSync(downloads);
  const inherited = Object.entries(process.env).filter(
    ([key]) => !/^(XDG_|WAYBILL_|WSL|CODEX_|HERMES_|CLAUDE_)/.test(key),
  );
  const env = {
    ...Object.fromEntries(inherited),
    HOME: root,
    USERPROFILE: root,
    LOCALAPPDATA: path.join(root, 'AppData/Local'),
    WAYBILL_HOME: home,
    WAYBILL_TAILSCALE_SOCKET: options.socket ?? path.join(root, NO_TAILSCALE),
    ...options.env,
  };
  const running = new Set<ChildProcess>();
  const start = (...args: string[]) => {
    const child = spawn(options.program ?? process.execPath, options.program ? args : [CLI, ...args], {
      env,
      cwd: root,
    });
    running.add(child.on('exit', () => running.delete(child)));
    return child;
  };
  const end = async (child: ChildProcess, signal: NodeJS.Signals) => {
    if (running.has(child) && child.kill(signal)) await once(child, 'exit');
  };
  const run: Side['run'] = async (args, stdin) => {
    const child = start(...args);
    child.stdin.on('error', () => undefined).end(stdin);
    const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
    return { status: child.exitCode, stdout, stderr };
  };
  return {
    name,
    root,
    home,
    downloads,
    env,
    run,
    spawn: start,
    async json<N extends OperationName>(...args: string[]) {
      const { status, stdout, stderr } = await run(['--json', ...args]);
      if (!stdout) throw new Error(`waybill ${args.join(' ')} printed nothing (${String(status)}): ${stderr}`);
      return { ...JSON.parse(stdout), status } as Reply<N>;
    },
    async watch() {
      const child = start('watch', '--json');
      const events: Record<string, unknown>[] = [];
      child.stderr.pipe(process.stderr);
      await once(
        createInterface(child.stdout).on('line', (line) => events.push(JSON.parse(line) as Record<string, unknown>)),
        'line',
      );
      return { events, pid: child.pid ?? 0, stop: () => end(child, 'SIGTERM') };
    },
    write(file, content) {
      const full = path.join(root, file);
      mkdirSync(path.dirname(full), { recursive: true });
      writeFileSync(full, content);
      return full;
    },
    async close() {
      await Promise.all([...running].map((child) => end(child, 'SIGKILL')));
      rmSync(root, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

/** Runs a command that is only preparation, and so must work. */
export async function must(side: Side, ...args: string[]): Promise<void> {
  const { status, stdout, stderr } = await side.run(args);
  if (status !== 0)
    throw new Error(`${side.name}: waybill ${args.join(' ')} exited ${String(status)}: ${stdout}${stderr}`);
}

/** A side that has run `init`, and watches its own Downloads. */
export async function startSide(name: string, options?: Parameters<typeof openSide>[1]): Promise<Side> {
  const side = openSide(name, options);
  await must(side, 'init', '--name', name, '--watch', side.downloads);
  return side;
}

/** Has each add the other, over Taildrop if both have a node and otherwise through their Downloads, until both are proven. */
export async function pair(a: Side, b: Side): Promise<void> {
  const add = async (side: Side, other: Side) => {
    const { self } = await other.json<'peers'>('peer', 'list');
    const route = other.env.WAYBILL_TAILSCALE_SOCKET?.endsWith(NO_TAILSCALE) ? ['--folder', other.downloads] : [];
    await must(side, 'peer', 'add', other.name, '--node', self.node, ...route);
  };
  await add(a, b);
  await add(b, a);
  for (const side of [a, b, a]) await must(side, 'receive');
}

/** Every file under a folder, by its `/`-separated path. */
export function treeOf(dir: string): Record<string, Buffer> {
  const files = readdirSync(dir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => path.join(entry.parentPath, entry.name));
  return Object.fromEntries(
    files.map((file) => [path.relative(dir, file).replaceAll(path.sep, '/'), readFileSync(file)]),
  );
}
