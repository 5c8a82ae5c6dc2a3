import { readFileSync } from 'node:fs';
import path from 'node:path';
import type { Problem } from '../../system/errors';
import { unlessMissing } from '../../system/files';
import { type Host, windowsFolder } from '../../system/host';

/** A service doesn't count as use, so WSL stops 15 s after its last terminal closes unless told never to. */
export async function idleShutdown(host: Host): Promise<Problem | undefined> {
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
