import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';

/** Runs a command line with the project's tools on the PATH, as npm gives it to us. True if it succeeded. */
export function run(commandLine: string, env: NodeJS.ProcessEnv = {}): boolean {
  return spawnSync(commandLine, { shell: true, stdio: 'inherit', env: { ...process.env, ...env } }).status === 0;
}

/** The same without blocking. `onOutput` takes what it prints, in place of the terminal. */
export async function start(commandLine: string, env: NodeJS.ProcessEnv = {}, onOutput?: (output: Buffer) => void) {
  const stdio = onOutput ? 'pipe' : 'inherit';
  const child = spawn(commandLine, { shell: true, stdio: ['ignore', stdio, stdio], env: { ...process.env, ...env } });
  if (onOutput) for (const stream of [child.stdout, child.stderr]) stream?.on('data', onOutput);
  await once(child, 'close');
  return child.exitCode === 0;
}
