import * as z from 'zod';
import type { CodexItem } from '../../store/codex-item';
import { notYet, problemOf } from '../../system/errors';
import { sandboxMissing } from '../agents/adapter';
import { TITLES } from '../agents/known';
import type { Setting } from '../agents/process';
import { createDeadline } from './deadline';
import { advance, CommandRan, questionOf, responseTo, type TurnEnd, TurnStarted } from './protocol';
import { withoutRules } from './saved-rules';
import { codexFailed, startAppServer } from './server';
import { openThread, signedOut, type ThreadOptions } from './thread';

const timedOut = (seconds: number, lastError?: string) =>
  notYet('codex-timeout', `Codex was stopped after ${seconds} seconds${lastError ? ` (${lastError})` : ''}.`, {
    fix: 'Check its connection, or allow longer with `waybill config codexTimeoutSeconds SECONDS` or a rule’s `--timeout`.',
    params: { seconds: String(seconds) },
  });

/** Has Codex run a command that does nothing in the sandbox of a task, and throws what keeps it from that. */
export async function trySandbox({ command, env, cwd, timeoutSeconds }: Setting, configDir: string): Promise<void> {
  const server = startAppServer(command, env, { notified: () => undefined, asked: () => Promise.resolve({}) });
  const deadline = createDeadline(timeoutSeconds);
  async function attempt() {
    await openThread(server, { configDir, cwd, instructions: '', sealed: true });
    const nothing = process.platform === 'win32' ? ['cmd', '/c', 'exit'] : ['/bin/sh', '-c', ':'];
    const sandboxPolicy = {
      type: 'workspaceWrite',
      writableRoots: [],
      networkAccess: false,
      excludeTmpdirEnvVar: true,
      excludeSlashTmp: true,
    };
    return server
      .request('command/exec', { command: nothing, cwd, sandboxPolicy }, CommandRan)
      .catch((error: unknown) => ({ exitCode: 1, stderr: problemOf(error).message }));
  }
  try {
    const ran = await Promise.race([attempt(), deadline.passed]);
    if (!ran) throw timedOut(timeoutSeconds);
    if (ran.exitCode !== 0) throw sandboxMissing(TITLES.codex, ran.stderr || `status ${ran.exitCode}`);
  } finally {
    deadline.cancel();
    await server.close();
  }
}

export interface Turn extends Omit<ThreadOptions, 'attended'> {
  command: string;
  env: NodeJS.ProcessEnv;
  timeoutSeconds: number;
  /** What to say, in a thread that is resumed or in a new one. */
  messages: (isResumed: boolean) => string[];
  /** Codex passes it to the model and doesn't enforce it. */
  outputSchema?: object;
  signal?: AbortSignal;
  onStarted?: (threadId: string) => void;
  /** Hears each item whole, every time it changes. */
  onItem?: (item: CodexItem) => void;
  /** Without it, every request is declined. */
  approve?: (item: CodexItem) => Promise<boolean>;
}

function failureOf({ status, error }: TurnEnd): Error {
  if (/unauthorized|"httpStatusCode":401/.test(JSON.stringify(error?.codexErrorInfo ?? null))) return signedOut();
  return codexFailed(error?.message ?? `its turn ended as ${status}`);
}

/** Runs one turn and gives Codex's answer, if it gave one. */
export function runTurn(turn: Turn): Promise<string | undefined> {
  if (turn.approve) return runOnOwnServer(turn);
  let hasStarted = false;
  function onStarted(threadId: string) {
    hasStarted = true;
    turn.onStarted?.(threadId);
  }
  return withoutRules(
    turn,
    (env) => runOnOwnServer({ ...turn, env, onStarted }),
    () => hasStarted,
  );
}

/** Only one process can hold a thread. With a server for each turn, the app and the command line can share one. */
async function runOnOwnServer(turn: Turn): Promise<string | undefined> {
  turn.signal?.throwIfAborted();
  const items = new Map<string, CodexItem>();
  const show = (item: CodexItem) => {
    items.set(item.id, item);
    turn.onItem?.(item);
  };
  let threadId: string | undefined;
  let turnId: string | undefined;
  let lastError: string | undefined;
  const partialAnswers: string[] = [];
  let lastWord: string | undefined;
  let finish: (end: TurnEnd) => void;
  const finished = new Promise<TurnEnd>((resolve) => (finish = resolve));
  const deadline = createDeadline(turn.timeoutSeconds, turn.signal);

  const server = startAppServer(turn.command, turn.env, {
    notified(news) {
      // Sub-agents report on threads of their own. Their steps are shown, since they may ask for approval.
      const isOurs = news.params.threadId === threadId;
      if (news.method === 'error') lastError = news.params.error.message;
      else if (news.method === 'turn/completed') {
        if (isOurs) finish(news.params.turn);
      } else {
        const item = advance(items, news);
        // What it said before going on to something else was not its last word.
        if (isOurs && news.method === 'item/started') lastWord = undefined;
        if (isOurs && news.method === 'item/completed' && news.params.item.type === 'agentMessage') {
          // An answer that must fit a schema is one message.
          if (news.params.item.phase === 'partial_answer' && !turn.outputSchema) partialAnswers.push(item.text);
          else lastWord = item.text;
        }
        if (isOurs || item.kind !== 'message') show(item);
      }
    },
    async asked(request) {
      const question = questionOf(items, request);
      const answer = turn.approve?.(question);
      if (answer) show(question);
      const approved = answer ? await deadline.excusing(answer) : false;
      const isKnown = items.has(question.id);
      show({ ...question, approved, status: approved ? (isKnown ? 'running' : 'done') : 'declined' });
      return responseTo(request, approved);
    },
  });

  async function converse(): Promise<TurnEnd> {
    threadId = await openThread(server, { ...turn, attended: turn.approve !== undefined });
    const input = turn.messages(threadId === turn.threadId).map((text) => ({ type: 'text', text }));
    const started = await server.request(
      'turn/start',
      { threadId, input, outputSchema: turn.outputSchema },
      TurnStarted,
    );
    turnId = started.turn.id;
    turn.onStarted?.(threadId);
    return Promise.race([finished, server.broken]);
  }

  try {
    const end = await Promise.race([converse(), deadline.passed]);
    if (end?.status === 'completed')
      return [...partialAnswers, lastWord].filter((part) => part?.trim()).join('\n\n') || undefined;
    if (end) throw failureOf(end);
    if (turnId) server.request('turn/interrupt', { threadId, turnId }, z.unknown()).catch(() => undefined);
    turn.signal?.throwIfAborted();
    throw timedOut(turn.timeoutSeconds, lastError);
  } finally {
    deadline.cancel();
    await server.close();
  }
}
