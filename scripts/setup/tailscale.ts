import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { cached } from './cache';

const MODULE = join(import.meta.dirname, '../../e2e/tailnet');
/** The daemon's probes of the outside world, which no setting turns off. */
const OMITTED = ['captiveportal', 'cloud', 'portmapper', 'debugportmapper', 'logtail', 'netlog', 'clientupdate'];

/** The folder that holds `tailscaled`, `tailscale` and the tailnet's own servers, `tailnet`, built from e2e/tailnet. */
export function ensureTailscale(): Promise<string> {
  const tags = OMITTED.map((feature) => `ts_omit_${feature}`).join(',');
  const hash = createHash('sha256').update(tags);
  for (const file of readdirSync(MODULE).sort()) hash.update(readFileSync(join(MODULE, file)));

  return cached(`tailnet-${hash.digest('hex').slice(0, 12)}`, (folder) => {
    console.error('Building Tailscale for the test tailnet. This takes a few minutes, once…');
    execFileSync('go', ['build', '-tags', tags, '-ldflags=-s -w', '-o', `${folder}/`, '.', 'tool'], {
      cwd: MODULE,
      stdio: 'inherit',
    });
  });
}

/** The folder that holds `tailscale.exe`. It reads no policies from the registry, which Wine can't give it. */
export function ensureWindowsTailscale(): Promise<string> {
  const tags = [...OMITTED, 'syspolicy'].map((feature) => `ts_omit_${feature}`).join(',');
  const hash = createHash('sha256')
    .update(tags)
    .update(readFileSync(join(MODULE, 'go.sum')));

  return cached(`windows-tailscale-${hash.digest('hex').slice(0, 12)}`, (folder) => {
    console.error('Building tailscale.exe. This takes a minute or two, once…');
    execFileSync('go', ['build', '-tags', tags, '-ldflags=-s -w', '-o', `${folder}/`, 'tailscale.com/cmd/tailscale'], {
      cwd: MODULE,
      env: { ...process.env, GOOS: 'windows', GOARCH: 'amd64' },
      stdio: 'inherit',
    });
  });
}
