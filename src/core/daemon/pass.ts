import path from 'node:path';
import type { Engine } from '../engine';
import { finishErasing } from '../history/tombstones';
import { finishDeletes, takeBackRestored } from '../history/trash';
import { owesMessage, sendAcks } from '../inbox/acknowledge';
import { collect, type Collected, type CollectOptions } from '../inbox/collect';
import { catchUpOnSyncing } from '../inbox/durability';
import { applyNewPins } from '../inbox/pins';
import { finishQuarantine } from '../inbox/quarantine';
import { type RetryOptions, retryOutbox } from '../outbox/deliver';
import { sendRequestedVersions } from '../outbox/whole-again';
import { peerOf } from '../peers/choose';
import { moveProblems } from '../peers/moves';
import { carryOverMemory } from '../selection/carry-over';
import { runDirOf } from '../settings/places';
import { owesPairing } from '../settings/trust';
import { readCatalog } from '../store/catalog';
import { sweepIndexes } from '../store/chunk-indexes';
import { dueRecords, hasSparePayload, spareCopyOf } from '../store/due';
import { replaceQuarantined } from '../store/ownership';
import { INCOMING_AREAS, loadRecord, type TransferRecord } from '../store/record';
import { sweepStore, withIncoming } from '../store/store';
import { removeOldCopies } from '../store/stored-files';
import { distinct, type Problem, problemOf, tryEach } from '../system/errors';
import { sweepLocks } from '../system/lock';
import { sweepDrafts } from '../system/replace';
import { learnArrivals } from '../workcopy/arrivals';
import { callDirectPeers } from './direct';

export interface PassOptions extends RetryOptions, CollectOptions {
  /** Starts what arrivals have set off. Only a process that stays has any. */
  runRules?: (engine: Engine) => Promise<void>;
}

export interface Pass {
  /** Resolves once all that had arrived is stored and acknowledged. */
  collected: Promise<Collected>;
  /** Resolves once the outbox has been tried too. */
  finished: Promise<Collected>;
}

/**
 * Everything that Waybill does unasked: `receive` makes one pass, `wait` repeats it until something holds, and `watch`
 * for good. Each step is idempotent, may overlap another pass in any process, and does nothing when nothing is due.
 */
export function startPass(engine: Engine, options: PassOptions = {}): Pass {
  const problems: Problem[] = [];
  const orNote = (work: Promise<unknown>) => work.catch((error: unknown) => problems.push(problemOf(error)));
  const withProblems = (found: Collected) => ({ ...found, problems: distinct([...found.problems, ...problems]) });
  const acknowledge = () => orNote(sendAllAcks(engine).then((lasting) => problems.push(...lasting)));
  const retry = () => orNote(retryOutbox(engine, options));

  // Whoever repeats passes keeps its calls open beside them.
  const arrived = options.repeated
    ? collect(engine, options)
    : callDirectPeers(engine, { pairingOnly: options.smallOnly }).then((unasked) => {
        problems.push(...unasked);
        return collect(engine, options);
      });
  const collected = arrived.then(async (found) => {
    problems.push(...engine.direct.listeningProblems(), ...(options.repeated ? moveProblems(engine) : []));
    for (const [key, step] of Object.entries(UPKEEP))
      await orNote(engine.scheduler.run({ key, lane: 'upkeep' }, async () => step(engine)));
    await acknowledge();
    return withProblems(found);
  });
  // A lone pass retries last, since an ack that it collects may make that needless. A repeated one waits for no arrival.
  const sent = options.repeated ? Promise.all([acknowledge(), retry()]) : collected.then(retry);
  // A version that can't be sent stops the run that waits for it, and the peer is then owed that stop.
  const sendVersions = () =>
    sendRequestedVersions(engine).catch((error: unknown) => {
      problems.push(problemOf(error));
      return acknowledge();
    });
  const wholes = collected.then(() => (options.smallOnly ? undefined : sendVersions()));
  options.runRules?.(engine).catch((error: unknown) => engine.log(problemOf(error).message));
  return { collected, finished: Promise.all([collected, sent, wholes]).then(([found]) => withProblems(found)) };
}

const UPKEEP = {
  removeOldCopies: (engine: Engine) => removeOldCopies(engine.store()),
  recoverFromCrashes,
  takeBackRestored,
  finishDeletes,
  applyNewPins,
  learnArrivals,
  catchUpOnSyncing,
};

/** Gives a peer what a change of set-up has left due, without waiting for anything large. */
export const quickPass = (engine: Engine) =>
  startPass(engine, { smallOnly: true, deferLarge: () => undefined }).finished;

/** Read again under the lock, since the move may have been under way and not cut off. */
function finishMove(engine: Engine, { ref, transferId }: TransferRecord): Promise<void> {
  return withIncoming(engine.store(), transferId, async () => {
    const record = loadRecord(engine.store(), ref);
    if (!record) return;
    const inQuarantine = spareCopyOf(engine.store(), record);
    if (inQuarantine) await replaceQuarantined(engine.store(), inQuarantine, record);
    if (hasSparePayload(record)) await finishQuarantine(engine, record);
  });
}

async function recoverFromCrashes(engine: Engine): Promise<void> {
  const store = engine.store();
  // A process killed just as it committed may have left a transfer that the index has yet to learn of.
  if (sweepStore(store)) readCatalog(store);
  finishErasing(store);
  for (const { file } of [engine.settings, engine.trust]) sweepDrafts(path.dirname(file));
  sweepLocks(path.join(runDirOf(engine.configDir), 'locks'));
  sweepIndexes(store);
  const cutOff = dueRecords(store, INCOMING_AREAS).filter((one) => hasSparePayload(one) || spareCopyOf(store, one));
  await tryEach(cutOff, (record) => finishMove(engine, record));
  await carryOverMemory(store);
}

/** A peer that is away is no problem here: what it is owed waits for it. */
async function sendAllAcks(engine: Engine): Promise<Problem[]> {
  const peerIds = new Set([
    ...engine.trust.read().pairings.flatMap((pairing) => (owesPairing(pairing) ? pairing.peer : [])),
    ...dueRecords(engine.store()).flatMap((record) => (owesMessage(record) && record.peerId) || []),
  ]);
  const problems = await Promise.all([...peerIds].map((peerId) => sendAcks(engine, peerId)));
  return problems.flatMap((problem) => (problem && !problem.temporary ? problem : []));
}

export function isWorkDue({ settings, trust, store }: Engine): boolean {
  return (
    trust.read().pairings.some(owesPairing) || dueRecords(store()).some((record) => peerOf(settings.read(), record))
  );
}
