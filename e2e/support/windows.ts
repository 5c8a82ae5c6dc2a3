import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { promisify, stripVTControlCharacters } from 'node:util';
import { ensureWindows } from '../../scripts/setup/windows';
import type { OperationName } from '../../src/core/api';
import { forLater, orAbort } from '../../src/core/system/abort';
import { put, putProgram } from '../../src/core/transport/testing/scratch';
import { firstLine } from './lifetime';
import type { Tailnet, TailnetNode } from './tailnet';
import { CLI, openSide, type Side } from './waybill';

const USER = '홍 길동';
export const PROFILE = `C:\\users\\${USER}`;
export const PIPE = String.raw`\\.\pipe\ProtectedPrefix\Administrators\Tailscale\tailscaled`;

/** Under Wine, Node can't make its usual streams of a Unix pipe. Plain reads and writes work. */
const STDIO = `
  const fs = require('node:fs'), { Writable } = require('node:stream');
  const output = (fd) => new Writable({ write: (chunk, _, done) => done(void fs.writeFileSync(fd, chunk)) });
  const streams = { stdin: fs.createReadStream('', { fd: 0 }), stdout: output(1), stderr: output(2) };
  if (require('node:worker_threads').isMainThread) {
    for (const [name, value] of Object.entries(streams)) Object.defineProperty(process, name, { value });
  }`;

/** Starts a program on a terminal, types a line at a prompt, and prints the screen once that says `Exited`. */
const ON_TERMINAL = `
import os, pty, select, sys, termios, time
prompt, line, *argv = sys.argv[1:]
pid, terminal = pty.fork()
if pid == 0: os.execvp(argv[0], argv)
screen, deadline = b'', time.time() + 60
while b'Exited' not in screen and time.time() < deadline:
    if select.select([terminal], [], [], 0.05)[0]: screen += os.read(terminal, 4096)
    # Wine takes the terminal over only once the console is read. Until then Linux would echo.
    if line and prompt.encode() in screen and not termios.tcgetattr(terminal)[3] & termios.ECHO:
        os.write(terminal, line.encode() + b'\\r')
        line = ''
sys.stdout.buffer.write(screen)`;

/** Linux's half of the way from the pipe to the daemon: Wine's programs can reach a port, and not a Unix socket. */
const PORT_TO_SOCKET = `
  const net = require('node:net'), { pipeline } = require('node:stream');
  const server = net.createServer((client) => pipeline(client, net.connect(process.argv[1]), client, () => {}));
  server.listen(0, '127.0.0.1', () => console.log(server.address().port));`;

/** Windows' daemon refuses a client that it can't impersonate, as Node is. Wine doesn't, so this goes by a header. */
const PIPE_TO_PORT = `
  const fs = require('node:fs'), net = require('node:net');
  const [pipe, port, log] = process.argv.slice(2);
  net.createServer((client) => client.on('error', () => {}).once('data', (head) => {
    const isTailscale = /^tailscale-cap:/im.test(head);
    fs.appendFileSync(log, (isTailscale ? '' : 'refused ') + String(head).split('\\r')[0] + '\\n');
    if (!isTailscale) return client.end('HTTP/1.1 401 Unauthorized\\r\\n\\r\\nauthentication failed: Unable to impersonate');
    const daemon = net.connect(Number(port), '127.0.0.1').on('error', () => client.destroy());
    daemon.write(head);
    client.on('close', () => daemon.destroy()).pipe(daemon).pipe(client);
  })).listen(pipe, () => console.log('listening'));`;

/**
 * A Windows computer under Wine, inside the tailnet's namespace and ending with it. It has Windows' own Node, and
 * `tailscale.exe` in its usual place with `node` behind the usual pipe. No variable tells Waybill where anything is.
 */
export async function startWindows(tailnet: Tailnet, node: TailnetNode, name: string) {
  const programs = await ensureWindows();
  const folder = mkdtempSync(path.join(path.dirname(node.socket), 'wine-'));
  const drive = path.join(folder, 'prefix/drive_c');
  const profile = path.join(drive, 'users', USER);
  const env = {
    PATH: process.env.PATH,
    HOME: folder,
    TMPDIR: folder,
    USER,
    LC_ALL: 'C.UTF-8',
    WINEPREFIX: path.join(folder, 'prefix'),
    WINEDEBUG: '-all',
    WINEDLLOVERRIDES: 'mscoree,mshtml=;winemenubuilder.exe=d',
  };
  const inside = async (...argv: string[]) => {
    const [program, ...args] = tailnet.command(argv);
    await once(spawn(program, args, { env, stdio: 'ignore' }), 'exit');
  };
  mkdirSync(env.WINEPREFIX);
  const [server, ...serverArgs] = tailnet.command(['wineserver', '--persistent']);
  const starter = spawn(server, serverArgs, { env, stdio: ['ignore', 'ignore', 'pipe'] });
  const crash = new AbortController();
  starter.stderr.on('data', (said: Buffer) => said.includes('crashed') && crash.abort(new Error(said.toString())));
  await once(starter, 'exit');
  await inside('wine', 'wineboot', '--init');
  await inside('wine', 'winecfg', '-v', 'win10');

  // Wine makes this a link to the home folder.
  const downloads = path.join(profile, 'Downloads');
  rmSync(downloads, { recursive: true, force: true });
  mkdirSync(downloads);
  cpSync(programs.randomLibrary, path.join(drive, 'windows/system32/bcryptprimitives.dll'));
  cpSync(programs.tailscale, path.join(drive, 'Program Files/Tailscale/tailscale.exe'));
  cpSync(programs.node, path.join(drive, 'node/node.exe'));
  cpSync(path.dirname(CLI), path.join(profile, 'npm/waybill'), { recursive: true });
  put(path.join(drive, 'node/stdio.cjs'), STDIO);
  put(path.join(drive, 'node/pipe.cjs'), PIPE_TO_PORT);
  const pipeLog = put(path.join(drive, 'pipe.log'), '');

  const quoted = (words: string[]) => words.map((word) => `'${word}'`).join(' ');
  const variables = Object.entries(env).map(([key, value]) => `${key}=${value ?? ''}`);
  const wine = tailnet.command(['env', '-i', ...variables, 'wine']);
  const launcher = (file: string, ...args: string[]) => {
    const words = [...wine, 'C:\\node\\node.exe', '-r', 'C:\\node\\stdio.cjs', ...args];
    return putProgram(path.join(folder, file), `cd '${profile}' && exec ${quoted(words)} "$@"`);
  };
  const windowsNode = launcher('node');

  const [relay, ...relayArgs] = tailnet.command([process.execPath, '-e', PORT_TO_SOCKET, node.socket]);
  const port = await firstLine(spawn(relay, relayArgs).stdout, 'The relay');
  const pipe = spawn(windowsNode, ['C:\\node\\pipe.cjs', PIPE, port, 'C:\\pipe.log']);
  pipe.stderr.pipe(process.stderr);
  await firstLine(pipe.stdout, 'The pipe');

  const program = launcher('waybill', `${PROFILE}\\npm\\waybill\\waybill.cjs`);
  const side = openSide(name, { program, socket: node.socket });
  const unlessCrashed = <T>(work: Promise<T>) => orAbort(forLater(work), crash.signal);
  const guarded: Pick<Side, 'run' | 'json' | 'watch'> = {
    run: (...args) => unlessCrashed(side.run(...args)),
    json: <N extends OperationName>(...args: string[]) => unlessCrashed(side.json<N>(...args)),
    watch: () => unlessCrashed(side.watch()),
  };
  return {
    ...side,
    ...guarded,
    /** Wine 8's server crashes now and then when several programs use the pipe at once. They then hang, or just end. */
    hasCrashed: () => crash.signal.aborted,
    program,
    root: profile,
    downloads,
    write: (file: string, content: string | Buffer) => put(path.join(profile, file), content),
    /** Where a path of Windows' is on this disk. */
    onDisk: (file: string) => path.join(drive, file.replace(/^C:/i, '').replaceAll('\\', '/')),
    /** What a script prints under Windows' Node. */
    evaluate: async (script: string) => (await promisify(execFile)(windowsNode, ['-e', script])).stdout.trim(),
    /**
     * Runs the command in a console as Windows runs the packaged one, Electron, whose standard input is empty.
     * Types `line` at `prompt`, and gives what the screen showed.
     */
    async typeIntoPackaged(args: string, prompt: string, line: string) {
      put(path.join(drive, 'node/electron.cjs'), `process.versions.electron = '45.0.0';`);
      const command = String.raw`C:\node\node.exe -r C:\node\electron.cjs "%USERPROFILE%\npm\waybill\waybill.cjs"`;
      put(path.join(drive, 'node/packaged.cmd'), `@title Waybill\r\n@${command} ${args} < NUL\r\n@echo Exited.\r\n`);
      const argv = ['-c', ON_TERMINAL, prompt, line, ...wine, 'cmd', '/c', 'C:\\node\\packaged.cmd'];
      return stripVTControlCharacters((await promisify(execFile)('python3', argv)).stdout).replace(/\s+/g, '');
    },
    /** The first line of each connection to the pipe, after `refused` if it was. */
    pipeCalls: () => readFileSync(pipeLog, 'utf8').split('\n').slice(0, -1),
  };
}
