import { existsSync, statSync } from 'node:fs';
import { type Command, InvalidArgumentError } from 'commander';
import { builtInName } from '../core/peers/choose';
import type { Call } from '../core/system/call';
import { misuse } from '../core/system/errors';
import { expandWildcards } from './wildcards';

/** For an option that may be given several times. */
export const repeated = (value: string, earlier: string[] = []) => [...earlier, value];

export const lowerCase = (value: string) => value.toLowerCase();

export function wholeNumber(value: string): number {
  if (/^\d+$/.test(value)) return Number(value);
  throw new InvalidArgumentError('Give a whole number.');
}

const SECONDS_IN: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };

/** Parses `90s`, `15m`, `12h`, `30d` or `2w` into seconds. A bare number has `bareUnit`. */
export const duration = (bareUnit: string) => (value: string) => {
  const [, amount, unit = bareUnit] =
    /^(\d+(?:\.\d+)?) ?(?:([smhdw])(?:ec|econd|in|inute|our|ay|eek)?s?)?$/.exec(value.toLowerCase()) ?? [];
  if (amount && !/ms$/i.test(value)) return Number(amount) * (SECONDS_IN[unit] ?? 1);
  throw new InvalidArgumentError('Give a time such as 90s, 15m, 12h, 30d or 2w.');
};

export const withTimeout = (command: Command) =>
  command.option('--timeout <seconds>', 'stop waiting after this long, with exit status 3', duration('s'));

export interface ParcelOptions {
  note?: string;
  exclude?: string[];
  include?: string[];
  /** False for `--no-gitignore`. */
  gitignore?: boolean;
  includeSecrets?: boolean;
  skipUnsendable?: boolean;
  followLinks?: boolean;
  relative?: boolean;
  name?: string;
}

export const withFilters = (command: Command) =>
  command
    .option('-m, --note <text>', 'text for the recipient')
    .option('--exclude <glob>', 'leave matching files out of folders, from now on (repeatable)', repeated)
    .option(
      '--include <glob>',
      'send matching files though Git ignores them, from now on; or .git, once (repeatable)',
      repeated,
    )
    .option('--gitignore', 'also follow Git’s rules from above a folder in which it tracks nothing')
    .option('--no-gitignore', 'send what Git ignores too, this once')
    .option('--include-secrets', 'send keys, logins and .env files too')
    .option('--skip-unsendable', 'send the rest, and list what cannot be sent')
    .option('--follow-links', 'send what the links inside folders point at')
    .option('--relative', 'keep each path as typed, not only its last part');

/** An operation's input, from the options of {@link withFilters}. */
export function filtersOf(options: ParcelOptions) {
  const { note, exclude, include, gitignore, includeSecrets, skipUnsendable, followLinks, relative } = options;
  const relativeTo = relative ? process.cwd() : undefined;
  const includeIgnored = gitignore === false || undefined;
  return { note, exclude, include, gitignore, includeIgnored, includeSecrets, skipUnsendable, followLinks, relativeTo };
}

export const withParcel = (command: Command) =>
  withFilters(command)
    .argument('[paths...]', 'files, folders and pipes; - for standard input')
    .option('--name <file-name>', 'what to call standard input or a pipe (default: stdin.txt)');

export const withRecipient = (command: Command) =>
  command.option('-t, --to <peer>', 'a name or alias (default: the first peer)');

const isStdin = (path: string) => path === '-' || path === '/dev/stdin';

/** The options that say how to treat the paths. */
const FOR_PATHS = {
  exclude: '--exclude',
  include: '--include',
  gitignore: '--gitignore',
  skipUnsendable: '--skip-unsendable',
  followLinks: '--follow-links',
  relative: '--relative',
} as const;

/** An operation's input, and standard input if `-` is among the paths. */
export function parcelOf(given: string[], options: ParcelOptions) {
  const paths = expandWildcards(given.filter((path) => !isStdin(path)));
  const fromStdin = given.some(isStdin);
  if (given.filter(isStdin).length > 1) throw misuse('bad-usage', 'Standard input can be sent only once.');
  const { name } = options;
  const pipes = () => paths.filter((path) => existsSync(path) && statSync(path).isFIFO());
  if (name !== undefined && !fromStdin && pipes().length !== 1) {
    throw misuse('bad-usage', '`--name` names standard input, or a single pipe.', { fix: 'Add `-` to the paths.' });
  }
  const [, idle] = Object.entries(FOR_PATHS).find(([key]) => paths.length === 0 && key in options) ?? [];
  const typed = idle === '--gitignore' && !options.gitignore ? '--no-gitignore' : idle;
  if (typed) throw misuse('bad-usage', `\`${typed}\` goes with files or folders, and none was named.`);
  const call: Call = { pipes: true, ...(fromStdin && { stdin: process.stdin }) };
  return { parcel: { paths, ...filtersOf(options), stdinName: name ?? (fromStdin ? 'stdin.txt' : undefined) }, call };
}

/** Commander keeps the last value of an option that is given twice, unless its parser collects them in a list. */
export function refuseRepeats(command: Command): void {
  for (const option of command.options.filter(({ required, optional }) => required || optional)) {
    const values = new Set<unknown>();
    command.on(`option:${option.name()}`, (value: unknown) => {
      if (values.add(value).size === 1 || Array.isArray(command.getOptionValue(option.attributeName()))) return;
      throw misuse('bad-usage', `\`${option.long ?? option.flags}\` was given twice, and takes one value.`);
    });
  }
  command.commands.forEach(refuseRepeats);
}

/** A side's name as people say it: in any case, or in Korean. */
export const nameOf = (value: string) => builtInName(value) ?? value.toLowerCase();

export function onOrOff(value: string): boolean {
  if (/^(on|off|true|false|yes|no)$/i.test(value)) return /^(on|true|yes)$/i.test(value);
  throw new InvalidArgumentError('Give on or off.');
}

/** Parses `500`, `10GB` or `2 GiB`. */
export function byteCount(value: string): number {
  const [, amount, prefix = '', binary] = /^(\d+(?:\.\d+)?) ?(?:([kmgt])(i)?)?b?$/.exec(value.toLowerCase()) ?? [];
  if (amount) return Math.round(Number(amount) * (binary ? 1024 : 1000) ** ' kmgt'.indexOf(prefix));
  throw new InvalidArgumentError('Give a size such as 500MB or 64GiB.');
}
