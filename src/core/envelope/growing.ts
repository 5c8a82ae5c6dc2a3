import { hash } from 'node:crypto';
import { closeSync, fstatSync, type Stats } from 'node:fs';
import { openToRead } from '../system/files';
import { decodeText } from '../text/decode';
import { readFully } from './zip/read';

/*
 * A file that changes while it is packed stops the send, unless it is a log: text that was only added to. That goes as
 * far as it had been written when it was chosen. The start of a database or an archive is of no use, so those still stop.
 */

/** Enough to tell an append from an edit, which would move these bytes. */
const END_BYTES = 1024;
/** A file that has been left alone for longer is not worth the read. */
const QUIET_MS = 24 * 3_600_000;

/** Where a text file ended when it was chosen. */
export interface FileEnd {
  ino: number;
  /** Of its last bytes. */
  sha256: string;
}

const bytesAt = (fd: number, start: number, end: number) => readFully(fd, Buffer.allocUnsafe(end - start), start);

const hashOfEnd = (fd: number, size: number) => hash('sha256', bytesAt(fd, Math.max(0, size - END_BYTES), size));

/** Notes the end of a file that may be a log in use. Call it right after taking `stats`. */
export function endOf(source: string, { ino, size, mtimeMs }: Stats): { end?: FileEnd } {
  if (size === 0 || Date.now() - mtimeMs > QUIET_MS) return {};
  const fd = openToRead(source);
  try {
    return { end: { ino, sha256: hashOfEnd(fd, size) } };
  } finally {
    closeSync(fd);
  }
}

/** Whether the open file is the chosen one with more text after its old end. */
export async function hasOnlyGrown({ size, end }: { size: number; end?: FileEnd }, fd: number): Promise<boolean> {
  const now = fstatSync(fd);
  if (!end || now.ino !== end.ino || now.size <= size || hashOfEnd(fd, size) !== end.sha256) return false;
  const start = bytesAt(fd, 0, Math.min(size, 8 * END_BYTES));
  return (await decodeText(start)) !== undefined;
}
