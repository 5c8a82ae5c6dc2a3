import { execFile } from 'node:child_process';
import { copyFileSync, lstatSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { devNull } from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import type { Engine } from '../engine';
import { explain } from '../system/errors';
import { freeName, makeFolder, move, namesIn, removeSync, removeTree, unlessMissing } from '../system/files';
import { findProgram, thisHost } from '../system/host';
import { ownFile, type TaskFolder } from './folder';

/*
 * Agents expect `git status` and `git diff` to work, so each task gets a new repository with one commit: the files that
 * it starts from. The objects and the index stay outside the folder, where no sandbox can write, so a later task only
 * hashes the files that have changed.
 *
 * A repository's config can start programs. So one that an agent has had is never used again, and leaves the folder as
 * soon as the run ends.
 */

const BRANCH = 'main';
const NO_CONFIG = {
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_CONFIG_GLOBAL: process.platform === 'win32' ? 'NUL' : devNull,
  ...{ GIT_AUTHOR_NAME: 'Waybill', GIT_AUTHOR_EMAIL: 'waybill@localhost' },
  ...{ GIT_COMMITTER_NAME: 'Waybill', GIT_COMMITTER_EMAIL: 'waybill@localhost' },
};

const gitDirOf = ({ dir }: TaskFolder) => path.join(dir, '.git');

/** Takes any `.git` out of the folder. It is kept if it has objects of its own, such as commits, since those are work. */
export async function removeRepository(folder: TaskFolder): Promise<void> {
  const gitDir = gitDirOf(folder);
  const stats = unlessMissing(() => lstatSync(gitDir));
  if (!stats) return;
  const objects = path.join(gitDir, 'objects');
  const stored = stats.isDirectory() && unlessMissing(() => lstatSync(objects))?.isDirectory() ? namesIn(objects) : [];
  const hasObjects = stored.some(
    (name) => /^[0-9a-f]{2}$/.test(name) || (name === 'pack' && namesIn(path.join(objects, name)).length > 0),
  );
  if (stats.isDirectory() && !hasObjects) return removeTree(gitDir);
  const kept = ownFile(folder, 'repositories');
  makeFolder(kept);
  await move(gitDir, freeName(kept, `${new Date().toISOString().slice(0, 10)}.git`));
}

async function commitAll(
  program: string,
  inherited: NodeJS.ProcessEnv,
  folder: TaskFolder,
  paths: string[],
  message: string,
) {
  const gitDir = gitDirOf(folder);
  const objects = ownFile(folder, 'objects');
  const index = ownFile(folder, 'index');
  const env = {
    ...Object.fromEntries(Object.entries(inherited).filter(([name]) => !name.startsWith('GIT_'))),
    ...NO_CONFIG,
  };
  async function git(
    args: string[],
    input: string[] = [],
    more: object = { GIT_OBJECT_DIRECTORY: objects, GIT_INDEX_FILE: index },
  ) {
    const options = { cwd: folder.dir, env: { ...env, ...more }, maxBuffer: Infinity, windowsHide: true };
    const running = promisify(execFile)(program, args, options);
    running.child.stdin?.on('error', () => undefined).end(input.map((file) => `${file}\0`).join(''));
    return (await running).stdout;
  }

  makeFolder(objects);
  removeSync(`${index}.lock`);
  await git(['init', '--quiet', '--template='], [], {});
  const wanted = new Set(paths);
  const gone = (await git(['ls-files', '-z'])).split('\0').filter((file) => file && !wanted.has(file));
  if (gone.length > 0) await git(['update-index', '--force-remove', '-z', '--stdin'], gone);
  // Unlike `git add`, this never looks into a repository that the agent has made in a subfolder.
  await git(
    ['-c', 'core.looseCompression=0', 'update-index', '--add', '--remove', '--replace', '-z', '--stdin'],
    paths,
  );
  const tree = (await git(['write-tree'])).trim();
  const commit = await git(['commit-tree', '-m', message, tree]);

  makeFolder(path.join(gitDir, 'objects', 'info'));
  writeFileSync(path.join(gitDir, 'objects', 'info', 'alternates'), `${objects.replaceAll(path.sep, '/')}\n`);
  writeFileSync(path.join(gitDir, 'HEAD'), `ref: refs/heads/${BRANCH}\n`);
  writeFileSync(path.join(gitDir, 'refs', 'heads', BRANCH), commit);
  copyFileSync(index, path.join(gitDir, 'index'));
  // By its index's time, Git knows which files may have been edited again within the second.
  const { atime, mtime } = statSync(index);
  utimesSync(path.join(gitDir, 'index'), atime, mtime);
}

/** Gives the folder a new repository with `paths` committed, where Git is installed. A task can do without one. */
export async function makeRepository(
  engine: Engine,
  folder: TaskFolder,
  paths: string[],
  message: string,
): Promise<void> {
  await removeRepository(folder);
  const program = findProgram(thisHost(engine.env), process.platform === 'win32' ? 'git.exe' : 'git');
  if (!program) return;
  try {
    await commitAll(program, engine.env, folder, paths, message);
  } catch (error) {
    engine.log(`A task folder got no repository: ${explain(error).what}`);
    removeSync(ownFile(folder, 'index'));
    await removeTree(gitDirOf(folder));
  }
}
