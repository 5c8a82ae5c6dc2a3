import * as z from 'zod';
import type { Engine } from '../engine';
import { choosePeer, Recipient } from '../peers/choose';
import { Selection, survey } from '../selection/survey';
import { withStaging } from '../store/store';
import type { Call } from '../system/call';
import { withByteFinder } from '../workcopy/byte-finder';
import { fileOnDisk, patchesOf, wanting, WhichPatches, withMoves } from '../workcopy/diff';
import { stageWithLf } from '../workcopy/endings';
import { Patch } from '../workcopy/patch';
import { changesIn, hasHistory, openOutgoing } from './changes';

export const ChangesRequest = Selection.omit({ paths: true, relativeTo: true }).extend({
  dir: z.string().min(1),
  to: Recipient,
  patches: WhichPatches,
});

const Paths = z.array(z.string());

export const Changes = z.object({
  base: z.string().nullable().describe('The transfer that they follow; null if the folder would go whole'),
  hasHistory: z.boolean(),
  isProject: z.boolean(),
  added: Paths,
  changed: Paths,
  removed: Paths,
  patches: z.array(Patch),
});
export type Changes = z.infer<typeof Changes>;

/** What sending a folder's changes would send, without packing them. */
export async function listChanges(
  engine: Engine,
  request: z.infer<typeof ChangesRequest>,
  call: Call,
): Promise<Changes> {
  const { dir, to, patches, ...options } = request;
  const selection = { ...options, paths: [dir] };
  const opened = openOutgoing(engine, choosePeer(engine.settings.read(), to), { ...selection, changes: 'auto' });
  const copy = opened?.outgoing.copy;
  const facts = { hasHistory: !!copy && hasHistory(copy), isProject: !!copy?.state.isProject };
  if (!opened?.start) return { base: null, ...facts, added: [], changed: [], removed: [], patches: [] };

  const { outgoing } = opened;
  const all = await opened.asVersion(await survey(engine, selection, call, opened.scopeFor(call)), call);
  const { contents, changes, version, start } = await changesIn(outgoing, all, opened.start, call.signal);
  outgoing.scan.save();
  return withStaging(engine.store(), async (staging) => {
    const { files } = await stageWithLf(outgoing, contents, staging, call.signal);
    const sources = new Map(files.map((file) => [outgoing.scan.inside(file.path), file.source]));
    const added = new Set(changes.added);
    const differing = Object.values(changes)
      .flatMap((paths) => paths.sort())
      .sort()
      .map((file) => ({
        path: file,
        before: { entry: added.has(file) ? undefined : start.files.get(file) },
        after: fileOnDisk(version.files.get(file), sources.get(file)),
      }));
    const isWanted = wanting(patches);
    const shown = withMoves(differing).filter((one) => isWanted(one.path));
    const search = { records: [], versions: outgoing.copy.state.heads, signal: call.signal };
    const texts =
      shown.length === 0
        ? []
        : await withByteFinder(outgoing.history, search, (finder) =>
            patchesOf(engine, shown, { finder, copy: outgoing.copy, isOwn: true, signal: call.signal }),
          );
    return { base: start.exchange.transferId, ...facts, ...changes, patches: texts };
  });
}
