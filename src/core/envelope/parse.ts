import * as z from 'zod';
import { toDotPath } from 'zod/v4/core';
import { UNCOMPILED } from '../system/json';
import { FileEntry, Manifest, Removed } from './manifest';
import { checkPath } from './paths';
import { checkLimit, quoted, refusalOf, failCheck } from './refusal';

/** The fields that say which rules apply. Another value of the right type is a version we don't know, not an error. */
const VERSION_FIELDS = [
  ['protocol', 'waybill'],
  ['schemaVersion', 1],
  ['kind', 'files, hello or ack'],
] as const;

/** A long list of wrong items would otherwise fill the memory with issues. */
const FIRST_ISSUE_ONLY: z.core.ParseContextInternal<z.core.$ZodIssue> = { abortEarly: true };

/** A list of files this long repays compiling the schema. */
const COMPILE_FROM_BYTES = 100_000;

const JsonObject = z.custom<Record<string, unknown>>((json) => json instanceof Object && !Array.isArray(json));

/** The same fields, where an optional one that doesn't fit counts as absent. */
function forgiving<Shape extends Record<string, z.ZodType>>(shape: Shape): Shape {
  const fields = Object.entries(shape).map(([key, field]) => [
    key,
    field instanceof z.ZodOptional ? field.catch(undefined) : field,
  ]);
  return Object.fromEntries(fields) as Shape;
}

/**
 * A manifest that was admitted once. The version that admitted it ignored the fields that it didn't know, so those
 * may hold anything, and must neither make the transfer unreadable nor be acted on unchecked.
 */
export const StoredManifest: z.ZodType<Manifest> = z.preprocess(
  withoutNulls,
  z.object(
    forgiving({
      ...Manifest.shape,
      // The strict list is tried first, since it is read in half the time.
      files: z.union([z.array(FileEntry), z.array(z.object(forgiving(FileEntry.shape)))]),
      removed: z.array(Removed.refine(({ path }) => !refusalOf(() => checkPath(path)))).optional(),
    }),
  ),
);

/** `json` is the manifest as it was written, which is what a signature covers. */
export function parseManifest(
  bytes: Buffer,
  schema: z.ZodType<Manifest> = Manifest,
): { manifest: Manifest; json: object } {
  checkLimit('manifest', bytes.length);
  const json = JsonObject.safeParse(parseUntrustedJson(bytes)).data ?? invalidManifest('it is not a JSON object');
  checkVersion(json);
  if (Array.isArray(json.files)) checkLimit('files', json.files.length);
  const { data: manifest, error } = schema.safeParse(bytes.includes('null') ? withoutNulls(json) : json, {
    ...FIRST_ISSUE_ONLY,
    ...(bytes.length < COMPILE_FROM_BYTES && UNCOMPILED),
  });
  if (!manifest) failOnIssue(error.issues[0]);
  return { manifest, json };
}

export function invalidManifest(fault: string): never {
  failCheck('manifest-invalid', `The manifest is not valid: ${fault}. The program that made it needs fixing.`);
}

const hasNull = (json: unknown): boolean =>
  json === null || (typeof json === 'object' && Object.values(json).some(hasNull));

/** Most languages write a field that has no value as `null`. */
function withoutNulls(json: unknown): unknown {
  if (!hasNull(json)) return json;
  if (Array.isArray(json)) return json.map(withoutNulls);
  if (typeof json !== 'object' || json === null) return json;
  const stated = Object.entries(json).filter(([, value]) => value !== null);
  return Object.fromEntries(stated.map(([key, value]) => [key, withoutNulls(value)]));
}

function checkVersion(json: Record<string, unknown>): void {
  for (const [field, expected] of VERSION_FIELDS) {
    if (typeof json[field] !== typeof expected || Manifest.shape[field].safeParse(json[field]).success) continue;
    const actual = String(json[field]);
    const fix = field === 'protocol' ? `It must be exactly "${expected}".` : 'Update Waybill on both machines.';
    failCheck('unsupported-version', `This version of Waybill does not know the ${field} ${quoted(actual)}. ${fix}`, {
      expected,
      actual,
    });
  }
}

function failOnIssue(issue?: z.core.$ZodIssue): never {
  const field = toDotPath(issue?.path ?? []);
  if (issue?.code === 'too_big' && issue.path[0] === 'files') {
    failCheck('too-large', `The manifest's ${field} is past any limit. Ask the sender to send less.`);
  }
  invalidManifest(`${field} (${issue?.message ?? ''})`);
}

/** Parses JSON, unless parsing would exhaust memory or two parsers could read it differently. */
function parseUntrustedJson(bytes: Buffer): unknown {
  const { values, depth, keys } = measure(bytes);
  checkLimit('values', keys + values);
  checkLimit('depth', depth);
  const text = decode(bytes);
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch (error) {
    invalidManifest(`it stops being JSON ${placeOf(error as SyntaxError, text)}`);
  }
  if (countKeys(json) !== keys) invalidManifest('an object in it has the same key twice');
  return json;
}

function decode(bytes: Buffer): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    invalidManifest('it is not UTF-8 (in Windows PowerShell, save it with `Set-Content -Encoding utf8`)');
  }
}

/** V8 gives a position for most faults. For a stray character it quotes ten on each side, and for a cut text nothing. */
function placeOf({ message }: SyntaxError, text: string): string {
  const [, stated] = /JSON at position (\d+)/.exec(message) ?? [];
  const [, stray = '', cut, around] = /^Unexpected token '(.+?)', (\.{3})?"(.*)"/s.exec(message) ?? [];
  const quotedAt = around === undefined ? text.length : text.indexOf(around) + (cut ? 10 : around.indexOf(stray));
  const position = stated ? Number(stated) : quotedAt;
  const lineStart = text.slice(0, position).lastIndexOf('\n') + 1;
  const line = 1 + position - text.slice(0, position).replaceAll('\n', '').length;
  const near = text.slice(Math.max(lineStart, position - 20), position + 20);
  return `at line ${line}, column ${position - lineStart + 1}, near ${quoted(near)}`;
}

const [QUOTE, BACKSLASH, COMMA, COLON, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\,:[]{}');

function measure(bytes: Buffer) {
  let values = 1;
  let level = 0;
  let depth = 0;
  let keys = 0;
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) {
      for (at++; at < bytes.length && bytes[at] !== QUOTE; at++) if (bytes[at] === BACKSLASH) at++;
    } else if (byte === OPEN_LIST || byte === OPEN_OBJECT) {
      values++;
      depth = Math.max(depth, ++level);
    } else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) level--;
    else if (byte === COMMA) values++;
    else if (byte === COLON) keys++;
  }
  return { values, depth, keys };
}

function countKeys(json: unknown): number {
  if (typeof json !== 'object' || json === null) return 0;
  const children: unknown[] = Object.values(json);
  return children.reduce((sum: number, child) => sum + countKeys(child), Array.isArray(json) ? 0 : children.length);
}
