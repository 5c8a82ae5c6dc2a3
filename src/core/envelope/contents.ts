import type { Stats } from 'node:fs';
import { hasCode, misuse, refused } from '../system/errors';
import { plainLine } from '../text/plain';
import type { Omitted } from './manifest';
import { Refused } from './refusal';

export interface SourceFile {
  /** Its path in the manifest. */
  path: string;
  /** Where it is on disk, as an absolute path. */
  source: string;
  size: number;
  modifiedAt?: string;
  executable?: boolean;
  /** The {@link versionOf} the file that was chosen. Packing fails if it has another by then. */
  version?: string;
}

/** What goes into an envelope, and what was left out. */
export interface Contents {
  files: SourceFile[];
  folders: string[];
  omitted: Omitted[];
}

/** Changes when a file is edited or replaced. Not its ctime, which a cloud drive moves on a mere read. */
export const versionOf = ({ ino, size, mtimeMs }: Stats) => `${ino}:${size}:${mtimeMs}`;

/** Runs a read of something to be sent, and words the usual failures so that they name it. */
export function reading<T>(path: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    const params = { path: plainLine(path) };
    if (hasCode(error, 'ENOENT', 'ENOTDIR', 'ELOOP')) {
      const fix = path.includes('\ufffd') ? 'Its name is not UTF-8: rename it.' : 'Check the path.';
      throw misuse('file-missing', `Cannot find ${params.path}.`, { fix, params });
    }
    if (hasCode(error, 'EACCES', 'EPERM', 'EBUSY')) {
      const fix = 'Check its permissions, close any program that has locked it, or leave it out.';
      throw misuse('file-unreadable', `Cannot read ${params.path}.`, { fix, params });
    }
    throw error;
  }
}

/** Turns what a receiver would refuse into the sender's error, with the reason as its code. */
export function asSendError(error: unknown): unknown {
  if (!(error instanceof Refused)) return error;
  const { reason, detail, ...params } = error.refusal;
  return refused(reason, detail, { params });
}
