import { createHash } from 'node:crypto';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { Engine } from '../engine';
import { isTransfer, type Manifest, sameParty } from '../envelope/manifest';
import type { EnvelopeName } from '../envelope/name';
import type { Verification } from '../envelope/verify';
import { hearAck } from '../outbox/acks';
import { peerNamed } from '../peers/choose';
import { hearHello } from '../peers/handshake';
import { type Reporter, withActivity } from '../store/events';
import { envelopeFile, loadRecord, payloadDir, refusedRef, type TransferRecord } from '../store/record';
import { type Store, withStaging } from '../store/store';
import { replaceHeld } from '../store/ownership';
import { addEvents } from '../store/write';
import { explain } from '../system/errors';
import { freeBytes, makeFolder, requireSpace } from '../system/files';
import { isLarge } from '../system/scheduler';
import type { Arrival } from '../transport/transport';
import { examine, identityOf, precedentFor } from './admission';
import { admit, refuse } from './commit';
import { mendCopy } from './durability';

export interface Waiting {
  arrival: Arrival;
  name: EnvelopeName;
}

/** Takes an arrival in through a private copy, and leaves its source as it is. Needs the transfer's lock. */
export async function copyIn(
  engine: Engine,
  { arrival, name }: Waiting,
  signal: AbortSignal,
): Promise<Intake | 'pending' | 'gone'> {
  if (await arrival.isGrowing()) return 'pending';
  const activity = { transferId: name.transferId, direction: 'in', peer: name.sender } as const;
  return withActivity(engine.bus, activity, (reporter) =>
    withStaging(engine.store(), (dir) => {
      const staged = { dir, name, source: arrival.location, receivedAt: new Date().toISOString() };
      return unlessStillTooBig(engine.store().root, arrival, () =>
        copyAndTakeIn(engine, arrival, staged, { reporter, signal }),
      );
    }),
  );
}

async function copyAndTakeIn(
  engine: Engine,
  arrival: Arrival,
  staged: Staged,
  { reporter, signal }: { reporter: Reporter; signal: AbortSignal },
): Promise<Intake | 'gone'> {
  const onProgress = (done: number) =>
    isLarge(arrival.size) && reporter.progress({ phase: 'receiving', done, total: arrival.size });
  return (await arrival.copyTo(envelopeFile(staged), onProgress)) ? takeIn(engine, staged, reporter, signal) : 'gone';
}

/** What became of an envelope. A `message` is a hello or an ack, which leaves no transfer behind. */
export type Intake =
  { fate: 'received' | 'quarantined' | 'duplicate'; record: TransferRecord; manifest?: Manifest } | { fate: 'message' };

/** Decides an envelope's fate and makes it durable. Needs the transfer's lock. */
export async function takeIn(
  engine: Engine,
  staged: Staged,
  reporter?: Reporter,
  signal?: AbortSignal,
): Promise<Intake> {
  const store = engine.store();
  const precedent = await precedentFor(store, envelopeFile(staged), staged.name);
  if (precedent?.conflict) {
    return { fate: 'quarantined', record: await refuse(engine, staged, { ...precedent, refusal: precedent.conflict }) };
  }
  if (precedent) {
    if (precedent.record.area !== 'deleted') await mendCopy(engine, precedent.record, envelopeFile(staged));
    const record = addEvents(store, precedent.record, { event: 'duplicate' });
    return { fate: record.area === 'quarantine' ? 'quarantined' : 'duplicate', record };
  }

  return takeVerified(engine, staged, await verifyStaged(engine, staged, { reporter, signal }));
}

/** The rest of {@link takeIn}, for an envelope whose ID is new. */
export async function takeVerified(engine: Engine, staged: Staged, verification: Verification): Promise<Intake> {
  const store = engine.store();
  const held = loadRecord(store, refusedRef(staged.name.transferId, verification.sha256));
  const intake = await settle(engine, staged, verification, held);
  if (held && intake.fate !== 'quarantined')
    await replaceHeld(store, held, intake.fate === 'message' ? undefined : intake.record);
  return intake;
}

async function settle(
  engine: Engine,
  staged: Staged,
  verification: Verification,
  held?: TransferRecord,
): Promise<Intake> {
  if (!verification.ok) {
    if (verification.manifest?.kind !== 'ack')
      return { fate: 'quarantined', record: await refuse(engine, staged, verification) };
    engine.log(`Dropped an ack from ${staged.name.sender}: ${verification.refusal.reason}`);
    return { fate: 'message' };
  }
  const { manifest, signer } = verification;
  const { kind, sender, ack } = manifest;
  if (kind === 'hello') await takeHello(engine, staged, verification);
  else if (kind === 'ack' && ack)
    await hearAck(engine, { sender, ack, signer, identity: identityOf(engine.trust.read(), sender, signer) });
  else return { fate: 'received', record: await admit(engine, staged, verification, held), manifest };
  return { fate: 'message' };
}

async function takeHello(
  engine: Engine,
  { source, receivedAt }: Staged,
  hello: Verification & { ok: true },
): Promise<void> {
  const { sender, transferId } = hello.manifest;
  const heard = {
    sender,
    hello: { transferId, envelopeSha256: hello.sha256 },
    key: hello.signer,
    at: receivedAt,
    folder: path.isAbsolute(source) ? path.dirname(source) : undefined,
  };
  // The peer is looked up under the lock, or a `peer add` at this very moment could miss both the hello and the request.
  const isNewRequest = await engine.trust.update((draft) => {
    const peer = peerNamed(engine.settings.read(), sender.name);
    return hearHello(draft, heard, peer && sameParty(peer, sender) ? peer : undefined);
  });
  if (isNewRequest) engine.bus.publish({ type: 'request', name: sender.name, node: sender.node });
}

/** A private copy of an envelope, as `envelope.zip` in a staging folder. */
export interface Staged {
  dir: string;
  name: EnvelopeName;
  source: string;
  receivedAt: string;
}

const DISK_BLOCK_BYTES = 4096;

/** Verifies the staged envelope and unpacks it beside itself, while the disk makes the copy durable. */
export function verifyStaged(
  engine: Engine,
  staged: Staged,
  { reporter, signal }: { reporter?: Reporter; signal?: AbortSignal } = {},
): Promise<Verification> {
  return examine(engine, envelopeFile(staged), {
    sync: true,
    name: staged.name,
    signal,
    unpackTo(manifest) {
      if (!isTransfer(manifest)) return undefined;
      reporter?.start();
      const payloadBytes = manifest.files.reduce((sum, { size }) => sum + size + DISK_BLOCK_BYTES, 0);
      requireSpace(engine.store().root, payloadBytes);
      const signer = manifest.signature?.publicKey;
      return {
        dir: payloadDir(staged),
        executables: identityOf(engine.trust.read(), manifest.sender, signer) === 'proven',
      };
    },
    onProgress: (progress) => progress.total > 0 && reporter?.progress({ phase: 'verifying', ...progress }),
  });
}

/** How much must come free, as a share of the envelope's size, for another try to be worth a copy. */
const WORTHWHILE = 0.05;

const didNotFit = new Map<string, { free: number; error: unknown }>();

/** An envelope may fit where its files don't, which only copying it shows. A watcher mustn't find that out anew each time. */
export async function unlessStillTooBig<T>(
  dir: string,
  { location, size }: Arrival,
  work: () => Promise<T>,
): Promise<T> {
  requireSpace(dir, size);
  const [key, free] = [`${size} ${location}`, freeBytes(dir)];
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

/*
 * A source that can't be removed, as from a read-only folder, is seen again at every look. A mark says that this very
 * file is stored already, so that it isn't copied, recorded and acknowledged each time.
 */
function markOf(store: Store, { location, version = '' }: Arrival): string | undefined {
  const name = createHash('sha256').update(`${location}\n${version}`).digest('hex');
  return version && path.join(store.indexDir, 'stuck', name);
}

export function isStuck(store: Store, arrival: Arrival): boolean {
  const mark = markOf(store, arrival);
  return !!mark && existsSync(mark);
}

/** Removes the source of an envelope that is safely stored. */
export async function removeSource(store: Store, arrival: Arrival): Promise<void> {
  const mark = markOf(store, arrival);
  try {
    await arrival.remove();
  } catch (error) {
    if (mark) makeFolder(path.dirname(mark));
    if (mark) writeFileSync(mark, '');
    throw error;
  }
  if (mark) rmSync(mark, { force: true });
}
