import { writeFileSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { withStaging } from '../../store/store';
import { misuse } from '../../system/errors';
import { formatJson, parseLines } from '../../system/json';
import type { Adapter, Assignment } from './adapter';
import { endedWith, failuresOf, runProgram, type Setting } from './process';

const HERMES = failuresOf('hermes');

/** Python otherwise writes to a pipe in the system's legacy code page. */
const runHermes = (setting: Setting & Pick<Parameters<typeof runProgram>[0], 'onEnd'>, ...args: string[]) =>
  runProgram({ ...setting, args, env: { ...setting.env, PYTHONIOENCODING: 'utf-8' } }, HERMES);

const Message = z.object({
  role: z.string(),
  content: z.unknown(),
  tool_call_id: z.string().nullish(),
  tool_calls: z
    .array(z.object({ id: z.string(), function: z.object({ name: z.string(), arguments: z.string() }) }))
    .nullish()
    .catch(null),
});
type Message = z.infer<typeof Message>;
const Session = z.object({ messages: z.array(Message) });
const SESSION_LINE = /^session_id: ([\w-]+)\s*$/m;

const Blocked = z.object({ error: z.string().regex(/^BLOCKED|Write denied/) });
const Target = z.object({ command: z.string().optional(), path: z.string().optional() });

/** The commands and edits of the latest turn that Hermes refused. */
function declinedIn(messages: Message[]): string[] {
  const turn = messages.slice(messages.findLastIndex(({ role }) => role === 'user'));
  const isBlocked = ({ content }: Message) => typeof content === 'string' && parseLines(content, Blocked).length > 0;
  const blocked = new Set(turn.filter(isBlocked).map((message) => message.tool_call_id));
  return turn
    .flatMap((message) => message.tool_calls ?? [])
    .filter(({ id }) => blocked.has(id))
    .map(({ function: call }) => {
      const [target] = parseLines(call.arguments, Target);
      return target?.command ?? `${call.name} ${target?.path ?? ''}`.trim();
    });
}

/**
 * `hermes chat` takes its query only as an argument, which other users of the machine can see. So the query holds
 * nothing but our own words, and the message goes in a private file that Hermes puts before the session's history.
 * Hermes doesn't save that message, so it always quotes the conversation so far.
 */
function chat(assignment: Assignment, privateDir: string, session: string | undefined) {
  const { transfer, work, cwd, onSession } = assignment;
  const file = path.join(privateDir, 'message.json');
  writeFileSync(file, formatJson([{ role: 'user', content: assignment.message(false) }]));
  const query = `Act now on Waybill's message about transfer ${transfer.transferId}. It is the first message above, and is also in ${file}`;
  const env = {
    ...assignment.env,
    HERMES_PREFILL_MESSAGES_FILE: file,
    // These would turn approvals off, and load a project's own plugins.
    HERMES_YOLO_MODE: undefined,
    HERMES_ENABLE_PROJECT_PLUGINS: undefined,
    ...(work && { HERMES_WRITE_SAFE_ROOT: cwd }),
  };
  const onEnd = ({ stderr }: { stderr: string }) => {
    const id = SESSION_LINE.exec(stderr)?.[1];
    if (id) onSession(id);
  };
  const options = [...(work ? ['--toolsets', 'terminal,file'] : []), ...(session ? ['--resume', session] : [])];
  // Not `hermes -z`, which turns its approvals off.
  return runHermes({ ...assignment, env, onEnd }, 'chat', '--quiet', ...options, '--query', query);
}

/** Hermes prints warnings and diffs among its answer, so the answer is read from the session that it saved. */
async function converse(assignment: Assignment, privateDir: string): Promise<string> {
  let turn = await chat(assignment, privateDir, assignment.session);
  if (assignment.session && turn.ending && /^Session not found/m.test(turn.stderr))
    turn = await chat(assignment, privateDir, undefined);
  const printed = turn.stdout.replace(/^\s*⚠.*/gm, '') + turn.stderr.replace(SESSION_LINE, '');
  const sessionId = SESSION_LINE.exec(turn.stderr)?.[1];
  if (turn.ending || !sessionId) throw HERMES.failed(endedWith(turn.ending ?? 'no session', printed));

  const saved = await runHermes(assignment, 'sessions', 'export', '--session-id', sessionId, '-');
  const [session] = parseLines(saved.stdout, Session);
  if (!session) throw HERMES.failed(endedWith('a session that can’t be read', saved.stderr || saved.stdout));
  for (const what of declinedIn(session.messages)) assignment.onDeclined(what);
  const last = session.messages.at(-1);
  return last?.role === 'assistant' && typeof last.content === 'string' && last.content !== '(empty)'
    ? last.content
    : '';
}

export const hermesAdapter: Adapter = {
  run: (engine, assignment) => withStaging(engine.store(), (dir) => converse(assignment, dir)),
  async check(setting) {
    const { stderr, ending } = await runHermes(setting, 'chat', '--help');
    if (ending) throw HERMES.failed(endedWith(ending, stderr));
  },
};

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
