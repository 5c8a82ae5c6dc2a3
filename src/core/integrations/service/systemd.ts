import { readFileSync } from 'node:fs';
import { homedir, userInfo } from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Problem } from '../../system/errors';
import { unlessMissing } from '../../system/files';
import { type Host, thisHost, windowsFolder } from '../../system/host';
import type { OwnCommand } from '../agents/own-command';
import { type Manager, requireDone, runTool } from './manager';

const MANAGER_START = { tries: 150, pauseMs: 200 };
/** Once Waybill or Node is uninstalled, the service ends with this status, and does not fail and restart for ever. */
const GONE = 72;
const LAUNCH = `for f in "$1" "$2"; do [ -e "$f" ] || { echo "$f is gone."; exit ${GONE}; }; done; exec "$@"`;

/** A unit takes C's escapes within quotes, and reads `%` as the start of a specifier. */
function quoted(word: string): string {
  const escaped = word
    .replace(/["\\]/g, '\\$&')
    .replace(/[^ -~\P{ASCII}]/gu, (char) => `\\x${char.charCodeAt(0).toString(16).padStart(2, '0')}`);
  return `"${escaped.replaceAll('%', '%%')}"`;
}

/** A leading `:` would do the same, but systemd 239, as in RHEL 8, doesn't know it. */
const withoutVariables = (commandLine: string) => commandLine.replaceAll('$', () => '$$');

function unit({ command, args, env }: OwnCommand): string {
  // systemd refuses a program with a quote in its path, but no argument.
  const start = `/bin/sh -c '${LAUNCH}' sh ${[command, ...args].map(quoted).join(' ')}`;
  return `[Unit]
Description=Waybill, watching for transfers

[Service]
ExecStart=${withoutVariables(start)}
${Object.entries(env)
  .map(([name, value]) => `Environment=${quoted(`${name}=${value}`)}`)
  .join('\n')}
SyslogIdentifier=waybill
Restart=always
RestartSec=5
RestartPreventExitStatus=${GONE}
SuccessExitStatus=${GONE}
KillMode=mixed

[Install]
WantedBy=default.target
`;
}

export function systemd(name: string, given: NodeJS.ProcessEnv): Manager {
  // Asked only when needed: in a container the user may have no name, and `doctor` comes here too.
  const username = () => userInfo().username;
  // systemctl finds the user's manager by these, which `su` and `sudo` leave unset or pointing at the last user's.
  const env = {
    ...given,
    XDG_RUNTIME_DIR: `/run/user/${String(process.getuid?.())}`,
    DBUS_SESSION_BUS_ADDRESS: undefined,
  };
  const service = `${name}.service`;
  const file = path.join(given.HOME ?? homedir(), '.config/systemd/user', service);
  const systemctl = (...args: string[]) => runTool(env, 'systemctl', ['--user', ...args]);
  const loginctl = (...args: string[]) => runTool(env, 'loginctl', ['--no-ask-password', ...args, username()]);
  const lingers = async () => (await loginctl('show-user', '--property=Linger', '--value')).output === 'yes';
  const allowLingering = () => `Run \`sudo loginctl enable-linger ${username()}\``;
  const fix = () =>
    `${allowLingering()} and try again. Without systemd, have your own supervisor run \`waybill watch\`.`;

  /** Lingering starts the manager of a user with no session, but `loginctl` returns before that manager listens. */
  async function waitForManager() {
    for (let tries = 1; tries < MANAGER_START.tries && !(await systemctl('show-environment')).ok; tries++) {
      await sleep(MANAGER_START.pauseMs);
    }
  }

  return {
    file,
    define: unit,
    logs: `journalctl --user -u ${name}`,
    async start() {
      // `problem` reports a refusal.
      await loginctl('enable-linger');
      if (await lingers()) await waitForManager();
      // By path, so that a manager that looks in another folder finds it too.
      requireDone(await systemctl('enable', file), fix());
      requireDone(await systemctl('restart', service), fix());
    },
    stop: async () => requireDone(await systemctl('disable', '--now', service), fix()),
    isRunning: async () => (await systemctl('is-active', service)).ok,
    async problem() {
      if (await lingers()) return idleShutdown(thisHost(given));
      return {
        code: 'service-ends-at-logout',
        message: 'The service will stop when you log out.',
        fix: `${allowLingering()}.`,
      };
    },
  };
}

/** A service doesn't count as use, so WSL stops 15 s after its last terminal closes unless told never to. */
async function idleShutdown(host: Host): Promise<Problem | undefined> {
  if (host.system !== 'wsl') return undefined;
  const profile = await windowsFolder(host, '$env:USERPROFILE');
  const config = profile && unlessMissing(() => readFileSync(path.join(profile, '.wslconfig'), 'utf8'));
  if (config && /^\s*\[general\][^[]*^\s*instanceIdleTimeout\s*=\s*-\d/im.test(config)) return undefined;
  return {
    code: 'service-ends-with-wsl',
    message: 'WSL stops soon after its last terminal closes, and the service with it.',
    fix: 'In Windows, put `instanceIdleTimeout=-1` under `[general]` in %USERPROFILE%\\.wslconfig, then run `wsl --shutdown`.',
  };
}
