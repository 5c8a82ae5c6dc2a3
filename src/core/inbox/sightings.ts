import { hash } from 'node:crypto';
import path from 'node:path';
import * as z from 'zod';
import { parseEnvelopeName } from '../envelope/name';
import type { PlainBatch, PlainFile } from '../store/events';
import type { Store } from '../store/store';
import { ifWritable, makeFolder, namesIn, removeSync } from '../system/files';
import { readJsonIfValid, writeJson } from '../system/json';
import { filesNamed } from '../transport/folder/source';
import type { AnnouncedFile } from '../transport/tailscale/bus';
import type { Arrival } from '../transport/transport';

/*
 * Which plain files are waiting. All in Taildrop's own inbox came by Taildrop, but Tailscale's apps move them on to
 * Downloads, among the browser's files. So each file that Tailscale announces or lists leaves a sighting, and a sighting
 * stands for one file at most: one of that name and size, which appeared after it.
 */

/** How long a scan waits for a file to reach Downloads. With no scan meanwhile, as when the app is closed, it may take longer. */
const MOVE_MS = 10 * 60_000;
/** A file's time comes from a coarser clock than ours, and one that is listed may already be on its way to Downloads. */
const EARLY_MS = { announced: 50, listed: 2000 };
/** Files that follow each other within this came together. */
const TOGETHER_MS = 3000;
/** Tailscale may announce no size, or only that of a resumed upload's last part. Then a file must appear at once. */
const UNSIZED = { withinMs: 10_000, leastResumedBytes: 64 * 1024 };

const Sighting = z.object({
  name: z.string(),
  size: z.number().optional(),
  from: z.number(),
  until: z.number(),
  fate: z.enum(['taken', 'dismissed']).optional(),
  /** Where its file was when that was decided. */
  location: z.string().optional(),
});
type Sighting = z.infer<typeof Sighting> & { file: string };

export interface PlainArrival extends Arrival {
  sighting: Sighting;
}

export interface PlainGroup {
  files: PlainArrival[];
  /** When the first of them began to arrive. */
  at: number;
  /** More may be about to join it. */
  isOpen: boolean;
}

const sightingsDir = (store: Store) => path.join(store.indexDir, 'sightings');

/** Named for what it says, so that processes which see the same thing write the same file. */
const fileFor = (store: Store, ...facts: unknown[]) =>
  path.join(sightingsDir(store), `${hash('sha1', JSON.stringify(facts))}.json`);

function readSightings(store: Store): Sighting[] {
  return namesIn(sightingsDir(store))
    .flatMap((name) => {
      const file = path.join(sightingsDir(store), name);
      const sighting = name.endsWith('.json') && readJsonIfValid(file, Sighting);
      return sighting ? [{ ...sighting, file }] : [];
    })
    .sort((a, b) => a.until - b.until);
}

function writeSighting({ file, ...sighting }: Sighting): void {
  ifWritable(() => {
    makeFolder(path.dirname(file));
    writeJson(file, sighting);
  });
}

export const setFate = ({ sighting, location }: PlainArrival, fate: Sighting['fate']) =>
  writeSighting({ ...sighting, fate, location });

export function noteAnnounced(store: Store, announced: AnnouncedFile[]): void {
  for (const { name: sentAs, path: place, bytes: size, startedAt } of announced) {
    if (parseEnvelopeName(sentAs)) continue;
    // If its name was taken, the path has a numbered one.
    const name = place ? path.win32.basename(place) : sentAs;
    const file = fileFor(store, sentAs, startedAt);
    const wasSeen = readSightings(store).some(
      (one) => one.name === name && one.size === size && one.until >= startedAt,
    );
    if (!wasSeen) writeSighting({ file, name, size, from: startedAt - EARLY_MS.announced, until: Date.now() });
  }
}

/** `photo.jpg` for `photo (2).jpg`: each place that a file passes through may number it. */
export const withoutNumber = (name: string) => name.normalize().replace(/( \(\d+\))+(?=(\.\w+)*$)/, '');

function sightInInbox(store: Store, arrival: Arrival, sightings: Sighting[]): Sighting {
  const { name, size } = arrival;
  const alike = sightings.filter((one) => one.name === name && one.size === size);
  const known = alike.findLast(({ fate }) => fate !== 'taken');
  if (known) return known;
  const file = fileFor(store, name, size, alike.at(-1)?.until);
  const sighting = { file, name, size, from: Date.now() - EARLY_MS.listed, until: Date.now() };
  writeSighting(sighting);
  return sighting;
}

/** Gives each sighting its file in the watched folders, if it has one, and forgets the old ones that have none. */
async function findMoved(sightings: Sighting[], folders: string[]): Promise<PlainArrival[]> {
  const names = new Set(sightings.map(({ name }) => withoutNumber(name)));
  const lists = folders.map((folder) => filesNamed(folder, (name) => names.has(withoutNumber(name))));
  const unclaimed = new Set((await Promise.all(lists)).flat().sort((a, b) => a.changedAt - b.changedAt));
  // Those that know their files go first, so that no other takes one of them for its own.
  const inOrder = sightings.toSorted((a, b) => Number(!a.fate) - Number(!b.fate));
  return inOrder.flatMap((sighting) => {
    const { name, size, from, until, fate, location } = sighting;
    const named = [...unclaimed].filter(
      (file) =>
        file.changedAt >= from &&
        (fate ? file.location === location : withoutNumber(file.name) === withoutNumber(name)),
    );
    const found =
      named.find((file) => file.size === size) ??
      named.find(
        (file) =>
          (size === undefined || file.size >= size + UNSIZED.leastResumedBytes) &&
          Math.abs(file.changedAt - until) <= UNSIZED.withinMs,
      );
    if (found) unclaimed.delete(found);
    if ((!found || fate === 'taken') && Date.now() - until > MOVE_MS) ifWritable(() => removeSync(sighting.file));
    return found && fate !== 'taken' ? [{ ...found, sighting }] : [];
  });
}

/**
 * The waiting plain files, oldest first, in the groups in which they came. `inInbox` is what Taildrop's inbox holds.
 * `isBusy` says that something has only just come, and may yet move or be joined by more.
 */
export async function findPlain(store: Store, inInbox: Arrival[], folders: string[]) {
  const sightings = readSightings(store);
  const waiting = inInbox.map((arrival) => ({ ...arrival, sighting: sightInInbox(store, arrival, sightings) }));
  const bound = new Set(waiting.map(({ sighting }) => sighting));
  const others = sightings.filter((sighting) => !bound.has(sighting));
  const files = [...waiting, ...(others.length > 0 ? await findMoved(others, folders) : [])];
  const isRecent = (time: number) => Math.abs(Date.now() - time) < TOGETHER_MS;

  const groups: PlainGroup[] = [];
  let until = -Infinity;
  for (const file of files.sort((a, b) => a.sighting.from - b.sighting.from)) {
    const { from } = file.sighting;
    if (from - until > TOGETHER_MS) groups.push({ files: [], at: from, isOpen: false });
    groups.at(-1)?.files.push(file);
    until = Math.max(until, file.sighting.until);
  }
  const last = groups.at(-1);
  if (last) last.isOpen = isRecent(until);
  return { groups, isBusy: [...bound, ...others].some((one) => isRecent(one.until)) };
}

export const plainFileOf = ({ name, size, location }: PlainArrival): PlainFile => ({ name, size, location });

/** The groups as the user is shown them, less the files that they chose to leave. */
export const batchesOf = (groups: PlainGroup[]): PlainBatch[] =>
  groups.flatMap(({ at, files }) => {
    const shown = files.filter(({ sighting }) => !sighting.fate).map(plainFileOf);
    return shown.length > 0 ? [{ at: new Date(at).toISOString(), files: shown }] : [];
  });
