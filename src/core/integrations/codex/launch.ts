import path from 'node:path';
import type { Engine } from '../../engine';
import { fullPath } from '../../system/files';

/** An app opened from the Dock has none of these on its PATH. */
const MAC_FOLDERS = ['/opt/homebrew/bin', '/usr/local/bin', '~/.local/bin'];

/**
 * How to start a program that the settings name. A script finds the `node` installed beside it. Whatever an
 * `automatic` program sends is marked so, and sets off no rule where it arrives.
 */
export function launchOf(engine: Engine, typed: string, automatic: boolean) {
  const command = typed.startsWith('~') ? fullPath(typed) : typed;
  const env: NodeJS.ProcessEnv = { ...engine.env, ...(automatic && { WAYBILL_AUTOMATIC: '1' }) };
  if (process.platform !== 'win32') {
    const own = path.isAbsolute(command) ? [path.dirname(command)] : [];
    const usual = process.platform === 'darwin' ? MAC_FOLDERS.map(fullPath) : [];
    env.PATH = [env.PATH, ...own, ...usual].filter(Boolean).join(':');
  }
  return { command, env, timeoutSeconds: engine.settings.read().codexTimeoutSeconds };
}

export const codexLaunch = (engine: Engine, automatic: boolean) =>
  launchOf(engine, engine.settings.read().codexCommand, automatic);
