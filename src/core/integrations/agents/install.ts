import { existsSync, mkdirSync, readdirSync, readFileSync, rmdirSync, rmSync } from 'node:fs';
import path from 'node:path';
import SKILL from '../../../../assets/skill/SKILL.md?raw';
import type { Engine } from '../../engine';
import { problemOf } from '../../system/errors';
import { unlessMissing } from '../../system/files';
import { replaceFile } from '../../system/replace';
import { type Entry, openConfig } from './config/file';
import { AgentName, type AgentPlaces, type AgentStatus, placesOf } from './known';
import { OWN_VARIABLES, ownCommand } from './own-command';

type Host = Pick<Engine, 'env' | 'configDir'>;

/** Codex shows a model nothing of a skill but its name, so the name says what it is for. */
const SKILL_NAME = 'waybill-send-and-receive-files';

/**
 * An agent started by an arrival rule has this variable, so that what it sends sets off no rule in turn. Codex and
 * Hermes give an MCP server only the variables that its entry names.
 */
const MARK = 'WAYBILL_AUTOMATIC';
const PASS_ON_MARK: Record<AgentName, (entry: Entry) => Entry> = {
  codex: (entry) => ({ ...entry, env_vars: [...new Set(entry.env_vars).add(MARK)] }),
  hermes: (entry) => ({ ...entry, env: { ...entry.env, [MARK]: `\${${MARK}}` } }),
  claude: (entry) => entry,
};

const skillFileOf = ({ skillsDir }: AgentPlaces) => path.join(skillsDir, SKILL_NAME, 'SKILL.md');

/** The app and the command register different programs, and either will do while it is still there. */
const canStart = ({ command, args = [] }: Entry) =>
  command !== undefined && [command, ...args].every((part) => !path.isAbsolute(part) || existsSync(part));

function statusOf(agent: AgentName, env: NodeJS.ProcessEnv): AgentStatus {
  const places = placesOf(agent, env);
  const { title, home, configFile } = places;
  const about = { agent, title, found: existsSync(home), skillFile: skillFileOf(places), configFile };
  try {
    const { entry } = openConfig(places);
    const skill = unlessMissing(() => readFileSync(about.skillFile, 'utf8'));
    if (!entry && skill === undefined) return { ...about, state: 'absent' };
    return { ...about, state: entry && canStart(entry) && skill === SKILL ? 'installed' : 'outdated' };
  } catch (error) {
    return { ...about, state: 'absent', problem: problemOf(error) };
  }
}

export const listAgents = ({ env }: Host) => ({ agents: AgentName.options.map((agent) => statusOf(agent, env)) });

export function installAgent(host: Host, agent: AgentName): AgentStatus {
  const places = placesOf(agent, host.env);
  const { entry, save } = openConfig(places);
  const { command, args, env } = ownCommand(host);
  const usersOwn = Object.entries(entry?.env ?? {}).filter(([name]) => !OWN_VARIABLES.includes(name));
  save(
    PASS_ON_MARK[agent]({
      ...entry,
      command,
      args: [...args, 'mcp'],
      env: { ...Object.fromEntries(usersOwn), ...env },
    }),
  );

  const skillFile = skillFileOf(places);
  mkdirSync(path.dirname(skillFile), { recursive: true });
  replaceFile(skillFile, SKILL);
  return statusOf(agent, host.env);
}

export function uninstallAgent({ env }: Host, agent: AgentName): AgentStatus {
  const places = placesOf(agent, env);
  openConfig(places).save(undefined);

  const skillFile = skillFileOf(places);
  rmSync(skillFile, { force: true });
  // An agent may have put notes of its own beside the skill.
  const skillDir = path.dirname(skillFile);
  if (unlessMissing(() => readdirSync(skillDir))?.length === 0) rmdirSync(skillDir);
  return statusOf(agent, env);
}
