import { readFileSync } from 'node:fs';
import { reading } from '../envelope/pack';
import type { Selection, Survey } from '../selection/survey';
import { type Call, isByPerson } from '../system/call';
import { refused } from '../system/errors';
import { fullPath } from '../system/files';
import { printableLine } from '../text/printable';
import { MOST_MERGE_BYTES } from './byte-finder';
import { hasMarkers } from './merge-lines';
import type { Outgoing } from './outgoing';

/** Refuses to send the markers that an apply wrote, which the peer would take for the merge. A person may include them. */
export async function requireSettled(
  { copy, scan, top }: Outgoing,
  { files }: Survey,
  { paths: [typed = copy.dir], include = [] }: Selection,
  call: Call,
): Promise<void> {
  const marked = new Set(copy.state.marked);
  if (marked.size === 0) return;
  const { globsOf } = await import('../selection/globs');
  const folder = { path: top, typed: fullPath(typed) };
  const globs = globsOf(isByPerson(call) ? include : []).flatMap((glob) => glob.relativeTo(folder));
  const unsettled = files.flatMap(({ path, source, size }) => {
    const inside = scan.inside(path);
    // A file with markers has the lines of both sides.
    if (!marked.has(inside) || size > 2 * MOST_MERGE_BYTES || globs.some((glob) => glob.matches(inside, false)))
      return [];
    return hasMarkers(reading(source, () => readFileSync(source))) ? printableLine(inside) : [];
  });
  const [first] = unsettled;
  if (first === undefined) return;
  const params = { folder: printableLine(copy.dir), path: first };
  throw refused('unsettled-conflict', `${first} in ${params.folder} still has the conflict markers of an apply.`, {
    fix: 'Edit each conflict between its <<<<<<< and >>>>>>> markers. To send a file with them, name it in `--include`.',
    params,
    ...(unsettled.length > 1 && { details: unsettled }),
  });
}
