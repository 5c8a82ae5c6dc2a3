import { printableLine } from '../../core/text/printable';
import type { Outcome } from '../../core/workcopy/apply';
import type { Diff, Patch } from '../../core/workcopy/diff';
import { lines } from './layout';

const LABELS: Record<NonNullable<Patch['label']>, string> = {
  secret: 'your copy looks like a secret, so it is not shown',
  binary: 'not text',
  large: 'too much to show',
  lineEndings: 'only the line endings differ',
  immovable: 'a link or a special file is in the way',
};

function patchText({ path, before, after, hunks, label, executable }: Patch, isConflict: boolean): string {
  const name = printableLine(path);
  const remarks = [
    isConflict && 'CONFLICT',
    !hunks && label !== 'immovable' && (before ? (after ? 'changed' : 'removed') : 'added'),
    label && LABELS[label],
    executable !== undefined && (executable ? 'becomes executable' : 'is no longer executable'),
  ].filter(Boolean);
  return lines(
    remarks.length > 0 && `# ${name}: ${remarks.join('; ')}`,
    hunks &&
      `--- ${before ? `a/${name}` : '/dev/null'}\n+++ ${after ? `b/${name}` : '/dev/null'}\n${hunks.replace(/\r?\n$/, '')}`,
  );
}

/** A unified diff from this side's files to the sender's. What has no hunks is a `#` line. */
export function diffText({ patches, conflicts, held }: Diff): string {
  const contested = new Set(conflicts);
  return lines(
    patches.map((patch) => patchText(patch, contested.has(patch.path))).join('\n'),
    held.length > 0 && `# Held, and so not written: ${someOf(withGitAsOne(held))}`,
  );
}

/** The hundreds of files in a `.git` would crowd out the ones that matter. */
export const withGitAsOne = (paths: string[]) => [
  ...new Set(paths.map((path) => path.replace(/(?<=(^|\/)\.git\/).*/s, ''))),
];

const NAMES_SHOWN = 20;
const ROWS_SHOWN = 50;

function someOf(paths: string[]): string {
  const more = paths.length - NAMES_SHOWN;
  return printableLine(paths.slice(0, NAMES_SHOWN).join(', ')) + (more > 0 ? ` and ${more} more` : '');
}

/** A row per path, each with the word for its list. */
export function outcomeRows(outcome: Outcome, words: Partial<Record<keyof Outcome, string>>): string {
  const width = Math.max(...Object.values(words).map((word) => word.length));
  return lines(
    ...Object.entries(words).flatMap(([list, word]) => {
      const paths = withGitAsOne(outcome[list as keyof Outcome]);
      const shown = paths.slice(0, ROWS_SHOWN).map(printableLine);
      const more = paths.length > shown.length ? [`and ${paths.length - shown.length} more (--json lists all)`] : [];
      return [...shown, ...more].map((path) => `  ${word.padEnd(width)}  ${path}`);
    }),
  );
}
