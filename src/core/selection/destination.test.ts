import { expect, test } from 'vitest';
import { isHidden, isObeyed, placeRisk } from './destination';

/** As for an agent that writes into a folder called `site`, or beside the file. */
function isHeld(file: string): boolean {
  const inside = file.replace(/^.*\/site\/|^.*\//, '');
  return placeRisk(file, '/home/me') !== undefined || isHidden(inside) || isObeyed(inside, { anyCase: true });
}

test.each([
  '/home/me/.ssh/authorized_keys',
  '/home/me/.zshenv',
  '/home/me/.config/systemd/user/a.service',
  '/home/me/bin/ls',
  '/home/me/Library/Preferences/a.plist',
  '/home/me/site/AGENTS.md',
  '/home/me/site/new/deep/claude.MD',
  '/home/me/site/.agents/skills/a/SKILL.md',
  '/home/me/site/.git/hooks/pre-commit',
  '/home/me/site/venv/lib/site-packages/a.pth',
  '/home/me/.codex/worktrees/1/site/.codex/config.toml',
  '/home/me/site/.vscode/mcp.json',
  '/home/me/site/.github/instructions/a.instructions.md',
  '/home/me/site/.pre-commit-config.yaml',
  // macOS opens each of these by its ordinary name.
  '/home/me/site/AGENT\u017f.md',
  '/home/me/site/.hus\u212ay/pre-commit',
  '/home/me/site/.g\u200cit/config',
  '/mnt/backup/.\u00dfh/authorized_keys',
  '/etc/cron.d/a',
  '/root/.ssh/authorized_keys',
])('%s is no place for a peer’s file', (file) => {
  expect(isHeld(file)).toBe(true);
});

test.each([
  '/home/me/report.pdf',
  '/home/me/Documents/library/notes.md',
  '/home/me/site/.gitignore',
  '/home/me/site/bin/run',
  '/home/me/.codex/worktrees/1/site/cover.png',
  '/home/me/.hermes/workspace/cover.png',
  '/tmp/work/a.txt',
  '/var/www/index.html',
])('%s is an ordinary place', (file) => {
  expect(isHeld(file)).toBe(false);
});

test.each([
  [String.raw`c:\users\me\AppData\Roaming\npm\a.cmd`, true],
  [String.raw`C:\Users\me\OneDrive\문서\WindowsPowerShell\profile.ps1`, true],
  [String.raw`C:\Program Files\a.dll`, true],
  [String.raw`C:\Users\me\AppData\Local\Temp\a.txt`, false],
  [String.raw`D:\work\a.txt`, false],
])('on Windows, %s is risky: %s', (file, risky) => {
  expect(placeRisk(file, String.raw`C:\Users\me`) !== undefined).toBe(risky);
});
