import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import * as z from 'zod';
import { fullPath, isWithin, unlessMissing } from '../system/files';

/* The agents that Waybill knows, and where each keeps its own settings. */

export const AgentName = z.enum(['codex', 'hermes', 'claude']);
export type AgentName = z.infer<typeof AgentName>;

export interface AgentPlaces {
  home: string;
  skillsDir: string;
  configFile: string;
  format: 'toml' | 'yaml' | 'json';
}

export const userFolder = (env: NodeJS.ProcessEnv) =>
  (process.platform === 'win32' ? env.USERPROFILE : env.HOME) || homedir();

/** The folder of the profile that `hermes profile use` chose, unless `HERMES_HOME` names a profile itself. */
function hermesHome(env: NodeJS.ProcessEnv): string {
  const local = process.platform === 'win32' && env.LOCALAPPDATA;
  const usual = local ? path.join(local, 'hermes') : path.join(userFolder(env), '.hermes');
  const home = fullPath(env.HERMES_HOME || usual);
  if (path.basename(path.dirname(home)) === 'profiles') return home;
  const root = isWithin(usual, home) ? usual : home;
  const profile = unlessMissing(() => readFileSync(path.join(root, 'active_profile'), 'utf8').trim().toLowerCase());
  return profile && profile !== 'default' ? path.join(root, 'profiles', profile) : home;
}

/** Where each agent keeps its skills and its list of MCP servers. */
export function placesOf(agent: AgentName, env: NodeJS.ProcessEnv): AgentPlaces {
  const user = userFolder(env);
  switch (agent) {
    case 'codex': {
      const home = fullPath(env.CODEX_HOME || path.join(user, '.codex'));
      const skillsDir = path.join(user, '.agents', 'skills');
      return { home, skillsDir, configFile: path.join(home, 'config.toml'), format: 'toml' };
    }
    case 'hermes': {
      const home = hermesHome(env);
      const skillsDir = path.join(home, 'skills');
      return { home, skillsDir, configFile: path.join(home, 'config.yaml'), format: 'yaml' };
    }
    case 'claude': {
      const home = fullPath(env.CLAUDE_CONFIG_DIR || path.join(user, '.claude'));
      const configFile = path.join(env.CLAUDE_CONFIG_DIR ? home : user, '.claude.json');
      return { home, skillsDir: path.join(home, 'skills'), configFile, format: 'json' };
    }
  }
}
