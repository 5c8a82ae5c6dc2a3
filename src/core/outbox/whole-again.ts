import path from 'node:path';
import type { Engine } from '../engine';
import { fileHashOf, isExecutableEntry } from '../envelope/file-list';
import type { Contents, SourceFile } from '../envelope/pack';
import { peerOf } from '../peers/choose';
import { Parcel } from '../selection/gather';
import { loadRecord, readManifest, type TransferRecord } from '../store/record';
import { happened, isRunOpen, presentSend, runOf } from '../store/state';
import { lockOf } from '../store/store';
import { addEvents } from '../store/write';
import { explain, refused, tryEach } from '../system/errors';
import { namesIn, removeSync } from '../system/files';
import { tryLock } from '../system/lock';
import { shortId } from '../text/format';
import { withByteFinder } from '../workcopy/byte-finder';
import { exchangeFor, PeerKnowledge, wantedDir } from '../workcopy/exchanges';
import { History } from '../workcopy/history';
import { describeVersion } from '../workcopy/outgoing';
import { dispatch } from './send';

/** Sends whole each version whose changes a peer could not use, since it lacked their start. */
export function sendRequestedVersions(engine: Engine): Promise<void> {
  const store = engine.store();
  return tryEach(namesIn(wantedDir(store)), async (transferId) => {
    const unlock = tryLock(lockOf(store, `whole-${transferId}`));
    if (!unlock) return;
    try {
      const record = loadRecord(store, `outbox/${transferId}`);
      if (record) await sendWhole(engine, record);
      removeSync(path.join(wantedDir(store), transferId));
    } catch (error) {
      const { kind, what } = explain(error);
      if (kind !== 'notYet') {
        stopWaitingRun(engine, transferId, what);
        removeSync(path.join(wantedDir(store), transferId));
      }
      throw error;
    } finally {
      unlock();
    }
  });
}

/** A task waits at the peer for its whole version. If that will never come, its run is stopped and the cause recorded. */
function stopWaitingRun(engine: Engine, transferId: string, message: string): void {
  const record = loadRecord(engine.store(), `outbox/${transferId}`);
  if (!record || !isRunOpen(runOf(record))) return;
  addEvents(engine.store(), record, { event: 'noReply', code: 'version-gone', message }, { event: 'stopAsked' });
}

function versionGone({ peer, transferId }: TransferRecord) {
  const params = { peer, id: shortId(transferId) };
  const what = `${peer} lacks what the changes in ${params.id} start from, and that version is no longer here to send whole.`;
  return refused('version-gone', what, { fix: 'Send the folder again. It goes whole.', params });
}

/** Only that very version goes, whatever its folder holds by now. If its files are gone, the next send is whole. */
async function sendWhole(engine: Engine, record: TransferRecord): Promise<void> {
  // Cancelled changes may have arrived all the same, and the user wants no more to follow them.
  if (happened(presentSend(record.events), 'cancelled')) return;
  const history = new History(engine.store());
  const peer = peerOf(engine.settings.read(), record);
  const { project, conversation, omitted = [] } = readManifest(record) ?? {};
  const list = project && history.listOf(project.version);
  if (!peer || !project) return;
  const knowledge = new PeerKnowledge(history, peer.id, [project.version]);
  const carrier = knowledge.carrierOf(project.version);
  if (carrier && !carrier.start) return;
  if (!list) throw versionGone(record);

  await withByteFinder(history, { records: [], versions: [project.version] }, async (finder) => {
    const missing = await finder.find([...list.values()].flatMap((entry) => fileHashOf(entry) ?? []));
    if (missing.size > 0) throw versionGone(record);
    const files = [...list].flatMap(([inside, entry]): SourceFile | [] => {
      const found = finder.at(fileHashOf(entry));
      if (!found) return [];
      const { file: source, size, modifiedAt } = found;
      const executable = isExecutableEntry(entry) || undefined;
      return { path: `${project.name}/${inside}`, source, size, modifiedAt, executable, private: found.private };
    });
    const ancestors = knowledge.ancestorsToList(project.parents);
    const version = { ...project, id: project.version, files: list, ancestors };
    const describe: Contents['describe'] = (packed) => describeVersion(version, packed, project);
    const sent = await dispatch(
      engine,
      {
        peer,
        parcel: Parcel.parse({ automatic: true }),
        fields: { conversation: conversation ?? record.transferId },
        contents: { files, folders: files.length > 0 ? [] : [project.name], omitted, describe },
      },
      {},
    );
    const facts = { direction: 'out', peerId: peer.id, copy: history.exchangeOf(record)?.copy } as const;
    history.add(exchangeFor(sent, { ...project, ancestors, start: undefined }, facts));
  });
}
