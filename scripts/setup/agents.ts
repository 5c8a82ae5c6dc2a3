import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { cached } from './cache';

const HERMES = '0.19.0';
const CLAUDE = '2.1.358';

/** The Python of a virtual environment that holds Hermes Agent with its MCP extra. */
export async function ensureHermes(): Promise<string> {
  const folder = await cached(`hermes-agent-${HERMES}`, (draft) => {
    console.error('Installing Hermes Agent for the tests, once…');
    execFileSync('python3', ['-m', 'venv', draft], { stdio: 'inherit' });
    const install = ['install', '--quiet', '--disable-pip-version-check', `hermes-agent[mcp]==${HERMES}`];
    execFileSync(join(draft, 'bin/python'), ['-m', 'pip', ...install], { stdio: 'inherit' });
  });
  return join(folder, 'bin/python');
}

/** Claude Code's own binary for this machine. */
export async function ensureClaude(): Promise<string> {
  const name = `@anthropic-ai/claude-code-${process.platform}-${process.arch}`;
  const folder = await cached(`claude-code-${CLAUDE}`, (draft) => {
    console.error('Installing Claude Code for the tests, once…');
    const install = ['install', '--prefix', draft, '--ignore-scripts', '--no-audit', '--no-fund', `${name}@${CLAUDE}`];
    execFileSync('npm', install, { stdio: 'inherit' });
  });
  return join(folder, 'node_modules', name, 'claude');
}
