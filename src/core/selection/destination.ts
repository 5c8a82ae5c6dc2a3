import { foldName } from '../envelope/paths';
import { matching } from '../text/path-patterns';

/** Agents open these by exactly this spelling, so where the disk tells case apart, `docs/agents.md` is only a page. */
const INSTRUCTIONS = /(^|\/)(AGENTS?|CLAUDE|GEMINI|QWEN|HERMES|SOUL|CRUSH|WARP)(\.override|\.local)?\.md$/;
const INSTRUCTIONS_IN_ANY_CASE = new RegExp(INSTRUCTIONS, 'i');

/** The few visible names that agents, editors, and hook and tool managers obey. Hidden ones are all held, by rule. */
const isObeyedByName = matching([
  /(opencode\.jsonc?|crush\.json|copilot-instructions\.md|[^/]+\.code-workspace)$/,
  /(lefthook(-local)?\.(ya?ml|toml|json)|mise(\.[\w-]+)*\.toml|mise\/config[^/]*\.toml|prek\.toml)$/,
  // Git takes a folder with this file for a bare repository, and runs what the `config` beside it names.
  /head$/,
]);

/** Whether a program obeys a file of this name without anyone opening it. */
export const isObeyed = (file: string, { anyCase }: { anyCase: boolean }) =>
  isObeyedByName(asOpened(file)) || (anyCase ? INSTRUCTIONS_IN_ANY_CASE.test(asOpened(file)) : INSTRUCTIONS.test(file));

/** Whether any part of a path is hidden. A `.gitignore` is not, since a project's changes are incomplete without it. */
export const isHidden = (file: string) => /(^|\/)(\.|git~\d)/i.test(asOpened(file).replace(/(^|\/)\.gitignore$/i, ''));

/** Folders whose contents a program obeys, wherever they are. */
const OBEYED = Object.entries({
  'agents take instructions from': [/\.(agents|codex|claude|hermes|gemini|cursor|windsurf|opencode)/],
  'programs run code or take settings from': [
    /\.(git|githooks|husky|github|ssh|vscode|idea|devcontainer)/,
    /(node_modules|site-packages|dist-packages|autostart|launchagents|launchdaemons|start menu)/,
  ],
}).map(([why, patterns]) => ({ why, matches: matching(patterns) }));

const HOME_SETTINGS = /^(\.|(library|appdata|applications|bin|snap|(onedrive[^/]*\/)?[^/]+\/(windows)?powershell)\/)/i;
const SYSTEM =
  /^(\/(private\/)?(etc|usr|s?bin|lib\d*|boot|dev|proc|sys|var\/(spool|lib)|opt\/homebrew|library|system|applications)|[a-z]:\/(windows|program[^/]+))\//i;

/** Agents keep the projects they work on inside their own folders. */
const WORKSPACE = /(^|\/)\.(codex|claude|hermes)\/(worktrees|workspace)\//i;

/** macOS opens a name by any spelling that folds to it, and skips some invisible characters. */
const asOpened = (file: string) => foldName(file.replaceAll('\\', '/').replace(/\p{Cf}/gu, ''));

/**
 * Why a peer's file must not be written at `file` on an agent's word alone, to follow "a place that…".
 * Undefined if it may be. Both paths are real ones, with either separator.
 */
export function placeRisk(file: string, home: string): string | undefined {
  const full = asOpened(file);
  const homeDir = `${asOpened(home)}/`;
  const atHome = full.startsWith(homeDir);
  const rest = (atHome ? full.slice(homeDir.length) : full).replace(WORKSPACE, '$1workspace/');
  const obeyed = OBEYED.find(({ matches }) => matches(rest));
  if (obeyed) return obeyed.why;
  const isTemporary = /^appdata\/local\/temp\//i.test(rest);
  return (atHome ? HOME_SETTINGS : SYSTEM).test(rest) && !isTemporary ? 'holds programs or their settings' : undefined;
}
