import { execFileSync } from 'node:child_process';
import { startEngine } from '../../testing/sides';
import { type Scope, Selection, survey } from '../survey';

/** What sending these paths would pack, from a side that has never seen them. */
export async function surveyOf(paths: string[], options: Partial<Selection> = {}, scope?: Scope, home?: string) {
  const { engine, root } = await startEngine('codex', 'desk');
  Object.assign(engine.env, gitEnv(home ?? root));
  return survey(engine, { ...Selection.parse(options), paths }, {}, scope);
}

/** Keeps Git from this computer's own settings. */
export const gitEnv = (home: string) => ({ PATH: process.env.PATH, HOME: home, GIT_CONFIG_NOSYSTEM: '1' });

export const gitIn =
  (cwd: string, home: string) =>
  (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=a', '-c', 'user.email=a@example.org', ...args], {
      cwd,
      env: gitEnv(home),
      encoding: 'utf8',
      stdio: 'pipe',
    });
