import { createWriteStream, existsSync, statSync } from 'node:fs';
import path from 'node:path';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import * as z from 'zod';
import type { Engine } from '../engine';
import { checkTotalSize } from '../envelope/admission';
import { Omitted, totalSize } from '../envelope/manifest';
import { asSendError, type Contents, fileChanged, reading, type SourceFile, versionOf } from '../envelope/pack';
import { checkLimit } from '../envelope/refusal';
import { type Call, isByPerson } from '../system/call';
import { explain, hasCode, misuse, Problem, problemOf, refused, WaybillError } from '../system/errors';
import { fullPath, openToRead } from '../system/files';
import { upTo } from '../system/limit';
import { formatBytes } from '../text/format';
import { printableLine } from '../text/printable';
import { guardFor } from './guard';
import type { Item } from './roots';
import { type Obstacle, obstacleOf, type Survey, walk, type WalkOptions } from './walk';

/** Which files of the given paths go, and under what names. */
export const Selection = z.strictObject({
  paths: z.array(z.string().min(1)).default([]).describe('Files and folders'),
  exclude: z.array(z.string().min(1)).default([]).describe('Globs to leave out of folders'),
  gitignore: z.boolean().default(false).describe('Leave out what Git ignores'),
  includeSecrets: z
    .boolean()
    .optional()
    .describe('Send keys, logins and .env files too. Only a person may decide this'),
  skipUnsendable: z.boolean().optional().describe('Send the rest, and list what cannot be sent in `omitted`'),
  followLinks: z.boolean().optional().describe('Send what the links inside folders point at'),
  relativeTo: z.string().min(1).optional().describe('Name each path from this folder, not by its base name'),
});
export type Selection = z.infer<typeof Selection> & Pick<WalkOptions, 'tracked' | 'isKnown'>;

/** What a person asks to have sent. */
export const Parcel = Selection.extend({
  note: z.string().optional(),
  changes: z.boolean().optional().describe('Send only what differs in one folder since the peer last had it'),
  stdinName: z.string().min(1).optional().describe('Also send standard input, as a file of this name'),
  automatic: z.boolean().optional().describe('Sent by a rule, so it must trigger none'),
});
export type Parcel = z.infer<typeof Parcel>;

const guardOf = (engine: Engine, { includeSecrets }: Selection, call: Call) =>
  guardFor(engine, { includeSecrets, byAgent: !isByPerson(call) });

/** What these paths hold. It lists obstacles, and refuses nothing over them. */
export function survey(engine: Engine, selection: Selection, call: Call): Promise<Survey> {
  const guard = selection.paths.length > 0 ? guardOf(engine, selection, call) : undefined;
  return walk(selection.paths, { ...selection, guard, env: engine.env, pipes: call.pipes, signal: call.signal });
}

/** What these paths pack to, or one refusal that names every obstacle. */
export async function gatherPaths(engine: Engine, selection: Selection, call: Call): Promise<Survey> {
  const found = { ...(await survey(engine, selection, call)), skipUnsendable: selection.skipUnsendable };
  return pastObstacles(found, found.obstacles);
}

/** All of a parcel. Its standard input and pipes are spooled into `staging`, since a manifest must state every size. */
export async function gather(engine: Engine, parcel: Parcel, staging: string, call: Call): Promise<Contents> {
  const contents = await gatherPaths(engine, parcel, call);
  checkSendable(engine, contents, parcel);
  for (const [index, { path: name, typed, open }] of (await streamsOf(parcel, contents.pipes, call)).entries()) {
    const source = path.join(staging, `input-${index}`);
    const room = engine.settings.read().maxUnpackedBytes - totalSize(contents.files);
    const limited = (chunks: AsyncIterable<Buffer>) => upTo(room, chunks, () => pastRoom(room, name));
    await pipeline(open(), limited, createWriteStream(source, { mode: 0o600 }), { signal: call.signal });
    const stats = statSync(source);
    const { error } = guardOf(engine, parcel, call).check({ typed, source: typed }, stats, source);
    if (error) throw error;
    contents.files.push({ path: name.normalize('NFC'), source, size: stats.size });
  }
  return contents;
}

/** `stdinName` names standard input, or else the one pipe that stands in for it. */
async function streamsOf({ stdinName }: Parcel, pipes: Item[], { stdin }: Call) {
  if (stdinName && !stdin && pipes.length !== 1) {
    throw misuse('bad-input', 'Only the command line can send standard input.');
  }
  const streams = stdinName && stdin ? [{ path: stdinName, typed: stdinName, open: (): Readable => stdin }] : [];
  for (const { path: name, typed } of pipes) {
    // A file stream would wait on a thread that Ctrl-C can't stop.
    const { Socket } = await import('node:net');
    const open = () => new Socket({ fd: reading(typed, () => openToRead(typed)), writable: false });
    const own = /^\/(dev|proc\/[^/]+)\/fd\//.test(typed) ? `pipe-${path.basename(typed)}.txt` : name;
    streams.push({ path: stdin ? own : (stdinName ?? own), typed, open });
  }
  return streams;
}

function pastRoom(room: number, name: string) {
  const params = { path: printableLine(name), expected: `at most ${room}` };
  return refused('too-large', `${params.path} went past the ${formatBytes(room)} that the size limit leaves.`, {
    fix: 'Send less at once, or raise the limit with `waybill config maxUnpackedBytes SIZE`.',
    params,
  });
}

function checkSendable(engine: Engine, { files, folders, pipes, omitted }: Survey, parcel: Parcel): void {
  // A folder of nothing but secrets would arrive empty.
  const first = omitted.find(({ why }) => why === 'secret' || folders.length === 0);
  if (first && files.length + pipes.length === 0 && !parcel.stdinName && !parcel.note?.trim()) {
    throw misuse('nothing-to-send', `There is nothing to send: all of it is left out (${first.path}: ${first.why}).`);
  }
  try {
    checkTotalSize(files, engine.settings.read().maxUnpackedBytes);
    checkLimit('note', Buffer.byteLength(parcel.note ?? ''));
  } catch (error) {
    throw asSendError(error);
  }
}

/** Lists the obstacles as omitted if they may be skipped, and otherwise refuses. */
function pastObstacles<C extends Contents>(contents: C, obstacles: Obstacle[]): C {
  const blocking = contents.skipUnsendable ? obstacles.filter(({ why }) => !why) : obstacles;
  const [first] = blocking;
  if (!first)
    return { ...contents, omitted: [...contents.omitted, ...obstacles.map(({ path, why = '' }) => ({ path, why }))] };

  const maySkip = blocking.every(({ why }) => why) && contents.files.length > 0;
  const skip = maySkip && '`--skip-unsendable` sends the rest.';
  const { kind, code, what, advice } = first.error;
  if (blocking.length === 1) {
    throw new WaybillError(kind, code, what, {
      ...advice,
      fix: [advice.fix, skip].filter(Boolean).join(' ') || undefined,
    });
  }
  const isOneKind = blocking.every(({ error }) => error.code === code);
  const count = String(blocking.length);
  const summary = `${count} files or folders cannot be sent, so nothing was.`;
  const more = {
    fix: [isOneKind && advice.fix ? advice.fix : 'Fix them or leave them out.', skip].filter(Boolean).join(' '),
    params: { ...advice.params, count },
    // A refusal of the envelope's ends with its own advice, which would be repeated on every line.
    details: blocking.map(({ error }) =>
      error.what.replace(/ Rename (it|one) or leave it out, then send again\.$/, ''),
    ),
  };
  throw isOneKind ? new WaybillError(kind, code, summary, more) : refused('unsendable', summary, more);
}

/** After packing has failed on one file: the contents without all that have changed, or a refusal that names them. */
export function withoutChanged(contents: Contents, thrown: unknown): Contents {
  if (!hasCode(thrown, 'file-changed', 'file-missing', 'file-unreadable')) throw thrown;
  const culprit = explain(thrown).advice.params?.path;
  const obstacles = new Map<SourceFile, Obstacle>();
  for (const file of contents.files) {
    if (printableLine(file.source) === culprit) obstacles.set(file, obstacleOf(file.path, thrown));
    else if (hasChanged(file)) obstacles.set(file, obstacleOf(file.path, fileChanged(file)));
  }
  const files = contents.files.filter((file) => !obstacles.has(file));
  if (obstacles.size === 0) throw thrown;
  return pastObstacles({ ...contents, files, skipUnsendable: contents.skipUnsendable && files.length > 0 }, [
    ...obstacles.values(),
  ]);
}

function hasChanged({ source, version }: SourceFile): boolean {
  return version !== undefined && (!existsSync(source) || versionOf(statSync(source)) !== version);
}

export const Preview = z.object({
  fileCount: z.number(),
  totalBytes: z.number(),
  omitted: z.array(Omitted).describe('What is left out without stopping the send'),
  secrets: z.array(z.object({ path: z.string(), kind: z.string() })).describe('Listed whether or not they would go'),
  obstacles: z
    .array(z.object({ path: z.string(), why: z.string().optional(), problem: Problem }))
    .describe('What stops the send. `skipUnsendable` leaves out those that have a `why`'),
  ignoredCount: z.number().describe('How many fewer files `gitignore` would send'),
  problem: Problem.optional().describe('What `send` would refuse with now'),
});
export type Preview = z.infer<typeof Preview>;

/** What sending a parcel would do, without packing it. */
export async function preview(engine: Engine, parcel: Parcel, call: Call): Promise<Preview> {
  const result: Preview = { fileCount: 0, totalBytes: 0, omitted: [], secrets: [], obstacles: [], ignoredCount: 0 };
  try {
    const found = await survey(engine, parcel, call);
    const { files, omitted, secrets } = found;
    const obstacles = found.obstacles.map(({ error, ...obstacle }) => ({ ...obstacle, problem: problemOf(error) }));
    Object.assign(result, { fileCount: files.length, totalBytes: totalSize(files), omitted, secrets, obstacles });
    if (!parcel.gitignore && parcel.paths.some(usesGit)) {
      const kept = await survey(engine, { ...parcel, gitignore: true }, call);
      result.ignoredCount = Math.max(0, files.length - kept.files.length);
    }
    checkSendable(engine, pastObstacles({ ...found, skipUnsendable: parcel.skipUnsendable }, found.obstacles), parcel);
  } catch (error) {
    call.signal?.throwIfAborted();
    result.problem = problemOf(error);
  }
  return result;
}

const usesGit = (folder: string) =>
  ['.git', '.gitignore'].some((name) => existsSync(path.join(fullPath(folder), name)));
