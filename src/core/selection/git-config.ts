import { readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { unlessMissing } from '../system/files';
import { askGit } from './git';

/** Settings whose value is a path that Git reads or runs from. */
const PATH_SETTING = /^(core\.(hookspath|attributesfile|excludesfile)|init\.templatedir|include(if\..+)?\.path)$/;
/** Settings whose value is a command, any word of which may be a script in the project. */
const COMMAND_SETTING =
  /^(core\.(fsmonitor|sshcommand|pager|editor|askpass)|alias\..+|diff\.external|.+\.(clean|smudge|process|textconv|command|driver|helper|program|cmd))$/;

/**
 * The files and folders that Git's settings point at, for a folder in the repository at `top` or in none. Undefined if
 * the repository's settings may point somewhere and Git can't say where.
 */
export function pathsInGitConfig(
  folder: string,
  top: string | undefined,
  env: NodeJS.ProcessEnv,
): string[] | undefined {
  // Git lists the user's settings alone, and no error, for a repository that it refuses to open.
  const isOpened = top === undefined || askGit(top, env, ['rev-parse', '--git-dir']) !== undefined;
  if (!isOpened && mayPointSomewhere(top)) return undefined;
  const start = top ?? folder;
  const fields = askGit(start, env, ['config', '-z', '--list', '--show-origin', '--includes'])?.split('\0') ?? [];
  const resolve = (from: string, value: string) =>
    path.resolve(
      from,
      value.replace(/^~(?=\/)/, () => env.HOME ?? homedir()),
    );

  const paths: string[] = [];
  for (let at = 0; at + 1 < fields.length; at += 2) {
    const origin = resolve(start, fields[at]?.replace(/^file:/, '') ?? '');
    const [key = '', value = ''] = fields[at + 1]?.split('\n') ?? [];
    if (PATH_SETTING.test(key) && value) {
      paths.push(resolve(key.startsWith('include') ? path.dirname(origin) : start, value));
    } else if (COMMAND_SETTING.test(key)) {
      const words = value.split(/[\s"'!;&|()]+/).filter((word) => /\w[./]\w|^\.\/\w/.test(word));
      paths.push(...words.map((word) => resolve(start, word)));
    }
  }
  return paths;
}

function mayPointSomewhere(top: string): boolean {
  const git = path.join(top, '.git');
  if (!statSync(git).isDirectory()) return true;
  const settings = unlessMissing(() => readFileSync(path.join(git, 'config'), 'latin1')) ?? '';
  return /hookspath|fsmonitor|\[\s*(include|filter|diff|merge)/i.test(settings);
}
