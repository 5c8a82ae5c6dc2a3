import { fstatSync, openSync } from 'node:fs';
import { ReadStream } from 'node:tty';

/*
 * The packaged command is Electron run as Node. Windows gives such a program no console input: its standard input is
 * empty unless it was redirected, and the keyboard must be opened by name.
 */
const lacksConsoleInput = () => process.platform === 'win32' && 'electron' in process.versions;

function isRedirected(fd: number): boolean {
  try {
    return !fstatSync(fd).isCharacterDevice();
  } catch {
    return false; // It has no such handle at all.
  }
}

function openConsole(): ReadStream {
  // Turning the echo off needs the right to write.
  const input = new ReadStream(openSync(String.raw`\\.\CONIN$`, 'r+'));
  // Unlike standard input it would go on reading once its reader has closed, and the command would never end.
  return input.once('pause', () => process.nextTick(() => input.destroy()));
}

/** What the person types, for one reader, unless standard input is a file or a pipe, or there is no terminal. */
export function keyboard(): ReadStream | undefined {
  if (process.stdin.isTTY) return process.stdin;
  if (!lacksConsoleInput() || isRedirected(0)) return undefined;
  try {
    return openConsole();
  } catch {
    return undefined; // It was started with no console.
  }
}

/** The keyboard, if the person would also see a question on standard error. */
export const keyboardForQuestions = () =>
  process.stderr.isTTY || (lacksConsoleInput() && !isRedirected(2)) ? keyboard() : undefined;
