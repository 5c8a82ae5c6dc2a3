import { lstatSync, readlinkSync } from 'node:fs';
import path from 'node:path';
import { unlessMissing } from '../system/files';
import { MOST_LINKS } from '../system/links';
import { isGitName } from './decide';

/**
 * A link's target with forward slashes, if it would lead to the same place in a copy of the folder: every link on the
 * way is relative, and none steps outside the folder, even to come back in, or into `.git`.
 */
export function innerTarget(root: string, link: string): string | undefined {
  const partsOf = (file: string) => file.split(path.sep);
  const at = partsOf(path.relative(root, link));
  const ahead = at.splice(-1);
  let first: string | undefined;
  for (let name = ahead.shift(), hops = 0; name !== undefined; name = ahead.shift()) {
    if (name === '' || name === '.') continue;
    if (name === '..') {
      if (at.pop() === undefined) return undefined;
      continue;
    }
    if (isGitName(name)) return undefined;
    const file = path.join(root, ...at, name);
    if (!unlessMissing(() => lstatSync(file))?.isSymbolicLink()) {
      at.push(name);
      continue;
    }
    const target = readlinkSync(file);
    if (path.isAbsolute(target) || ++hops > MOST_LINKS) return undefined;
    first ??= partsOf(target).join('/').normalize();
    ahead.unshift(...partsOf(target));
  }
  return first;
}
