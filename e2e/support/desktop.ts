import { execFile } from 'node:child_process';
import { mkdtemp, readFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { startKeeper, waitUntil } from './lifetime';

const KEEPER = `
  cd "$XDG_RUNTIME_DIR" || exit
  exec 2>log
  printf '[global]\\nmarkup = full\\nsort = no\\n[all]\\ntimeout = 0\\n' > dunstrc
  mkfifo display bus-ready
  Xvfb -displayfd 3 -screen 0 1440x960x24 -nolisten tcp -noreset 3>display >&2 &
  dbus-daemon --session --nofork --address="$DBUS_SESSION_BUS_ADDRESS" --print-address=3 3>bus-ready >&2 &
  if read number <display && read address <bus-ready; then
    export DISPLAY=:$number
    openbox >&2 &
    trayer --edge bottom --align right --widthtype request --height 28 >&2 &
    dbus-monitor "interface=org.freedesktop.Notifications,member=Notify" >notifications &
    dunst -config dunstrc >&2 &
    echo $DISPLAY
    cat
  fi
  trap '' TERM
  kill 0
  wait
  rm -rf "$XDG_RUNTIME_DIR"`;

/** In dbus-monitor's log, a call's arguments are the app, an ID, an icon, the title and the body. */
const NOTIFY = /member=Notify\n.*\n.*\n.*\n +string "([^]*?)"\n +string "([^]*?)"\n +array \[/g;

export interface Desktop {
  /** Variables to add to an app's environment, so that it opens on this desktop. */
  env: Record<string, string>;
  screenshot: (file: string) => Promise<void>;
  /** Every notification so far, oldest first, with its markup as it was sent. */
  notifications: () => Promise<{ title: string; body: string }[]>;
  notificationsShowing: () => Promise<number>;
  /** Clicks the oldest notification still showing. */
  clickNotification: () => Promise<void>;
  close: () => Promise<void>;
}

/** On Linux a private display with a window manager, a tray and a notification server; elsewhere the real desktop. */
export async function startDesktop(): Promise<Desktop> {
  if (process.platform !== 'linux') {
    const linuxOnly = () =>
      Promise.reject(new Error("Only the Linux desktop can be inspected: see available('tray')."));
    const close = () => Promise.resolve();
    return {
      env: {},
      screenshot: linuxOnly,
      notifications: linuxOnly,
      notificationsShowing: linuxOnly,
      clickNotification: linuxOnly,
      close,
    };
  }
  const folder = await mkdtemp(join(tmpdir(), 'waybill-desktop-'));
  const session = {
    XDG_RUNTIME_DIR: folder,
    XDG_SESSION_TYPE: 'x11',
    DBUS_SESSION_BUS_ADDRESS: `unix:path=${folder}/bus`,
    NO_AT_BRIDGE: '1',
  };
  const base = { PATH: process.env.PATH, HOME: folder, LANG: 'C.UTF-8' };
  const { line: display, close } = await startKeeper(['sh', '-c', KEEPER], { ...base, ...session });
  const env = { ...session, DISPLAY: display };
  const run = async (program: string, ...args: string[]) =>
    (await promisify(execFile)(program, args, { env: { ...base, ...env } })).stdout;

  const bus = ['--print-reply', '--dest=org.freedesktop.DBus', '/', 'org.freedesktop.DBus.ListNames'];
  await waitUntil('dunst runs', async () => (await run('dbus-send', ...bus)).includes('.Notifications'));
  const notificationsShowing = async () => Number(await run('dunstctl', 'count', 'displayed'));
  return {
    env,
    close,
    notificationsShowing,
    screenshot: async (file) => {
      await run('import', '-window', 'root', file);
    },
    notifications: async () => {
      const log = await readFile(join(folder, 'notifications'), 'utf8');
      return [...log.matchAll(NOTIFY)].map(([, title = '', body = '']) => ({ title, body }));
    },
    clickNotification: async () => {
      await waitUntil('a notification shows', async () => (await notificationsShowing()) > 0);
      await run('dunstctl', 'action', '0');
    },
  };
}
