import { homedir } from 'node:os';
import path from 'node:path';
import * as z from 'zod';
import { Problem } from '../../system/errors';
import { fullPath } from '../../system/files';

export const AgentName = z.enum(['codex', 'hermes', 'claude']);
export type AgentName = z.infer<typeof AgentName>;

export const AgentStatus = z.object({
  agent: AgentName,
  title: z.string(),
  found: z.boolean().describe('The agent’s own folder exists on this computer'),
  state: z
    .enum(['absent', 'installed', 'outdated'])
    .describe('`outdated`: a part is missing, old, or names a program that has moved; installing again mends it'),
  skillFile: z.string(),
  configFile: z.string(),
  problem: Problem.optional().describe('Why its config can’t be read'),
});
export type AgentStatus = z.infer<typeof AgentStatus>;

export interface AgentPlaces {
  title: string;
  home: string;
  skillsDir: string;
  configFile: string;
  format: 'toml' | 'yaml' | 'json';
}

/** Where each agent keeps its skills and its list of MCP servers. */
export function placesOf(agent: AgentName, env: NodeJS.ProcessEnv): AgentPlaces {
  const user = (process.platform === 'win32' ? env.USERPROFILE : env.HOME) || homedir();
  switch (agent) {
    case 'codex': {
      const home = fullPath(env.CODEX_HOME || path.join(user, '.codex'));
      const skillsDir = path.join(user, '.agents', 'skills');
      return { title: 'Codex', home, skillsDir, configFile: path.join(home, 'config.toml'), format: 'toml' };
    }
    case 'hermes': {
      const local = process.platform === 'win32' && env.LOCALAPPDATA;
      const home = fullPath(env.HERMES_HOME || (local ? path.join(local, 'hermes') : path.join(user, '.hermes')));
      const skillsDir = path.join(home, 'skills');
      return { title: 'Hermes Agent', home, skillsDir, configFile: path.join(home, 'config.yaml'), format: 'yaml' };
    }
    case 'claude': {
      const home = fullPath(env.CLAUDE_CONFIG_DIR || path.join(user, '.claude'));
      const configFile = path.join(env.CLAUDE_CONFIG_DIR ? home : user, '.claude.json');
      return { title: 'Claude Code', home, skillsDir: path.join(home, 'skills'), configFile, format: 'json' };
    }
  }
}
