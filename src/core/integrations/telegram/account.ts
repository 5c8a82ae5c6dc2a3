import path from 'node:path';
import * as z from 'zod';
import type { Engine } from '../../engine';
import { placesOf } from '../../settings/agents';
import { secretsDirOf } from '../../settings/places';
import type { Call } from '../../system/call';
import { misuse } from '../../system/errors';
import { makeFolder, removeSync } from '../../system/files';
import { readJsonIfValid, writeJson } from '../../system/json';
import { printableLine } from '../../text/printable';
import { type Bot, callBot } from './bot';

export const TelegramLogin = z.strictObject({
  // Its form is checked later: an error from a schema would quote it.
  token: z.string().trim(),
  chatId: z.string().trim().optional().describe('A number or @channel. If absent, the error says how to find it'),
  findChat: z
    .boolean()
    .optional()
    .describe('Without `chatId`, list who has written to the bot. This interrupts any other program that polls it'),
  apiRoot: z
    .url({ protocol: /^https?$/ })
    .overwrite((url) => url.replace(/\/+$/, ''))
    .optional()
    .describe('Your own Bot API server, which takes files up to 2,000 MB'),
});

export const TelegramChat = z.object({ bot: z.string(), chat: z.string(), chatId: z.string() });
type TelegramChat = z.infer<typeof TelegramChat>;

const Account = TelegramLogin.omit({ findChat: true }).extend(TelegramChat.shape);
export type Account = z.infer<typeof Account>;

const Chat = z
  .object({ id: z.number(), title: z.string().optional(), first_name: z.string().optional() })
  .transform(({ id, title, first_name }) => ({
    chatId: String(id),
    chat: printableLine(title ?? first_name ?? `${id}`),
  }));
const Updates = z.array(z.object({ message: z.object({ chat: Chat }).optional() }));
const HermesChannels = z.object({
  platforms: z.object({ telegram: z.array(z.object({ id: z.string(), name: z.string() })) }),
});

const accountFile = ({ configDir }: Engine) => path.join(secretsDirOf(configDir), 'telegram.json');

export function requireAccount(engine: Engine): Account {
  const account = readJsonIfValid(accountFile(engine), Account);
  if (account) return account;
  throw misuse('telegram-not-connected', 'Telegram is not connected.', { fix: 'Run `waybill telegram connect`.' });
}

/** The account without its token. */
export const telegramChat = (engine: Engine) => readJsonIfValid(accountFile(engine), TelegramChat) ?? null;

type Chats = z.infer<typeof Chat>[];

/** A bot has one poller: this breaks off another program's poll, so it is done only on request. */
async function pollChats(bot: Bot, signal?: AbortSignal): Promise<Chats> {
  const updates = Updates.parse(await callBot(bot, 'getUpdates', undefined, signal));
  return updates.flatMap(({ message }) => message?.chat ?? []);
}

/** The chats that Hermes Agent has seen here. The ID of a topic is its chat's, a colon and a number. */
function hermesChats({ env }: Engine): Chats {
  const directory = readJsonIfValid(path.join(placesOf('hermes', env).home, 'channel_directory.json'), HermesChannels);
  const channels = directory?.platforms.telegram ?? [];
  return channels.map(({ id, name }) => ({ chatId: printableLine(id.replace(/:.*/, '')), chat: printableLine(name) }));
}

/** Anyone can write to a bot, so its chats are only listed, and the person picks. */
function chatNeeded(bot: string, found: Chats, polled = false) {
  const chats = [...new Set(found.map(({ chatId, chat }) => `${chatId} (${chat})`))].join(', ');
  const whenNone = polled
    ? `Write to ${bot} in Telegram, then try again to see it.`
    : `Give it, or write to ${bot} and have Waybill find the chat (\`--find-chat\`), which interrupts any other program that uses the bot.`;
  return misuse('telegram-chat-needed', 'Waybill needs the ID of the chat to post in.', {
    fix: chats ? `${polled ? `These have written to ${bot}` : 'Hermes Agent knows these'}: ${chats}.` : whenNone,
    params: { bot, chats },
  });
}

/** Saves the login once Telegram has confirmed both the bot and the chat. */
export async function connectTelegram(
  engine: Engine,
  { findChat, ...login }: z.infer<typeof TelegramLogin>,
  { signal }: Call,
): Promise<TelegramChat> {
  if (!/^\d+:[\w-]+$/.test(login.token)) {
    throw misuse('telegram-token', 'That is not a bot token.', { fix: '@BotFather gives one like `123456:ABC-def…`.' });
  }
  const me = z.object({ username: z.string() }).parse(await callBot(login, 'getMe', undefined, signal));
  const bot = `@${printableLine(me.username)}`;
  if (!login.chatId) throw chatNeeded(bot, findChat ? await pollChats(login, signal) : hermesChats(engine), findChat);
  const chat = Chat.parse(await callBot(login, 'getChat', new URLSearchParams({ chat_id: login.chatId }), signal));

  makeFolder(secretsDirOf(engine.configDir));
  writeJson(accountFile(engine), { ...login, bot, ...chat } satisfies Account);
  engine.bus.publish({ type: 'setup' });
  return { bot, ...chat };
}

export function disconnectTelegram(engine: Engine): null {
  removeSync(accountFile(engine));
  engine.bus.publish({ type: 'setup' });
  return null;
}
