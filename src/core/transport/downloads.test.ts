import path from 'node:path';
import { describe, expect, test } from 'vitest';
import type { Host } from '../system/host';
import { defaultWatchFolders, localAgentFolders } from './downloads';
import { put, putProgram, scratch } from './testing/scratch';

function computer(system: Host['system']) {
  const root = scratch();
  const home = path.join(root, 'home');
  const bin = path.join(root, 'bin');
  const host: Host = { system, root, env: { HOME: home, USERPROFILE: home, PATH: bin } };
  return { host, home, bin, folders: () => defaultWatchFolders(host.env, host) };
}

test.each([
  ['XDG_DOWNLOAD_DIR="$HOME/다운로드"', '다운로드'],
  ['# XDG_DOWNLOAD_DIR="$HOME/old"\r\nXDG_DOWNLOAD_DIR="$HOME/my \\$ files"\r\n', 'my $ files'],
  ['XDG_DOWNLOAD_DIR="/data/in"', '/data/in'],
  ['XDG_DOWNLOAD_DIR="$HOME/"', 'Downloads'],
  ['', 'Downloads'],
])('Linux reads %j as %s', async (userDirs, folder) => {
  const { home, folders } = computer('linux');
  put(path.join(home, '.config/user-dirs.dirs'), userDirs);
  expect(await folders()).toEqual([path.resolve(home, folder)]);
});

test.each(['linux', 'wsl', 'macos', 'windows'] as const)('%s falls back to Downloads at home', async (system) => {
  const { host, home, folders } = computer(system);
  expect(await folders()).toEqual([path.join(home, 'Downloads')]);
  expect(await localAgentFolders(host)).toEqual([]);
});

describe.skipIf(process.platform === 'win32')('with stand-ins for Windows’ programs', () => {
  const MOVED = String.raw`printf '%s\r\n' 'D:\받은 파일'`;

  test('Windows follows a moved Downloads, and offers it once WSL has a distribution', async () => {
    const { host, bin, folders } = computer('windows');
    putProgram(path.join(bin, 'powershell.exe'), MOVED);
    putProgram(path.join(bin, 'wsl.exe'), 'echo Not installed; exit 1');
    expect([await folders(), await localAgentFolders(host)]).toEqual([['D:\\받은 파일'], []]);
    putProgram(path.join(bin, 'wsl.exe'), 'echo Ubuntu');
    expect(await localAgentFolders(host)).toEqual([{ label: 'WSL', folder: 'D:\\받은 파일' }]);
  });

  test('WSL watches Windows’ Downloads, and its own if it has one, with no help from the PATH', async () => {
    const { host, home, folders } = computer('wsl');
    const shared = '/mnt/d/받은 파일';
    putProgram(path.join(host.root, 'mnt/c/Windows/System32/WindowsPowerShell/v1.0/powershell.exe'), MOVED);
    putProgram(path.join(host.root, 'usr/bin/wslpath'), `[ "$2" = 'D:\\받은 파일' ] && echo '${shared}'`);
    expect(await folders()).toEqual([shared]);
    put(path.join(home, 'Downloads/file'), '');
    expect(await folders()).toEqual([path.join(home, 'Downloads'), shared]);
    expect(await localAgentFolders(host)).toEqual([{ label: 'Windows', folder: shared }]);
  });
});
