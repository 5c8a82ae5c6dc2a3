import { matching } from '../text/path-patterns';

/** Names that a program obeys wherever it finds them. */
const OBEYED = Object.entries({
  'agents take instructions from': [
    /((agents|claude)(\.override|\.local)?|\.?hermes|gemini|soul)\.md$/,
    /(\.cursorrules|\.mcp\.json|copilot-instructions\.md)/,
    /\.(agents|codex|claude|hermes|gemini|cursor)/,
  ],
  'programs run code or take settings from': [
    /(\.git|\.githooks|\.husky|\.ssh|\.envrc|\.vscode\/(tasks|settings)\.json|\.github\/workflows)/,
    /(node_modules|site-packages|dist-packages|autostart|launchagents|launchdaemons|start menu)/,
  ],
}).map(([why, patterns]) => ({ why, matches: matching(patterns) }));

const HOME_SETTINGS = /^(\.|(library|appdata|applications|bin|snap|(onedrive[^/]*\/)?[^/]+\/(windows)?powershell)\/)/i;
const SYSTEM =
  /^(\/(private\/)?(etc|usr|s?bin|lib\d*|boot|dev|proc|sys|var\/(spool|lib)|opt\/homebrew|library|system|applications)|[a-z]:\/(windows|program[^/]+))\//i;

/** Agents keep the projects they work on inside their own folders. */
const WORKSPACE = /(^|\/)\.(codex|claude|hermes)\/(worktrees|workspace)\//i;

/**
 * Why a peer's file must not be written at `file` on an agent's word alone, to follow "a place that…".
 * Undefined if it may be. Both paths are real ones, with either separator.
 */
export function placeRisk(file: string, home: string): string | undefined {
  const [full, homeDir] = [file.replaceAll('\\', '/'), `${home.replaceAll('\\', '/')}/`];
  const atHome = full.toLowerCase().startsWith(homeDir.toLowerCase());
  const rest = (atHome ? full.slice(homeDir.length) : full).replace(WORKSPACE, '$1workspace/');
  const obeyed = OBEYED.find(({ matches }) => matches(rest));
  if (obeyed) return obeyed.why;
  const isTemporary = /^appdata\/local\/temp\//i.test(rest);
  return (atHome ? HOME_SETTINGS : SYSTEM).test(rest) && !isTemporary ? 'holds programs or their settings' : undefined;
}
