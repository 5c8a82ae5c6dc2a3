import * as z from 'zod';
import {
  connectTelegram,
  disconnectTelegram,
  TelegramChat,
  telegramChat,
  TelegramLogin,
} from '../../integrations/telegram/account';
import { forward, Forwarded } from '../../integrations/telegram/forward';
import { Id, Nothing, operation } from '../operation';

export const telegramOperations = {
  telegram: operation({
    summary: 'The bot and the chat that `forward` posts to; null if there is none. Never the token.',
    input: Nothing,
    output: TelegramChat.nullable(),
    run: telegramChat,
  }),
  connectTelegram: operation({
    summary: 'Checks a bot’s token and a chat with Telegram, and keeps them.',
    input: TelegramLogin,
    output: TelegramChat,
    run: connectTelegram,
  }),
  disconnectTelegram: operation({
    summary: 'Forgets the token and the chat.',
    input: Nothing,
    output: z.null(),
    run: disconnectTelegram,
  }),
  forward: operation({
    summary: 'Posts a received transfer’s files to the Telegram chat, as documents, and none of them twice.',
    input: z.strictObject({
      id: Id,
      paths: z.array(z.string()).default([]).describe('Files or folders of the transfer; all of it if empty'),
      again: z.boolean().default(false).describe('Also post the files whose answer was lost, which may be there'),
    }),
    output: Forwarded,
    run: forward,
  }),
};
