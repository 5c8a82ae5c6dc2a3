import { mkdirSync } from 'node:fs';
import { homedir, userInfo } from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { OwnCommand } from '../agents/own-command';
import { type Manager, requireDone, runTool } from './manager';

const FIX = 'The service runs in your desktop session: log in at the Mac’s own screen, then try again.';
/** launchd lets a job take 20 seconds to exit. */
const UNLOADING = { tries: 100, pauseMs: 250 };

const xml = (text: string) => text.replace(/[&<>\r]/g, (char) => `&#${char.charCodeAt(0)};`);
const string = (text: string) => `<string>${xml(text)}</string>`;

function propertyList(label: string, log: string, { command, args, env }: OwnCommand): string {
  const variables = Object.entries(env).map(([name, value]) => `<key>${name}</key>${string(value)}`);
  return `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>${string(label)}
  <key>ProgramArguments</key><array>${[command, ...args].map(string).join('')}</array>
  <key>EnvironmentVariables</key><dict>${variables.join('')}</dict>
  <key>KeepAlive</key><true/>
  <key>ProcessType</key><string>Interactive</string>
  <key>StandardOutPath</key>${string(log)}
  <key>StandardErrorPath</key>${string(log)}
</dict>
</plist>
`;
}

export function launchd(name: string, env: NodeJS.ProcessEnv): Manager {
  const label = `app.${name}.watch`;
  const domain = `gui/${userInfo().uid}`;
  const library = path.join(env.HOME ?? homedir(), 'Library');
  const file = path.join(library, 'LaunchAgents', `${label}.plist`);
  const log = path.join(library, 'Logs', `${name}.log`);
  const launchctl = (...args: string[]) => runTool(env, 'launchctl', args);
  const print = () => launchctl('print', `${domain}/${label}`);

  /** `bootout` returns before the job is gone, and until it is, `bootstrap` fails. */
  async function stop() {
    await launchctl('bootout', `${domain}/${label}`);
    for (let tries = 1; (await print()).ok; tries++) {
      requireDone({ ok: tries < UNLOADING.tries, output: `${label} is still loaded` }, 'Try again.');
      await sleep(UNLOADING.pauseMs);
    }
  }

  return {
    file,
    define: (command) => propertyList(label, log, command),
    logs: `tail ~/Library/Logs/${name}.log`,
    async start() {
      await stop();
      mkdirSync(path.dirname(log), { recursive: true });
      await launchctl('enable', `${domain}/${label}`);
      requireDone(await launchctl('bootstrap', domain, file), FIX);
    },
    stop,
    isRunning: async () => /^\s*pid = \d+$/m.test((await print()).output),
  };
}
