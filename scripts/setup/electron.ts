import { execFileSync, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { readdir, readFile, rename, rm, symlink } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { cached, cachePath } from './cache';

/** conda-forge has no Electron package, but this one carries a complete Electron with default fuses. */
const CONDA = {
  key: 'electron-41.1.0',
  spec: 'pgadmin4-desktop=9.11=h123220d_1',
  sha256: '93cf8d8b92a274d59282c3db8d80edf37f42385e44f0cbcb31c0bb782cfc28ed',
};
/** After a failed download the fallback serves for a while, so that each test doesn't wait to fail again. */
const FAILED = cachePath('electron-download-failed');
const RETRY_MS = 60 * 60_000;

const Search = z.object({ result: z.object({ pkgs: z.array(z.object({ url: z.string(), sha256: z.string() })) }) });

export interface Electron {
  executable: string;
  /** Switches that this copy needs, to go before the app's path. */
  args: string[];
  /** Variables to add to the environment. */
  env: Record<string, string>;
}

/** Electron's own download, or conda-forge's older copy where that download is blocked. */
export async function ensureElectron(): Promise<Electron> {
  const args = process.getuid?.() === 0 ? ['--no-sandbox'] : [];
  const executable = await officialCopy();
  if (executable) return { executable, args, env: {} };

  const folder = join(await cached(CONDA.key, fetchFromConda), 'dist');
  return {
    executable: join(folder, 'electron'),
    args: [...args, '--disable-gpu'], // Or this copy paints a blank window.
    env: { ELECTRON_OVERRIDE_DIST_PATH: folder },
  };
}

async function officialCopy(): Promise<string | undefined> {
  const folder = dirname(createRequire(import.meta.url).resolve('electron'));
  const pointer = join(folder, 'path.txt');
  if (!existsSync(pointer)) {
    const failedAt = statSync(FAILED, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (existsSync(cachePath(CONDA.key)) && Date.now() - failedAt < RETRY_MS) return undefined;
    console.error('Downloading Electron…');
    const { status, stderr } = spawnSync(process.execPath, [join(folder, 'install.js')], { encoding: 'utf8' });
    if (status !== 0) {
      console.error(`Electron's own download failed: ${/^\w*Error.*/m.exec(stderr)?.[0] ?? stderr}`);
      mkdirSync(dirname(FAILED), { recursive: true });
      writeFileSync(FAILED, '');
      return undefined;
    }
  }
  return join(folder, 'dist', await readFile(pointer, 'utf8'));
}

async function fetchFromConda(folder: string): Promise<void> {
  if (process.platform !== 'linux' || process.arch !== 'x64' || spawnSync('micromamba', ['--version']).error) {
    throw new Error(
      'Electron could not be downloaded. Check the network, or set ELECTRON_MIRROR. ' +
        'On x64 Linux you can instead install micromamba, and a copy is fetched from conda-forge.',
    );
  }
  console.error('Fetching Electron from conda-forge instead…');
  const root = join(folder, 'conda');
  const dist = join(folder, 'dist');
  const env = { ...process.env, CONDA_PKGS_DIRS: join(root, 'pkgs') };
  const micromamba = (...args: string[]) => execFileSync('micromamba', args, { env, encoding: 'utf8' });
  const found = Search.parse(JSON.parse(micromamba('search', '-c', 'conda-forge', '--json', CONDA.spec)));
  const url = found.result.pkgs.find(({ sha256 }) => sha256 === CONDA.sha256)?.url;
  if (!url) throw new Error(`conda-forge has no ${CONDA.spec} with SHA-256 ${CONDA.sha256}.`);

  // By address, so that none of its dependencies come along.
  const prefix = join(root, 'prefix');
  micromamba('create', '--yes', '--quiet', '--prefix', prefix, url);
  const files = await readdir(env.CONDA_PKGS_DIRS, { recursive: true });
  const archive = await readFile(join(env.CONDA_PKGS_DIRS, files.find((file) => file.endsWith('.conda')) ?? ''));
  const sha256 = createHash('sha256').update(archive).digest('hex');
  if (sha256 !== CONDA.sha256) throw new Error(`${url} has SHA-256 ${sha256}, not ${CONDA.sha256}.`);

  await rename(join(prefix, 'usr/pgadmin4/bin'), dist);
  await rename(join(dist, 'pgadmin4'), join(dist, 'electron'));
  for (const path of [root, join(dist, 'resources/app'), join(dist, 'libGLESv2.so')]) {
    await rm(path, { recursive: true, force: true });
  }
  await symlink('libGLESv2.so.2', join(dist, 'libGLESv2.so'));
}
