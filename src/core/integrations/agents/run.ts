import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import { spawn } from 'cross-spawn';
import * as z from 'zod';
import { withAnySignal } from '../../system/abort';
import { isUnrunnable, misuse, refused, type WaybillError } from '../../system/errors';
import { parseLines } from '../../system/json';
import { killTree } from '../../system/kill';
import { formatBytes } from '../../text/format';
import { TITLES } from './known';
import { agentMissing, type Launch, timerMs } from './program';

const OUTPUT_BYTES = 16 * 2 ** 20;
const ERROR_CHARACTERS = 64_000;
const GRACE_MS = 2000;

/** Where and for how long a program runs. */
export interface Setting extends Launch {
  cwd: string;
  signal?: AbortSignal;
}

interface Run extends Setting {
  args: string[];
  input?: string;
  /** What it prints is not wanted, and so has no limit. */
  dropOutput?: boolean;
}

/** How one kind of program is reported. `detail` goes on from its name: "ended with status 1." */
interface Failures {
  missing: (command: string) => WaybillError;
  failed: (detail: string) => WaybillError;
}

/** Runs a program to its end, with no shell. `ending` is set unless its status was 0. */
async function runProgram({ command, args, env, cwd, ...run }: Run, { missing, failed }: Failures) {
  // A process group of its own, so that stopping it also stops what it started.
  const detached = process.platform !== 'win32';
  const child = spawn(command, args, { env, cwd, detached, windowsHide: true });
  const closed = new Promise((resolve) => child.on('close', resolve));
  const tooMuch = new AbortController();
  const output: Buffer[] = [];
  let bytes = 0;
  let stderr = '';
  child.stdout.on('data', (chunk: Buffer) => {
    if (run.dropOutput) return;
    if ((bytes += chunk.length) > OUTPUT_BYTES) tooMuch.abort();
    else output.push(chunk);
  });
  child.stderr.setEncoding('utf8').on('data', (chunk: string) => (stderr = (stderr + chunk).slice(-ERROR_CHARACTERS)));
  // A program needn't read its input.
  child.stdin.on('error', () => undefined).end(run.input);

  // What it leaves running in the background may hold its pipes open for good.
  const drained = () => Promise.race([closed, sleep(GRACE_MS, undefined, { ref: false })]);

  const timeout = AbortSignal.timeout(timerMs(run.timeoutSeconds));
  try {
    await withAnySignal([run.signal, timeout, tooMuch.signal], (signal) => once(child, 'exit', { signal }));
    await drained();
    tooMuch.signal.throwIfAborted();
  } catch (error) {
    killTree(child, 'SIGTERM', { detached });
    await drained();
    killTree(child, 'SIGKILL', { detached });
    if (tooMuch.signal.aborted) throw failed(`printed more than ${formatBytes(OUTPUT_BYTES)}.`);
    if (timeout.aborted) throw failed(`was stopped after ${run.timeoutSeconds} seconds.`);
    throw isUnrunnable(error) ? missing(command) : error;
  } finally {
    for (const pipe of [child.stdout, child.stderr]) pipe.destroy();
  }
  const ending = child.exitCode === 0 ? undefined : (child.signalCode ?? `status ${String(child.exitCode)}`);
  return { stdout: Buffer.concat(output).toString(), stderr, ending };
}

function endedWith(ending: string, said: string): string {
  const words = stripVTControlCharacters(said).trim().slice(-500).replace(/\.$/, '');
  return `ended with ${ending}${words && `, saying: ${words}`}.`;
}

const COMMAND: Failures = {
  missing: (command) =>
    misuse('rule-missing', `The rule's command \`${command}\` was not found, or may not be run.`, {
      fix: 'Set the rule again with the program’s full path, and each argument as a word of its own.',
      params: { command },
    }),
  failed: (detail) =>
    refused('rule-failed', `The rule's command ${detail}`, { fix: 'Try it in a terminal.', params: { detail } }),
};

/** Runs the user's own command, and gives what it printed. */
export async function runCommand(run: Run): Promise<string> {
  const { stdout, stderr, ending } = await runProgram(run, COMMAND);
  if (ending) throw COMMAND.failed(endedWith(ending, stderr));
  return stdout;
}

const failuresOf = (agent: 'hermes' | 'claude'): Failures => ({
  missing: (command) => agentMissing(agent, command),
  failed: (detail) =>
    refused('agent-failed', `${TITLES[agent]} ${detail}`, {
      fix: `Check that \`${agent}\` works in a terminal.`,
      params: { title: TITLES[agent], agent, detail },
    }),
});
const [HERMES, CLAUDE] = [failuresOf('hermes'), failuresOf('claude')];

/** Python otherwise writes to a pipe in the system's legacy code page. */
const runHermes = (setting: Setting, ...args: string[]) =>
  runProgram({ ...setting, args, env: { ...setting.env, PYTHONIOENCODING: 'utf-8' } }, HERMES);

const HermesSession = z.object({ messages: z.array(z.object({ role: z.string(), content: z.unknown() })) });
const SESSION_LINE = /^session_id: (\S+)\s*$/m;

/**
 * One turn of Hermes Agent. Not `hermes -z`, which turns its approvals off. It prints warnings among its answer, so
 * the answer is read from the session that it saved.
 */
async function askHermes(setting: Setting, prompt: string): Promise<string> {
  const chat = await runHermes(setting, 'chat', '--quiet', '--query', prompt);
  const printed = chat.stdout.replace(/^\s*⚠.*/gm, '') + chat.stderr.replace(SESSION_LINE, '');
  const sessionId = SESSION_LINE.exec(chat.stderr)?.[1];
  if (chat.ending || !sessionId) throw HERMES.failed(endedWith(chat.ending ?? 'no session', printed));

  const saved = await runHermes(setting, 'sessions', 'export', '--session-id', sessionId, '-');
  const [session] = parseLines(saved.stdout, HermesSession);
  if (!session) throw HERMES.failed(endedWith('a session that can’t be read', saved.stderr || saved.stdout));
  const last = session.messages.at(-1);
  return last?.role === 'assistant' && typeof last.content === 'string' && last.content !== '(empty)'
    ? last.content
    : '';
}

/** The only tools that Waybill approves in the user's place. None of them puts a file anywhere. */
const APPROVED_TOOLS = ['read', 'list', 'verify'].map((tool) => `mcp__waybill__${tool}`).join(',');

const ClaudeResult = z.object({ type: z.literal('result'), is_error: z.boolean(), result: z.string().default('') });
/** With `verbose` in its settings it prints every message, as one array. */
const ClaudeOutput = z.union([
  ClaudeResult,
  z
    .array(z.unknown())
    .transform((all) => all.at(-1))
    .pipe(ClaudeResult),
]);

/** One turn of Claude Code, which declines whatever else would need the user's approval. */
async function askClaude(setting: Setting, prompt: string): Promise<string> {
  const args = ['--print', '--output-format', 'json', '--allowedTools', APPROVED_TOOLS];
  const { stdout, stderr, ending } = await runProgram({ ...setting, args, input: prompt }, CLAUDE);
  const outcome = parseLines(stdout, ClaudeOutput).at(-1);
  if (outcome && !outcome.is_error && !ending) return outcome.result;
  throw CLAUDE.failed(endedWith(ending ?? 'no result', outcome?.result || stderr || stdout));
}

/** Each gives the agent's last message. */
export const ASK = { hermes: askHermes, claude: askClaude };

/** Has Hermes Agent start Waybill's MCP server, which its status doesn't report on. Throws why it couldn't. */
export async function checkHermes(setting: Setting): Promise<void> {
  const { stdout, stderr, ending } = await runHermes(setting, 'mcp', 'test', 'waybill');
  if (/'mcp' Python SDK/.test(stdout)) {
    throw misuse(
      'hermes-no-mcp',
      'Hermes Agent was installed without its MCP extra, so it can’t use Waybill’s tools.',
      {
        fix: 'Run `pip install "hermes-agent[mcp]"` in the Python that it uses.',
      },
    );
  }
  const failure = /✗(.*)/s.exec(stdout)?.[1];
  if (ending || failure) throw HERMES.failed(endedWith(ending ?? 'no connection to Waybill', failure ?? stderr));
}
