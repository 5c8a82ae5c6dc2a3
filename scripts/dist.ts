import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { ensureElectron } from './setup/electron';
import { run } from './setup/run';
import { ensureSystemPackages } from './setup/system-packages';

/** conda-forge's Electron paints a blank window with its GL libraries. A copy that lacks them paints in software. */
function withoutGl(electron: string): string {
  const copy = mkdtempSync(join(tmpdir(), 'waybill-electron-'));
  process.once('exit', () => rmSync(copy, { recursive: true, force: true }));
  cpSync(electron, copy, {
    recursive: true,
    verbatimSymlinks: true,
    filter: (path) => !/^libE?GL/.test(basename(path)),
  });
  return copy;
}

/** Where Electron's download is blocked, so are those of electron-builder's own tools. */
function withoutDownloads(electron: string): { flags: string[]; env: NodeJS.ProcessEnv } {
  ensureSystemPackages(['p7zip-full']);
  const version = readFileSync(join(electron, 'version'), 'utf8').trim();
  const hasDpkg = !spawnSync('dpkg-deb', ['--version']).error;
  console.error(`Packaging conda-forge's Electron ${version}, which is for tests and not for release.`);
  if (!hasDpkg) console.error('Leaving out the deb, since dpkg-deb is not installed.');
  return {
    flags: [
      `-c.electronDist="${withoutGl(electron)}"`,
      `-c.electronVersion=${version}`,
      ...(hasDpkg ? [] : ['--linux tar.gz']),
    ],
    env: {
      ELECTRON_BUILDER_7ZIP_PATH: execFileSync('sh', ['-c', 'command -v 7za'], { encoding: 'utf8' }).trim(),
      CUSTOM_FPM_PATH: join(import.meta.dirname, 'setup/fpm'),
    },
  };
}

// The default, 9, takes minutes longer to save a few percent.
process.env.ELECTRON_BUILDER_COMPRESSION_LEVEL ??= '5';

const electron = await ensureElectron();
// The packaged command runs on Electron, which can use no bytecode but its own.
const save = "import('./scripts/build-cli.ts').then(({ saveBytecode }) => saveBytecode())";
execFileSync(electron.executable, ['--import=tsx', '--eval', save], {
  env: { ...process.env, ELECTRON_RUN_AS_NODE: '1' },
  stdio: 'inherit',
});

const standIn = electron.env.ELECTRON_OVERRIDE_DIST_PATH;
const { flags, env } = standIn ? withoutDownloads(standIn) : { flags: [], env: {} };
const given = process.argv.slice(2).map((argument) => `"${argument}"`);
process.exitCode = run(['electron-builder', ...flags, ...given].join(' '), env) ? 0 : 1;
