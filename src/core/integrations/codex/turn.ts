import * as z from 'zod';
import type { CodexItem } from '../../store/codex-item';
import { createDeadline } from './deadline';
import { codexFailed, codexSignedOut, codexTimedOut } from './problems';
import { type TurnEnd, TurnStarted } from './protocol';
import { startAppServer } from './server';
import { openThread, type ThreadOptions } from './thread';
import { advance, questionOf, responseTo } from './transcript';

export interface Turn extends ThreadOptions {
  command: string;
  env: NodeJS.ProcessEnv;
  timeoutSeconds: number;
  /** Said before the prompt, if the thread is new. */
  briefing: string;
  prompt: string;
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
  if (/unauthorized|"httpStatusCode":401/.test(JSON.stringify(error?.codexErrorInfo ?? null))) return codexSignedOut();
  return codexFailed(error?.message ?? `its turn ended as ${status}`);
}

/**
 * Runs one turn and gives Codex's last word, if it ended on one. Each turn has a server of its own: only one process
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
        if (isOurs && item.kind === 'message' && item.status === 'done') lastWord = item.text;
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
    const texts = threadId === turn.threadId ? [turn.prompt] : [turn.briefing, turn.prompt];
    const input = texts.map((text) => ({ type: 'text', text }));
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
    if (end?.status === 'completed') return lastWord?.trim() ? lastWord : undefined;
    if (end) throw failureOf(end);
    if (turnId) server.request('turn/interrupt', { threadId, turnId }, z.unknown()).catch(() => undefined);
    turn.signal?.throwIfAborted();
    throw codexTimedOut(turn.timeoutSeconds, lastError);
  } finally {
    deadline.cancel();
    await server.close();
  }
}
