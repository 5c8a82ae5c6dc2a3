import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { ensureActionlint } from '../scripts/setup/actionlint';
import { put, putProgram, scratch } from '../src/core/transport/testing/scratch';
import { available } from './support/needs';

function complaintsOf(program: string, ...args: string[]) {
  const { status, stdout, stderr } = spawnSync(program, args, { encoding: 'utf8' });
  return status === 0 ? '' : `${program} exited ${String(status)}: ${stdout}${stderr}`;
}

test.skipIf(!available('actionlint'))('actionlint accepts the workflow', async () => {
  expect(complaintsOf(await ensureActionlint(), '.github/workflows/ci.yml')).toBe('');
});

describe.skipIf(!available('packaging'))('what only another system can run', () => {
  test('shellcheck accepts the packages’ scripts', () => {
    const scripts = ['waybill', 'deb/waybill', 'deb/prerm'].map((name) => `assets/packaging/${name}`);
    expect(complaintsOf('shellcheck', ...scripts, 'scripts/setup/fpm')).toBe('');
  });

  test('found from WSL, Windows’ launcher starts Windows’ app, with paths in Windows’ form', () => {
    const root = scratch();
    const launcher = put(path.join(root, 'resources/cli/waybill'), readFileSync('assets/packaging/waybill'), 0o755);
    putProgram(path.join(root, 'Waybill.exe'), 'printf "%s\\n" "$WSLENV" "$ELECTRON_RUN_AS_NODE" "$@"');
    putProgram(path.join(root, 'bin/wslpath'), 'echo "W:$2"');
    const env = { PATH: `${root}/bin:${process.env.PATH ?? ''}` };
    const { stdout } = spawnSync(launcher, ['send', '/my files', 'a.md', '-m', '/etc is big'], {
      env,
      encoding: 'utf8',
    });
    expect(stdout.trim().split('\n')).toEqual([
      ...['ELECTRON_RUN_AS_NODE', '1', `W:${launcher}.cjs`],
      ...['send', 'W:/my files', 'a.md', '-m', '/etc is big'],
    ]);
  });

  test('NSIS compiles the installer’s steps with no warning', () => {
    const folder = scratch();
    const script = `
      !define PRODUCT_NAME Waybill
      !define APP_EXECUTABLE_FILENAME Waybill.exe
      !include "${path.resolve('assets/packaging/windows/installer.nsh')}"
      Unicode true
      OutFile waybill.exe
      Section
        !insertmacro customInstall
        WriteUninstaller "$INSTDIR\\uninstall.exe"
      SectionEnd
      Section Uninstall
        !insertmacro customUnInstall
      SectionEnd`;
    expect(complaintsOf('makensis', '-WX', put(path.join(folder, 'setup.nsi'), script))).toBe('');
    expect(existsSync(path.join(folder, 'waybill.exe'))).toBe(true);
  });
});
