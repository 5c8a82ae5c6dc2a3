import { createInterface } from 'node:readline';
import { type Command, Option } from 'commander';
import type { CodexItem } from '../../core/store/codex-item';
import { shortId } from '../../core/text/format';
import { keyboardForQuestions } from '../keyboard';
import { questionText, streamItems } from '../render/codex';
import { lines } from '../render/layout';
import { standing } from '../render/transfer';
import type { Session } from '../session';

/** Puts questions to the person, one at a time. What is typed while none is showing answers nothing. */
function openQuestions(keyboard: NodeJS.ReadableStream, answer: (item: CodexItem, approve: boolean) => void) {
  const waiting: CodexItem[] = [];
  const input = createInterface({ input: keyboard, terminal: false });
  let ended = false;
  const askNext = () => {
    if (ended) for (const item of waiting.splice(0)) answer(item, false);
    else if (waiting[0]) process.stderr.write(questionText(waiting[0]));
  };
  input.on('line', (line) => {
    const item = waiting.shift();
    if (item) answer(item, /^y(es)?$/i.test(line.trim()));
    askNext();
  });
  input.on('close', () => {
    ended = true;
    askNext();
  });
  return { ask: (item: CodexItem) => waiting.push(item) === 1 && askNext(), close: () => input.close() };
}

async function converse(session: Session, id: string, options: { prompt?: string; reply?: boolean }) {
  const keyboard = keyboardForQuestions();
  const canApprove = keyboard !== undefined;
  const answer = (item: CodexItem, approve: boolean) =>
    // It is refused only if the turn has ended meanwhile, which `hand` reports.
    void session.call('answerApproval', { id, itemId: item.id, approve }).catch(() => undefined);
  const questions = keyboard && openQuestions(keyboard, answer);
  const show = streamItems({
    words: (text) => session.json || process.stdout.write(text),
    steps: (text) => session.json || process.stderr.write(text),
  });
  const unsubscribe = session.engine.bus.subscribe((event) => {
    if (event.type !== 'codex' || !event.item) return;
    show(event.item);
    if (event.item.status === 'asking') questions?.ask(event.item);
  });
  try {
    const handed = await session.call('hand', { id, ...options, canApprove });
    const thisTurn = handed.items.slice(handed.items.findLastIndex(({ kind }) => kind === 'prompt'));
    const remarks = lines(
      !canApprove &&
        thisTurn.some(({ approved }) => approved === false) &&
        'Codex asked for approval, and was declined because there is no terminal to ask you on.',
      handed.outcome === 'stopped' ? 'Stopped.' : handed.answer === undefined && 'Codex ended without an answer.',
      handed.sentAs && `The answer is reply ${shortId(handed.sentAs)}; \`waybill show\` says how far it has got.`,
    );
    if (remarks && !session.json) process.stderr.write(`${remarks}\n`);
    session.print(handed, '', handed.outcome === 'stopped' ? 'notYet' : 'done');
  } finally {
    unsubscribe();
    questions?.close();
  }
}

export function addCodexCommands(program: Command, session: Session): void {
  program
    .command('hand <id>')
    .description('give a received transfer to Codex, read-only; again, to follow up in the same thread')
    .option('-p, --prompt <text>', 'what to ask')
    .option('--reply', 'send the answer to the peer as a reply')
    .addOption(new Option('--send-answer', 'ask nothing, and send the last answer').conflicts(['prompt', 'reply']))
    .action(async (id: string, { sendAnswer, ...options }: { prompt?: string; reply?: boolean; sendAnswer?: true }) => {
      if (sendAnswer) {
        const sent = await session.call('sendAnswer', { id });
        session.print(sent, `${shortId(sent.transferId)}: ${standing(sent)}`, sent.sending ? 'notYet' : 'done');
      } else await converse(session, id, options);
    });
}
