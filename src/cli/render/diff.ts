import { formatBytes } from '../../core/text/format';
import { printableLine } from '../../core/text/printable';
import type { Diff } from '../../core/workcopy/diff';
import type { Outcome } from '../../core/workcopy/outcome';
import type { Patch } from '../../core/workcopy/patch';
import { lines } from './layout';

const LABELS: Record<NonNullable<Patch['label']>, string> = {
  secret: 'your copy looks like a secret, so it is not shown',
  binary: 'not text',
  large: 'too much to show',
  lineEndings: 'only the line endings differ',
  immovable: 'a link or a special file is in the way',
  link: 'a link',
  unavailable: 'its bytes are no longer kept here',
};

/** `before → after`, or the one that there is. */
const fromTo = (...sides: (string | undefined)[]) => sides.filter((side) => side !== undefined).join(' → ');

function labelText({ label, sizes, link, before, after }: Patch): string | undefined {
  if (link) {
    const sideOf = (exists: boolean, target?: string) =>
      target === undefined ? (exists ? 'a file' : undefined) : `a link to ${printableLine(target)}`;
    return fromTo(sideOf(before, link.before), sideOf(after, link.after));
  }
  const bytes = [sizes?.before, sizes?.after].map((size) => (size === undefined ? undefined : formatBytes(size)));
  return label && [LABELS[label], fromTo(...bytes)].filter(Boolean).join(', ');
}

function conflictText({ regions, before, after, label }: Patch): string {
  if (regions)
    return `CONFLICT at your line${regions.length === 1 ? '' : 's'} ${regions.map(({ line }) => line).join(', ')}`;
  return before && !after && label !== 'secret' ? 'CONFLICT, since you changed it' : 'CONFLICT';
}

function patchText(patch: Patch, fate: 'conflict' | 'merged' | undefined): string {
  const { path, before, after, hunks, label, executable, lineEndings, encodings, movedFrom } = patch;
  const name = printableLine(path);
  const isMoved = movedFrom !== undefined;
  const remarks = [
    fate === 'conflict' && conflictText(patch),
    isMoved && `moved from ${printableLine(movedFrom)}`,
    fate === 'merged' && (isMoved ? 'your edit follows it' : 'merges with your edit'),
    !hunks && !isMoved && label !== 'immovable' && (before ? (after ? 'changed' : 'removed') : 'added'),
    labelText(patch),
    lineEndings && `line endings ${fromTo(lineEndings.before, lineEndings.after)}`,
    encodings && `the same text, encoded ${fromTo(encodings.before, encodings.after)}`,
    executable !== undefined && (executable ? 'becomes executable' : 'is no longer executable'),
  ].filter(Boolean);
  return lines(
    remarks.length > 0 && `# ${name}: ${remarks.join('; ')}`,
    hunks &&
      `--- ${before ? `a/${name}` : '/dev/null'}\n+++ ${after ? `b/${name}` : '/dev/null'}\n${hunks.replace(/\n$/, '')}`,
  );
}

/** The sender's changes as a unified diff. What has no hunks, or will merge or conflict, gets a `#` line. */
export function diffText({ patches, conflicts, merged, held, leftOut = [] }: Diff): string {
  const fates = new Map([
    ...merged.map((path) => [path, 'merged'] as const),
    ...conflicts.map((path) => [path, 'conflict'] as const),
  ]);
  return lines(
    patches
      .filter(({ movedTo }) => movedTo === undefined)
      .map((patch) => patchText(patch, fates.get(patch.path)))
      .join('\n'),
    held.length > 0 && `# Held, and so not written: ${someOf(withGitAsOne(held))}`,
    leftOut.length > 0 && `# No longer sent, and so left as it is here: ${someOf(leftOut)}`,
  );
}

/** The hundreds of files in a `.git` would crowd out the ones that matter. */
export const withGitAsOne = (paths: string[]) => [
  ...new Set(paths.map((path) => path.replace(/(?<=(^|\/)\.git\/).*/s, ''))),
];

const NAMES_SHOWN = 20;
const ROWS_SHOWN = 50;

export function someOf(paths: string[]): string {
  const more = paths.length - NAMES_SHOWN;
  return printableLine(paths.slice(0, NAMES_SHOWN).join(', ')) + (more > 0 ? ` and ${more} more` : '');
}

type List = Exclude<keyof Outcome, 'moved' | 'settled'>;

/** One word for a whole list, or one for each of its paths. */
type Word = string | ((path: string) => string);

/** A row per path, each with its word. A move that an edit followed is one row. */
export function outcomeRows(outcome: Outcome, words: Partial<Record<List, Word>>): string {
  const origins = new Map(outcome.moved?.map(({ from, to }) => [to, from]));
  const left = new Set(origins.values());
  const groups = Object.entries(words).flatMap(([list, wording]) => {
    const paths = (outcome[list as List] ?? []).filter((path) => !left.has(path));
    const wordFor = typeof wording === 'string' ? () => wording : wording;
    return [...new Set(paths.map(wordFor))].map((word) => ({
      word,
      paths: withGitAsOne(paths.filter((path) => wordFor(path) === word)),
    }));
  });
  const width = Math.max(...groups.map(({ word }) => word.length));
  return lines(
    ...groups.flatMap(({ word, paths }) => {
      const shown = paths.slice(0, ROWS_SHOWN).map((path) => printableLine(fromTo(origins.get(path), path)));
      const more = paths.length > shown.length ? [`and ${paths.length - shown.length} more (--json lists all)`] : [];
      return [...shown, ...more].map((path) => `  ${word.padEnd(width)}  ${path}`);
    }),
  );
}
