import { lstatSync, readdirSync, type Stats } from 'node:fs';
import path from 'node:path';
import type { Engine } from '../engine';
import { type Contents, fileChanged, reading, type SourceFile } from '../envelope/pack';
import { ENTRIES_A_PAGE, type FileRequest, type SharedEntry, type SharedListing } from '../envelope/request';
import { Selection, type Survey, survey } from '../selection/survey';
import type { Peer, Share } from '../settings/schema';
import { refused, WaybillError } from '../system/errors';
import { fullPath, isWithin, unlessMissing } from '../system/files';
import { realPath } from '../system/links';
import { pacer } from '../system/pace';
import { stampOf } from '../system/stamp';
import { printableLine } from '../text/printable';
import { isInPlace, statInPlace } from './confine';
import { Denial } from './denials';

/*
 * What a requested path holds. The rules are those of a send of the whole share with no options, so no setting and no
 * earlier `--include` lets a secret or an ignored file out. Of what is left out, only a count is given.
 */

/** A place in a share, reached through no link. */
interface Place {
  /** The share's folder. */
  root: string;
  /** The names that lead from there, as the disk spells them. */
  names: string[];
}

const fileAt = ({ root, names }: Place) => path.join(root, ...names);

/** Waybill's own folders have other peers' transfers in them, secrets and all, so sharing a home folder shares neither. */
const ownFolders = ({ store, configDir }: Engine) => [store().root, configDir].map((dir) => realPath(dir));

async function surveyAt(engine: Engine, place: Place, shallow: boolean, signal?: AbortSignal): Promise<Survey> {
  const scope = { within: place.names.join('/') || undefined, keepLinks: true, shallow };
  const found = await survey(engine, Selection.parse({ paths: [place.root] }), { signal }, scope);
  const here = fileAt(place);
  const own = ownFolders(engine).filter((dir) => isWithin(here, dir) || isWithin(dir, here));
  if (own.length === 0) return found;
  const isShared = (surveyed: string) =>
    !own.some((dir) => isWithin(dir.normalize(), path.join(here, ...below(surveyed)).normalize()));
  const shared = <T extends { path: string }>(all: T[]) => all.filter((one) => isShared(one.path));
  const { files, folders, links, omitted, obstacles } = found;
  return {
    ...found,
    files: shared(files),
    folders: folders.filter(isShared),
    links: shared(links),
    omitted: shared(omitted),
    obstacles: obstacles.filter((one) => !one.why || isShared(one.path)),
  };
}

/** Refuses a folder of which nothing could ever be got, such as `~/.ssh`. */
export async function requireShareable(engine: Engine, root: string, signal?: AbortSignal): Promise<void> {
  if (ownFolders(engine).some((dir) => isWithin(dir, root))) {
    const params = { path: printableLine(root), why: 'it is Waybill’s own folder' };
    throw refused('withheld', `${params.path} can't be shared: ${params.why}.`, { params });
  }
  const { obstacles } = await surveyAt(engine, { root, names: [] }, true, signal);
  const error = obstacles.find((obstacle) => !obstacle.path.includes('/'))?.error;
  // What would send it all the same is no way to share it.
  if (error)
    throw new WaybillError(error.kind, error.code, error.what, { ...error.advice, fix: 'Share another folder.' });
}

/** A survey names paths from the place's own name. These are the parts after it. */
const below = (surveyed: string) => surveyed.split('/').slice(1);

/** A survey composes names, and a disk may hold both forms of one. This is the disk's spelling for an entry of that kind. */
function spelledIn(dir: string, name: string, kind: 'isDirectory' | 'isSymbolicLink'): string {
  const entries = /[^ -~]/.test(name) ? readdirSync(dir, { withFileTypes: true }) : [];
  return entries.find((entry) => entry[kind]() && entry.name.normalize() === name)?.name ?? name;
}

const folderIn = (dir: string, name: string) => path.join(dir, spelledIn(dir, name, 'isDirectory'));

/** Only the exact name counts, whatever case the disk ignores, since the rules go by name. No folder lists `..`. */
function childNamed(place: Place, name: string): string {
  const names = readdirSync(fileAt(place));
  const found = names.includes(name) ? name : names.find((other) => other.normalize() === name);
  if (found === undefined) throw new Denial('not-shared');
  return found;
}

function targetOf(folder: Place, link: string): Place | undefined {
  const { root } = folder;
  const target = realPath(path.join(fileAt(folder), link));
  return isWithin(root, target)
    ? { root, names: path.relative(root, target).split(path.sep).filter(Boolean) }
    : undefined;
}

/** Follows a link only if a send would keep it, which means that it is relative and stays inside. */
async function followLink(engine: Engine, folder: Place, name: string, signal: AbortSignal): Promise<Place> {
  const { links } = await surveyAt(engine, folder, true, signal);
  const target = links.some((link) => below(link.path)[0] === name.normalize()) && targetOf(folder, name);
  if (!target) throw new Denial('not-shared');
  return target;
}

async function resolve(engine: Engine, { shares = [] }: Peer, requested: string, signal: AbortSignal): Promise<Place> {
  const [shareName, ...parts] = requested.normalize().split('/');
  const share = shares.find(({ name }) => name.normalize() === shareName);
  if (!share || !isInPlace(share)) throw new Denial('not-shared');
  let place: Place = { root: fullPath(share.dir), names: [] };
  try {
    for (const part of parts) {
      const name = childNamed(place, part);
      const next = { ...place, names: [...place.names, name] };
      place = lstatSync(fileAt(next)).isSymbolicLink() ? await followLink(engine, place, name, signal) : next;
    }
  } catch {
    signal.throwIfAborted();
    // Whatever is in the way, it must not tell a missing path from a forbidden one.
    throw new Denial('not-shared');
  }
  return place;
}

const isIncluded = ({ files, folders, links }: Survey) => files.length + folders.length + links.length > 0;

async function surveyShared(engine: Engine, place: Place, shallow: boolean, signal: AbortSignal): Promise<Survey> {
  const found = await surveyAt(engine, place, shallow, signal);
  if (found.obstacles.some(({ error }) => error.code === 'database-open')) throw new Denial('database-open');
  if (!isIncluded(found)) throw new Denial('not-shared');
  if (found.obstacles.some(({ why }) => !why)) throw new Denial('too-large');
  return found;
}

/** Packing then insists on this same file, by its stamp or its end. */
function requireSurveyed(file: SourceFile): void {
  const stats = reading(file.source, () => statInPlace(file.source));
  if (stampOf(stats) !== file.stamp && stats.ino !== file.end?.ino) throw fileChanged(file);
}

/** The files at a requested path, named from its last part. An answer carries no links, so those inside are left out. */
export async function sharedContents(engine: Engine, peer: Peer, requested: string, signal: AbortSignal) {
  const place = await resolve(engine, peer, requested, signal);
  const { files, folders, links, omitted, obstacles } = await surveyShared(engine, place, false, signal);
  const pause = pacer(signal);
  for (const file of files) {
    requireSurveyed(file);
    await pause();
  }
  for (const folder of folders) {
    reading(folder, () => statInPlace(below(folder).reduce(folderIn, fileAt(place))));
  }
  const top = requested.normalize().split('/').slice(-1);
  const asRequested = (surveyed: string) => [...top, ...below(surveyed)].join('/');
  const contents: Contents = {
    files: files.map((file) => ({ ...file, path: asRequested(file.path) })),
    folders: files.length + folders.length > 0 ? folders.map(asRequested) : top,
    omitted: [],
  };
  return { contents, leftOut: omitted.length + obstacles.length + links.length };
}

function entryOf(name: string, stats: Stats): SharedEntry {
  const year = stats.mtime.getUTCFullYear();
  return {
    name,
    type: stats.isDirectory() ? 'folder' : 'file',
    size: stats.isDirectory() ? 0 : stats.size,
    // RFC 3339 has four digits for the year.
    ...(year >= 0 && year <= 9999 && { modifiedAt: stats.mtime.toISOString() }),
  };
}

/** Nothing for what has gone since the survey. */
function entryAt(name: string, file: string): SharedEntry[] {
  const stats = unlessMissing(() => statInPlace(file));
  return stats ? [entryOf(name, stats)] : [];
}

/** A link is listed as what `get` would give for it. */
async function linkEntry(engine: Engine, folder: Place, name: string, signal: AbortSignal): Promise<SharedEntry[]> {
  const target = targetOf(folder, spelledIn(fileAt(folder), name, 'isSymbolicLink'));
  const isShared = target && isIncluded(await surveyAt(engine, target, true, signal));
  return isShared ? entryAt(name, fileAt(target)) : [];
}

/** A cursor is the last name of the page before, so a page is right however the folder has changed since. */
function pageOf(names: string[], cursor = '') {
  const after = Buffer.from(cursor, 'base64url').toString();
  const rest = names.filter((name) => name > after).sort();
  const page = rest.slice(0, ENTRIES_A_PAGE);
  return { page, next: rest.length > page.length ? Buffer.from(page.at(-1) ?? '').toString('base64url') : undefined };
}

const shareEntry = (share: Share) => (isInPlace(share) ? entryAt(share.name, fullPath(share.dir)) : []);

/** One page of a folder, or the one entry of a file. */
export async function listShared(
  engine: Engine,
  peer: Peer,
  { path: requested, cursor }: FileRequest,
  signal: AbortSignal,
): Promise<SharedListing> {
  if (requested === '') return { entries: (peer.shares ?? []).flatMap(shareEntry), leftOut: 0 };
  const place = await resolve(engine, peer, requested, signal);
  const { files, folders, links, omitted, obstacles } = await surveyShared(engine, place, true, signal);
  if (files.some((file) => below(file.path).length === 0))
    return { entries: entryAt(path.posix.basename(requested), fileAt(place)), leftOut: 0 };

  const namesOf = (paths: string[]) => paths.flatMap((surveyed) => below(surveyed).slice(0, 1));
  const linkNames = new Set(namesOf(links.map((link) => link.path)));
  const sources = new Map(files.map((file) => [below(file.path).join('/'), file.source]));
  const names = new Set([...sources.keys(), ...namesOf(folders), ...linkNames]);
  const { page, next } = pageOf([...names], cursor);
  const entries: SharedEntry[] = [];
  for (const name of page) {
    if (linkNames.has(name)) entries.push(...(await linkEntry(engine, place, name, signal)));
    else entries.push(...entryAt(name, sources.get(name) ?? folderIn(fileAt(place), name)));
  }
  return { entries, next, leftOut: omitted.length + obstacles.length + page.length - entries.length };
}
