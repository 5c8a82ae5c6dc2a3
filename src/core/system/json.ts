import { existsSync, readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import type * as z from 'zod';
import { hasCode } from './errors';
import { makeFolder, syncFolder } from './files';
import { withLock } from './lock';
import { replaceFile } from './replace';

/** zod compiles a schema when it is first used, which costs a short command more than it saves. */
export const UNCOMPILED = { jitless: true };

/** The first thing wrong with a value, as `peers.0.name "Hermes": must be…`. */
export function describeIssue({ issues: [issue] }: Pick<z.ZodError, 'issues'>): string {
  if (!issue) return 'Invalid input';
  // Of a value that fits no alternative, zod itself says only "Invalid input".
  if (issue.code === 'invalid_union' && issue.errors.length > 0) {
    const within = (issues: z.ZodError['issues']) =>
      issues.map((one) => ({ ...one, path: [...issue.path, ...one.path] }));
    return [...new Set(issue.errors.map((issues) => describeIssue({ issues: within(issues) })))].join('; or ');
  }
  const given = typeof issue.input === 'string' ? ` ${JSON.stringify(issue.input.slice(0, 80))}` : '';
  return issue.path.length ? `${issue.path.join('.')}${given}: ${issue.message}` : issue.message;
}

const UTF8 = new TextDecoder('utf-8', { fatal: true });

/** Throws a `SyntaxError` on bad JSON and a `TypeError` on bad UTF-8. A byte-order mark is fine. */
export function readJson(file: string): unknown {
  return JSON.parse(UTF8.decode(readFileSync(file)));
}

/** For a record that may be missing or damaged without stopping anything else. */
export function readJsonIfValid<T>(file: string, schema: z.ZodType<T>): T | undefined {
  try {
    return schema.safeParse(readJson(file), UNCOMPILED).data;
  } catch (error) {
    if (error instanceof SyntaxError || hasCode(error, 'ENOENT', 'ERR_ENCODING_INVALID_ENCODED_DATA')) return undefined;
    throw error;
  }
}

export const formatJson = (value: unknown) => `${JSON.stringify(value, null, 2)}\n`;

/** Replaces the file whole or not at all, readable by its owner alone. */
export function writeJson(file: string, value: unknown): void {
  replaceFile(file, formatJson(value), 0o600);
}

/** The valid lines of a JSON Lines text. */
export function parseLines<T>(text: string, schema: z.ZodType<T>): T[] {
  return text.split('\n').flatMap((line) => {
    try {
      return line ? [schema.parse(JSON.parse(line), UNCOMPILED)] : [];
    } catch {
      return [];
    }
  });
}

/** A JSON file that several processes read and change. */
export interface Document<T> {
  file: string;
  exists: () => boolean;
  /** Cheap: the file is parsed again only when it has changed. */
  read: () => T;
  /** `change` edits a copy, which is saved in one durable write. `initial` stands in for a missing file. */
  update: <R>(change: (draft: T) => R, initial?: T) => Promise<R>;
}

export function openDocument<T>(options: {
  file: string;
  lock: string;
  load: () => T;
  /** Throws if a changed draft must not be saved. */
  check?: (draft: T) => void;
  onChange: () => void;
}): Document<T> {
  const { file, lock, load, check, onChange } = options;
  let cached: { stamp: string; value: T } | undefined;
  return {
    file,
    exists: () => existsSync(file),
    read() {
      const stats = statSync(file, { throwIfNoEntry: false });
      const stamp = [stats?.ino, stats?.ctimeMs, stats?.size].join();
      if (cached?.stamp !== stamp) cached = { stamp, value: load() };
      return cached.value;
    },
    update: (change, initial) =>
      withLock(lock, () => {
        const isNew = !existsSync(file);
        const draft = isNew && initial ? initial : load();
        const before = JSON.stringify(draft);
        const result = change(draft);
        if (isNew || JSON.stringify(draft) !== before) {
          check?.(draft);
          makeFolder(path.dirname(file));
          writeJson(file, draft);
          syncFolder(path.dirname(file));
          cached = undefined;
          onChange();
        }
        return result;
      }),
  };
}
