import { readFileSync, type Stats, statSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import type { Engine } from '../engine';
import { reading } from '../envelope/pack';
import { runDirOf, secretsDirOf } from '../settings/places';
import { refused, type WaybillError } from '../system/errors';
import { isWithin, namesIn, unlessMissing } from '../system/files';
import { dotfileNames, realPath } from '../system/links';
import { printableLine } from '../text/printable';
import type { Item } from './roots';
import { credentialKind, sampleOf, secretIn } from './secrets';

/** `kind` is set for any secret. `why` and `error` are set if it must stay: for `omitted`, and for naming it directly. */
interface Finding {
  kind?: string;
  why?: string;
  error?: WaybillError;
}

/** Decides what may leave this machine. */
export interface Guard {
  /** `spool` is where the bytes are, if they came from a pipe. */
  check(item: Pick<Item, 'typed' | 'source'>, stats: Stats, spool?: string): Finding;
  /** What a link called `.env` points at is a secret too, whatever its own name. */
  noteLink(link: Item): void;
}

const OWN = "Waybill's own keys and working files are never sent";
const QUARANTINED = 'agents may not send Waybill’s quarantine, or a folder that holds it';

/** Anything shorter is no key or token, and might equal an innocent file. */
const SHORTEST_SECRET = 40;

/** An agent can't consent to sending secrets, so for one only the `allowCredentials` setting counts. */
export function guardFor(
  engine: Engine,
  { byAgent, includeSecrets }: { byAgent?: boolean; includeSecrets?: boolean },
): Guard {
  const { configDir, env } = engine;
  const mayGo = byAgent ? engine.settings.read().allowCredentials : includeSecrets;
  const isOwn = isInAny([secretsDirOf(configDir), runDirOf(configDir), engine.store().workDir]);
  const quarantine = byAgent ? realPath(path.join(engine.store().root, 'quarantine')) : undefined;
  const ownSecrets = contentsOf(secretsDirOf(configDir));
  const otherNames = dotfileNames(env.HOME ?? homedir());
  const linkNames = new Map<string, string>();

  return {
    noteLink({ typed, source }) {
      if (credentialKind(typed)) linkNames.set(realPath(source), typed);
    },
    check({ typed, source }, stats, spool) {
      const names = [...new Set([typed, source, linkNames.get(source) ?? source, ...otherNames(source)])];
      let sample: string | undefined;
      try {
        if (stats.isFile()) sample = reading(typed, () => sampleOf(spool ?? source, stats.size, names));
      } catch (error) {
        // A secret that stays here anyway need not be readable.
        if (mayGo || !secretIn(names, '')) throw error;
        sample = '';
      }
      // By content too, since the key may be a link to somewhere else, or have a copy in a backup.
      if (names.some(isOwn) || ownSecrets.includes(sample ?? '')) return never(typed, OWN);
      if (quarantine && (isWithin(quarantine, source) || isWithin(source, quarantine)))
        return never(typed, QUARANTINED);
      const kind =
        sample === undefined ? names.map((name) => credentialKind(`${name}/`)).find(Boolean) : secretIn(names, sample);
      return !kind || mayGo ? { kind } : { kind, why: 'secret', error: secretRefusal(typed, kind, byAgent) };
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

function never(file: string, why: string): Finding {
  const params = { path: printableLine(file), why };
  return { why, error: refused('withheld', `${params.path} stays here: ${why}.`, { fix: 'Leave it out.', params }) };
}

function secretRefusal(file: string, kind: string, byAgent = false): WaybillError {
  const params = { path: printableLine(file), why: kind };
  const what = `${params.path} looks like ${kind}`;
  return byAgent
    ? refused('withheld', `${what}, and agents may not send credentials.`, { fix: 'Leave it out.', params })
    : refused('secret', `${what}.`, { fix: 'If you mean to send it, add `--include-secrets`.', params });
}
