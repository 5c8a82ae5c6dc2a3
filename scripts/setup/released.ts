import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { cached } from './cache';

/** The commits of the releases that peers may still run. */
const COMMITS = { '0.1': 'd08f648', '0.2': 'd36cdbf' };

/** The command as it was released, built from this repository's history. */
export async function ensureReleased(version: keyof typeof COMMITS = '0.1'): Promise<string> {
  const commit = COMMITS[version];
  const folder = await cached(`released-${commit}`, (cwd) => {
    const git = (...args: string[]) =>
      execFileSync('git', args, { cwd: join(import.meta.dirname, '../..'), maxBuffer: 2 ** 28 });
    if (git('rev-parse', '--is-shallow-repository').includes('true')) git('fetch', '--unshallow');
    const input = git('archive', commit);
    execFileSync('tar', ['-x'], { cwd, input });
    execFileSync('npm', ['run', '--silent', 'prepare'], { cwd, stdio: ['ignore', 'ignore', 'inherit'] });
  });
  return join(folder, 'dist/cli/waybill.cjs');
}
