import { closeSync, existsSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import type { Engine } from '../engine';
import { readFully } from '../envelope/zip/read';
import { openToRead } from '../system/files';
import { dotfileNames, realPath } from '../system/links';
import { isKnownToBeTracked } from './git';
import {
  hasAnyLogin,
  hasGitLogin,
  hasLiteralLogin,
  hasPrivateKey,
  isKnownNotToBeKey,
  searchable,
} from './secret-content';
import {
  credentialKind,
  isGitConfig,
  KEY_ENDING,
  kindOfName,
  mayHoldLogin,
  originalOf,
  settingsForm,
} from './secret-names';
import { loadTokenTest, type TokenTest } from './tokens';

/** A key is a few kilobytes, so a larger file is read only if its name gives a reason, and then only its start. */
const SAMPLE_BYTES = { any: 64 * 1024, suspect: 2 ** 20 };

function isSuspect(name: string): boolean {
  const original = originalOf(name);
  return KEY_ENDING.test(original) || isGitConfig(original) || settingsForm(original) !== undefined;
}

/** As much of a file as {@link secretIn} has use for. Throws if the file can't be opened. */
export function sampleOf(file: string, size: number, names: string[]): string {
  const isRead = size <= SAMPLE_BYTES.any || names.some(isSuspect);
  const fd = openToRead(file);
  try {
    return searchable(readFully(fd, Buffer.allocUnsafe(isRead ? Math.min(size, SAMPLE_BYTES.suspect) : 0), 0));
  } finally {
    closeSync(fd);
  }
}

export interface Scrutiny {
  hasToken: TokenTest;
  /** Whether the file is already in others' hands: Git tracks it, or it is unchanged since it came from the peer. */
  isShared: () => boolean;
}

/** What kind of secret a file holds, going by every name that leads to it and by its first bytes. */
export function secretIn(names: string[], sample: string, { hasToken, isShared }: Scrutiny): string | undefined {
  const originals = names.map(originalOf);
  const endingMisleads = originals.some((name) => KEY_ENDING.test(name)) && isKnownNotToBeKey(sample);
  const named = originals
    .map((original, at) =>
      endingMisleads ? credentialKind(original.replace(KEY_ENDING, '')) : kindOfName(names[at] ?? original, original),
    )
    .find(Boolean);
  if (named) return named;
  if (hasPrivateKey(sample)) return 'a private key';
  if (originals.some(isGitConfig) && hasGitLogin(sample)) return 'Git settings with a password or token';
  if (originals.some(mayHoldLogin) && hasAnyLogin(sample)) return 'a file of access tokens';
  if (isShared()) return undefined;
  const form = originals.map(settingsForm).find(Boolean);
  if (form && hasLiteralLogin(sample, form)) return 'settings with a password or token';
  return hasToken(sample) ? 'a file with an access token' : undefined;
}

/** For a single file, where asking Git costs more than searching does. */
export function secretInLoneFile(names: string[], sample: string, hasToken: TokenTest, isTracked: () => boolean) {
  const kind = secretIn(names, sample, { hasToken, isShared: () => false });
  return kind && secretIn(names, sample, { hasToken, isShared: isTracked });
}

/** Says whether a file in or under `dir` is a secret. One that isn't there is known by its name alone. */
export async function secretFinder(
  { env }: Pick<Engine, 'env'>,
  dir: string,
  { asksGit = true } = {},
): Promise<(file: string) => boolean> {
  const otherNames = dotfileNames(env.HOME ?? homedir(), dir);
  const hasToken = await loadTokenTest();
  return (file) => {
    const names = [...new Set([file, realPath(file), ...otherNames(file)])];
    const stats = existsSync(file) ? statSync(file) : undefined;
    const sample = stats?.isFile() ? sampleOf(file, stats.size, names) : '';
    return secretInLoneFile(names, sample, hasToken, () => asksGit && isKnownToBeTracked(file, env)) !== undefined;
  };
}
