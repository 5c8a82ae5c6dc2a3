import { createWriteStream, statSync } from 'node:fs';
import path from 'node:path';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import * as z from 'zod';
import type { Engine } from '../engine';
import { checkTotalSize } from '../envelope/admission';
import { totalSize } from '../envelope/manifest';
import { asSendError, reading } from '../envelope/pack';
import { checkLimit } from '../envelope/refusal';
import type { Call } from '../system/call';
import { misuse, refused } from '../system/errors';
import { openToRead } from '../system/files';
import { upTo } from '../system/limit';
import { formatBytes } from '../text/format';
import { printableLine } from '../text/printable';
import { WHY } from './decide';
import { guardFor } from './guard';
import { pastObstacles } from './obstacles';
import type { Item } from './roots';
import { describeStayed, isLitter, stayedInBrief } from './stayed';
import { type Scope, Selection, type Survey, surveyToRemember } from './survey';

/** What a person asks to have sent. */
export const Parcel = Selection.extend({
  note: z.string().optional(),
  changes: z
    .union([z.boolean(), z.literal('auto')])
    .optional()
    .describe('Send only what differs in one folder from what the peer has. `auto` sends anything else as usual'),
  stdinName: z.string().min(1).optional().describe('Also send standard input, as a file of this name'),
  automatic: z.boolean().optional().describe('Sent by a rule, so it must trigger none'),
});
export type Parcel = z.infer<typeof Parcel>;

/** What these paths pack to, or one refusal that names every obstacle. Each folder remembers what it kept back. */
export async function gatherPaths(
  engine: Engine,
  selection: Selection,
  call: Call,
  scope: Scope = {},
): Promise<Survey> {
  const { found, remember } = await surveyToRemember(engine, selection, call, scope);
  const contents = withoutObstacles(found, selection);
  await remember();
  return contents;
}

/** All of a parcel. Its standard input and pipes are spooled into `staging`, since a manifest must state every size. */
export async function gather(engine: Engine, parcel: Parcel, staging: string, call: Call, scope: Scope = {}) {
  const { found, remember } = await surveyToRemember(engine, parcel, call, scope);
  const contents = sendable(engine, found, parcel, call);
  for (const [index, { path: name, typed, open }] of (await streamsOf(parcel, contents.pipes, call)).entries()) {
    const spool = path.join(staging, `input-${index}`);
    const room = engine.settings.read().maxUnpackedBytes - totalSize(contents.files);
    const limited = (chunks: AsyncIterable<Buffer>) => upTo(room, chunks, () => pastRoom(room, name));
    await pipeline(open(), limited, createWriteStream(spool, { mode: 0o600 }), { signal: call.signal });
    const stats = statSync(spool);
    const guard = await guardFor(engine, parcel.includeSecrets, call);
    const error = guard.refusal(typed, guard.check({ typed, source: typed }, stats, { spool }));
    if (error) throw error;
    contents.files.push({ path: name.normalize('NFC'), source: spool, size: stats.size });
  }
  await remember();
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

export const withoutObstacles = (found: Survey, { skipUnsendable }: Selection): Survey =>
  pastObstacles({ ...found, skipUnsendable }, found.obstacles);

/** What a survey packs to. Throws what the send would be refused with. */
export function sendable(engine: Engine, found: Survey, parcel: Parcel, call: Call): Survey {
  const contents = withoutObstacles(found, parcel);
  const { files, folders, links, pipes, omitted } = contents;
  const hasAnything = files.length + links.length + pipes.length > 0 || parcel.stdinName || parcel.note?.trim();
  // An empty folder may be sent, but not one that is empty only because its files stayed.
  const isEmptied = omitted.some((one) => folders.length === 0 || !isLitter(one));
  if (!hasAnything && isEmptied) throw nothingLeft(contents, call);
  checkLimits(engine, contents, parcel);
  return contents;
}

export function checkLimits(engine: Engine, { files }: Survey, parcel: Parcel): void {
  try {
    checkTotalSize(files, engine.settings.read().maxUnpackedBytes);
    checkLimit('note', Buffer.byteLength(parcel.note ?? ''));
  } catch (error) {
    throw asSendError(error);
  }
}

/** The refusal of a send from which everything is left out. It names the options that would send it. */
export function nothingLeft({ omitted, remarks }: Survey, call: Call) {
  const stayed = describeStayed(omitted, remarks, call);
  const fixes = stayed.groups.flatMap(
    ({ why, howToSend }) => howToSend ?? (why === WHY.excluded ? 'Without `--exclude`, what it matches would go.' : []),
  );
  return misuse(
    'nothing-to-send',
    `There is nothing to send, since all of it is left out: ${stayedInBrief(stayed.groups)}.`,
    {
      fix: [...new Set(fixes)].join(' ') || undefined,
    },
  );
}
