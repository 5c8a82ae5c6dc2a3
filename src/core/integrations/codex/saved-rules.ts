import { createHash } from 'node:crypto';
import { linkSync, lstatSync, statSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { placesOf } from '../../settings/agents';
import { runDirOf } from '../../settings/places';
import { hasCode } from '../../system/errors';
import { makeFolder, namesIn, removeSync } from '../../system/files';
import { sandboxMissing } from '../agents/adapter';
import { TITLES } from '../agents/known';
import type { Initialized } from './protocol';

/*
 * Codex runs a command outside its sandbox if one of its owner's saved rules allows it, and its App Server has no switch
 * for that. So where there are rules, an unattended turn gets another CODEX_HOME, which links to all else in the owner's.
 */

const RULES = 'rules';
/** A database must stay beside its journal, so Codex is told where they are instead. */
const DATABASE = /\.sqlite(-\w+)?$/;

const hasRules = (home: string) => namesIn(path.join(home, RULES)).some((name) => name.endsWith('.rules'));

/**
 * The Codex that the tests run keeps an allowed command in a sandbox that denies a read, since leaving would lift the
 * denial. Codex doesn't promise that, so no other release is relied on for it.
 */
const CONFINES_ALLOWED_COMMANDS = /^[^/]+\/0\.177\./;

/** Checks the home that Codex says it uses, since a wrapper script may have chosen another. */
export function requireRulesHarmless({ codexHome, userAgent = '' }: Initialized, deniesRead: boolean): void {
  if (codexHome === undefined || !hasRules(codexHome)) return;
  if (deniesRead && CONFINES_ALLOWED_COMMANDS.test(userAgent)) return;
  throw sandboxMissing(
    TITLES.codex,
    `the rules in ${path.join(codexHome, RULES)} could run commands outside it. To leave them out, Codex must take the CODEX_HOME that it is given, and keep its login in a file: set \`cli_auth_credentials_store = "file"\` in its config, and run \`codex login\``,
  );
}

function link(target: string, name: string): void {
  const stats = statSync(target, { throwIfNoEntry: false });
  const present = lstatSync(name, { throwIfNoEntry: false });
  // Codex wrote this while the owner had none, or it is a hard link to a file that has been replaced. A folder stays,
  // since another turn may be using it.
  if (present?.isFile() && present.ino !== stats?.ino) removeSync(name);
  else if (present) return;
  try {
    symlinkSync(target, name, stats?.isDirectory() ? 'junction' : 'file');
  } catch (error) {
    // On Windows a symbolic link to a file needs a right that few users have.
    if (hasCode(error, 'EPERM')) linkSync(target, name);
    else if (!hasCode(error, 'EEXIST')) throw error;
  }
}

/** Nothing if it can't be made. */
function homeWithoutRules(configDir: string, owners: string): string | undefined {
  const home = path.join(runDirOf(configDir), 'codex', createHash('sha256').update(owners).digest('hex').slice(0, 8));
  try {
    makeFolder(home);
    // Made first, so that the turn's session is kept with the owner's.
    makeFolder(path.join(owners, 'sessions'));
    for (const name of namesIn(owners).filter((one) => one !== RULES && !DATABASE.test(one)))
      link(path.join(owners, name), path.join(home, name));
    return home;
  } catch {
    return undefined;
  }
}

/**
 * Lends `run` the environment in which Codex has its owner's login, config and sessions, and none of their rules. Where
 * there is no such environment it gets the owner's, and {@link requireRulesHarmless} decides.
 */
export async function withoutRules<T>(
  { configDir, env }: { configDir: string; env: NodeJS.ProcessEnv },
  run: (env: NodeJS.ProcessEnv) => Promise<T>,
  hasStarted = () => false,
): Promise<T> {
  const owners = placesOf('codex', env).home;
  const home = hasRules(owners) ? homeWithoutRules(configDir, owners) : undefined;
  if (!home) return run(env);
  try {
    return await run({ CODEX_SQLITE_HOME: owners, ...env, CODEX_HOME: home });
  } catch (error) {
    if (!hasCode(error, 'codex-signed-out') || hasStarted()) throw error;
    // A login in the system's keyring is filed under the path of its home.
    return run(env);
  }
}
