import { statSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import type { Engine } from '../engine';
import { type Entry, entryAt, fileEntry, fileHashOf, isSilent, linkEntry } from '../envelope/file-list';
import { secretFinder } from '../selection/secrets';
import { findReceivedOrSent } from '../store/find';
import type { Call } from '../system/call';
import { unlessMissing } from '../system/files';
import { pacer } from '../system/pace';
import { ancestorFrom } from './ancestor';
import { checkHow, HowToMerge, InFolder } from './apply';
import { type ByteFinder, withByteFinder } from './byte-finder';
import { compare, type Comparison, madeFrom, pastOf } from './compare';
import { type Copy, openCopy } from './copy';
import { copiesSharing, folderFor } from './destination-of';
import { type Incoming, openIncoming, withProgress } from './incoming';
import { readBefore, readEdits, replacedDir, stepsOf } from './journal';
import { changesBetween } from './next-version';
import { Outcome, outcomeOf } from './outcome';
import { barePatch, MOST_DIFF_BYTES, Patch, patchOf, regionsAsText, type DiffSide } from './patch';
import { fingerprintOf, settle } from './settle';
import { isExecutable, Tree } from './tree';
import { savedAt } from './write';

export const WhichPatches = z
  .union([z.boolean(), z.array(z.string())])
  .default(false)
  .describe('For every file, or for these');

export const DiffRequest = InFolder.extend({
  patches: WhichPatches,
  asApplied: z.boolean().default(false).describe('What the last apply there did, in place of what another would do'),
  alone: z
    .boolean()
    .optional()
    .describe('Its changes against where it started, with no folder: as for a sent one, or one with no working copy'),
  ...HowToMerge.shape,
});

export const Diff = Outcome.extend({
  dir: z.string().nullable(),
  alreadyApplied: z.boolean().optional(),
  patches: z.array(Patch),
});
export type Diff = z.infer<typeof Diff>;

/** A change to show. Each side is looked up by its hash, unless it says where its bytes are. */
export interface Shown {
  path: string;
  before: DiffSide;
  after: DiffSide;
  /** The file in the folder, which is shown in place of `before` if the bytes of that are gone. */
  fallback?: DiffSide;
  /** It is one end of a move, which has no lines to show. */
  move?: Pick<Patch, 'movedFrom' | 'movedTo'>;
  more?: (finder: ByteFinder) => Promise<Partial<Patch>>;
}

type Showing = Omit<Diff, 'patches'> & { shown: Shown[]; immovable?: string[] };

export const wanting = (patches: boolean | string[]) => {
  const named = new Set(Array.isArray(patches) ? patches : []);
  return (file: string) => patches === true || named.has(file);
};

/** Pairs each removed file with an added one that has its bytes. */
export function withMoves(shown: Shown[], conflicts: string[] = []): Shown[] {
  const contested = new Set(conflicts);
  const removed = new Map<string | undefined, Shown[]>();
  for (const one of shown.filter(({ path: file, after }) => !after.entry && !contested.has(file)).reverse()) {
    const sha256 = fileHashOf(one.before.entry);
    const group = removed.get(sha256) ?? [];
    group.push(one);
    if (sha256) removed.set(sha256, group);
  }
  const moves = new Map<Shown, Shown['move']>();
  for (const one of shown.filter(({ path: file, before }) => !before.entry && !contested.has(file))) {
    const from = removed.get(fileHashOf(one.after.entry))?.pop();
    if (from) moves.set(one, { movedFrom: from.path }).set(from, { movedTo: one.path });
  }
  return shown.map((one) => ({ ...one, move: moves.get(one) }));
}

export function fileOnDisk(entry: Entry | undefined, file: string | undefined): DiffSide {
  const size = file && fileHashOf(entry) ? unlessMissing(() => statSync(file).size) : undefined;
  return size === undefined ? { entry } : { entry, file, size };
}

export async function diff(engine: Engine, request: z.infer<typeof DiffRequest>, call: Call): Promise<Diff> {
  const store = engine.store();
  checkHow(request);
  const record = findReceivedOrSent(store, request.id);
  const isAlone =
    request.alone ?? (request.dir === undefined && (record.area === 'outbox' || !copiesSharing(store, record).length));
  const copy = isAlone ? undefined : openCopy(store, folderFor(store, record, request.dir));
  const incoming = openIncoming(store, record);
  const versions = [...(copy?.state.heads ?? []), incoming.version ?? []].flat();
  return withByteFinder(incoming.history, { ...incoming, versions, signal: call.signal }, async (finder) => {
    const {
      shown,
      immovable = [],
      ...outcome
    } = !copy
      ? await alone(incoming, finder)
      : request.asApplied
        ? asApplied(incoming, copy)
        : await asPlanned(await compare(engine, { incoming, copy, finder }, request, call), call);
    const isWanted = wanting(request.patches);
    const wanted = withMoves(shown, outcome.conflicts).filter((one) => isWanted(one.path));
    const blocked = immovable
      .filter(isWanted)
      .map((file) => ({ ...barePatch(file, undefined, undefined), label: 'immovable' as const }));
    const sizes = new Map(incoming.manifest.files.map(({ sha256, size }) => [sha256, size]));
    const total = wanted.reduce((sum, { after }) => sum + (sizes.get(fileHashOf(after.entry) ?? '') ?? 0), 0);
    const patches = await withProgress(engine, incoming, { phase: 'verifying', total }, (advance) =>
      patchesOf(engine, wanted, { finder, copy, isOwn: record.area === 'outbox', signal: call.signal }, ({ after }) =>
        advance(sizes.get(fileHashOf(after.entry) ?? '') ?? 0),
      ),
    );
    return { ...outcome, patches: [...blocked, ...patches].sort((a, b) => (a.path < b.path ? -1 : 1)) };
  });
}

/**
 * Never shows a file of this side's that looks like a secret, be it in the folder or in an earlier version. With `isOwn`
 * the changes are this side's too.
 */
export async function patchesOf(
  engine: Engine,
  shown: Shown[],
  { finder, copy, isOwn, signal }: { finder: ByteFinder; copy?: Copy; isOwn: boolean; signal?: AbortSignal },
  onDone?: (one: Shown) => void,
): Promise<Patch[]> {
  if (shown.length === 0) return [];
  const sides = shown.flatMap(({ before, after, move }) => (move ? [] : [before, after]));
  await finder.find(
    sides.flatMap(({ entry, file }) => (file ? [] : (fileHashOf(entry) ?? []))),
    MOST_DIFF_BYTES,
  );
  const located = (side: DiffSide): DiffSide =>
    side.file
      ? side
      : { ...side, size: finder.sizeOf(fileHashOf(side.entry)), file: finder.at(fileHashOf(side.entry))?.file };
  const dir = copy?.dir;
  const isSecret = await secretFinder(engine, dir ?? engine.store().root, { asksGit: !copy?.state.isTaskFolder });
  const pause = pacer(signal);
  const patches: Patch[] = [];
  for (const one of shown) {
    const original = located(one.before);
    const before = fileHashOf(original.entry) && original.size === undefined && one.fallback ? one.fallback : original;
    const after = located(one.after);
    const ours = [before, one.fallback ?? {}, isOwn ? after : {}].filter(({ entry }) => entry);
    const names = ours.length > 0 ? [path.join(dir ?? path.sep, one.path)] : [];
    if (one.move) patches.push({ ...barePatch(one.path, before.entry, after.entry), ...one.move });
    else if ([...names, ...ours.flatMap(({ file }) => file ?? [])].some(isSecret))
      patches.push({ ...barePatch(one.path, before.entry, after.entry), label: 'secret' });
    else patches.push({ ...(await patchOf(one.path, before, after)), ...(await one.more?.(finder)) });
    onDone?.(one);
    await pause();
  }
  return patches;
}

/** Their change against the ancestor, at each path that applying it would touch. */
async function asPlanned(comparison: Comparison, call: Call): Promise<Showing> {
  const { incoming, copy, tree, ancestor, ours, results, alreadyApplied } = comparison;
  const { outcome, plan } = await settle(comparison, { conflicts: 'theirs' }, call.signal);
  const { added, changed, removed, merged, conflicts, moved = [] } = outcome;
  const apart = new Set([...plan.immovable, ...moved.map(({ from }) => from)]);
  const contested = new Set(conflicts);
  const shown = [...added, ...changed, ...removed, ...merged, ...conflicts].flatMap((file): Shown | [] => {
    const { lines, movedFrom } = results.get(file) ?? {};
    const found = tree.find(file).found;
    const mine = fileOnDisk(ours.get(file), found && path.join(copy.dir, found.file));
    const entry = entryAt(ancestor, movedFrom ?? file);
    const after = { entry: incoming.list.get(file) ?? incoming.git.get(file) };
    // A file that only stands in a conflict's way is part of that conflict.
    if (apart.has(file) || (!results.has(file) && !after.entry)) return [];
    const isOurs = isSilent(entry) || entry === mine.entry || (entry === after.entry && movedFrom === undefined);
    async function more(finder: ByteFinder): Promise<Partial<Patch>> {
      if (!contested.has(file)) return movedFrom === undefined ? {} : { movedFrom };
      const theirs = finder.at(fileHashOf(after.entry))?.file;
      const regions = lines && mine.file && theirs ? await regionsAsText(lines, mine.file, theirs) : undefined;
      return { regions, fingerprint: fingerprintOf(comparison, file) };
    }
    return { path: file, before: isOurs ? mine : { entry }, after, fallback: mine, more };
  });
  return {
    ...outcome,
    settled: undefined,
    dir: copy.dir,
    ...(alreadyApplied && { alreadyApplied }),
    shown,
    immovable: plan.immovable,
  };
}

function asApplied({ record, list }: Incoming, copy: Copy): Showing {
  const step = stepsOf(copy).findLast(
    (one) => one.transferId === record.transferId && one.kind === 'applied' && one.status === 'done',
  );
  const edits = (step && readEdits(step)?.edits) ?? [];
  const entryOf = (state?: { sha256: string; mode?: number; link?: string }) =>
    state && (state.link ? linkEntry(state.link) : fileEntry(state.sha256, isExecutable({ mode: state.mode ?? 0 })));
  const tree = new Tree(copy.dir);
  const shown = edits.map((edit): Shown => {
    const before = fileOnDisk(entryOf(edit.before), step && savedAt(replacedDir(step), edit));
    const written = entryOf(edit.after);
    // A merged file is in no transfer, so it is shown from the folder while it is there, and else as it was sent.
    const isMerged = fileHashOf(written) !== fileHashOf(list.get(edit.path));
    async function more(finder: ByteFinder): Promise<Partial<Patch>> {
      if (isMerged) await finder.addFromFolder(tree, edit.path, fileHashOf(written) ?? '', MOST_DIFF_BYTES);
      const here = isMerged ? finder.at(fileHashOf(written)) : undefined;
      return here ? patchOf(edit.path, before, { entry: written, ...here }) : {};
    }
    return { path: edit.path, before, after: { entry: isMerged && written ? list.get(edit.path) : written }, more };
  });
  const outcome = (step && readBefore(step)?.outcome) ?? outcomeOf({ edits, conflicts: [], held: [] });
  return { ...outcome, dir: copy.dir, shown };
}

async function alone(incoming: Incoming, finder: ByteFinder): Promise<Showing> {
  const { history, manifest, list, previous } = incoming;
  const start = manifest.project?.start;
  const from = previous ?? (await ancestorFrom(pastOf(history, finder), start ? [start] : madeFrom(incoming)));
  const before = new Map([...from].filter(([, entry]) => !isSilent(entry)));
  const changes = changesBetween(before, list);
  const shown = Object.values(changes)
    .flat()
    .map((file) => ({ path: file, before: { entry: before.get(file) }, after: { entry: list.get(file) } }));
  const edits = shown.map((one) => ({ path: one.path, before: one.before.entry && {}, after: one.after.entry && {} }));
  return { ...outcomeOf({ edits, conflicts: [], held: [] }), dir: null, shown };
}
