import { createHash } from 'node:crypto';
import { existsSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { startsAsStream } from '../compact/format';
import type { Engine } from '../engine';
import { type CopyHashing, withCopyHashing } from '../envelope/hash';
import { isTransfer, type Manifest } from '../envelope/manifest';
import type { EnvelopeName } from '../envelope/name';
import { checkIntegrity, type Verification } from '../envelope/verify';
import { peerOf } from '../peers/choose';
import { type Reporter, withActivity } from '../store/events';
import { replaceQuarantined } from '../store/ownership';
import { hasGoodEnvelope } from '../store/payload';
import { envelopeFacts, envelopeFile, loadRecord, payloadDir, refusedRef, type TransferRecord } from '../store/record';
import { incomingLock, type Store, withStaging } from '../store/store';
import { addEvents } from '../store/write';
import { explain } from '../system/errors';
import { freeBytes, makeFolder, removeSync, requireSpace } from '../system/files';
import { withLock } from '../system/lock';
import { isLarge } from '../system/scheduler';
import type { Arrival } from '../transport/transport';
import { admit, commitToQuarantine, type Staged } from './commit';
import { conflictWith, earlierWithId } from './duplicates';
import { repairCopy } from './durability';
import { expandStaged, type Expanding, offerAsReference, oweDecline, type Unexpanded } from './expand';
import { handleMessage } from './messages';
import { noteMachines } from './other-machines';
import { senderOfManifest, verifyArrival } from './parties';

/** An envelope for this side, where it landed. */
export interface Waiting {
  arrival: Arrival;
  name: EnvelopeName;
  plain?: boolean;
}

/** What became of an envelope that was read. A `message` leaves no transfer behind: a hello, an ack or a declined stream. */
export type Stored =
  { fate: 'received' | 'quarantined' | 'duplicate'; record: TransferRecord; manifest?: Manifest } | { fate: 'message' };

/** `pending` may still be growing. `gone` vanished or changed. `storedBefore` is a source that could not be removed. */
export type Intake = (Stored | { fate: 'pending' | 'gone' | 'storedBefore' }) & { notRemoved?: unknown };

interface Taking extends Pick<Expanding, 'beforeExpanding'> {
  signal: AbortSignal;
  acknowledge: (stored: Stored) => void;
}

/**
 * The one way in, for every route. A crash at any step leaves the source, and the next pass at worst finds a duplicate.
 * The ack follows from the committed timeline, so `acknowledge` only hurries it.
 */
export function intake(
  engine: Engine,
  waiting: Waiting,
  { signal, acknowledge, beforeExpanding }: Taking,
): Promise<Intake> {
  const store = engine.store();
  const { arrival, name } = waiting;
  const activity = { transferId: name.transferId, direction: 'in', peer: name.sender, plain: waiting.plain } as const;

  async function steps(dir: string, reporter: Reporter): Promise<Intake> {
    // A stream's own hash is not the envelope's.
    const bytesToHash = name.stream ? 0 : arrival.size;
    const verified = await withCopyHashing(envelopeFile({ dir }), bytesToHash, async (hashing) => {
      const staged = await stage(dir, waiting, reporter, hashing);
      if (!staged) return undefined;
      const how = { reporter, signal, beforeExpanding, sha256: hashing.sha256() };
      return { staged, verification: await verifyStaged(engine, staged, how) };
    });
    if (!verified) return { fate: 'gone' };
    const { staged, verification } = verified;
    const { declined } = verification;
    const willComeAgain = declined && (await oweDecline(engine, declined));
    const stored: Stored = willComeAgain ? { fate: 'message' } : await commitStaged(engine, staged, verification);
    if (verification.ok && stored.fate !== 'quarantined') await noteMachines(engine, verification);
    const notRemoved = await removeSource(store, arrival);
    acknowledge(stored);
    return { ...stored, notRemoved };
  }

  async function unlessStoredOrGrowing(): Promise<Intake> {
    signal.throwIfAborted();
    if (isStoredAlready(store, arrival))
      return { fate: 'storedBefore', notRemoved: await removeSource(store, arrival) };
    if (await arrival.isGrowing()) return { fate: 'pending' };
    return withActivity(engine.bus, activity, (reporter) =>
      withStaging(store, (dir) => withFreeSpace(store.root, arrival, () => steps(dir, reporter))),
    );
  }

  return withLock(incomingLock(store, name.transferId), unlessStoredOrGrowing, signal);
}

/** Only this private copy is ever read, so what is verified is what is kept. */
async function stage(
  dir: string,
  { arrival, name, plain }: Waiting,
  reporter: Reporter,
  hashing: CopyHashing,
): Promise<Staged | undefined> {
  const staged = { dir, name, plain, source: arrival.location, receivedAt: new Date().toISOString() };
  const onProgress = (done: number) => {
    // The progress of plain files is theirs, and not that of the envelope made for them.
    if (!plain) hashing.advance(done);
    if (isLarge(arrival.size)) reporter.progress({ phase: 'receiving', done, total: arrival.size });
  };
  return (await arrival.copyTo(envelopeFile(staged), onProgress)) ? staged : undefined;
}

const DISK_BLOCK_BYTES = 4096;

interface Verifying extends Expanding {
  sha256?: Promise<string>;
  /** It is a stored transfer's own envelope, to be unpacked again. */
  wasAdmitted?: boolean;
}

/** Verifies what is staged, which is first expanded if it is a compact stream. */
export async function verifyStaged(
  engine: Engine,
  staged: Staged,
  how: Verifying = {},
): Promise<Verification & Pick<Unexpanded, 'declined'>> {
  const file = envelopeFile(staged);
  // What came as a stream may have been expanded, and then quarantined, before.
  if (!staged.name.stream || !(await startsAsStream(file))) return verifyAndUnpack(engine, staged, how);
  const expanded = await expandStaged(engine, staged, how);
  if (typeof expanded !== 'string') return { ok: false, size: statSync(file).size, ...expanded };
  return verifyAndUnpack(engine, staged, { ...how, sha256: Promise.resolve(expanded) });
}

/** Verifies the staged envelope and unpacks it beside itself, while the disk makes the copy durable. */
function verifyAndUnpack(engine: Engine, staged: Staged, how: Verifying): Promise<Verification> {
  const { reporter, signal, sha256, wasAdmitted = false } = how;
  const store = engine.store();
  const mayBeAdmitted = wasAdmitted || !earlierWithId(store, staged.name.transferId);
  // An envelope of our own making has no parties to check.
  const check = wasAdmitted || staged.plain ? checkIntegrity : verifyArrival.bind(undefined, engine);
  return check(envelopeFile(staged), {
    sync: true,
    sha256,
    name: { ...staged.name, stream: undefined },
    signal,
    unpackTo(manifest) {
      if (!isTransfer(manifest) || !mayBeAdmitted) return undefined;
      reporter?.start();
      requireSpace(
        store.root,
        manifest.files.reduce((sum, { size }) => sum + size + DISK_BLOCK_BYTES, 0),
      );
      return { dir: payloadDir(staged), executables: senderOfManifest(engine, manifest)?.identity === 'proven' };
    },
    onProgress: (progress) => progress.total > 0 && reporter?.progress({ phase: 'verifying', ...progress }),
  });
}

/** Decides an envelope's fate and makes it durable. Needs the transfer's lock. */
export async function commitStaged(engine: Engine, staged: Staged, verification: Verification): Promise<Stored> {
  const store = engine.store();
  const { transferId } = staged.name;
  const earlier = earlierWithId(store, transferId);
  const conflict = earlier && (await conflictWith(earlier, verification));
  if (earlier && !conflict) return recordDuplicate(engine, earlier, staged, verification);

  const outcome = conflict ? ({ ...verification, ok: false, refusal: conflict } as const) : verification;
  if (!outcome.ok) {
    if (outcome.manifest?.kind !== 'ack')
      return { fate: 'quarantined', record: await commitToQuarantine(engine, staged, outcome) };
    // An ack is never acked, and so never quarantined.
    engine.log(`Dropped an ack from ${staged.name.sender}: ${outcome.refusal.reason}`);
    return { fate: 'message' };
  }

  const { manifest, sha256 } = outcome;
  const inQuarantine = loadRecord(store, refusedRef(transferId, sha256));
  const record = isTransfer(manifest) ? await admit(engine, staged, outcome, inQuarantine) : undefined;
  if (record) offerAsReference(engine, record);
  else await handleMessage(engine, staged, outcome);
  if (inQuarantine) await replaceQuarantined(store, inQuarantine, record);
  return record ? { fate: 'received', record, manifest } : { fate: 'message' };
}

/** A duplicate is acked again, so first it repairs the stored copy if that has been damaged. */
async function recordDuplicate(
  engine: Engine,
  earlier: TransferRecord,
  staged: Staged,
  verification: Verification,
): Promise<Stored> {
  const { sha256, size } = verification;
  const store = engine.store();
  const expected = envelopeFacts(earlier)?.envelopeSha256;
  if (earlier.area !== 'deleted' && (expected === sha256 || !(await hasGoodEnvelope(earlier)))) {
    const facts = { peer: staged.name.sender, envelopeSha256: sha256, envelopeBytes: size };
    const damaged = expected === sha256 ? earlier : addEvents(store, earlier, { event: 'readdressed', ...facts });
    await repairCopy(engine, damaged, envelopeFile(staged));
  }
  // If its sender was removed and added again, the ack goes to the peer that it is now.
  const isOrphan = verification.ok && !peerOf(engine.settings.read(), earlier);
  const peerId = isOrphan ? senderOfManifest(engine, verification.manifest)?.peer.id : undefined;
  const record = addEvents(store, earlier, { event: 'duplicate', peerId });
  return { fate: record.area === 'quarantine' ? 'quarantined' : 'duplicate', record };
}

/*
 * A source that can't be removed, as from a read-only folder, is seen again at every scan. A mark says that this very
 * file is stored already, so that it isn't copied, recorded and acknowledged each time.
 */
function markOf(store: Store, { location, stamp }: Arrival): string | undefined {
  const name = (text: string) => createHash('sha256').update(text).digest('hex');
  return stamp && path.join(store.indexDir, 'unremovable', name(`${location}\n${stamp}`));
}

const isStoredAlready = (store: Store, arrival: Arrival) => existsSync(markOf(store, arrival) ?? '');

/** Removes the source of an envelope that is safely stored, or gives the error that prevented it. */
async function removeSource(store: Store, arrival: Arrival): Promise<unknown> {
  const mark = markOf(store, arrival);
  const error = await arrival.remove().catch((error: unknown) => error);
  if (mark && error) {
    makeFolder(path.dirname(mark));
    writeFileSync(mark, '');
  } else if (mark) removeSync(mark);
  return error;
}

/** How much must come free, as a share of the envelope's size, for another try to be worth a copy. */
const WORTHWHILE = 0.05;

const didNotFit = new Map<string, { free: number; error: unknown }>();

/** An envelope may fit where its files don't, which only copying it shows. A watcher mustn't find that out anew each time. */
export async function withFreeSpace<T>(dir: string, { location, size }: Arrival, work: () => Promise<T>): Promise<T> {
  requireSpace(dir, size);
  const key = `${size} ${location}`;
  const free = freeBytes(dir);
  const earlier = didNotFit.get(key);
  if (earlier && free < earlier.free + size * WORTHWHILE) throw earlier.error;
  didNotFit.delete(key);
  try {
    return await work();
  } catch (error) {
    if (explain(error).code === 'disk-full') didNotFit.set(key, { free, error });
    throw error;
  }
}
