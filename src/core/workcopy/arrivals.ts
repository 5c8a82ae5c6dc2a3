import { writeFileSync } from 'node:fs';
import path from 'node:path';
import type { Manifest } from '../envelope/manifest';
import { asSendError } from '../envelope/pack';
import type { Project } from '../envelope/project';
import { checkProject, rebuildList } from '../envelope/version';
import { loadRecord, manualRef, readManifest, type TransferRecord } from '../store/record';
import { happened, identityOf } from '../store/state';
import { incomingLock, type Store } from '../store/store';
import { addEvents } from '../store/write';
import { explain, refused } from '../system/errors';
import { makeFolder, namesIn, removeSync } from '../system/files';
import { holdersOf } from '../system/owner';
import { shortId } from '../text/format';
import { copiesMeeting } from './copy';
import { exchangeFor } from './exchanges';
import { History, projectsDir, refOf } from './history';

/* How a received version enters the history: after each pass, or when it is first needed. */

/** A sender that is no longer a peer still has a history of its own. */
export const peerIdOf = ({ peerId, peer }: TransferRecord) => peerId ?? peer;

/** The list that changes start from, if that peer has had it, and its files may still be found here. */
function startList(history: History, peerId: string, start: string) {
  const { store } = history;
  const exchanges = history.exchanges.filter(
    (one) =>
      one.version === start && one.peerId === peerId && !one.isClaimed && !loadRecord(store, manualRef(one.transferId)),
  );
  if (exchanges.length === 0) return undefined;
  const isAtHand = exchanges.some((one) => loadRecord(store, refOf(one))) || copiesMeeting(history, start).length > 0;
  return isAtHand ? history.listOf(start) : undefined;
}

function checked<T>({ transferId }: TransferRecord, check: () => T): T {
  try {
    return check();
  } catch (error) {
    const { code, what, advice } = explain(asSendError(error));
    throw refused(code, `The version in ${shortId(transferId)} is refused. ${what}`, advice);
  }
}

/** Stores the list of a transfer of changes, and says whether it could be rebuilt. */
function rebuildChanges(history: History, record: TransferRecord, manifest: Manifest, project: Project): boolean {
  const peerId = peerIdOf(record);
  const { start = '', version } = project;
  // It may have come whole since.
  if (startList(history, peerId, version)) return true;
  const base = loadRecord(history.store, `inbox/${manifest.base ?? ''}`);
  const baseManifest = base && !history.exchangeOf(base) ? readManifest(base) : undefined;
  // An ID is ordered by time, so a chain of bases can't lead in a circle.
  if (base && baseManifest && base.transferId < record.transferId) learnVersion(history, base, baseManifest);
  const from = startList(history, peerId, start);
  if (!from) return false;
  const list = checked(record, () => rebuildList(manifest, project, from));
  history.keepList(start);
  history.lists.write(project.list, list, history.versionOf(start)?.list);
  return true;
}

/** A sender may be proven after its transfers have arrived, which makes their ancestry count. */
function noteProven(history: History, peerId: string): void {
  for (const exchange of history.exchanges.filter((one) => one.isClaimed && one.peerId === peerId)) {
    const record = loadRecord(history.store, refOf(exchange));
    const manifest = record && identityOf(record) === 'proven' ? readManifest(record) : undefined;
    if (manifest?.project) history.add(exchangeFor(manifest, manifest.project, { direction: 'in', peerId }));
  }
}

/**
 * Checks a stored transfer's version and records it, and says whether its file list is known. It isn't for changes
 * whose start is missing, or whose sender is not proven. A version that fails its checks is refused.
 */
export function learnVersion(history: History, record: TransferRecord, manifest: Manifest): boolean {
  const { project } = manifest;
  if (!project) return false;
  const peerId = peerIdOf(record);
  const isClaimed = record.area === 'inbox' && identityOf(record) !== 'proven';
  if (!isClaimed) noteProven(history, peerId);
  const isKnown = history.exchangeOf(record)?.version === project.version;
  if (isKnown && (!project.start || history.listOf(project.version))) return true;
  if (record.area !== 'inbox' || (isClaimed && project.start)) return false;
  // A version of Waybill that didn't know this field may have admitted it.
  checked(record, () => checkProject(manifest, project));
  if (project.start && !rebuildChanges(history, record, manifest, project)) return false;
  history.add(exchangeFor(manifest, project, { direction: 'in', peerId, isClaimed: isClaimed || undefined }));
  return true;
}

/** Has the next ack ask for a version whole, since its changes can't be used here. False if its sender can't be asked. */
export function askForWhole(store: Store, record: TransferRecord): boolean {
  if (record.area !== 'inbox' || identityOf(record) !== 'proven') return false;
  if (!happened(record.events, 'wholeWanted')) addEvents(store, record, { event: 'wholeWanted' });
  return true;
}

/** Whether a received transfer holds changes that can't be used until their start, or the whole version, arrives. */
export function awaitsWhole(store: Store, record: TransferRecord): boolean {
  const manifest = readManifest(record);
  try {
    return !!manifest?.project?.start && !learnVersion(new History(store), record, manifest);
  } catch (error) {
    // A version that is refused waits for nothing. Whoever applies it is told why.
    if (explain(error).kind !== 'refused') throw error;
    return false;
  }
}

const arrivedDir = (store: Store) => projectsDir(store, 'arrived');

/** Leaves a version for the end of the pass, when its start and its sender's key may have arrived too. */
export function markArrived(store: Store, { transferId, project }: Manifest): void {
  if (!project) return;
  makeFolder(arrivedDir(store));
  writeFileSync(path.join(arrivedDir(store), transferId), '');
}

/** Records the versions that have arrived, and asks for those whole whose start is missing. */
export function learnArrivals(engine: { store: () => Store; log: (line: string) => void }): void {
  const store = engine.store();
  for (const transferId of namesIn(arrivedDir(store)).sort()) {
    const record = loadRecord(store, `inbox/${transferId}`);
    const manifest = record && readManifest(record);
    try {
      if (record && manifest?.project && !learnVersion(new History(store), record, manifest)) {
        // A large start may still be being unpacked.
        if (holdersOf(incomingLock(store, manifest.base ?? '')).length > 0) continue;
        askForWhole(store, record);
      }
    } catch (error) {
      if (explain(error).kind !== 'refused') throw error;
      engine.log(explain(error).what);
    }
    removeSync(path.join(arrivedDir(store), transferId));
  }
}
