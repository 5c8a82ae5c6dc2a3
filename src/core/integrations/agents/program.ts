import { existsSync, statSync } from 'node:fs';
import path from 'node:path';
import type { Engine } from '../../engine';
import { type AgentName, userFolder } from '../../settings/agents';
import { DEFAULT_PREFERENCES } from '../../settings/schema';
import { misuse } from '../../system/errors';
import { namesIn } from '../../system/files';
import { type Host, thisHost } from '../../system/host';
import { TITLES } from './known';

type Context = Pick<Engine, 'env' | 'settings'>;

/** Node runs a longer timer at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const timerMs = (seconds: number) => Math.min(Math.ceil(seconds * 1000), LONGEST_TIMER_MS);

const INSTALL_LINES: Record<AgentName, string> = {
  codex: 'npm install -g @openai/codex',
  hermes: 'pip install "hermes-agent[mcp]"',
  claude: 'npm install -g @anthropic-ai/claude-code',
};

export function agentMissing(agent: AgentName, command: string) {
  const params = { title: TITLES[agent], command, install: INSTALL_LINES[agent], setting: `${agent}Command` };
  const message = `${params.title} was not found as \`${command}\`.`;
  const fix = `Install it with \`${params.install}\`, or give its full path with \`waybill config ${params.setting} PATH\`.`;
  return misuse(agent === 'codex' ? 'codex-missing' : 'agent-missing', message, { fix, params });
}

export const commandMissing = (command: string) =>
  misuse('rule-missing', `The rule's command \`${command}\` was not found, or may not be run.`, {
    fix: 'Set the rule again with the program’s full path, and each argument as a word of its own.',
    params: { command },
  });

const isFile = (file: string) => existsSync(file) && statSync(file).isFile();

/** The PATH, and where installers put programs: a service, or an app opened from the Dock, has a short PATH. */
function programFolders({ system, env }: Host): string[] {
  const onPath = (env.PATH ?? env.Path ?? '').split(path.delimiter).filter((folder) => path.isAbsolute(folder));
  const usual = system === 'macos' ? ['/opt/homebrew/bin', '/usr/local/bin'] : [];
  return [...onPath, path.join(userFolder(env), '.local', 'bin'), ...usual];
}

/** Codex desktop keeps a copy that can be run in a folder named for each version's hash. The newest comes first. */
function codexDesktopCopies({ env }: Host): string[] {
  if (!env.LOCALAPPDATA) return [];
  const bin = path.join(env.LOCALAPPDATA, 'OpenAI', 'Codex', 'bin');
  const copies = ['', ...namesIn(bin)].map((folder) => path.join(bin, folder, 'codex.exe')).filter(isFile);
  return copies.sort((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs);
}

/** The file that a command from the settings stands for. A relative path starts at home, never where we were started. */
export function findCommand(host: Host, typed: string): string | undefined {
  const stems = /[\\/]/.test(typed)
    ? [path.resolve(userFolder(host.env), typed.replace(/^~[\\/]/, ''))]
    : programFolders(host).map((dir) => path.join(dir, typed));
  if (host.system !== 'windows') return stems.find(isFile);
  const endings = /\.(exe|cmd|bat)$/i.test(typed) ? [''] : ['.exe', '.cmd', '.bat'];
  const files = stems
    // The Store puts Codex desktop's own folder on the PATH, and lets nobody else run what is in it.
    .filter((stem) => !/WindowsApps[\\/]OpenAI\./i.test(stem))
    .flatMap((stem) => endings.map((ending) => stem + ending));
  return files.find(isFile) ?? (typed === 'codex' ? codexDesktopCopies(host)[0] : undefined);
}

const preferencesOf = ({ settings }: Context) => (settings.exists() ? settings.read() : DEFAULT_PREFERENCES);

export const commandOf = (context: Context, agent: AgentName) => preferencesOf(context)[`${agent}Command`];

/**
 * How to start a program that the settings name. A script finds the `node` installed beside it. Whatever an
 * `automatic` program sends is marked so, and sets off no rule where it arrives.
 */
export function launchOf(context: Context, typed: string, automatic: boolean) {
  const host = thisHost(context.env);
  const command = findCommand(host, typed) ?? typed;
  const env: NodeJS.ProcessEnv = { ...context.env, ...(automatic && { WAYBILL_AUTOMATIC: '1' }) };
  if (host.system !== 'windows') {
    const own = path.isAbsolute(command) ? [path.dirname(command)] : [];
    env.PATH = [...new Set([...programFolders(host), ...own])].join(':');
  }
  return { command, env, timeoutSeconds: preferencesOf(context).codexTimeoutSeconds };
}
export type Launch = ReturnType<typeof launchOf>;

export const agentLaunch = (context: Context, agent: AgentName, automatic: boolean) =>
  launchOf(context, commandOf(context, agent), automatic);
