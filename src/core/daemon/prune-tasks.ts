import path from 'node:path';
import type { Engine } from '../engine';
import { bytesOf } from '../history/size';
import { peerWithId } from '../settings/schema';
import { listRefs, loadRecord } from '../store/record';
import { hasOpenJob } from '../store/state';
import { lastEvent } from '../store/timeline';
import type { Call } from '../system/call';
import { explain } from '../system/errors';
import { entriesUnder, removeTree } from '../system/files';
import { tryLock } from '../system/lock';
import { pacer } from '../system/pace';
import { type TaskFolder, taskFoldersUnder } from '../tasks/folder';
import { queueLock, queueNamed } from './job-queues';

/** Removes the task folders that no stored task ran in, and that hold nothing but what the sender has. */
export async function pruneTaskFolders(
  engine: Engine,
  { pruned, dryRun }: { pruned: string[]; dryRun: boolean },
  call: Call,
) {
  const store = engine.store();
  const result = { taskFolders: [] as string[], bytes: 0 };
  const roots = new Set(store.peers.flatMap(({ onArrival }) => onArrival?.work ?? []));
  const folders = [...roots].flatMap(taskFoldersUnder);
  if (folders.length === 0) return result;
  const { isAllReturned } = await import('../tasks/task');
  const gone = new Set(pruned);
  const stored = listRefs(store, ['inbox', 'quarantine'])
    .flatMap((ref) => loadRecord(store, ref) ?? [])
    .filter(({ transferId }) => !gone.has(transferId));
  const inUse = new Set(stored.map(({ events }) => lastEvent(events, 'workingIn')?.dir));
  const busyPeers = new Set(stored.filter(hasOpenJob).map(({ peerId }) => peerId));

  async function remove(folder: TaskFolder) {
    if (!(await isAllReturned(engine, folder))) return;
    const parent = path.dirname(folder.dir);
    const bytes = await bytesOf(entriesUnder(parent), pacer(call.signal));
    if (!dryRun) await removeTree(parent);
    result.taskFolders.push(folder.dir);
    result.bytes += bytes;
  }

  for (const folder of folders) {
    const peerId = peerWithId(store.peers, folder.facts.peerId)?.id;
    if (inUse.has(folder.dir) || busyPeers.has(peerId)) continue;
    // No task starts in the folder while its queue's lock is held.
    const release = tryLock(queueLock(store, queueNamed(peerId, folder.facts.key)));
    if (release)
      await remove(folder)
        .catch((error: unknown) => engine.log(explain(error).what))
        .finally(release);
  }
  return result;
}
