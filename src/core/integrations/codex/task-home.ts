import { createHash } from 'node:crypto';
import { lstatSync, statSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { placesOf } from '../../settings/agents';
import { runDirOf } from '../../settings/places';
import { explain, hasCode } from '../../system/errors';
import { makeFolder, namesIn, removeSync } from '../../system/files';
import { sandboxMissing } from '../agents/adapter';
import { TITLES } from '../agents/known';

/*
 * Codex runs a command outside its sandbox if one of its owner's saved rules allows it, and its App Server has no switch
 * for that. So where there are rules, a task gets another CODEX_HOME, which links to all else in the owner's.
 */

const RULES = 'rules';
/** A database must stay beside its journal, so Codex is told where they are instead. */
const DATABASE = /\.sqlite(-\w+)?$/;

const hasRules = (home: string) => namesIn(path.join(home, RULES)).some((name) => name.endsWith('.rules'));

const unconfined = (home: string, cause: string) =>
  sandboxMissing(TITLES.codex, `the rules in ${path.join(home, RULES)} would run commands outside it, and ${cause}`);

/** Checks the home that Codex says it uses, since a wrapper script may have chosen another. */
export function requireNoRules(home: string | undefined): void {
  if (home !== undefined && hasRules(home))
    throw unconfined(home, 'Codex did not take the CODEX_HOME that it was given');
}

function linkEntries(owners: string, home: string): void {
  makeFolder(home);
  // Made first, so that a task's session is kept with the owner's.
  makeFolder(path.join(owners, 'sessions'));
  for (const name of namesIn(owners).filter((one) => one !== RULES && !DATABASE.test(one))) {
    const target = path.join(owners, name);
    const link = path.join(home, name);
    // Codex wrote this while the owner had none. A folder of that kind stays, since another task may be using it.
    if (lstatSync(link, { throwIfNoEntry: false })?.isFile()) removeSync(link);
    try {
      symlinkSync(target, link, statSync(target, { throwIfNoEntry: false })?.isDirectory() ? 'junction' : 'file');
    } catch (error) {
      if (!hasCode(error, 'EEXIST')) throw error;
    }
  }
}

/** Lends `run` the environment in which Codex has its owner's login, config and sessions, and none of their rules. */
export async function withoutRules<T>(
  configDir: string,
  env: NodeJS.ProcessEnv,
  run: (env: NodeJS.ProcessEnv) => Promise<T>,
): Promise<T> {
  const owners = placesOf('codex', env).home;
  if (!hasRules(owners)) return run(env);
  const home = path.join(runDirOf(configDir), 'codex', createHash('sha256').update(owners).digest('hex').slice(0, 8));
  try {
    linkEntries(owners, home);
  } catch (error) {
    throw unconfined(owners, `a CODEX_HOME without them could not be made. ${explain(error).what}`);
  }
  try {
    return await run({ CODEX_SQLITE_HOME: owners, ...env, CODEX_HOME: home });
  } catch (error) {
    if (!hasCode(error, 'codex-signed-out')) throw error;
    // A login in the system's keyring is filed under the path of its home.
    throw unconfined(
      owners,
      'without them Codex is not signed in. Run `codex login`, with `cli_auth_credentials_store = "file"` in its config',
    );
  }
}
