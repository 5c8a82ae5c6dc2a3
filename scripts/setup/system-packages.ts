import { execFileSync, spawnSync } from 'node:child_process';

export const ELECTRON_PACKAGES = ['libgtk-3-0', 'libnss3', 'libasound2', 'libgbm1', 'libnotify4', 'libx11-xcb1'];
export const TEST_PACKAGES = [
  ...ELECTRON_PACKAGES,
  ...['xvfb', 'dbus-x11', 'openbox', 'trayer', 'dunst', 'xdotool', 'imagemagick', 'fonts-noto-cjk'],
  ...['zip', 'unzip', 'python3'],
];
export const TAILNET_PACKAGES = ['iproute2', 'nftables', 'rsync'];
export const ALL_TEST_PACKAGES = [
  ...TEST_PACKAGES,
  ...TAILNET_PACKAGES,
  ...['python3-venv', 'bubblewrap', 'socat', 'curl', 'procps', 'wine', 'wine64', 'binutils-mingw-w64-x86-64'],
  ...['bash-completion', 'zsh', 'fish', 'weston'],
  ...['libglib2.0-bin', 'p7zip-full', 'desktop-file-utils', 'nsis', 'shellcheck', 'systemd'],
];

/** Debian 13 and Ubuntu 24.04 renamed many libraries from `libx` to `libxt64`. */
const renamed = (name: string) => `${name}t64`;

/** On Debian and its kin, installs what is missing if we are root, and otherwise prints the line that does. */
export function ensureSystemPackages(wanted: string[]): void {
  const list = spawnSync('dpkg-query', ['--show', '--showformat=${Package} ${db:Status-Status}\n'], {
    encoding: 'utf8',
  });
  if (list.error) return;
  const lines = new Set(list.stdout.split('\n'));
  const missing = wanted.filter((name) => !lines.has(`${name} installed`) && !lines.has(`${renamed(name)} installed`));
  if (missing.length === 0) return;

  const install = () => ['install', '--yes', '--no-install-recommends', ...missing.map(currentName)];
  if (process.getuid?.() !== 0) {
    console.error(`Some system packages are missing. Install them with:\n  sudo apt-get ${install().join(' ')}`);
    return;
  }
  console.error(`Installing ${missing.join(', ')}…`);
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  execFileSync('apt-get', ['-qq', 'update'], { env, stdio: 'inherit' });
  execFileSync('apt-get', ['-qq', ...install()], { env, stdio: 'inherit' });
}

const currentName = (name: string) =>
  spawnSync('apt-cache', ['show', renamed(name)], { stdio: 'ignore' }).status === 0 ? renamed(name) : name;
