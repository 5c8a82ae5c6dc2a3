import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { explain, hasCode, misuse, notYet, refused } from '../../system/errors';
import { plainLine } from '../../text/plain';

export interface Bot {
  token: string;
  /** One's own Bot API server. */
  apiRoot?: string;
}

const TELEGRAM = 'https://api.telegram.org';
const MAX_TRIES = 5;
const MAX_PAUSE_SECONDS = 120;

/** Failures that come before any byte of a request has left. */
const NEVER_CONNECTED = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'UND_ERR_CONNECT_TIMEOUT'];

const Answer = z.object({
  ok: z.boolean(),
  result: z.unknown().optional(),
  description: z.string().default(''),
  parameters: z.object({ retry_after: z.number().optional() }).optional(),
});

/** Telegram's megabytes are binary ones. */
export const uploadLimit = ({ apiRoot = TELEGRAM }: Bot) => (apiRoot === TELEGRAM ? 50 : 2000) * 2 ** 20;

/** Whether a call that threw this may have taken effect all the same. */
export const mayHaveLanded = (error: unknown) => hasCode(error, 'telegram-no-answer');

/** The token is part of the URL, and so of some error messages. */
const redacted = ({ token }: Bot, text: string) => plainLine(text.replaceAll(token, '…'));

async function request(bot: Bot, method: string, body: FormData | URLSearchParams, signal?: AbortSignal) {
  signal?.throwIfAborted();
  try {
    const url = `${bot.apiRoot ?? TELEGRAM}/bot${bot.token}/${method}`;
    const response = await fetch(url, { method: 'POST', body, signal, redirect: 'error' });
    if (response.status >= 500) throw new Error(`status ${response.status}`);
    return { status: response.status, ...Answer.parse(await response.json()) };
  } catch (error) {
    const cause = error instanceof Error && error.cause ? error.cause : error;
    const detail = redacted(bot, explain(cause).what);
    const advice = { fix: 'Check the connection, then try again.', params: { detail } };
    throw hasCode(cause, ...NEVER_CONNECTED)
      ? notYet('telegram-unreachable', `Telegram can’t be reached (${detail}).`, advice)
      : notYet('telegram-no-answer', `Telegram gave no answer (${detail}).`, advice);
  }
}

/** One Bot API call. It is repeated only when Telegram asks for that, since any other failure may have posted. */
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
    if (status !== 429) {
      const detail = redacted(bot, description);
      throw refused('telegram-refused', `Telegram refused (${detail}).`, {
        fix: 'Check the chat ID, and that you have written to the bot or added it to that chat.',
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
