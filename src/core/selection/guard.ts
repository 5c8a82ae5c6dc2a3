import { readFileSync, type Stats, statSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import type { Engine } from '../engine';
import { reading } from '../envelope/pack';
import { runDirOf, secretsDirOf } from '../settings/places';
import { type Call, isByPerson } from '../system/call';
import { refused, type WaybillError } from '../system/errors';
import { isWithin, namesIn, unlessMissing } from '../system/files';
import { dotfileNames, realPath } from '../system/links';
import { printableLine } from '../text/printable';
import { isKnownToBeTracked } from './git';
import type { Item } from './roots';
import { credentialKind, isNamedLikeSecret } from './secret-names';
import { sampleOf, secretIn, secretInLoneFile } from './secrets';
import { loadTokenTest } from './tokens';

export interface Finding {
  /** What kind of secret it is. */
  kind?: string;
  /** Why it can never go, whatever the caller allows. */
  never?: string;
}

/** What is known of a file already. */
export interface Familiarity {
  /** Git tracks it, or it came from the peer. Without this, Git is asked if the answer matters. */
  isShared?: () => boolean;
  /** The peer has these very bytes, so it is opened only if its name suggests a secret. */
  isKnown?: boolean;
}

/** Knows the secrets, and Waybill's own files. */
export interface Guard {
  /** An agent can't consent to sending secrets, so for one only the `allowCredentials` setting counts. */
  allowsSecrets: boolean;
  /** `spool` has the bytes, if they came from a pipe. */
  check(item: Pick<Item, 'typed' | 'source'>, stats: Stats, how?: Familiarity & { spool?: string }): Finding;
  /** The error for naming a file that must stay, or undefined if it may go. */
  refusal(typed: string, finding: Finding): WaybillError | undefined;
  /** What a link called `.env` points at is a secret too, whatever its own name. */
  noteLink(link: Item): void;
}

const OWN = "Waybill's own keys and working files are never sent";
const QUARANTINED = 'agents may not send Waybill’s quarantine, or a folder that holds it';

/** Anything shorter is no key or token, and might equal an innocent file. */
const SHORTEST_SECRET = 40;

export async function guardFor(engine: Engine, includeSecrets: boolean | undefined, call: Call): Promise<Guard> {
  const { configDir, env } = engine;
  const byPerson = isByPerson(call);
  const allowsSecrets = (byPerson ? includeSecrets : engine.settings.read().allowCredentials) === true;
  const isOwn = isInAny([secretsDirOf(configDir), runDirOf(configDir), engine.store().workDir]);
  const quarantine = byPerson ? undefined : realPath(path.join(engine.store().root, 'quarantine'));
  const ownSecrets = contentsOf(secretsDirOf(configDir));
  const otherNames = dotfileNames(env.HOME ?? homedir());
  const linkNames = new Map<string, string>();
  const hasToken = await loadTokenTest();

  function readSample(file: string, typed: string, size: number, names: string[]): string {
    try {
      return reading(typed, () => sampleOf(file, size, names));
    } catch (error) {
      // A secret that stays here anyway need not be readable.
      if (allowsSecrets || !names.some(credentialKind)) throw error;
      return '';
    }
  }

  return {
    allowsSecrets,
    noteLink({ typed, source }) {
      if (credentialKind(typed)) linkNames.set(realPath(source), typed);
    },
    check({ typed, source }, stats, { isShared, isKnown, spool } = {}) {
      // Such a file can tell the peer nothing new, and its folder has been checked. Most files of a later send end here.
      if (isKnown && !isNamedLikeSecret(source)) return {};
      const names = [...new Set([typed, source, linkNames.get(source) ?? source, ...otherNames(source)])];
      const sample = stats.isFile() ? readSample(spool ?? source, typed, stats.size, names) : '';
      // By content too, since the key may be a link to somewhere else, or have a copy in a backup.
      if (names.some(isOwn) || ownSecrets.includes(sample)) return { never: OWN };
      if (quarantine && (isWithin(quarantine, source) || isWithin(source, quarantine))) return { never: QUARANTINED };
      if (stats.isDirectory()) return { kind: names.map((name) => credentialKind(`${name}/`)).find(Boolean) };
      if (isShared) return { kind: secretIn(names, sample, { hasToken, isShared }) };
      return { kind: secretInLoneFile(names, sample, hasToken, () => !spool && isKnownToBeTracked(source, env)) };
    },
    refusal(typed, { kind, never }) {
      if (never) return withheld(typed, never);
      return kind && !allowsSecrets ? secretRefusal(typed, kind, byPerson) : undefined;
    },
  };
}

function isInAny(folders: string[]): (file: string) => boolean {
  const prefixes = folders.flatMap((folder) => [folder, realPath(folder)]).map((folder) => folder + path.sep);
  return (file) => prefixes.some((prefix) => (file + path.sep).startsWith(prefix));
}

function contentsOf(folder: string): string[] {
  return namesIn(folder)
    .map((name) => path.join(folder, name))
    .filter((file) => statSync(file, { throwIfNoEntry: false })?.isFile())
    .map((file) => unlessMissing(() => readFileSync(file, 'latin1')) ?? '')
    .filter((text) => text.length >= SHORTEST_SECRET);
}

export function withheld(file: string, why: string, fix = 'Leave it out.'): WaybillError {
  const params = { path: printableLine(file), why };
  return refused('withheld', `${params.path} stays here: ${why}.`, { fix, params });
}

function secretRefusal(file: string, kind: string, byPerson: boolean): WaybillError {
  const params = { path: printableLine(file), why: kind };
  const what = `${params.path} looks like ${kind}`;
  return byPerson
    ? refused('secret', `${what}.`, { fix: 'If you mean to send it, add `--include-secrets`.', params })
    : refused('withheld', `${what}, and agents may not send credentials.`, { fix: 'Leave it out.', params });
}
