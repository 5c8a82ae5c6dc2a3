import { hash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import type { Engine } from '../engine';
import { askGit, branchHasCommit, gitFactsOf } from '../selection/git';
import type { Call } from '../system/call';
import { refused } from '../system/errors';
import { printableLine } from '../text/printable';
import { type Copy, isTaskFolder } from './copy';
import { readEdits, stepsOf } from './journal';
import { READ_WHOLE_UP_TO, Tree } from './tree';

/** Where Git stands in a folder, if it says. */
export function gitPlaceOf({ env }: Pick<Engine, 'env'>, copy: Copy, call: Call) {
  const facts = isTaskFolder(copy, call) || !existsSync(copy.dir) ? undefined : gitFactsOf(copy.dir, env);
  return facts?.answered && facts.tracksAFile ? { branch: facts.branch, commit: facts.commit } : undefined;
}

type Place = ReturnType<typeof gitPlaceOf>;

const nameOf = ({ branch, commit }: { branch?: string; commit?: string }) =>
  printableLine(branch ?? `commit ${commit?.slice(0, 8) ?? ''}`);

/** Whether a file that the last apply wrote is as it was before, as after a stash. */
function lacksLastApply(copy: Copy): boolean {
  const step = stepsOf(copy).find(({ id }) => id === copy.state.lastStep);
  const tree = new Tree(copy.dir);
  return ((step && readEdits(step)?.edits) ?? []).some(({ path: file, before, after }) => {
    const { found } = tree.find(file);
    if (!found || !before) return !found && !before;
    if (!found.stats.isFile() || found.stats.size > READ_WHOLE_UP_TO || before.sha256 === after?.sha256) return false;
    return hash('sha256', readFileSync(path.join(copy.dir, found.file))) === before.sha256;
  });
}

/**
 * The branch of the folder's last send or apply, if it has left that for one that may lack the work of that time, or if
 * Git can no longer say. Work that was not committed then has since been committed there, stashed or brought along.
 */
export function branchLeft({ env }: Pick<Engine, 'env'>, copy: Copy, now: Place) {
  const { dir } = copy;
  const was = copy.state.git;
  if (!was?.commit) return undefined;
  if (!now) return gitFactsOf(dir, env)?.answered === false ? nameOf(was) : undefined;
  if (now.branch !== undefined && now.branch === was.branch) return undefined;
  const tip = was.branch && askGit(dir, env, ['rev-parse', '--quiet', '--verify', `refs/heads/${was.branch}`])?.trim();
  const hasCommits = [was.commit, tip].every((commit) => !commit || branchHasCommit(dir, commit, env));
  return hasCommits && !lacksLastApply(copy) ? undefined : nameOf(was);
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
