import { constants, lstatSync, statSync } from 'node:fs';
import { copyFile } from 'node:fs/promises';
import path from 'node:path';
import type { Engine } from '../engine';
import { formatEnvelopeName, parseEnvelopeName } from '../envelope/name';
import { arrivalTime } from '../store/catalog';
import { spareCopyOf } from '../store/due';
import { findRecord } from '../store/find';
import { whileUnused } from '../store/in-use';
import { replaceQuarantined, removeUnpacked } from '../store/ownership';
import { keptEnvelope } from '../store/payload';
import {
  envelopeFacts,
  envelopeFile,
  loadRecord,
  manualRef,
  readManifest,
  readReceipt,
  readReport,
  type Report,
  reportFile,
  type TransferRecord,
} from '../store/record';
import { isPlain } from '../store/state';
import { withIncoming, withStaging } from '../store/store';
import { lastEvent } from '../store/timeline';
import { describeTransfer, type Transfer } from '../store/transfer';
import { addEvents, announceRemoval, commit } from '../store/write';
import { refused } from '../system/errors';
import { freeName, move, requireSpace } from '../system/files';
import { writeJson } from '../system/json';
import { acknowledge } from './acknowledge';
import { admit, type Staged } from './commit';
import { commitStaged, type Stored, verifyStaged } from './intake';
import { BY_HAND, REPLACED } from './parties';

/** How a stored envelope first arrived. */
export function arrivalOf(engine: Engine, record: TransferRecord): Omit<Staged, 'dir'> {
  const report = readReport(record);
  const recipient = readManifest(record)?.recipient.name ?? engine.settings.read().name;
  return {
    name: parseEnvelopeName(report?.fileName ?? '') ?? {
      sender: envelopeFacts(record)?.peer ?? record.peer,
      recipient,
      transferId: record.transferId,
    },
    source: (report ?? readReceipt(record))?.source ?? 'unknown',
    receivedAt: new Date(arrivalTime(record)).toISOString(),
    plain: isPlain(record.events) || undefined,
  };
}

/** The move is what counts. This follows it, and again after a crash: the payload goes last, as the sign of work left. */
export async function finishQuarantine(engine: Engine, record: TransferRecord): Promise<void> {
  const { transferId, events } = record;
  const { name, plain, ...arrival } = arrivalOf(engine, record);
  const envelopeSha256 = envelopeFacts(record)?.envelopeSha256 ?? '';
  const report: Report = { transferId, envelopeSha256, ...arrival, fileName: formatEnvelopeName(name), ...BY_HAND };
  if (record.ref === manualRef(transferId)) {
    const file = reportFile(record);
    const taken = lstatSync(reportFile(record), { throwIfNoEntry: false });
    if (taken && !(taken.isFile() && readReport(record))) await move(file, freeName(record.dir, path.basename(file)));
    writeJson(file, report);
  }
  if (lastEvent(events, 'unpacked', 'quarantined')?.event !== 'quarantined')
    addEvents(engine.store(), record, { event: 'quarantined', reason: 'manual' });
  await removeUnpacked(record);
}

export async function quarantineByHand(engine: Engine, { id }: { id: string }): Promise<Transfer> {
  const store = engine.store();
  const { transferId } = findRecord(store, id, 'inbox');
  const quarantined = await withIncoming(engine.store(), transferId, async () => {
    const record = findRecord(store, transferId, 'inbox');
    const spare = spareCopyOf(store, record);
    if (spare) await replaceQuarantined(store, spare, record);
    const moved = await whileUnused(store, record, () =>
      commit(store, { dir: record.dir, ref: manualRef(transferId), events: [] }),
    );
    announceRemoval(store, record);
    await finishQuarantine(engine, moved);
    return moved;
  });
  await acknowledge(engine, quarantined);
  return describeTransfer(store, loadRecord(store, quarantined.ref) ?? quarantined);
}

/**
 * It was admitted once and may be the last copy, so only its bytes are checked: a rename, a reinstalled peer or a new
 * limit must not lock it in. The duplicate check is skipped too, since it would find this same transfer.
 */
async function undoByHand(engine: Engine, staged: Staged, quarantined: TransferRecord): Promise<Stored> {
  const verification = await verifyStaged(engine, staged, { wasAdmitted: true });
  if (!verification.ok) throw refused(verification.refusal.reason, verification.refusal.detail);
  if (verification.sha256 !== envelopeFacts(quarantined)?.envelopeSha256)
    throw refused(REPLACED.reason, REPLACED.detail);
  const { signer, checks = verification.checks } = readReceipt(quarantined) ?? {};
  const record =
    loadRecord(engine.store(), `inbox/${quarantined.transferId}`) ??
    (await admit(engine, staged, { ...verification, signer, checks }, quarantined));
  await replaceQuarantined(engine.store(), quarantined, record);
  return { fate: 'received', record };
}

/** Puts a quarantined envelope through verification again, as if it had just arrived. */
export async function readmit(engine: Engine, { ref, transferId }: TransferRecord): Promise<Stored | undefined> {
  const store = engine.store();
  return withIncoming(engine.store(), transferId, () =>
    withStaging(store, async (dir) => {
      const quarantined = loadRecord(store, ref);
      if (!quarantined) return undefined;
      const staged = { dir, ...arrivalOf(engine, quarantined) };
      requireSpace(store.root, statSync(keptEnvelope(quarantined)).size);
      await copyFile(envelopeFile(quarantined), envelopeFile(staged), constants.COPYFILE_FICLONE);
      const intake =
        ref === manualRef(transferId)
          ? await undoByHand(engine, staged, quarantined)
          : await commitStaged(engine, staged, await verifyStaged(engine, staged));
      if (intake.fate !== 'quarantined' && loadRecord(store, ref))
        await replaceQuarantined(store, quarantined, intake.fate === 'message' ? undefined : intake.record);
      return intake;
    }),
  );
}

export async function release(engine: Engine, { id }: { id: string }): Promise<Transfer> {
  const store = engine.store();
  const quarantined = findRecord(store, id, 'quarantine');
  const intake = await readmit(engine, quarantined);
  if (intake && 'record' in intake) await acknowledge(engine, intake.record);
  if (intake?.fate === 'message')
    throw refused('not-a-transfer', 'That was a pairing message, and it has now been taken in.');
  const refusal = intake?.fate === 'quarantined' ? readReport(intake.record) : undefined;
  if (refusal) throw refused(refusal.reason, `It stays in quarantine. ${refusal.detail}`);
  return describeTransfer(store, findRecord(store, quarantined.transferId));
}
