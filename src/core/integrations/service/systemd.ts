import { homedir, userInfo } from 'node:os';
import path from 'node:path';
import { thisHost } from '../../system/host';
import type { OwnCommand } from '../agents/own-command';
import { type Manager, requireDone, runTool } from './manager';
import { idleShutdown } from './wsl';

const FIX =
  'Log in as this user directly, not through su or sudo. Without systemd, have your own supervisor run `waybill watch`.';

/** A unit takes C's escapes within quotes, and reads `%` as the start of a specifier. */
function quoted(word: string): string {
  const escaped = word
    .replace(/["\\]/g, '\\$&')
    .replace(/[^ -~\P{ASCII}]/gu, (char) => `\\x${char.charCodeAt(0).toString(16).padStart(2, '0')}`);
  return `"${escaped.replaceAll('%', '%%')}"`;
}

function unit({ command, args, env }: OwnCommand): string {
  // systemd refuses a program with a quote in its path, but no argument. The `:` has it leave `$` alone.
  const start = `:/bin/sh -c 'exec "$@"' sh ${[command, ...args].map(quoted).join(' ')}`;
  return `[Unit]
Description=Waybill, watching for transfers

[Service]
ExecStart=${start}
${Object.entries(env)
  .map(([name, value]) => `Environment=${quoted(`${name}=${value}`)}`)
  .join('\n')}
SyslogIdentifier=waybill
Restart=always
RestartSec=5
KillMode=mixed

[Install]
WantedBy=default.target
`;
}

export function systemd(name: string, given: NodeJS.ProcessEnv): Manager {
  const { uid, username } = userInfo();
  // `su` and `sudo` leave this unset, and systemctl finds the user's manager by it.
  const env = { XDG_RUNTIME_DIR: `/run/user/${uid}`, ...given };
  const service = `${name}.service`;
  const file = path.join(given.HOME ?? homedir(), '.config/systemd/user', service);
  const systemctl = (...args: string[]) => runTool(env, 'systemctl', ['--user', ...args]);
  const loginctl = (...args: string[]) => runTool(env, 'loginctl', ['--no-ask-password', ...args, username]);
  return {
    file,
    define: unit,
    logs: `journalctl --user -u ${name}`,
    async start() {
      // First, since it is also what starts the manager of a user with no session. `problem` reports a refusal.
      await loginctl('enable-linger');
      // By path, so that a manager that looks in another folder finds it too.
      requireDone(await systemctl('enable', file), FIX);
      requireDone(await systemctl('restart', service), FIX);
    },
    stop: async () => requireDone(await systemctl('disable', '--now', service), FIX),
    isRunning: async () => (await systemctl('is-active', service)).ok,
    async problem() {
      if ((await loginctl('show-user', '--property=Linger', '--value')).output === 'yes')
        return idleShutdown(thisHost(given));
      return {
        code: 'service-ends-at-logout',
        message: 'The service will stop when you log out.',
        fix: `Run \`sudo loginctl enable-linger ${username}\`.`,
      };
    },
  };
}
