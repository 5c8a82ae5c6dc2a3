import { execFileSync } from 'node:child_process';
import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cached } from './cache';
import { ensureWindowsTailscale } from './tailscale';

const NODE = '22.22.2';

/** The programs that make a Windows side under Wine. */
export async function ensureWindows() {
  const node = await cached(`windows-node-${NODE}`, (draft) => {
    console.error('Fetching Node for Windows from conda-forge…');
    const prefix = join(draft, 'env');
    const where = ['--prefix', prefix, '--platform', 'win-64', '--channel', 'conda-forge'];
    execFileSync('micromamba', ['create', '--yes', '--quiet', '--no-deps', ...where, `nodejs=${NODE}`]);
    renameSync(join(prefix, 'node.exe'), join(draft, 'node.exe'));
    rmSync(prefix, { recursive: true });
  });

  // Go's programs get their random bytes from a library that Wine 8 lacks. This one forwards to an older call.
  const random = await cached('windows-bcryptprimitives', (cwd) => {
    writeFileSync(join(cwd, 'exports.def'), 'EXPORTS\nProcessPrng = advapi32.SystemFunction036\n');
    execFileSync('x86_64-w64-mingw32-as', ['-o', 'empty.o'], { cwd, input: '' });
    const link = ['--shared', '-e', '0', '-o', 'bcryptprimitives.dll', 'empty.o', 'exports.def'];
    execFileSync('x86_64-w64-mingw32-ld', link, { cwd });
  });

  return {
    node: join(node, 'node.exe'),
    tailscale: join(await ensureWindowsTailscale(), 'tailscale.exe'),
    randomLibrary: join(random, 'bcryptprimitives.dll'),
  };
}
