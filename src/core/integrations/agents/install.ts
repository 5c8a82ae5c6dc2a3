import { existsSync, readdirSync, readFileSync, rmdirSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import SKILL from '../../../../assets/skill/SKILL.md?raw';
import type { Engine } from '../../engine';
import { AgentName, type AgentPlaces, placesOf } from '../../settings/agents';
import { misuse, problemOf } from '../../system/errors';
import { makeFolder, namesIn, removeSync, unlessMissing } from '../../system/files';
import { thisHost } from '../../system/host';
import { replaceFile } from '../../system/replace';
import { type Entry, openConfig } from './config';
import { checkHermes } from './hermes';
import { type AgentStatus, TITLES } from './known';
import { OWN_VARIABLES, ownCommand } from './own-command';
import { agentLaunch, agentMissing, commandOf, findCommand } from './program';

type Context = Pick<Engine, 'env' | 'configDir' | 'settings'>;

const CHECK_SECONDS = 60;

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

/** In this mode Codex desktop has a Linux Codex read the Windows config. */
const WslMode = z.object({ desktop: z.object({ runCodexInWindowsSubsystemForLinux: z.literal(true) }) });
const isWindowsPath = (command = '') => /^[a-z]:[\\/]/i.test(command);

const wslMode = () =>
  misuse('codex-wsl-mode', 'Codex is set to run in WSL, where it can’t start the Waybill on Windows.', {
    fix: 'Set its agent environment to Windows. Or install Waybill in WSL, and there run `CODEX_HOME=/mnt/c/Users/YOU/.codex waybill agent install codex`.',
  });

/** An editor's extension has no command, but an agent that has ever run has more in its folder than we put there. */
function isHere(context: Context, agent: AgentName, { home, skillsDir, configFile }: AgentPlaces): boolean {
  const hasRun = namesIn(home).some((name) => ![skillsDir, configFile].includes(path.join(home, name)));
  return hasRun || !!findCommand(thisHost(context.env), commandOf(context, agent));
}

export function statusOf(context: Context, agent: AgentName): AgentStatus {
  const places = placesOf(agent, context.env);
  const found = isHere(context, agent, places);
  const about = { agent, title: TITLES[agent], found, skillFile: skillFileOf(places), configFile: places.configFile };
  try {
    const { entry, otherSettings } = openConfig(places);
    const skill = unlessMissing(() => readFileSync(about.skillFile, 'utf8'));
    if (!entry && skill === undefined) return { ...about, state: 'absent' };
    const inWsl = WslMode.safeParse(otherSettings).success;
    if (inWsl && isWindowsPath(entry?.command)) return { ...about, state: 'unusable', problem: problemOf(wslMode()) };
    // Windows can't look for a program that is inside WSL.
    const starts = entry && (canStart(entry) || (inWsl && process.platform === 'win32'));
    if (!starts || skill !== SKILL) return { ...about, state: 'outdated' };
    const problem = found ? undefined : problemOf(agentMissing(agent, commandOf(context, agent)));
    return { ...about, state: 'installed', problem };
  } catch (error) {
    return { ...about, state: 'absent', problem: problemOf(error) };
  }
}

/** Hermes may have no MCP client at all, and only asking it shows that. */
async function checkedStatusOf(context: Context, agent: AgentName): Promise<AgentStatus> {
  const status = statusOf(context, agent);
  const launch = agentLaunch(context, agent, false);
  if (agent !== 'hermes' || status.state !== 'installed' || !path.isAbsolute(launch.command)) return status;
  return checkHermes({ ...launch, cwd: placesOf(agent, context.env).home, timeoutSeconds: CHECK_SECONDS }).then(
    () => status,
    (error: unknown) => ({ ...status, state: 'unusable', problem: problemOf(error) }),
  );
}

export async function listAgents(context: Context, { check = false } = {}) {
  const statuses = AgentName.options.map(async (agent) => (check ? checkedStatusOf : statusOf)(context, agent));
  return { agents: await Promise.all(statuses) };
}

export async function installAgent(context: Context, agent: AgentName): Promise<AgentStatus> {
  const places = placesOf(agent, context.env);
  const { entry, otherSettings, save } = openConfig(places);
  const { command, args, env } = ownCommand(context);
  if (WslMode.safeParse(otherSettings).success && isWindowsPath(command)) throw wslMode();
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
  makeFolder(path.dirname(skillFile));
  replaceFile(skillFile, SKILL);
  return checkedStatusOf(context, agent);
}

export function uninstallAgent(context: Context, agent: AgentName): AgentStatus {
  const places = placesOf(agent, context.env);
  openConfig(places).save(undefined);

  const skillFile = skillFileOf(places);
  removeSync(skillFile);
  // An agent may have put notes of its own beside the skill.
  const skillDir = path.dirname(skillFile);
  if (unlessMissing(() => readdirSync(skillDir))?.length === 0) rmdirSync(skillDir);
  return statusOf(context, agent);
}
