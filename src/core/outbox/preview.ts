import { lstatSync } from 'node:fs';
import * as z from 'zod';
import type { Engine } from '../engine';
import { Omitted, totalSize } from '../envelope/manifest';
import { choosePeer, Recipient } from '../peers/choose';
import { checkLimits, Parcel, sendable, withoutObstacles } from '../selection/gather';
import { describeStayed, Stayed } from '../selection/stayed';
import type { Survey } from '../selection/survey';
import type { Call } from '../system/call';
import { Problem, problemOf } from '../system/errors';
import { entriesUnder, unlessMissing } from '../system/files';
import { pacer } from '../system/pace';
import { previewParcel, VersionReport } from './changes';

export const PreviewRequest = Parcel.extend({
  to: Recipient,
  list: z.boolean().optional().describe('Also give `listing`. That reads the sizes in every folder that stays'),
});

const Sized = z.object({ path: z.string(), size: z.number() });

export const Preview = z.object({
  fileCount: z.number(),
  linkCount: z.number().optional().describe('The links that would go as links, if any'),
  totalBytes: z.number(),
  removed: z
    .array(z.string())
    .optional()
    .describe('There if it would go as changes: the paths inside the folder that they remove'),
  ...VersionReport.shape,
  omitted: z.array(Omitted).describe('What is left out without stopping the send'),
  stayed: Stayed,
  secrets: z.array(z.object({ path: z.string(), kind: z.string() })).describe('Listed whether or not they would go'),
  obstacles: z
    .array(z.object({ path: z.string(), why: z.string().optional(), problem: Problem }))
    .describe('What stops the send. `skipUnsendable` leaves out those that have a `why`'),
  listing: z
    .object({
      goes: z.array(Sized),
      stays: z.array(Sized.extend({ why: z.string(), fileCount: z.number().optional().describe('For a folder') })),
    })
    .optional(),
  problem: Problem.optional().describe('What `send` would refuse with now'),
});
export type Preview = z.infer<typeof Preview>;

/** What sending a parcel would do, without packing it or changing anything. */
export async function preview(engine: Engine, request: z.infer<typeof PreviewRequest>, call: Call): Promise<Preview> {
  const { to, list, ...parcel } = request;
  let result: Preview = {
    fileCount: 0,
    totalBytes: 0,
    omitted: [],
    stayed: describeStayed([]),
    secrets: [],
    obstacles: [],
  };
  try {
    const settings = engine.settings.read();
    const peer = to === undefined && settings.peers.length === 0 ? undefined : choosePeer(settings, to);
    const { found, removed, news } = await previewParcel(engine, peer, parcel, call);
    const { files, omitted, secrets, remarks } = found;
    result = {
      fileCount: files.length,
      linkCount: found.links.length || undefined,
      totalBytes: totalSize(files),
      removed,
      ...news,
      omitted,
      stayed: describeStayed(omitted, remarks, call),
      secrets,
      obstacles: found.obstacles.map(({ error, ...obstacle }) => ({ ...obstacle, problem: problemOf(error) })),
      listing: list ? await listingOf(found, call) : undefined,
    };
    // Changes may be none, or only removals.
    if (removed) checkLimits(engine, withoutObstacles(found, parcel), parcel);
    else sendable(engine, found, parcel, call);
  } catch (error) {
    call.signal?.throwIfAborted();
    result.problem = problemOf(error);
  }
  return result;
}

async function listingOf({ files, links, omitted, omittedSources, remarks }: Survey, { signal }: Call) {
  const pause = pacer(signal);
  const folders = new Set(remarks.folders);
  const sizeOf = (file: string) => unlessMissing(() => lstatSync(file).size) ?? 0;
  const stays: NonNullable<Preview['listing']>['stays'] = [];
  for (const { path, why } of omitted) {
    const source = omittedSources.get(path) ?? '';
    if (!folders.has(path)) {
      stays.push({ path, why, size: sizeOf(source) });
      continue;
    }
    const folder = { path, why, size: 0, fileCount: 0 };
    for (const { file, isFile } of entriesUnder(source)) {
      await pause();
      if (!isFile) continue;
      folder.size += sizeOf(file);
      folder.fileCount++;
    }
    stays.push(folder);
  }
  const goes = [...files.map(({ path, size }) => ({ path, size })), ...links.map(({ path }) => ({ path, size: 0 }))];
  return { goes, stays };
}
