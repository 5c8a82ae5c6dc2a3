import * as z from 'zod';
import { version } from '../../../../package.json';
import type { CodexItem } from '../../store/codex-item';
import { misuse, notYet, problemOf } from '../../system/errors';
import { sandboxMissing, type Work } from '../agents/adapter';
import { TITLES } from '../agents/known';
import type { Setting } from '../agents/process';
import { createDeadline } from './deadline';
import {
  AccountStatus,
  advance,
  CommandRan,
  EffectiveConfig,
  Initialized,
  questionOf,
  responseTo,
  SandboxReadiness,
  ThreadOpened,
  type TurnEnd,
  TurnStarted,
} from './protocol';
import { type AppServer, codexFailed, startAppServer } from './server';
import { requireNoRules } from './task-home';

const signedOut = () =>
  misuse('codex-signed-out', 'Codex is not signed in.', { fix: 'Run `codex login`, then try again.' });

const timedOut = (seconds: number, lastError?: string) =>
  notYet('codex-timeout', `Codex was stopped after ${seconds} seconds${lastError ? ` (${lastError})` : ''}.`, {
    fix: 'Check its connection, or allow longer with `waybill config codexTimeoutSeconds SECONDS` or a rule’s `--timeout`.',
    params: { seconds: String(seconds) },
  });

interface ThreadOptions {
  /** Never a payload, except in a task: Codex obeys the `AGENTS.md` and skills of its working directory. */
  cwd: string;
  instructions: string;
  /** The thread to continue. */
  threadId?: string;
  /** It never asks for approval, and has none of the user's tools that act outside the sandbox. */
  sealed?: boolean;
  /** It has files to read, and nobody to approve reading them. */
  readsUnasked?: boolean;
  /** It may edit `cwd` and run commands in its sandbox, and has none of the user's tools that act outside it. */
  work?: Pick<Work, 'scratch' | 'network'>;
}

/** The turn starts at once, and by default goes without any MCP server that needs over a second to start. */
const WITH_OUTSIDE_TOOLS = { mcp_optional_startup_grace_ms: 10_000 };

async function withoutOutsideTools(server: AppServer, cwd?: string) {
  const { config } = await server.request('config/read', { cwd }, EffectiveConfig);
  const servers = Object.keys(config.mcp_servers ?? {}).map((name) => [name, { enabled: false }] as const);
  return { mcp_servers: Object.fromEntries(servers), 'features.apps': false, 'features.plugins': false };
}

/** Without its sandbox, Codex on Windows can't read a file unasked, and would review files that it never saw. */
async function requireWindowsSandbox(server: AppServer): Promise<void> {
  // A Codex too old to be asked gets the benefit of the doubt.
  const readiness = await server.request('windowsSandbox/readiness', undefined, SandboxReadiness).catch(() => null);
  if (!readiness || readiness.status === 'ready') return;
  throw misuse(
    'codex-sandbox',
    'Codex can’t read files, because its Windows sandbox is not set up or needs an update.',
    {
      fix: 'Open Codex, let it set up its sandbox, then try again.',
    },
  );
}

async function greet(server: AppServer, { needsSandbox, isTask }: { needsSandbox: boolean; isTask: boolean }) {
  const clientInfo = { name: 'waybill', title: 'Waybill', version };
  const { platformOs, codexHome } = await server.request('initialize', { clientInfo }, Initialized);
  if (isTask) requireNoRules(codexHome);
  server.notify('initialized');
  const { account, requiresOpenaiAuth } = await server.request('account/read', {}, AccountStatus);
  if (requiresOpenaiAuth && !account) throw signedOut();
  if (platformOs === 'windows' && needsSandbox) await requireWindowsSandbox(server);
}

/** Has Codex run a command that does nothing in the sandbox of a task, and throws what keeps it from that. */
export async function trySandbox({ command, env, cwd, timeoutSeconds }: Setting): Promise<void> {
  const server = startAppServer(command, env, { notified: () => undefined, asked: () => Promise.resolve({}) });
  const deadline = createDeadline(timeoutSeconds);
  async function attempt() {
    await greet(server, { needsSandbox: true, isTask: true });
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

async function configOf(server: AppServer, { cwd, sealed, work }: ThreadOptions) {
  if (!work) return sealed ? withoutOutsideTools(server, cwd) : WITH_OUTSIDE_TOOLS;
  return {
    ...(await withoutOutsideTools(server)),
    // Codex would otherwise trust the folder, record that in the user's config, and obey the project's `.codex`.
    projects: { [cwd]: { trust_level: 'untrusted' } },
    // All of /tmp is writable by default, where other programs keep their files and sockets.
    sandbox_workspace_write: {
      network_access: work.network,
      writable_roots: [work.scratch],
      exclude_slash_tmp: true,
      exclude_tmpdir_env_var: true,
    },
    'shell_environment_policy.set.TMPDIR': work.scratch,
  };
}

/** Greets a new server and opens a thread, read-only unless it is a task. One that Codex no longer has is started afresh. */
export async function openThread(server: AppServer, options: ThreadOptions) {
  const { cwd, instructions, threadId, sealed, work, readsUnasked } = options;
  await greet(server, { needsSandbox: [sealed, work, readsUnasked].some(Boolean), isTask: work !== undefined });
  const settings = {
    cwd,
    developerInstructions: instructions,
    sandbox: work ? 'workspace-write' : 'read-only',
    approvalPolicy: sealed ? 'never' : 'on-request',
    // Some accounts would otherwise have a model approve in the person's place.
    approvalsReviewer: 'user',
    // A search needs no approval and shows as no step, so a peer's text could have it carry local files away unseen.
    config: { web_search: 'disabled', ...(await configOf(server, options)) },
  };
  try {
    if (threadId) {
      await server.request('thread/resume', { ...settings, threadId, excludeTurns: true }, ThreadOpened);
      return threadId;
    }
  } catch (error) {
    if (!/no rollout found|is archived/.test(String(error))) throw error;
  }
  return (await server.request('thread/start', { ...settings, ephemeral: sealed }, ThreadOpened)).thread.id;
}

export interface Turn extends ThreadOptions {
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

/**
 * Runs one turn and gives Codex's answer, if it gave one. Each turn has a server of its own: only one process
 * can hold a thread, and this way the app and the command line can take turns on the same one.
 */
export async function runTurn(turn: Turn): Promise<string | undefined> {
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
    threadId = await openThread(server, turn);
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
