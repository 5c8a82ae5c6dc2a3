import { existsSync, statSync } from 'node:fs';
import type { SourceFile } from '../envelope/pack';
import { refused } from '../system/errors';
import { printableLine } from '../text/printable';
import { obstacleOf } from './obstacles';
import type { Survey } from './walk';

/**
 * While a SQLite database is open, its latest commits may be only in the write-ahead log beside it. Without that, the file
 * would arrive intact and out of date, so one that was named becomes an obstacle unless its log goes too.
 */
export function obstructOpenDatabases(found: Survey, isNamed: (file: SourceFile) => boolean): void {
  const hasLog = ({ source }: SourceFile) => existsSync(`${source}-wal`) && statSync(`${source}-wal`).size > 0;
  for (const file of found.files.filter((one) => isNamed(one) && hasLog(one))) {
    if (found.files.some(({ source }) => source === `${file.source}-wal`)) continue;
    const path = printableLine(file.source);
    const error = refused('database-open', `${path} is a database whose latest changes may be in ${path}-wal.`, {
      fix: 'Close the program that uses it, send a copy made with SQLite’s `.backup`, or name that file too.',
      params: { path },
    });
    found.files.splice(found.files.indexOf(file), 1);
    found.obstacles.push(obstacleOf(file.path, error));
  }
}
