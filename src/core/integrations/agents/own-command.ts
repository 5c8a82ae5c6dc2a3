import { realpathSync } from 'node:fs';
import path from 'node:path';
import type { Engine } from '../../engine';

export interface OwnCommand {
  command: string;
  args: string[];
  env: Record<string, string>;
}

/** Every variable that {@link ownCommand} may set. */
export const OWN_VARIABLES = ['ELECTRON_RUN_AS_NODE', 'WAYBILL_HOME', 'WAYBILL_TAILSCALE_SOCKET', 'XDG_CONFIG_HOME'];

/**
 * How another program starts this very Waybill, on this very home, from any folder and with an empty environment.
 * In the app there may be no Node, so its own binary runs the script, which it names in `WAYBILL_CLI`.
 */
export function ownCommand({ env, configDir }: Pick<Engine, 'env' | 'configDir'>): OwnCommand {
  const { WAYBILL_CLI, WAYBILL_HOME, WAYBILL_TAILSCALE_SOCKET, XDG_CONFIG_HOME } = env;
  return {
    command: process.execPath,
    args: [realpathSync(WAYBILL_CLI ?? process.argv[1] ?? '')],
    env: {
      ...(process.versions.electron && { ELECTRON_RUN_AS_NODE: '1' }),
      ...(WAYBILL_HOME ? { WAYBILL_HOME: configDir } : XDG_CONFIG_HOME && { XDG_CONFIG_HOME }),
      ...(WAYBILL_TAILSCALE_SOCKET && { WAYBILL_TAILSCALE_SOCKET: path.resolve(WAYBILL_TAILSCALE_SOCKET) }),
    },
  };
}
