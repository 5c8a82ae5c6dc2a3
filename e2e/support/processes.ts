import { execFileSync } from 'node:child_process';
import { randomInt } from 'node:crypto';

/** A command that runs for minutes, and a count of the processes that are running it. */
export function longCommand() {
  const command = `sleep 240.${randomInt(1e9)}`;
  const all = () => execFileSync('ps', ['-axo', 'command='], { encoding: 'utf8' }).split('\n');
  return { command, count: () => all().filter((line) => line.trim() === command).length };
}
