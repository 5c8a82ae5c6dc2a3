import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { cached } from './cache';

const VERSION = '10.5p1';

/** The prefix of conda-forge's OpenSSH. Debian's package would open port 22 on the developer's machine. */
export async function ensureOpenSsh(): Promise<string> {
  const folder = await cached(`openssh-${VERSION}`, (draft) => {
    const where = ['--prefix', join(draft, 'env'), '--channel', 'conda-forge'];
    execFileSync('micromamba', ['create', '--yes', '--quiet', ...where, `openssh=${VERSION}`]);
  });
  return join(folder, 'env');
}
