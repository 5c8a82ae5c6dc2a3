import { hash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { Engine } from '../engine';
import { fileHashOf } from '../envelope/file-list';
import { reading, type SourceFile } from '../envelope/pack';
import { askGit, repositoryOf } from '../selection/git';
import type { Survey } from '../selection/survey';
import type { Call } from '../system/call';
import { pacer } from '../system/pace';
import { MOST_MERGE_BYTES, withByteFinder } from './byte-finder';
import { type Copy, isTaskFolder } from './copy';
import type { Outgoing } from './outgoing';

/*
 * With `core.autocrlf`, Git checks out with CRLF what it stores with LF. Those endings are the clone's and nobody's
 * edit, so they neither go to a peer that has LF nor give way to its endings. Any other change of endings is an edit.
 */

const EOL_ROW = /^i\/(lf)? +w\/(?:crlf|mixed) +attr\/([^\t]*)\t(.*)$/s;

/** The files that have CRLF only because Git converts them in this clone, each with whether Git tracks it. */
export function convertedByGit({ env }: Pick<Engine, 'env'>, copy: Copy, call: Call): Map<string, boolean> {
  const converted = new Map<string, boolean>();
  if (isTaskFolder(copy, call) || repositoryOf(copy.dir) === undefined) return converted;
  const config = askGit(copy.dir, env, ['config', '--get-regexp', '^core\\.(autocrlf|eol)$'])?.toLowerCase() ?? '';
  // The last value counts, and a key with none is true.
  const settings = new Map([...config.matchAll(/^core\.(\w+) ?(.*)$/gm)].map(([, key, value]) => [key, value]));
  const autocrlf = settings.get('autocrlf') ?? 'false';
  const convertsAllText = /^(true|yes|on|1|)$/.test(autocrlf);
  const eol = settings.get('eol') ?? 'native';
  const prefersCrlf = eol === 'crlf' || (eol === 'native' && process.platform === 'win32');
  if (!convertsAllText && (autocrlf === 'input' || !prefersCrlf)) return converted;

  const rows = askGit(copy.dir, env, ['ls-files', '-z', '--eol', '--cached', '--others', '--exclude-standard']);
  for (const row of rows?.normalize().split('\0') ?? []) {
    const [, stored, attributes = '', file] = EOL_ROW.exec(row) ?? [];
    // An `eol` attribute holds in every clone, so it is no difference between two.
    const isConverted = /^text(=auto)? *$/.test(attributes) || (attributes.trim() === '' && convertsAllText);
    if (file !== undefined && isConverted) converted.set(file, stored !== undefined);
  }
  return converted;
}

function readWithLf(source: string): Buffer {
  const text = reading(source, () => readFileSync(source, 'latin1'));
  return Buffer.from(text.replaceAll('\r\n', '\n'), 'latin1');
}

/** Has the files that Git converted count, and go, with LF where the folder's history has them so. */
export async function withoutGitsEndings(engine: Engine, outgoing: Outgoing, found: Survey, call: Call) {
  const { copy, heads, history, scan } = outgoing;
  const converted = heads.length > 0 ? convertedByGit(engine, copy, call) : undefined;
  if (!converted?.size) return found;

  const inHeads = new Set(heads.flatMap((head) => [...head.values()].flatMap((entry) => fileHashOf(entry) ?? [])));
  const withLf = new Map<SourceFile, { sha256: string; size: number }>();
  const edited = new Map<SourceFile, string[]>();
  const pause = pacer(call.signal);
  for (const file of found.files) {
    const inside = scan.inside(file.path);
    if (!converted.has(inside) || file.size > MOST_MERGE_BYTES) continue;
    const earlier = heads.flatMap((head) => fileHashOf(head.get(inside)) ?? []);
    if (earlier.includes(await scan.hashOfFile(file, call.signal))) continue;
    const bytes = readWithLf(file.source);
    const sha256 = hash('sha256', bytes);
    withLf.set(file, { sha256, size: bytes.length });
    if (earlier.length > 0 ? !earlier.includes(sha256) : !inHeads.has(sha256)) edited.set(file, earlier);
    await pause();
  }

  const search = { records: [], versions: copy.state.heads, signal: call.signal };
  await withByteFinder(history, search, async (finder) => {
    const read = await finder.load(new Set([...edited.values()].flat()));
    const unknown: SourceFile[] = [];
    for (const [file, earlier] of edited) {
      const hadCrlf = earlier.flatMap((sha256) => read(sha256)?.includes('\r\n') ?? []);
      if (hadCrlf.length === 0) unknown.push(file);
      else if (hadCrlf.includes(true)) withLf.delete(file);
    }
    // A new file that Git stores with LF follows the rest of the folder.
    const othersHaveLf = withLf.size > unknown.length;
    for (const file of unknown) if (!othersHaveLf || !converted.get(scan.inside(file.path))) withLf.delete(file);
  });

  const files = found.files.map((file) => {
    const form = withLf.get(file);
    if (form) scan.takeWithLf(scan.inside(file.path), form.sha256);
    return form ? { ...file, size: form.size } : file;
  });
  return { ...found, files };
}

/** Points each file that goes with LF at such a copy of it in `staging`. */
export async function stageWithLf({ scan }: Outgoing, found: Survey, staging: string, signal?: AbortSignal) {
  const files = [...found.files];
  const pause = pacer(signal);
  for (const [at, file] of files.entries()) {
    if (!scan.goesWithLf(scan.inside(file.path))) continue;
    const source = path.join(staging, `with-lf-${at}`);
    const bytes = readWithLf(file.source);
    writeFileSync(source, bytes, { mode: 0o600 });
    files[at] = { ...file, source, size: bytes.length, stamp: undefined, end: undefined };
    await pause();
  }
  return { ...found, files };
}
