import { writeFileSync } from 'node:fs';
import path from 'node:path';
import type { Engine } from '../engine';
import { scanSources } from '../inbox/collect';
import { choosePeer } from '../peers/choose';
import { runDirOf } from '../settings/places';
import { arrivalTime } from '../store/catalog';
import { listRefs, loadRecord, readManifest } from '../store/record';
import { requestEvents } from '../store/requests';
import { stateOf } from '../store/state';
import { describeTransfer, type Transfer, withEarlierRounds } from '../store/transfer';
import type { Call } from '../system/call';
import { notYet } from '../system/errors';
import { makeFolder, namesIn, removeSync } from '../system/files';
import { collectUntil } from './collect-until';

/**
 * Waits for an arrival. Of several that come together it gives the first, and the others are owed to the next calls
 * while they stay unread, or a loop around this would never see them.
 */
export async function waitForNext(
  engine: Engine,
  { from, timeoutSeconds }: { from?: string; timeoutSeconds?: number },
  call: Call,
): Promise<Transfer> {
  const store = engine.store();
  const peer = from === undefined ? undefined : choosePeer(engine.settings.read(), from);
  const owedDir = path.join(runDirOf(engine.configDir), 'next');
  const seen = new Set(listRefs(store, ['inbox']));
  for (const id of namesIn(owedDir)) {
    const record = loadRecord(store, `inbox/${id}`);
    if (record && stateOf(record) !== 'read') seen.delete(record.ref);
    else removeSync(path.join(owedDir, id));
  }
  const arrivals = () =>
    listRefs(store, ['inbox'])
      .flatMap((ref) => (!seen.has(ref) && loadRecord(store, ref)) || [])
      .filter((record) => (!peer || record.peerId === peer.id) && !requestEvents(readManifest(record)))
      .sort((a, b) => arrivalTime(a) - arrivalTime(b));

  const next = await collectUntil(engine, () => arrivals()[0], timeoutSeconds, call);
  if (!next) {
    const hasPlain = !peer && (await scanSources(engine)).plain.length > 0;
    throw notYet('timed-out', `No transfer has arrived${peer ? ` from ${peer.name}` : ''} yet.`, {
      fix: hasPlain ? 'Plain files are waiting, and `waybill receive --plain` takes them in.' : undefined,
    });
  }
  // The pass that brought it may be bringing more.
  await collectUntil(engine, () => undefined, 0, call);
  makeFolder(owedDir);
  for (const { transferId } of arrivals()) writeFileSync(path.join(owedDir, transferId), '');
  removeSync(path.join(owedDir, next.transferId));
  return withEarlierRounds(store, describeTransfer(store, next));
}
