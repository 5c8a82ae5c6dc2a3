import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';

/** Each check gives the reason why its need isn't met, or nothing. */
type Check = () => string | undefined;

const works = (program: string, ...args: string[]) => spawnSync(program, args, { stdio: 'ignore' }).status === 0;
const linux: Check = () => (process.platform === 'linux' ? undefined : 'this is not Linux');
const root: Check = () => (process.getuid?.() === 0 ? undefined : 'you are not root');

function installed(...programs: string[]): string | undefined {
  const missing = programs.find((program) => !works('sh', '-c', `command -v ${program}`));
  return missing && `${missing} is not installed`;
}

const namespace: Check = () =>
  linux() ??
  root() ??
  installed('ip', 'unshare', 'nsenter') ??
  (works('unshare', '--net', 'true') ? undefined : 'network namespaces are not allowed here');
const tailnet: Check = () => namespace() ?? installed('go', 'setpriv', 'tc');
const tray: Check = () => linux() ?? installed('Xvfb', 'dbus-daemon', 'openbox', 'trayer', 'dunst', 'import');

const CHECKS = {
  /** Shell scripts, sockets and links, as on Linux and macOS. */
  posix: () => (process.platform === 'win32' ? 'this is Windows' : undefined),
  /** Nothing but patience: for a test that takes over ten seconds or so. */
  time: () => undefined,
  namespace,
  tailnet,
  /** A tailnet whose nodes have TUN devices and firewalls. */
  tun: () => tailnet() ?? installed('nft') ?? (existsSync('/dev/net/tun') ? undefined : 'there is no /dev/net/tun'),
  /** Windows' own Node and `tailscale.exe`, under Wine. */
  wine: () => tailnet() ?? installed('wine', 'x86_64-w64-mingw32-ld', 'micromamba'),
  /** Somewhere to open a window. */
  desktop: () => (process.platform === 'linux' ? tray() : undefined),
  /** A desktop whose tray and notifications the tests can inspect. */
  tray,
  wayland: () => tray() ?? installed('weston'),
  /** The tools that build and check the Linux package, the service's unit and the Windows installer's script. */
  packaging: () =>
    linux() ?? installed('7za', 'dpkg-deb', 'desktop-file-validate', 'makensis', 'shellcheck', 'systemd-analyze'),
  /** The shells whose completion is tested. */
  shells: () => linux() ?? installed('zsh', 'fish', 'python3'),
  actionlint: () =>
    installed('actionlint') && installed('micromamba') && 'neither actionlint nor micromamba is installed',
} satisfies Record<string, Check>;

export type Need = keyof typeof CHECKS;

/** What `npm test` may ask for. A test with any other need is left to `npm run test:all`. */
const QUICK_NEEDS: Need[] = ['posix', 'desktop', 'tray'];

/** Needs that a CI job declares its system can't meet: `WAYBILL_TESTS_WITHOUT=tailnet,tun,namespace,tray`. */
export const waived = process.env.WAYBILL_TESTS_WITHOUT?.split(',').filter(Boolean) ?? [];

/** Whether tests with this need can run here. If not, it says why, and in CI it throws unless the need is waived. */
export function available(need: Need): boolean {
  if (process.env.WAYBILL_TESTS === 'quick' && !QUICK_NEEDS.includes(need)) return false;
  const reason = waived.includes(need) ? 'WAYBILL_TESTS_WITHOUT says so' : CHECKS[need]();
  if (!reason) return true;
  if (process.env.CI && !waived.includes(need)) throw new Error(`CI must run the ${need} tests, but ${reason}.`);
  process.stderr.write(`\n*** SKIPPING the tests that need "${need}": ${reason}. ***\n\n`);
  return false;
}
