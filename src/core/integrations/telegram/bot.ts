import type { IncomingMessage } from 'node:http';
import { Readable } from 'node:stream';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { explain, hasCode, misuse, notYet, refused } from '../../system/errors';
import { printableLine } from '../../text/printable';

export interface Bot {
  token: string;
  /** One's own Bot API server. */
  apiRoot?: string;
}

const TELEGRAM = 'https://api.telegram.org';
const MAX_TRIES = 5;
const MAX_PAUSE_SECONDS = 120;

/** Node gives each of a host's addresses 250 ms, which is less than one round trip far from Telegram. */
const CONNECT_ATTEMPT_MS = 4000;
const CONNECT_MS = 30_000;
/** One's own Bot API server is silent while it passes a large file on. */
const SILENCE_MS = 600_000;

const Answer = z.object({
  ok: z.boolean(),
  result: z.unknown().optional(),
  description: z.string().default(''),
  parameters: z.object({ retry_after: z.number().optional(), migrate_to_chat_id: z.number().optional() }).optional(),
});

/** Telegram's megabytes are binary ones. */
export const uploadLimit = ({ apiRoot = TELEGRAM }: Bot) => (apiRoot === TELEGRAM ? 50 : 2000) * 2 ** 20;

/** Whether a call that threw this may have taken effect all the same. */
export const mayHaveLanded = (error: unknown) => hasCode(error, 'telegram-no-answer');

/** The token is part of the URL, and so of some error messages. */
const redacted = ({ token }: Bot, text: string) => printableLine(text.replaceAll(token, '…'));

/** Not `fetch`, which can't say whether a failure came before the request had left. */
async function post(url: URL, form: Response, onLeft: () => void, signal?: AbortSignal) {
  const secure = url.protocol === 'https:';
  const { default: client } = secure ? await import('node:https') : await import('node:http');
  const options = {
    method: 'POST',
    headers: Object.fromEntries(form.headers),
    // A new connection each time: a failure on one that had gone stale would leave a needless doubt.
    agent: false,
    autoSelectFamilyAttemptTimeout: CONNECT_ATTEMPT_MS,
    timeout: CONNECT_MS,
    signal,
  };
  const request = client.request(url, options);
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    request.on('response', resolve).on('error', reject);
    request.on('timeout', () => request.destroy(new Error('timed out')));
    request.on('socket', (socket) =>
      socket.once(secure ? 'secureConnect' : 'connect', () => {
        request.setTimeout(SILENCE_MS);
        const body = Readable.from(form.body ?? []).on('end', onLeft);
        body.on('error', (error) => request.destroy(error)).pipe(request);
      }),
    );
  });
  const status = response.statusCode ?? 0;
  try {
    if (status >= 500) throw new Error(`status ${status}`);
    return { status, ...Answer.parse(await json(response)) };
  } finally {
    request.destroy();
  }
}

async function request(bot: Bot, method: string, body: FormData | URLSearchParams, signal?: AbortSignal) {
  signal?.throwIfAborted();
  const sent = { whole: false };
  try {
    const url = new URL(`${bot.apiRoot ?? TELEGRAM}/bot${bot.token}/${method}`);
    return await post(url, new Response(body), () => (sent.whole = true), signal);
  } catch (error) {
    // When every address fails, the error itself has no message.
    const causes: unknown[] = error instanceof AggregateError ? error.errors : [error];
    const detail = redacted(bot, causes.map((cause) => explain(cause).what).join(', '));
    const advice = { fix: 'Check the connection, then try again.', params: { detail } };
    throw sent.whole
      ? notYet('telegram-no-answer', `Telegram gave no answer (${detail}).`, advice)
      : notYet('telegram-unreachable', `Telegram can’t be reached (${detail}).`, advice);
  }
}

/**
 * One Bot API call. It is repeated only when Telegram asks for that, since any other failure may have posted.
 * A group gets a new ID when it is upgraded, as for topics: `body` is then left with the new one.
 */
export async function callBot(
  bot: Bot,
  method: string,
  body: FormData | URLSearchParams = new URLSearchParams(),
  signal?: AbortSignal,
): Promise<unknown> {
  for (let tries = 1; ; tries++) {
    const { ok, status, result, description, parameters } = await request(bot, method, body, signal);
    if (ok) return result;
    if (status === 401 || status === 404) {
      throw misuse('telegram-token', 'Telegram doesn’t accept the bot’s token.', {
        fix: 'Get the token from @BotFather, and give it to `waybill telegram connect`.',
      });
    }
    if (parameters?.migrate_to_chat_id !== undefined && tries < MAX_TRIES) {
      body.set('chat_id', String(parameters.migrate_to_chat_id));
      continue;
    }
    if (status !== 429) {
      const detail = redacted(bot, description);
      throw refused('telegram-refused', `Telegram refused (${detail}).`, {
        fix: 'Check the chat ID, and that you have written to the bot or added it to that chat. In a channel it must be an administrator, and a topic must be open.',
        params: { detail },
      });
    }
    const seconds = parameters?.retry_after ?? 1;
    if (tries === MAX_TRIES || seconds > MAX_PAUSE_SECONDS) {
      throw notYet('telegram-busy', `Telegram asks for a pause of ${seconds} s.`, {
        fix: 'Try again after that.',
        params: { seconds: String(seconds) },
      });
    }
    await sleep(seconds * 1000, undefined, { signal });
  }
}
