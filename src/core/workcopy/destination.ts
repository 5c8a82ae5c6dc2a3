import { foldName } from '../envelope/paths';
import { matching } from '../text/path-patterns';

/** Names that a program obeys wherever it finds them. */
const OBEYED = Object.entries({
  'agents take instructions from': [
    /((agents|claude)(\.override|\.local)?|\.?hermes|gemini|soul)\.md$/,
    /(\.(cursor|windsurf|cline)rules|\.mcp\.json|opencode\.jsonc?|copilot-instructions\.md)/,
    /\.(agents|codex|claude|hermes|gemini|cursor|windsurf|opencode|github\/(instructions|agents|hooks))/,
  ],
  'programs run code or take settings from': [
    /(\.git|\.githooks|\.husky|\.pre-commit-config\.yaml|\.github\/workflows|\.gitlab-ci\.yml)/,
    /(\.ssh|\.envrc|\.vscode\/(tasks|settings|launch|mcp)\.json|\.devcontainer(\.json)?)/,
    // Git takes a folder with this file for a bare repository, and runs what the `config` beside it names.
    /head$/,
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
  const [full, homeDir] = [asOpened(file), `${asOpened(home)}/`];
  const atHome = full.startsWith(homeDir);
  const rest = (atHome ? full.slice(homeDir.length) : full).replace(WORKSPACE, '$1workspace/');
  const obeyed = OBEYED.find(({ matches }) => matches(rest));
  if (obeyed) return obeyed.why;
  const isTemporary = /^appdata\/local\/temp\//i.test(rest);
  return (atHome ? HOME_SETTINGS : SYSTEM).test(rest) && !isTemporary ? 'holds programs or their settings' : undefined;
}
