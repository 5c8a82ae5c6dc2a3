import path from 'node:path';
import type { Engine } from '../engine';
import { finishDeletes, takeBackRestored } from '../history/trash';
import { tellPeer } from '../inbox/acks';
import { catchUpOnSyncing } from '../inbox/durability';
import { settlePins } from '../inbox/pins';
import { finishQuarantine } from '../inbox/quarantine';
import { dropSpareEnvelope } from '../outbox/acks';
import { owesPairing } from '../peers/trust';
import { runDirOf } from '../settings/places';
import { readCatalog } from '../store/catalog';
import { dueRecords, hasSparePayload, spareCopyOf } from '../store/due';
import { replaceHeld } from '../store/ownership';
import { loadRecord, type TransferRecord } from '../store/record';
import { ackOwed } from '../store/state';
import { sweepStore, withIncoming } from '../store/store';
import { misuse, type Problem, problemOf } from '../system/errors';
import { sweepLocks } from '../system/lock';
import { sweepDrafts } from '../system/replace';

/** Read again under the lock, since the move may have been under way and not cut off. */
function finishMove(engine: Engine, { ref, transferId }: TransferRecord): Promise<void> {
  return withIncoming(engine.store(), transferId, async () => {
    const record = loadRecord(engine.store(), ref);
    if (!record) return;
    const held = spareCopyOf(engine.store(), record);
    if (held) await replaceHeld(engine.store(), held, record);
    if (hasSparePayload(record)) await finishQuarantine(engine, record);
  });
}

async function finishWhatCrashesLeft(engine: Engine): Promise<void> {
  // A process killed just as it committed may have left a transfer that the index has yet to learn of.
  if (sweepStore(engine.store())) readCatalog(engine.store());
  for (const { file } of [engine.settings, engine.trust]) sweepDrafts(path.dirname(file));
  sweepDrafts(engine.store().indexDir);
  sweepLocks(path.join(runDirOf(engine.configDir), 'locks'));
  for (const record of dueRecords(engine.store())) {
    dropSpareEnvelope(record);
    if (hasSparePayload(record) || spareCopyOf(engine.store(), record)) await finishMove(engine, record);
  }
}

/** A peer that is away is no problem here: what it is owed waits for it. */
async function tellEveryPeer(engine: Engine): Promise<void> {
  const greeted = engine.trust.read().pairings.filter(owesPairing);
  const names = [
    ...greeted.map(({ peer }) => peer),
    ...dueRecords(engine.store())
      .filter(ackOwed)
      .map(({ peer }) => peer),
  ];
  const problems = await Promise.all([...new Set(names)].map((name) => tellPeer(engine, name)));
  const lasting = problems.find((problem) => problem && !problem.temporary);
  if (lasting) throw misuse(lasting.code, lasting.message, lasting);
}

/** Each is safe to repeat, in any process, and does nothing when nothing is due. */
const CHORES = { finishWhatCrashesLeft, takeBackRestored, finishDeletes, settlePins, tellEveryPeer, catchUpOnSyncing };

export async function doChores(engine: Engine): Promise<Problem[]> {
  const problems: Problem[] = [];
  for (const [key, chore] of Object.entries(CHORES)) {
    await engine.scheduler
      .run({ key, lane: 'chores' }, () => chore(engine))
      .catch((error: unknown) => problems.push(problemOf(error)));
  }
  return problems;
}
