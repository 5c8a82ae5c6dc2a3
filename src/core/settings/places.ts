import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import envPaths from 'env-paths';
import { entriesUnder, fullPath, makeFolder, removeSync, sleepSync } from '../system/files';
import { tryLock } from '../system/lock';
import { replaceFile } from '../system/replace';
import type { Settings } from './schema';

/**
 * On Windows this is outside AppData. What a Store app's child processes write there is private to that app, so Codex
 * desktop and a terminal would each see settings and a key of their own.
 */
export function configDirOf(env: NodeJS.ProcessEnv): string {
  if (env.WAYBILL_HOME) return fullPath(env.WAYBILL_HOME);
  const usual = envPaths('waybill', { suffix: '' }).config;
  if (process.platform !== 'win32') return usual;
  const dir = path.join(homedir(), '.config', 'waybill');
  moveConfig(usual, dir);
  return dir;
}

/**
 * Takes over the settings and secrets that 0.1 kept in AppData. They are copied, since a folder can't be renamed out of
 * a Store app's view or while a file in it is open. The settings go last, so a move that is cut off starts again.
 */
export function moveConfig(from: string, to: string): void {
  const settingsIn = (dir: string) => path.join(dir, 'settings.json');
  while (existsSync(settingsIn(from)) && !existsSync(settingsIn(to))) {
    const release = tryLock(path.join(runDirOf(to), 'locks', 'move'));
    if (!release) {
      sleepSync(20);
      continue;
    }
    try {
      if (existsSync(settingsIn(to))) return;
      const secrets = [...entriesUnder(secretsDirOf(from))].filter(({ isFolder }) => !isFolder);
      const files = [...secrets.map(({ file }) => file), settingsIn(from)];
      for (const file of files) {
        const copy = path.join(to, path.relative(from, file));
        makeFolder(path.dirname(copy));
        replaceFile(copy, readFileSync(file), 0o600);
      }
      files.reverse().forEach(removeSync);
    } finally {
      release();
    }
  }
}

export function storeDirOf(env: NodeJS.ProcessEnv, settings: Settings): string {
  return fullPath(settings.store ?? (env.WAYBILL_HOME || path.join(homedir(), 'Waybill')));
}

/** The key, the pins, open hellos and tokens. Nothing in here is ever packed. */
export const secretsDirOf = (configDir: string) => path.join(configDir, 'secrets');

export const keyFileOf = (configDir: string) => path.join(secretsDirOf(configDir), 'key.pem');

/** What running processes share, and nothing that outlives them. */
export const runDirOf = (configDir: string) => path.join(configDir, 'run');
