import { Command, CommanderError } from 'commander';
import { version } from '../../package.json';
import { explain, misuse } from '../core/system/errors';
import { printableLine } from '../core/text/printable';
import { refuseRepeats } from './arguments';
import { addAgentCommands } from './commands/agents';
import { addAskCommand } from './commands/ask';
import { addCodexCommands } from './commands/codex';
import { addCompletionCommands } from './commands/completion';
import { addFileCommands } from './commands/files';
import { addGetCommand, addShareCommand } from './commands/get';
import { addHistoryCommands } from './commands/history';
import { addPeerCommands } from './commands/peer';
import { addReceiveCommands } from './commands/receive';
import { addReviewCommands } from './commands/review';
import { addSendCommands } from './commands/send';
import { addServiceCommands } from './commands/service';
import { addSetupCommands } from './commands/setup';
import { addStatusCommand, FIRST_STEPS } from './commands/status';
import { addStoreCommands } from './commands/store';
import { addTelegramCommands } from './commands/telegram';
import { addTryCommand } from './commands/try';
import { addWorkcopyCommands } from './commands/workcopy';
import { asciiJson, EXIT, openSession, type Session } from './session';

/** Each adds its commands under a heading of `--help`. */
const COMMANDS: [heading: string, ...add: ((program: Command, session: Session) => void)[]][] = [
  [
    'Set up:',
    addTryCommand,
    addSetupCommands,
    addPeerCommands,
    addShareCommand,
    addServiceCommands,
    addCompletionCommands,
  ],
  ['Send:', addSendCommands],
  ['Receive:', addReceiveCommands, addGetCommand, addWorkcopyCommands],
  ['History:', addStatusCommand, addHistoryCommands, addFileCommands, addStoreCommands],
  ['Agents:', addAskCommand, addCodexCommands, addAgentCommands, addReviewCommands, addTelegramCommands],
];

const EPILOGUE = `
Start with:
${FIRST_STEPS}

Exit status: 0 done, 1 refused or quarantined, 2 wrong use or set-up, 3 not yet (queued, timed out).
An ID may be shortened to any unique ending.`;

export function buildProgram(session: Session): Command {
  const program = new Command('waybill')
    .description('Hands files between your machines and their agents over Taildrop, verified and with a receipt.')
    .version(session.json ? asciiJson({ version }) : version)
    // Or a note such as "-Very urgent" would be taken for our own -V.
    .enablePositionalOptions()
    .hook('preAction', (_, command) => takeJsonOption(session, command))
    .configureOutput({ outputError: () => undefined })
    .exitOverride()
    .addHelpText('after', EPILOGUE);
  for (const [heading, ...adders] of COMMANDS) {
    program.commandsGroup(heading);
    for (const add of adders) add(program, session);
  }
  offerJson(program);
  refuseRepeats(program);
  return program;
}

function offerJson(command: Command): void {
  command.option('--json', 'print one JSON value, errors too').commands.forEach(offerJson);
}

/** The option is the session's, so that a command may pass on all the others as they are. */
function takeJsonOption(session: Session, command: Command): void {
  session.json = command.optsWithGlobals().json === true;
  delete command.opts().json;
}

function usageError({ code, message }: CommanderError) {
  const what =
    code === 'commander.help'
      ? 'Name a command.'
      : message.replace(/^error: (.)/, (_, first: string) => first.toUpperCase());
  return misuse('bad-usage', what.replace('\n', ' ').replace(/[^.)]$/, '$&.'), { fix: 'See `--help`.' });
}

function report(session: Session, thrown: unknown): void {
  if (thrown instanceof CommanderError && thrown.exitCode === 0) return;
  const { kind, code, message, advice } = thrown instanceof CommanderError ? usageError(thrown) : explain(thrown);
  if (session.json) session.print({ error: { code, message, ...advice } }, '');
  else process.stderr.write(`waybill: ${[message, ...(advice.details ?? [])].map(printableLine).join('\n  ')}\n`);
  session.ending = kind;
}

export async function run(args: string[]): Promise<number> {
  const session = openSession();
  // Known before parsing, so that a mistake in the other arguments is reported as JSON too.
  session.json = args.slice(0, args.includes('--') ? args.indexOf('--') : undefined).includes('--json');
  // A throw from a library's own callback reaches no `catch`, and would end in a stack trace and no JSON.
  process.once('uncaughtException', (error) => {
    report(session, error);
    try {
      session.engine.log(error.stack ?? String(error));
    } finally {
      process.stdout.write('', () => process.exit(EXIT[session.ending]));
    }
  });
  try {
    const isBare = args.every((word) => word === '--json');
    await buildProgram(session).parseAsync(isBare ? ['status', ...args] : args, { from: 'user' });
  } catch (error) {
    report(session, error);
  }
  await session.engine.scheduler.stop();
  return EXIT[session.ending];
}
