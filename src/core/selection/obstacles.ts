import { existsSync, statSync } from 'node:fs';
import { asSendError, type Contents, fileChanged, type SourceFile } from '../envelope/pack';
import { explain, hasCode, refused, WaybillError } from '../system/errors';
import { stampOf } from '../system/stamp';
import { printableLine } from '../text/printable';

/** Something that stops a send. With a `why` it can be skipped, and is then listed under that reason. */
export interface Obstacle {
  path: string;
  why?: string;
  error: WaybillError;
}

/** The reason that `omitted` gives for a skipped obstacle, by its error's code. */
const WHY_OBSTRUCTED: Partial<Record<string, string>> = {
  'duplicate-name': 'name clashes with another',
  'unsafe-path': 'name is not allowed',
  'too-large': 'name is too long',
  'name-not-utf8': 'name is not UTF-8',
  'file-unreadable': 'unreadable',
  'file-changed': 'changed while being packed',
  'file-missing': 'changed while being packed',
  'database-open': 'database in use',
  'not-a-file': 'special file',
};

export function obstacleOf(path: string, thrown: unknown): Obstacle {
  const error = explain(asSendError(thrown));
  return { path: printableLine(path), why: WHY_OBSTRUCTED[error.code], error };
}

export const omittedWith = ({ omitted }: Contents, obstacles: Obstacle[]) => [
  ...omitted,
  ...obstacles.map(({ path, why = '' }) => ({ path, why })),
];

/** Lists the obstacles as omitted if they may be skipped, and otherwise refuses. */
export function pastObstacles<C extends Contents>(contents: C, obstacles: Obstacle[]): C {
  const blocking = contents.skipUnsendable ? obstacles.filter(({ why }) => !why) : obstacles;
  const [first] = blocking;
  if (!first) return { ...contents, omitted: omittedWith(contents, obstacles) };

  const maySkip = blocking.every(({ why }) => why) && contents.files.length > 0;
  const skip = maySkip && '`--skip-unsendable` sends the rest.';
  const { kind, code, what, advice } = first.error;
  if (blocking.length === 1) {
    throw new WaybillError(kind, code, what, {
      ...advice,
      fix: [advice.fix, skip].filter(Boolean).join(' ') || undefined,
    });
  }
  const isOneKind = blocking.every(({ error }) => error.code === code);
  const count = String(blocking.length);
  const summary = `${count} files or folders cannot be sent, so nothing was.`;
  const more = {
    fix: [isOneKind && advice.fix ? advice.fix : 'Fix them or leave them out.', skip].filter(Boolean).join(' '),
    params: { ...advice.params, count },
    // A refusal of the envelope's ends with its own advice, which would be repeated on every line.
    details: blocking.map(({ error }) =>
      error.what.replace(/ Rename (it|one) or leave it out, then send again\.$/, ''),
    ),
  };
  throw isOneKind ? new WaybillError(kind, code, summary, more) : refused('unsendable', summary, more);
}

/** After packing has failed on one file: the contents without all that have changed, or a refusal that names them. */
export function withoutChanged(contents: Contents, thrown: unknown): Contents {
  if (!hasCode(thrown, 'file-changed', 'file-missing', 'file-unreadable')) throw thrown;
  const culprit = explain(thrown).advice.params?.path;
  const obstacles = new Map<SourceFile, Obstacle>();
  for (const file of contents.files) {
    if (printableLine(file.source) === culprit) obstacles.set(file, obstacleOf(file.path, thrown));
    else if (hasChanged(file)) obstacles.set(file, obstacleOf(file.path, fileChanged(file)));
  }
  const files = contents.files.filter((file) => !obstacles.has(file));
  if (obstacles.size === 0) throw thrown;
  return pastObstacles({ ...contents, files, skipUnsendable: contents.skipUnsendable && files.length > 0 }, [
    ...obstacles.values(),
  ]);
}

/** A log that has grown may still go, which only packing it can tell. */
function hasChanged({ source, stamp, size, end }: SourceFile): boolean {
  if (stamp === undefined) return false;
  if (!existsSync(source)) return true;
  const now = statSync(source);
  return stampOf(now) !== stamp && !(end?.ino === now.ino && now.size > size);
}
