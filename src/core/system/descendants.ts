import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { hasCode } from './errors';
import { namesIn } from './files';

/*
 * Ending all that a program has started. Its process group is not enough, since a daemon or a background command leaves
 * the group. So the program gets a variable in its environment, which its descendants inherit, and are found by.
 */

interface Process {
  pid: number;
  parent: number;
  isMarked: boolean;
}

async function processesOnLinux(mark: string): Promise<Process[]> {
  // Another user's process can't be read, and any may end meanwhile.
  const read = (pid: string, file: string) => readFile(`/proc/${pid}/${file}`, 'latin1').catch(() => '');
  const pids = namesIn('/proc').filter((name) => /^\d+$/.test(name));
  const found = pids.map(async (pid) => {
    const [state, parent] = (await read(pid, 'stat')).replace(/^.*\) /s, '').split(' ');
    const isMarked = (await read(pid, 'environ')).split('\0').includes(mark);
    return state && state !== 'Z' ? [{ pid: Number(pid), parent: Number(parent), isMarked }] : [];
  });
  return (await Promise.all(found)).flat();
}

async function processesOnMacos(mark: string): Promise<Process[]> {
  const args = ['-xEww', '-o', 'pid=,ppid=,command='];
  const { stdout } = await promisify(execFile)('/bin/ps', args, { maxBuffer: 2 ** 28 });
  return stdout.split('\n').flatMap((line) => {
    const [pid, parent, ...words] = line.trim().split(/\s+/);
    return Number(pid) > 0 ? { pid: Number(pid), parent: Number(parent), isMarked: words.includes(mark) } : [];
  });
}

async function markedWithDescendants(mark: string): Promise<number[]> {
  const all = await (process.platform === 'linux' ? processesOnLinux(mark) : processesOnMacos(mark));
  const others = all.filter(({ pid }) => pid !== process.pid);
  const found = new Set(others.flatMap(({ pid, isMarked }) => (isMarked ? pid : [])));
  // A set's loop also visits what is added during it.
  for (const ancestor of found) for (const { pid, parent } of others) if (parent === ancestor) found.add(pid);
  return [...found];
}

/** A process may start another just before it is killed, so the search is repeated. */
const MOST_SEARCHES = 20;

/**
 * Kills every process that has `mark` (`NAME=VALUE`) in its environment, and its descendants. Windows shows no other
 * process's environment, so there only the tree of a program that is still running can be ended.
 */
export async function killMarked(mark: string): Promise<void> {
  if (process.platform === 'win32') return;
  for (let search = 0; search < MOST_SEARCHES; search++) {
    const pids = await markedWithDescendants(mark);
    if (pids.length === 0) return;
    for (const pid of pids) {
      try {
        process.kill(pid, 'SIGKILL');
      } catch (error) {
        if (!hasCode(error, 'ESRCH', 'EPERM')) throw error;
      }
    }
    await sleep(10);
  }
}

/** `read` fails when the pipe closes with no line written, which the system does however this process ends. */
const GUARD = 'read -r line || { kill -s TERM -- "-$1" && sleep 5 && kill -s KILL -- "-$1"; }';

/**
 * Has a `detached` child's process group ended if this process is killed, until the returned function is called.
 * Windows ends a process's children with it by itself.
 */
export function endWithThisProcess({ pid }: ChildProcess): () => void {
  if (process.platform === 'win32' || pid === undefined) return () => undefined;
  const guard = spawn('/bin/sh', ['-c', GUARD, 'waybill-guard', String(pid)], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
    cwd: '/',
  });
  // The child runs all the same, and the next watcher ends what is left of it.
  for (const part of [guard, guard.stdin]) part.on('error', () => undefined);
  return () => void guard.stdin.end('\n');
}
