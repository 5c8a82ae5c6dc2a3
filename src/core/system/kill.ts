import { type ChildProcess, spawnSync } from 'node:child_process';
import { hasCode } from './errors';

/**
 * Signals a child and, where the system allows, what it started: on Windows its whole tree, since a `.cmd` is only a
 * wrapper, and elsewhere its process group if it was spawned `detached`.
 */
export function killTree({ pid }: ChildProcess, signal: NodeJS.Signals, { detached = false } = {}): void {
  if (pid === undefined) return;
  try {
    if (process.platform === 'win32') spawnSync('taskkill', ['/pid', String(pid), '/t', '/f'], { windowsHide: true });
    else process.kill(detached ? -pid : pid, signal);
  } catch (error) {
    if (!hasCode(error, 'ESRCH', 'EPERM')) throw error;
  }
}
