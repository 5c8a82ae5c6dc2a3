import { constants, mkdirSync } from 'node:fs';
import { copyFile } from 'node:fs/promises';
import path from 'node:path';
import { v7 as uuid } from 'uuid';
import * as z from 'zod';
import type { Call } from '../api/operation';
import type { Engine } from '../engine';
import type { ManifestDraft } from '../envelope/manifest';
import { formatEnvelopeName } from '../envelope/name';
import type { Identity } from '../envelope/refusal';
import { choosePeer } from '../peers/choose';
import { type Parties, partiesWith, reach } from '../peers/reach';
import { pairingWith } from '../peers/trust';
import type { Peer } from '../settings/schema';
import { isWatched } from '../store/bus';
import { type Reporter, withActivity } from '../store/events';
import { findRecord } from '../store/find';
import { envelopeFile, type TransferRecord } from '../store/record';
import { presentSend } from '../store/state';
import { withStaging } from '../store/store';
import { lastEvent, type ReviewStep } from '../store/timeline';
import { describeTransfer, Transfer } from '../store/transfer';
import { commit } from '../store/write';
import { unlessAborted } from '../system/abort';
import { explain, hasCode, misuse, WaybillError } from '../system/errors';
import { fullPath, makeDestination, move } from '../system/files';
import { shortId } from '../text/format';
import { attemptNow, type Lent } from './deliver';
import { addStdin, gatherPaths, type Parcel } from './gather';
import { seal } from './seal';

export const Sent = Transfer.extend({
  watcherRunning: z.boolean().describe('Whether the app or `waybill watch` is there to retry it and collect its acks'),
});
export type Sent = z.infer<typeof Sent>;

interface Dispatch {
  peer: Peer;
  parcel: Parcel;
  transferId?: string;
  /** What makes it a reply or a round of a review. */
  fields?: Pick<ManifestDraft, 'inReplyTo' | 'intent' | 'thread' | 'verdict'>;
  review?: ReviewStep;
}

/** Packs into a staging folder and lends that to `use`. */
function withSealed<T>(
  engine: Engine,
  { parcel, fields, transferId, parties }: Dispatch & { transferId: string; parties: Parties },
  { call, reporter }: { call: Call; reporter: Reporter },
  use: (dir: string, facts: Awaited<ReturnType<typeof seal>>) => Promise<T>,
): Promise<T> {
  const note = parcel.note?.trim() ? parcel.note : undefined;
  if (parcel.paths.length === 0 && !parcel.stdinName && !note && !fields?.verdict) {
    throw misuse('nothing-to-send', 'There is nothing to send.', {
      fix: 'Name a file or a folder, give `-` for standard input, or give a note.',
    });
  }
  const automatic = parcel.automatic === true || engine.env.WAYBILL_AUTOMATIC === '1';
  const { sender, recipient } = parties;
  const draft = {
    transferId,
    createdAt: new Date().toISOString(),
    sender,
    recipient,
    note,
    ...fields,
    ...(automatic && { automatic }),
  };
  return withStaging(engine.store(), async (staging) => {
    const contents = await gatherPaths(engine, parcel, call);
    if (parcel.stdinName) await addStdin(contents, parcel.stdinName, staging, call);
    const dir = path.join(staging, 'transfer');
    mkdirSync(dir);
    reporter.start();
    return use(dir, await seal(engine, dir, { draft, contents }, { reporter, signal: call.signal }));
  });
}

const activityOf = (transferId: string, peer: Peer, { paths: [first], stdinName }: Parcel) =>
  ({ transferId, direction: 'out', peer: peer.name, title: first ? path.basename(first) : stdinName }) as const;

/** The one way out: packs into the outbox and makes the first attempt. What could never be delivered isn't packed. */
export async function dispatch(engine: Engine, order: Dispatch, call: Call): Promise<Sent> {
  const { peer, parcel, fields, review, transferId = uuid() } = order;
  const reachedAt = performance.now();
  const reached = await reach(engine, peer).catch((error: unknown) => {
    if (explain(error).kind !== 'notYet') throw error;
    return undefined;
  });
  const parties = reached ?? partiesWith(engine, peer);
  const identity: Identity = pairingWith(engine.trust.read(), peer.name)?.key ? 'proven' : 'claimed';
  return withActivity(engine.bus, activityOf(transferId, peer, parcel), async (reporter) => {
    const record = await whileStoppable(transferId, call.signal, (signal) =>
      withSealed(engine, { ...order, transferId, parties }, { call: { ...call, signal }, reporter }, (dir, facts) => {
        signal.throwIfAborted();
        const events = [{ event: 'packed' as const, ...facts, identity, review }];
        return commit(engine.store(), { dir, ref: `outbox/${transferId}`, events, threadId: fields?.thread?.id });
      }),
    );

    return attemptAndReport(engine, record, call, { reporter, reached, reachedAt });
  });
}

/** If the caller stops waiting, the upload carries on, and the transfer is reported as it stands. */
export async function attemptAndReport(
  engine: Engine,
  { ref }: TransferRecord,
  call: Call,
  lent?: Lent,
): Promise<Sent> {
  await unlessAborted(attemptNow(engine, ref, lent), call.signal);
  const record = findRecord(engine.store(), ref);
  const failure = lastEvent(presentSend(record.events), 'failed')?.problem;
  if (failure) {
    const kept = `It is kept: \`waybill resend ${shortId(record.transferId)}\` tries again.`;
    throw new WaybillError('refused', failure.code, failure.message, {
      ...failure,
      fix: `${failure.fix ?? ''} ${kept}`.trim(),
    });
  }
  return { ...describeTransfer(engine.store(), record), watcherRunning: isWatched(engine) };
}

export function send(engine: Engine, { to, ...parcel }: Parcel & { to?: string }, call: Call): Promise<Sent> {
  return dispatch(engine, { peer: choosePeer(engine.settings.read(), to), parcel }, call);
}

export function packOnly(engine: Engine, { to, out, ...parcel }: Parcel & { to?: string; out: string }, call: Call) {
  const peer = choosePeer(engine.settings.read(), to);
  const parties = partiesWith(engine, peer);
  const transferId = uuid();
  const envelope = path.join(
    fullPath(out),
    formatEnvelopeName({ sender: parties.sender.name, recipient: peer.name, transferId }),
  );
  return withActivity(engine.bus, activityOf(transferId, peer, parcel), (reporter) =>
    withSealed(engine, { peer, parcel, transferId, parties }, { call, reporter }, async (dir) => {
      makeDestination(path.dirname(envelope));
      await moveAcrossDisks(envelopeFile({ dir }), envelope);
      return { transferId, envelope };
    }),
  );
}

async function moveAcrossDisks(from: string, to: string): Promise<void> {
  await move(from, to).catch((error: unknown) => {
    if (!hasCode(error, 'EXDEV')) throw error;
    return copyFile(from, to, constants.COPYFILE_EXCL);
  });
}

/** A send has no record until it is packed, so until then only the process that packs it can stop it. */
const underWay = new Map<string, AbortController>();

export async function whileStoppable<T>(
  transferId: string,
  signal: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const stop = new AbortController();
  underWay.set(transferId, stop);
  try {
    return await work(signal ? AbortSignal.any([signal, stop.signal]) : stop.signal);
  } finally {
    underWay.delete(transferId);
  }
}

export function stopPacking(_engine: Engine, { transferId }: { transferId: string }) {
  underWay.get(transferId)?.abort();
  return { stopped: underWay.has(transferId) };
}
