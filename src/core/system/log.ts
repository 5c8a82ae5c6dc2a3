import { appendFileSync, renameSync, statSync } from 'node:fs';
import path from 'node:path';
import { printableLine } from '../text/printable';
import { makeFolder } from './files';

const ROTATE_AT_BYTES = 2 ** 20;

/** Appends to a file that many processes share, keeping one older file beside it. Failing to do so stops nothing. */
export function appendRotating(file: string, line: string): void {
  try {
    const size = statSync(file, { throwIfNoEntry: false })?.size;
    if (size === undefined) makeFolder(path.dirname(file));
    else if (size > ROTATE_AT_BYTES) renameSync(file, `${file}.1`);
    appendFileSync(file, `${line}\n`, { mode: 0o600 });
  } catch {
    // A full or read-only disk is reported by the work that it really stops.
  }
}

/** Takes IDs, names and error messages; never notes, file contents or secrets. */
export type Log = (message: string) => void;

export const logFile = (configDir: string) => path.join(configDir, 'logs', 'waybill.log');

export function openLog(configDir: string): Log {
  return (message) =>
    appendRotating(logFile(configDir), `${new Date().toISOString()} [${process.pid}] ${printableLine(message)}`);
}
