import { type Command, InvalidArgumentError } from 'commander';
import type { Call } from '../core/api/operation';
import { builtInName } from '../core/peers/choose';
import { misuse } from '../core/system/errors';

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
  gitignore?: boolean;
  name?: string;
}

export const withFilters = (command: Command) =>
  command
    .option('-m, --note <text>', 'text for the recipient')
    .option('--exclude <glob>', 'leave matching files out of folders (repeatable)', repeated)
    .option('--gitignore', 'leave out what .gitignore files name');

export const withParcel = (command: Command) =>
  withFilters(command)
    .argument('[paths...]', 'files and folders; - for standard input')
    .option('--name <file-name>', 'what to call standard input (default: stdin.txt)');

export const withRecipient = (command: Command) =>
  command.option('-t, --to <peer>', 'a name or alias (default: the first peer)');

/** An operation's input, and standard input if `-` is among the paths. */
export function parcelOf(paths: string[], { note, exclude, gitignore, name }: ParcelOptions) {
  const fromStdin = paths.includes('-');
  if (name && !fromStdin) throw misuse('bad-usage', '`--name` names standard input.', { fix: 'Add `-` to the paths.' });
  const stdinName = fromStdin ? (name ?? 'stdin.txt') : undefined;
  const call: Call = fromStdin ? { stdin: process.stdin } : {};
  return { parcel: { paths: paths.filter((path) => path !== '-'), note, exclude, gitignore, stdinName }, call };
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
