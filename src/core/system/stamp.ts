import type { Stats } from 'node:fs';

/* A stamp tells from a stat alone whether a file is still as it was. A missing file's stamp is empty. */

/** Changes when a file or folder is edited or replaced. Not with its ctime, which a cloud drive moves on a mere read. */
export const stampOf = (stats: Stats | undefined) => (stats ? `${stats.ino}:${stats.size}:${stats.mtimeMs}` : '');

/** For a cache, where a false alarm costs only time. No program can set a ctime back, as `cp -p` does an mtime. */
export const strictStampOf = (stats: Stats | undefined) => (stats ? `${stampOf(stats)}:${stats.ctimeMs}` : '');
