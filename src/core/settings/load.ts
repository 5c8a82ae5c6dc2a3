import * as z from 'zod';
import { explain, hasCode, misuse } from '../system/errors';
import { describeIssue, readJson, UNCOMPILED } from '../system/json';
import { DEFAULT_PREFERENCES, Settings, SETTINGS_VERSION } from './schema';

const Versioned = z.looseObject({ version: z.int().positive(), peers: z.array(z.looseObject({})).default([]) });

/**
 * A peer of format 1, or one added by hand, has no ID or route. Its name becomes its ID, which is what format 1's
 * transfers and pins hold, so no other file changes and a migration can't be cut short. The next change saves it.
 */
const withIdAndRoute = ({ formerNames, ...peer }: Record<string, unknown>) => ({
  id: peer.name,
  via: peer.folder ? 'folder' : 'taildrop',
  ...(formerNames !== undefined && { formerIds: formerNames }),
  ...peer,
});

/** A change that the next start would refuse is not saved. */
export function checkSettings(draft: Settings): void {
  const { error } = Settings.safeParse(draft, { ...UNCOMPILED, reportInput: true });
  if (error) throw misuse('bad-input', `The settings were not changed: ${describeIssue(error)}.`);
}

/** The parser names a place, and not the usual cause: a path from Windows, typed as it is. */
function whyUnreadable(error: unknown): string {
  const { what } = explain(error);
  return /^Bad (escaped character|Unicode escape)/.test(what)
    ? `${what}. In a path, write \\\\ or / for each backslash`
    : what;
}

/** Settings that can't be understood are reported and left as they are, never reset. */
export function loadSettings(file: string): Settings {
  const broken = (detail: string) =>
    misuse('settings-broken', `The settings in ${file} can't be read: ${detail}.`, {
      fix: 'Correct the file (JSON with no comments or trailing commas, saved as UTF-8), or move it away and run `waybill init`.',
      params: { file, detail },
    });

  let json: unknown;
  try {
    json = readJson(file);
  } catch (error) {
    if (!hasCode(error, 'ENOENT')) throw broken(whyUnreadable(error));
    throw misuse('not-set-up', 'Waybill is not set up here yet.', { fix: 'Run `waybill init --name NAME`.' });
  }

  const versioned = Versioned.safeParse(json, UNCOMPILED);
  if (!versioned.success) throw broken(describeIssue(versioned.error));
  const { version, peers } = versioned.data;
  if (version > SETTINGS_VERSION) {
    throw misuse('settings-newer', `The settings in ${file} are of format ${version}, from a newer Waybill.`, {
      fix: 'Upgrade Waybill. The file was left untouched.',
      params: { file },
    });
  }
  const parsed = Settings.safeParse(
    { ...DEFAULT_PREFERENCES, ...versioned.data, version: SETTINGS_VERSION, peers: peers.map(withIdAndRoute) },
    { ...UNCOMPILED, reportInput: true },
  );
  if (!parsed.success) throw broken(describeIssue(parsed.error));
  return parsed.data;
}
