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
  chatId: z
    .string()
    .trim()
    .optional()
    .describe('A number, @channel, or CHAT:TOPIC. If absent, the error says how to find it'),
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

const Account = TelegramLogin.omit({ findChat: true }).extend({
  ...TelegramChat.shape,
  /** The group's ID since an upgrade. `chatId` stays, since the records of what was posted go by it. */
  movedTo: z.string().optional(),
});
export type Account = z.infer<typeof Account>;

const Chat = z.object({
  id: z.number(),
  type: z.string().optional(),
  title: z.string().optional(),
  first_name: z.string().optional(),
  is_forum: z.boolean().optional(),
});
const Post = z
  .object({
    chat: Chat,
    is_topic_message: z.boolean().optional(),
    message_thread_id: z.number().optional(),
    reply_to_message: z.object({ forum_topic_created: z.object({ name: z.string() }).optional() }).optional(),
  })
  .optional();
/** `my_chat_member` tells that the bot was added, and may be all that a bot hears of a group. */
const Updates = z.array(z.object({ message: Post, channel_post: Post, my_chat_member: Post }));
const HermesChannels = z.object({
  platforms: z.object({ telegram: z.array(z.object({ id: z.string(), name: z.string() })) }),
});

/** A forum's first topic, General, is posted to as the group itself, and Telegram refuses its number. */
const GENERAL_TOPIC = '1';

/** As in Hermes Agent, a topic's ID is its chat's, a colon and its number. */
export function addressOf({ chatId, movedTo }: Pick<Account, 'chatId' | 'movedTo'>) {
  const [, chat = chatId, topic] = /^(.+):(\d+)$/.exec(chatId) ?? [];
  return { chat: movedTo ?? chat, topic: topic === GENERAL_TOPIC ? undefined : topic };
}

function placeOf({ id, title, first_name }: z.infer<typeof Chat>, topic?: string, topicName = `topic ${topic ?? ''}`) {
  const name = title ?? first_name ?? String(id);
  return {
    chatId: topic ? `${id}:${topic}` : String(id),
    chat: printableLine(topic ? `${name} / ${topicName}` : name),
  };
}

const accountFile = ({ configDir }: Engine) => path.join(secretsDirOf(configDir), 'telegram.json');

export function requireAccount(engine: Engine): Account {
  const account = readJsonIfValid(accountFile(engine), Account);
  if (account) return account;
  throw misuse('telegram-not-connected', 'Telegram is not connected.', { fix: 'Run `waybill telegram connect`.' });
}

/** The account without its token. */
export const telegramChat = (engine: Engine) => readJsonIfValid(accountFile(engine), TelegramChat) ?? null;

type Chats = Omit<TelegramChat, 'bot'>[];

/** A bot has one poller: this breaks off another program's poll, so it is done only on request. */
async function pollChats(bot: Bot, signal?: AbortSignal): Promise<Chats> {
  const updates = Updates.parse(await callBot(bot, 'getUpdates', undefined, signal));
  return updates.flatMap(({ message, channel_post, my_chat_member }) => {
    const post = message ?? channel_post ?? my_chat_member;
    if (!post) return [];
    // A reply in an ordinary group has a thread too.
    const topic = post.is_topic_message ? post.message_thread_id : undefined;
    return placeOf(post.chat, topic?.toString(), post.reply_to_message?.forum_topic_created?.name);
  });
}

/** The chats that Hermes Agent has seen here. */
function hermesChats({ env }: Engine): Chats {
  const directory = readJsonIfValid(path.join(placesOf('hermes', env).home, 'channel_directory.json'), HermesChannels);
  const channels = directory?.platforms.telegram ?? [];
  return channels.map(({ id, name }) => ({ chatId: printableLine(id), chat: printableLine(name) }));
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
  const { chat: chat_id, topic } = addressOf({ chatId: login.chatId });
  const found = Chat.parse(await callBot(login, 'getChat', new URLSearchParams({ chat_id }), signal));
  const chat = placeOf(found, topic);
  // A private chat with a bot may have topics, and doesn't say so.
  if (topic && !found.is_forum && found.type !== 'private') {
    throw misuse('bad-input', `${placeOf(found).chat} has no topics.`, { fix: `Give its ID alone: ${found.id}.` });
  }
  // Telegram tells a bot no topic's name.
  if (topic) chat.chat = hermesChats(engine).find(({ chatId }) => chatId === chat.chatId)?.chat ?? chat.chat;

  makeFolder(secretsDirOf(engine.configDir));
  writeJson(accountFile(engine), { ...login, bot, ...chat } satisfies Account);
  engine.bus.publish({ type: 'setup' });
  return { bot, ...chat };
}

/** Only while it is still the connected one: a long `forward` must not undo a `disconnect`. */
export function updateAccount(engine: Engine, account: Account): void {
  if (telegramChat(engine)?.chatId === account.chatId) writeJson(accountFile(engine), account);
}

export function disconnectTelegram(engine: Engine): null {
  removeSync(accountFile(engine));
  engine.bus.publish({ type: 'setup' });
  return null;
}
