import { setMaxListeners } from 'node:events';
import { findProgram, type Host, outputOf } from '../../system/host';

/*
 * Unless it runs unattended, Windows' daemon is connected while any program has a request open, and only then.
 * So once the user has exited Tailscale's app, a watcher must stop asking, or it would keep their VPN up.
 */

export const APP_CHECK_MS = 30_000;

/** It is `tailscale-ipn.exe`. Any of Tailscale's programs but the daemon and the command counts, in case of a new name. */
const APP = /^"tailscale(?!d?\.exe")/im;

/** Undefined if the list of processes can't be had. A true list has the program that made it. */
async function isAppRunning(host: Host): Promise<boolean | undefined> {
  const tasklist = findProgram(host, 'tasklist.exe', 'Windows/System32', 'mnt/c/Windows/System32');
  const processes = await outputOf(tasklist, ['/fo', 'csv', '/nh'], host);
  return /^"tasklist\.exe"/im.test(processes) ? APP.test(processes) : undefined;
}

/** Every open connection listens to it. */
function openExit(): AbortController {
  const exit = new AbortController();
  setMaxListeners(0, exit.signal);
  return exit;
}

/** `readPrefs` gives the daemon's preferences as JSON. That is a request too, so it is made once for each exit. */
export function followWindowsApp(host: Host, readPrefs: () => Promise<string>) {
  let exit = openExit();
  let dependsOnApp: Promise<boolean> | undefined;
  let last: { at: number; done: Promise<void> } | undefined;

  async function update(): Promise<void> {
    const isRunning = await isAppRunning(host);
    dependsOnApp =
      isRunning === false
        ? (dependsOnApp ??
          readPrefs().then(
            (prefs) => !/"ForceDaemon":\s*true/.test(prefs),
            () => false,
          ))
        : undefined;
    if (await dependsOnApp) exit.abort();
    else if (exit.signal.aborted) exit = openExit();
  }

  return {
    /** Aborted from when a check finds that the user has exited Tailscale, until one finds it open again. */
    exited: () => exit.signal,
    /** Each check starts a process, so a recent one stands. */
    check(): Promise<void> {
      if (!last || Math.abs(Date.now() - last.at) >= APP_CHECK_MS / 2) last = { at: Date.now(), done: update() };
      return last.done;
    },
  };
}
