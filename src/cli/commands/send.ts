import { type Command, Option } from 'commander';
import { Goal } from '../../core/daemon/wait';
import type { Verdict } from '../../core/envelope/manifest';
import type { Sent } from '../../core/outbox/send';
import { stayedLines } from '../../core/selection/stayed';
import { errorOf, explain, misuse } from '../../core/system/errors';
import { shortId } from '../../core/text/format';
import { printable } from '../../core/text/printable';
import { parcelOf, type ParcelOptions, repeated, withParcel, withRecipient, withTimeout } from '../arguments';
import { versionText } from '../render/applied';
import { lines } from '../render/layout';
import { changesText, growingText, headline, standing, transferText } from '../render/transfer';
import type { Session } from '../session';
import { forSeveral, reportEach, type Result } from '../several';
import { verdictOf, type VerdictOptions, withVerdict } from '../verdict';
import { dryRun } from './dry-run';

interface WaitOptions {
  wait?: string | true;
  timeout?: number;
}

const withWait = (command: Command) =>
  withTimeout(
    command.option('-w, --wait [for]', 'block until the peer says verified (default) or read, or sends a reply'),
  ).hook('preAction', () => {
    const { wait, timeout } = command.opts<WaitOptions>();
    if (wait === undefined && timeout !== undefined) throw misuse('bad-usage', '`--timeout` goes with `--wait`.');
  });

/** `--wait` takes an optional word, so in `send --wait plan.md` it has swallowed a path. */
function goalOf({ wait }: WaitOptions): { goal?: Goal; paths: string[] } {
  const named = Goal.options.find((goal) => goal === wait);
  return {
    goal: wait === undefined ? undefined : (named ?? 'verified'),
    paths: typeof wait === 'string' && !named ? [wait] : [],
  };
}

type SendOptions = ParcelOptions & WaitOptions & { changes?: boolean };

const withChanges = (command: Command) =>
  command.option('--changes', 'send only what was added, changed or removed in one folder since the peer last had it');

/** Having nothing to send is no failure. */
function unlessUnchanged(error: unknown): Result {
  const { code, what, advice } = explain(error);
  if (code !== 'no-changes') throw error;
  return {
    value: { sent: false, peer: advice.params?.peer, base: advice.params?.base, leftOut: advice.details },
    text: lines(what, ...(advice.details ?? [])),
  };
}

const leavingText = (sent: Sent) =>
  lines(
    headline(sent),
    changesText(sent),
    versionText(sent),
    growingText(sent),
    ...stayedLines(sent.stayed),
    standing(sent),
  );

function sentText(sent: Sent): string {
  const next = sent.watcherRunning
    ? 'It will go out by itself.'
    : 'Nothing is running to retry it: open the app, or run `waybill watch` (or `waybill receive`, later).';
  return lines(leavingText(sent), sent.sending && `${next} \`waybill cancel ${shortId(sent.transferId)}\` drops it.`);
}

/** Says why a reply to a request for review won't count as its answer, if it won't. */
async function cautionFor(session: Session, id: string, verdict: Verdict | undefined): Promise<string | undefined> {
  const { transferId, intent, thread, state, direction } = await session.call('show', { id });
  if (intent !== 'review' || !thread || state === 'quarantined' || direction === 'out') return undefined;
  const { rounds } = await session.call('thread', { id });
  const isAnswered = rounds.some((round) => round.transferId === transferId && round.verdict);
  if (isAnswered) return verdict && 'This round had a verdict already, and only the first one counts.';
  return verdict
    ? undefined
    : 'That was no verdict, so the review is still waiting. Add `--verdict clean` or `--verdict changes`.';
}

export function addSendCommands(program: Command, session: Session): void {
  const print = ({ value, text, ending }: Result) => session.print(value, text, ending);

  async function wait(id: string, goal: Goal, timeoutSeconds: number | undefined): Promise<Result> {
    const reached = await session.call('wait', { id, for: goal, timeoutSeconds });
    return { value: reached, text: goal === 'reply' ? transferText(reached) : standing(reached) };
  }

  async function waitForNext(from: string | undefined, timeoutSeconds: number | undefined): Promise<Result> {
    const arrived = await session.call('next', { from, timeoutSeconds });
    return { value: arrived, text: transferText(arrived) };
  }

  async function conclude(sent: Sent, options: WaitOptions): Promise<Result> {
    const { goal } = goalOf(options);
    const ending = sent.sending ? 'notYet' : sent.handedOff ? 'done' : 'refused';
    // Nothing follows the handing off of plain files.
    if (!goal || (goal === 'verified' && sent.plain && sent.handedOff))
      return { value: sent, text: sentText(sent), ending };
    if (!session.json) session.print(sent, lines(leavingText(sent), 'Waiting…'));
    return wait(sent.transferId, goal, options.timeout);
  }

  withWait(withChanges(withParcel(program.command('send'))))
    .description('pack files, folders or a note into one envelope, check it and hand it off')
    .option('-t, --to <peer>', 'a name or alias (repeatable; default: the first peer)', repeated)
    .addOption(new Option('--dry-run', 'only list what would go and what would stay, with sizes').conflicts('wait'))
    .action(async (paths: string[], options: SendOptions & { to?: string[]; dryRun?: boolean }) => {
      const { parcel, call } = parcelOf([...paths, ...goalOf(options).paths], options);
      const order = { ...parcel, changes: options.changes };
      if (options.dryRun) return dryRun(session, order, options.to);
      const finish = (sending: Promise<Sent>) => sending.then((sent) => conclude(sent, options), unlessUnchanged);
      const [only, ...more] = options.to ?? [];
      if (only === undefined || more.length === 0) {
        print(await finish(session.call('send', { ...order, to: only }, call)));
        return;
      }
      const { results } = await session.call('sendToEach', { ...order, to: [only, ...more] }, call);
      const attempts = results.map((result) => ({
        name: result.peer,
        run: () =>
          finish(
            'sent' in result ? Promise.resolve(result.sent) : Promise.reject(errorOf(result.problem, result.kind)),
          ),
      }));
      await reportEach(session, 'to', attempts, { atOnce: true });
    });

  withWait(withVerdict(withChanges(withParcel(program.command('reply').argument('<id>')))))
    .description('answer a transfer or follow up your own, or with --verdict answer a request for review')
    .action(async (id: string, paths: string[], options: SendOptions & VerdictOptions) => {
      const { parcel, call } = parcelOf([...paths, ...goalOf(options).paths], options);
      const verdict = verdictOf(options);
      const caution = await cautionFor(session, id, verdict);
      const replying = session.call('reply', { ...parcel, changes: options.changes, id, verdict }, call);
      print(await replying.then((sent) => conclude(sent, options), unlessUnchanged));
      if (caution) process.stderr.write(`${caution}\n`);
    });

  withRecipient(withParcel(program.command('pack')))
    .description('only write the envelope')
    .requiredOption('--out <dir>', 'where to write it')
    .action(async (paths: string[], options: ParcelOptions & { to?: string; out: string }) => {
      const { parcel, call } = parcelOf(paths, options);
      const packed = await session.call('pack', { ...parcel, to: options.to, out: options.out }, call);
      // Scripts take the one line of standard output for the envelope's path.
      const stayed = stayedLines(packed.stayed);
      if (stayed.length > 0 && !session.json) process.stderr.write(`${printable(lines(...stayed))}\n`);
      session.print(packed, packed.envelope);
    });

  withTimeout(program.command('wait [id]'))
    .description('block until the peer has verified, read or answered a transfer, or until the next one arrives')
    .addOption(new Option('--next', 'wait for the next arrival, and print it').conflicts('for'))
    .option('--from <peer>', 'with --next, only from this peer')
    .addOption(new Option('--for <state>', 'what to wait for').choices(Goal.options).default('verified'))
    .action(async (id: string | undefined, options: { for: Goal; timeout?: number; next?: boolean; from?: string }) => {
      const { next = false, from, timeout: timeoutSeconds } = options;
      if (next === (id !== undefined)) throw misuse('bad-usage', 'Give either an ID or `--next`.');
      if (from !== undefined && !next) throw misuse('bad-usage', '`--from` goes with `--next`.');
      print(await (id === undefined ? waitForNext(from, timeoutSeconds) : wait(id, options.for, timeoutSeconds)));
    });

  withWait(program.command('send-on <id>'))
    .description('send the files and note of a stored transfer, received or sent, as a new one')
    .requiredOption('-t, --to <peer>', 'a name or alias')
    .option('-m, --note <text>', 'in place of its own note')
    .option('--include-secrets', 'send its keys, logins and .env files too')
    .action(async (id: string, options: WaitOptions & { to: string; note?: string; includeSecrets?: boolean }) => {
      const { to, note, includeSecrets } = options;
      print(await conclude(await session.call('sendOn', { id, to, note, includeSecrets }), options));
    });

  withWait(program.command('resend <id>'))
    .description('send the same bytes again, after a lost ack or a damaged copy')
    .action(async (id: string, options: WaitOptions) =>
      print(await conclude(await session.call('resend', { id }), options)),
    );

  program
    .command('cancel <ids...>')
    .description('stop sends, even mid-flight, or the runs of tasks, from either side')
    .action((ids: string[]) =>
      forSeveral(session, ids, async (id) => {
        const transfer = await session.call('cancel', { id });
        const text = 'standing' in transfer ? standing(transfer) : 'Cancelled before any of it left.';
        return { value: transfer, text: `${shortId(transfer.transferId)}: ${text}` };
      }),
    );
}
