import { createInterface } from 'node:readline';
import type { Command } from 'commander';
import type { Output } from '../../core/api';
import type { Forwarded } from '../../core/integrations/telegram/forward';
import { counted } from '../../core/text/format';
import { keyboard } from '../keyboard';
import { lines, table } from '../render/layout';
import type { Ending, Session } from '../session';

const SKIPS: Record<Forwarded['skipped'][number]['why'], string> = {
  'already-posted': 'posted before',
  'maybe-posted': 'Telegram’s answer was lost: look in the chat, and use --again if it isn’t there',
  credential: 'left out: it looks like a credential',
  empty: 'left out: Telegram takes no empty file',
};

function endingOf({ posted, skipped }: Forwarded): Ending {
  const whys = skipped.map(({ why }) => why);
  if (whys.includes('maybe-posted')) return 'notYet';
  return posted.length > 0 || whys.includes('already-posted') ? 'done' : 'refused';
}

const chatText = (linked: Output<'telegram'>) =>
  linked
    ? `${linked.bot} posts to ${linked.chat} (${linked.chatId}).`
    : 'Telegram is not connected. `waybill telegram connect` does that.';

/** Never an argument, which other users and the shell's history would see. A terminal doesn't echo it. */
async function readToken(signal: AbortSignal): Promise<string> {
  const typed = keyboard();
  const terminal = typed !== undefined;
  const reader = createInterface({ input: typed ?? process.stdin, terminal, signal });
  // While the terminal is raw, Ctrl-C is only a key.
  reader.on('SIGINT', () => process.emit('SIGINT'));
  if (terminal) process.stderr.write('The bot’s token, from @BotFather (not shown): ');
  try {
    for await (const line of reader) if (line.trim()) return line;
    signal.throwIfAborted();
    return '';
  } finally {
    reader.close();
    if (terminal) process.stderr.write('\n');
  }
}

export function addTelegramCommands(program: Command, session: Session): void {
  program
    .command('forward <id> [paths...]')
    .description('post a received transfer’s files, or only some, to your Telegram chat, byte for byte')
    .option('--again', 'also post files whose answer was lost, and which may be there already')
    .action(async (id: string, paths: string[], { again }: { again?: true }) => {
      const result = await session.call('forward', { id, paths, again });
      const skipped = result.skipped.map(({ path, why }) => [path, SKIPS[why]]);
      const text = lines(`Posted ${counted(result.posted.length, 'file')} to ${result.chat}.`, table(skipped, '  '));
      session.print(result, text, endingOf(result));
    });

  const telegram = program.command('telegram').description('connect the bot that `forward` posts through');
  const print = (linked: Output<'telegram'>) => session.print({ telegram: linked }, chatText(linked));
  telegram
    .command('connect')
    .description('read the bot’s token from standard input, check it and keep it')
    .option('--chat <id>', 'where to post: a chat’s number, @channel, or CHAT:TOPIC')
    .option('--find-chat', 'list who has written to the bot; this interrupts any other program that uses the bot')
    .option('--api-root <url>', 'your own Bot API server, which takes files up to 2 GB')
    .action(async ({ chat, ...options }: { chat?: string; findChat?: true; apiRoot?: string }) => {
      const token = await readToken(session.signal);
      print(await session.call('connectTelegram', { token, chatId: chat, ...options }));
    });
  telegram
    .command('disconnect')
    .description('forget the token')
    .action(async () => print(await session.call('disconnectTelegram', {})));
  telegram
    .command('status')
    .description('show the bot and the chat')
    .action(async () => print(await session.call('telegram', {})));
}
