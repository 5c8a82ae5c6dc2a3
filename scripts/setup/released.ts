import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { cached } from './cache';

/** The commit of version 0.1, which peers may still run. */
const COMMIT = 'd08f648';

/** The command as it was released, built from this repository's history. */
export async function ensureReleased(): Promise<string> {
  const folder = await cached(`released-${COMMIT}`, (cwd) => {
    const git = (...args: string[]) =>
      execFileSync('git', args, { cwd: join(import.meta.dirname, '../..'), maxBuffer: 2 ** 28 });
    if (git('rev-parse', '--is-shallow-repository').includes('true')) git('fetch', '--unshallow');
    const input = git('archive', COMMIT);
    execFileSync('tar', ['-x'], { cwd, input });
    execFileSync('npm', ['run', '--silent', 'prepare'], { cwd, stdio: ['ignore', 'ignore', 'inherit'] });
  });
  return join(folder, 'dist/cli/waybill.cjs');
}
