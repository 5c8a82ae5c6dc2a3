import { randomUUID } from 'node:crypto';
import { existsSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { placesOf } from '../../settings/agents';
import { secretsDirOf } from '../../settings/places';
import { withStaging } from '../../store/store';
import { formatJson, parseLines, readJsonIfValid } from '../../system/json';
import { realPath } from '../../system/links';
import { type Adapter, type Assignment, projectInstructions, sandboxMissing, type Work } from './adapter';
import { TITLES } from './known';
import { endedWith, failuresOf, runProgram, type Setting } from './process';

const CLAUDE = failuresOf('claude');

const READING = [
  // It has no sandbox, so it gets none of its own tools that run, write or fetch, even if the user's settings allow them.
  ...['--tools', 'Read,Glob,Grep,Skill,ToolSearch'],
  // The only tools that Waybill approves in the user's place. None of them puts a file anywhere.
  ...['--allowedTools', ['read', 'list', 'verify'].map((tool) => `mcp__waybill__${tool}`).join(',')],
];

/** Without `failIfUnavailable`, Claude Code would only warn, and run commands with no sandbox. */
const SANDBOX = {
  enabled: true,
  autoAllowBashIfSandboxed: true,
  allowUnsandboxedCommands: false,
  failIfUnavailable: true,
};

/** A rule for all that is in a folder. It takes an absolute path after `//`, with a Windows drive as `/c`. */
function readingOf(dir: string): string {
  const posix = dir.replaceAll(path.sep, '/').replace(/^(\w):/, (_, drive: string) => `/${drive.toLowerCase()}`);
  return `Read(/${posix}/**)`;
}

/** A project's settings could start hooks and MCP servers, and widen the sandbox. */
const OWN_SETTINGS_ONLY = ['--setting-sources', 'user', '--strict-mcp-config'];

const OwnSettings = z.object({ sandbox: z.object({ excludedCommands: z.array(z.unknown()).optional() }).optional() });

/** The user's settings can list commands that run outside the sandbox, and no other settings can take one off that list. */
function sandboxesEveryCommand(env: NodeJS.ProcessEnv): boolean {
  const file = path.join(placesOf('claude', env).home, 'settings.json');
  if (!existsSync(file)) return true;
  const settings = readJsonIfValid(file, OwnSettings);
  return settings !== undefined && !settings.sandbox?.excludedCommands?.length;
}

/** Many projects' CLAUDE.md only imports their AGENTS.md, and Claude Code follows no import in text that is passed in. */
async function instructionsIn(dir: string): Promise<string> {
  const text = await projectInstructions(dir, 'CLAUDE.md', 'AGENTS.md');
  return /@(\.\/)?AGENTS\.md/.test(text) ? `${text}\n\n${await projectInstructions(dir, 'AGENTS.md')}` : text;
}

/** Ignoring the project's settings also drops its CLAUDE.md, which is therefore passed in. */
async function workOptions(
  { cwd, env }: Setting,
  { network, attachedIn }: Work,
  privateDir: string,
  secrets: string,
): Promise<string[]> {
  const settings = path.join(privateDir, 'settings.json');
  const instructions = path.join(privateDir, 'instructions.md');
  const allow = [...(attachedIn ? [readingOf(attachedIn)] : []), ...(network ? ['WebFetch(domain:*)'] : [])];
  const sandbox = { ...SANDBOX, filesystem: { denyRead: [secrets] } };
  writeFileSync(settings, formatJson({ sandbox, permissions: { allow, deny: [readingOf(secrets)] } }));
  writeFileSync(instructions, await instructionsIn(cwd));
  return [
    ...['--permission-mode', 'acceptEdits'],
    // By itself it approves only the sandboxed commands that it can parse, which leaves out loops and substitutions.
    ...(sandboxesEveryCommand(env) ? ['--allowedTools', 'Bash'] : []),
    ...OWN_SETTINGS_ONLY,
    ...['--settings', settings, '--append-system-prompt-file', instructions],
  ];
}

const Denial = z.object({
  tool_name: z.string(),
  tool_input: z.object({ command: z.string(), file_path: z.string(), url: z.string() }).partial().catch({}),
});
const Result = z.object({
  type: z.literal('result'),
  is_error: z.boolean(),
  result: z.string().default(''),
  permission_denials: z.array(Denial).catch([]),
});
/** With `verbose` in its settings it prints every message, as one array. */
const Output = z.union([
  Result,
  z
    .array(z.unknown())
    .transform((all) => all.at(-1))
    .pipe(Result),
]);

/** One turn of Claude Code, which declines whatever would need the user's approval. */
async function converse(assignment: Assignment, options: string[], session: string | undefined): Promise<string> {
  const id = session ?? randomUUID();
  assignment.onSession(id);
  const args = ['--print', '--output-format', 'json', session ? '--resume' : '--session-id', id, ...options];
  // A background task would keep it from ever ending.
  const env = { ...assignment.env, CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1' };
  const input = assignment.message(session !== undefined);
  const { stdout, stderr, ending } = await runProgram({ ...assignment, args, env, input }, CLAUDE);
  if (session && ending && /^No conversation found/m.test(stderr)) return converse(assignment, options, undefined);

  const result = parseLines(stdout, Output).at(-1);
  for (const { tool_name: tool, tool_input: given } of result?.permission_denials ?? [])
    assignment.onDeclined(given.command ?? `${tool} ${given.file_path ?? given.url ?? ''}`.trim());
  if (result && !result.is_error && !ending) return result.result;
  requireSandbox(stderr);
  throw CLAUDE.failed(endedWith(ending ?? 'no result', result?.result || stderr || stdout));
}

function requireSandbox(stderr: string): void {
  const cause = /sandbox required but unavailable: (.*)/.exec(stderr)?.[1];
  if (cause) throw sandboxMissing(TITLES.claude, cause);
}

/** Claude Code only checks that bubblewrap is installed, and many systems forbid it the namespaces that it needs. */
async function tryBubblewrap(setting: Setting): Promise<void> {
  const broken = (detail: string) => sandboxMissing(TITLES.claude, `bubblewrap ${detail}`);
  const args = '--unshare-net --unshare-pid --ro-bind / / --dev /dev --proc /proc true'.split(' ');
  const failures = { missing: () => broken('is not installed'), failed: broken };
  const { stderr, ending } = await runProgram({ ...setting, command: 'bwrap', args }, failures);
  if (ending) throw broken(endedWith(ending, stderr));
}

export const claudeAdapter: Adapter = {
  run(engine, assignment) {
    const { work, session } = assignment;
    const secrets = realPath(secretsDirOf(engine.configDir));
    if (!work) return converse(assignment, [...READING, '--disallowedTools', readingOf(secrets)], session);
    return withStaging(engine.store(), async (dir) =>
      converse(assignment, await workOptions(assignment, work, dir, secrets), session),
    );
  },
  async check(setting) {
    // Given no prompt, it sets up its sandbox and then gives up.
    const args = ['--print', ...OWN_SETTINGS_ONLY, '--settings', JSON.stringify({ sandbox: SANDBOX })];
    const { stderr, ending } = await runProgram({ ...setting, args }, CLAUDE);
    requireSandbox(stderr);
    if (ending && !stderr.includes('Input must be provided')) throw CLAUDE.failed(endedWith(ending, stderr));
    if (process.platform === 'linux') await tryBubblewrap(setting);
  },
};
