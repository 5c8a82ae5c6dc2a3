import { existsSync } from 'node:fs';
import type { Engine } from '../engine';
import { branchHasCommit, gitFactsOf } from '../selection/git';
import type { Call } from '../system/call';
import { refused } from '../system/errors';
import { printableLine } from '../text/printable';
import { type Copy, isTaskFolder } from './copy';

/** Where Git stands in a folder, if it says. */
export function gitPlaceOf({ env }: Pick<Engine, 'env'>, copy: Copy, call: Call) {
  const facts = isTaskFolder(copy, call) || !existsSync(copy.dir) ? undefined : gitFactsOf(copy.dir, env);
  return facts?.answered && facts.tracksAFile ? { branch: facts.branch, commit: facts.commit } : undefined;
}

type Place = ReturnType<typeof gitPlaceOf>;

const nameOf = ({ branch, commit }: { branch?: string; commit?: string }) =>
  printableLine(branch ?? `commit ${commit?.slice(0, 8) ?? ''}`);

/**
 * The branch of the folder's last send or apply, if it has left that for one that lacks the commit of that time, or if
 * Git can no longer say.
 */
export function branchLeft({ env }: Pick<Engine, 'env'>, { dir, state: { git: was } }: Copy, now: Place) {
  if (!was?.commit) return undefined;
  if (!now) return gitFactsOf(dir, env)?.answered === false ? nameOf(was) : undefined;
  if (now.branch !== undefined && now.branch === was.branch) return undefined;
  return branchHasCommit(dir, was.commit, env) ? undefined : nameOf(was);
}

export function requireSameBranch(engine: Pick<Engine, 'env'>, copy: Copy, now: Place): void {
  const was = branchLeft(engine, copy, now);
  if (was === undefined) return;
  const params = {
    folder: printableLine(copy.dir),
    branch: now ? nameOf(now) : 'a branch that Git could not name',
    was,
  };
  const what = `${params.folder} is on ${params.branch}, but was last sent or applied to on ${was}.`;
  throw refused('other-branch', what, { fix: 'Switch back, or add `--any-branch` to apply it here.', params });
}
