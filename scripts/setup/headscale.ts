import { execFileSync } from 'node:child_process';
import * as z from 'zod';
import { cached } from './cache';

const VERSION = 'v0.29.0';

/** The folder that holds `headscale`, a control server with real access rules, tags, users and key expiry. */
export function ensureHeadscale(): Promise<string> {
  return cached(`headscale-${VERSION}`, (folder) => {
    console.error('Building Headscale for the test tailnet. This takes a few minutes, once…');
    const download = execFileSync('go', ['mod', 'download', '-json', `github.com/juanfont/headscale@${VERSION}`], {
      cwd: folder,
      encoding: 'utf8',
    });
    execFileSync('go', ['build', '-ldflags=-s -w', '-o', `${folder}/`, './cmd/headscale'], {
      cwd: z.object({ Dir: z.string() }).parse(JSON.parse(download)).Dir,
      env: { ...process.env, CGO_ENABLED: '0' },
      stdio: 'inherit',
    });
  });
}
