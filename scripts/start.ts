import { spawnSync } from 'node:child_process';
import { ensureElectron } from './setup/electron';
import { run } from './setup/run';
import { ELECTRON_PACKAGES, ensureSystemPackages } from './setup/system-packages';

if (!run('npm run --silent build')) process.exit(1);

if (process.platform === 'linux' && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY) {
  console.log(
    'There is no display for the app here, so this is `waybill try`. `npm link` puts `waybill` on your PATH.\n',
  );
  process.exit(run('node dist/cli/waybill.cjs try') ? 0 : 1);
}

ensureSystemPackages(ELECTRON_PACKAGES);
const { executable, args, env } = await ensureElectron();
// An editor's terminal may set this, and it turns Electron into plain Node.
const { ELECTRON_RUN_AS_NODE, ...inherited } = process.env;
const app = spawnSync(executable, [...args, '.', ...process.argv.slice(2)], {
  stdio: 'inherit',
  env: { ...inherited, ...env },
});
if (app.error) throw app.error;
process.exitCode = app.status ?? 1;
