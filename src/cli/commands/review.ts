import { once } from 'node:events';
import { type Command, Option } from 'commander';
import type { Reviewed } from '../../core/review/review';
import type { ReviewOutcome } from '../../core/review/rounds';
import { stayedLines } from '../../core/selection/stayed';
import { refused } from '../../core/system/errors';
import { shortId } from '../../core/text/format';
import { printableLine, printable } from '../../core/text/printable';
import { filtersOf, type ParcelOptions, wholeNumber, withFilters, withRecipient, withTimeout } from '../arguments';
import { lines } from '../render/layout';
import { findingsText } from '../render/verdict';
import { asciiJson, type Ending, type Session } from '../session';
import { expandWildcards } from '../wildcards';

const OUTCOMES: Record<ReviewOutcome['outcome'], { ending: Ending; words: string }> = {
  clean: { ending: 'done', words: 'clean' },
  changes: { ending: 'refused', words: 'changes asked. Revise, then run this again' },
  failed: { ending: 'refused', words: 'the review failed, and used up no round. Run this again to repeat it' },
  capped: { ending: 'refused', words: 'not clean, and no rounds are left' },
  waiting: { ending: 'notYet', words: 'no verdict yet. Run this again to keep waiting; it sends nothing' },
};

function outcomeText(result: Reviewed): string {
  const { threadId, round, maxRounds, outcome, changed = [], repliesWithoutVerdict } = result;
  return lines(
    `Review ${shortId(threadId)}, round ${round} of ${maxRounds}: ${OUTCOMES[outcome].words}.`,
    ...stayedLines(result.stayed),
    findingsText(result),
    repliesWithoutVerdict &&
      `Replies that give no verdict, and so leave it open: ${repliesWithoutVerdict.map(shortId).join(', ')}`,
    changed.length > 0 &&
      `Changed since this round was packed, and so not reviewed: ${printableLine(changed.join(', '))}`,
  );
}

/** The command is the user's own and goes to their shell. The findings are a peer's, and go only to its stdin. */
async function runRevision(command: string, result: ReviewOutcome, signal: AbortSignal): Promise<void> {
  process.stderr.write(`Round ${result.round} asks for changes.\n${printable(findingsText(result))}\nRevising…\n`);
  const { spawn } = await import('node:child_process');
  const child = spawn(command, { shell: true, stdio: ['pipe', process.stderr, process.stderr], signal });
  child.stdin.on('error', () => undefined).end(`${asciiJson(result)}\n`);
  const [status] = (await once(child, 'exit')) as [number | null];
  if (status === 0) return;
  throw refused(
    'revise-failed',
    `The --revise command ${status === null ? 'was killed' : `exited with ${status}`}, so no further round was sent.`,
    {
      fix: 'Run the review again to repeat the revision.',
    },
  );
}

interface ReviewOptions extends ParcelOptions {
  to?: string;
  thread?: string;
  maxRounds?: number;
  timeout?: number;
  revise?: string;
  fresh?: boolean;
}

export function addReviewCommands(program: Command, session: Session): void {
  withTimeout(withRecipient(withFilters(program.command('review'))))
    .description('send the next round of a review and wait for its verdict')
    .argument('[paths...]', 'files and folders (with --thread, default: those of its last round)')
    .option('--thread <id>', 'the review to continue (default: an unfinished one of the same paths, else a new one)')
    .addOption(
      new Option('--fresh', 'start a new review, even if one of these paths is unfinished').conflicts('thread'),
    )
    .option('--max-rounds <n>', 'stop after this many rounds (default: 5)', wholeNumber)
    .option('--revise <command>', 'run the whole loop: this gets each round’s findings as JSON on stdin')
    .action(async (paths: string[], options: ReviewOptions) => {
      const { to, thread, fresh, maxRounds, timeout: timeoutSeconds, revise } = options;
      const call = revise ? { revise: (result: ReviewOutcome) => runRevision(revise, result, session.signal) } : {};
      const result = await session.call(
        'review',
        { paths: expandWildcards(paths), ...filtersOf(options), to, thread, fresh, maxRounds, timeoutSeconds },
        call,
      );
      session.print(result, outcomeText(result), OUTCOMES[result.outcome].ending);
    });
}
