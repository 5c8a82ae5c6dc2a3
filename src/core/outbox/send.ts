import { constants, mkdirSync } from 'node:fs';
import { copyFile } from 'node:fs/promises';
import path from 'node:path';
import { v7 as uuid } from 'uuid';
import * as z from 'zod';
import type { Engine } from '../engine';
import type { ManifestDraft } from '../envelope/manifest';
import { formatEnvelopeName } from '../envelope/name';
import type { Contents } from '../envelope/pack';
import type { Identity } from '../envelope/refusal';
import { choosePeer, plainPeer } from '../peers/choose';
import { type Parties, partiesWith, reach } from '../peers/reach';
import type { Parcel } from '../selection/gather';
import { describeStayed, type Remarks, Stayed } from '../selection/stayed';
import type { Peer } from '../settings/schema';
import { pairingWith } from '../settings/trust';
import { type Reporter, withActivity } from '../store/events';
import { findRecord } from '../store/find';
import { envelopeFile, KEPT_ENVELOPE_BYTES, type TransferRecord } from '../store/record';
import { withStaging } from '../store/store';
import type { ReviewStep } from '../store/timeline';
import { describeTransfer, Transfer } from '../store/transfer';
import { isWatched } from '../store/watchers';
import { addEvents, commit } from '../store/write';
import { orAbort, unlessAborted, withAnySignal } from '../system/abort';
import type { Call } from '../system/call';
import { errorOf, explain, hasCode, misuse } from '../system/errors';
import { fullPath, makeDestination, move } from '../system/files';
import { shortId } from '../text/format';
import { type Gathered, gatherParcel, VersionReport, whileFolderIsLocked } from './changes';
import { deliverNow, type Prepared } from './deliver';
import { prepareEarlyUpload } from './early-upload';
import { whilePacking } from './packing';
import { seal } from './seal';
import { shouldCompact } from './stream';

export const Sent = Transfer.extend({
  ...VersionReport.shape,
  stayed: Stayed,
  watcherRunning: z.boolean().describe('Whether the app or `waybill watch` is there to retry it and collect its acks'),
});
export type Sent = z.infer<typeof Sent>;

interface Dispatch {
  peer: Peer;
  parcel: Parcel;
  transferId?: string;
  /** What makes it a reply or a round of a review. */
  fields?: Pick<
    ManifestDraft,
    | 'inReplyTo'
    | 'conversation'
    | 'outcome'
    | 'intent'
    | 'thread'
    | 'verdict'
    | 'request'
    | 'answer'
    | 'base'
    | 'removed'
  >;
  /** Goes as it is, with no version, in place of the parcel's paths. It may be empty. */
  contents?: Contents & { remarks?: Remarks };
  review?: ReviewStep;
}

/**
 * The one way out. Until the commit nothing is stored and nothing can arrive; after it, a crash or an absent peer only delays the
 * upload. The peer's ack arrives later, like any other envelope.
 */
export async function dispatch(engine: Engine, order: Dispatch, call: Call): Promise<Sent> {
  const { peer, parcel, fields, transferId = call.transferId ?? uuid() } = order;
  // What could never be delivered isn't packed.
  if (peer.via === 'plain' && (parcel.changes === true || Object.values(fields ?? {}).some(Boolean)))
    throw plainPeer(peer.name);
  const store = engine.store();

  return withActivity(engine.bus, activityOf(transferId, peer, parcel), async (reporter) => {
    const { record, ...prepared } = await whilePacking(store, engine.bus, transferId, async (cancelled) => {
      const packed = await withAnySignal([call.signal, cancelled], (signal) =>
        withStaging(store, (staging) =>
          whileFolderIsLocked(store, parcel, { signal }, () =>
            packAndCommit(engine, { ...order, transferId }, { staging, reporter }, { ...call, signal }),
          ),
        ),
      );
      // A cancel that came during the commit is recorded before any upload can finish.
      return cancelled.aborted
        ? { ...packed, record: addEvents(store, packed.record, { event: 'cancelled' }) }
        : packed;
    });
    return deliverAndReport(engine, record, call, { reporter, ...prepared });
  });
}

/** Gathers the files, packs them in `staging`, and commits that to the outbox. An upload may begin meanwhile. */
async function packAndCommit(
  engine: Engine,
  order: Dispatch & { transferId: string },
  { staging, reporter }: { staging: string; reporter: Reporter },
  call: Call & { signal: AbortSignal },
) {
  const { peer, parcel, review, transferId } = order;
  const { signal } = call;
  const reached = await orAbort(reach(engine, peer).catch(ignoreIfOffline), signal);
  const draft = draftOf(engine, order, reached ?? partiesWith(engine, peer));
  const what: Gathered = order.contents
    ? { draft, contents: order.contents }
    : await gatherParcel(engine, { peer, parcel, draft, staging }, call);
  const dir = folderToPackIn(staging);
  const route = peer.via === 'plain' ? undefined : reached?.route;
  const compact = await shouldCompact(engine, peer, what.contents.files, signal);
  const early = prepareEarlyUpload(engine, route, { file: envelopeFile({ dir }), peerId: peer.id, compact, ...what });
  try {
    const { facts, manifest } = await seal(engine, dir, what, { reporter, signal, compact, onWriting: early?.start });
    signal.throwIfAborted();
    const news = await what.recordVersion?.(manifest, facts.envelopeBytes <= KEPT_ENVELOPE_BYTES);
    const identity: Identity = pairingWith(engine.trust.read(), peer.id)?.key ? 'proven' : 'claimed';
    const events = [{ event: 'packed' as const, ...facts, peerId: peer.id, identity, review }];
    const record = await commit(engine.store(), {
      dir,
      ref: `outbox/${transferId}`,
      events,
      manifest,
    });
    return { record, manifest, reached, early, news, remarks: what.contents.remarks };
  } catch (error) {
    await early?.close();
    throw error;
  }
}

function ignoreIfOffline(error: unknown): undefined {
  if (explain(error).kind !== 'notYet') throw error;
}

function draftOf(
  engine: Engine,
  { parcel, contents, fields, transferId }: Dispatch & { transferId: string },
  { sender, recipient }: Parties,
): ManifestDraft {
  const note = parcel.note?.trim() ? parcel.note : undefined;
  if (parcel.paths.length === 0 && !parcel.stdinName && !note && !fields?.verdict && !contents) {
    throw misuse('nothing-to-send', 'There is nothing to send.', {
      fix: 'Name a file or a folder, give `-` for standard input, or give a note.',
    });
  }
  const automatic = parcel.automatic === true || engine.env.WAYBILL_AUTOMATIC === '1';
  const createdAt = new Date().toISOString();
  return { transferId, createdAt, sender, recipient, note, ...fields, ...(automatic && { automatic }) };
}

/** Apart from whatever else is in `staging`, since the commit takes the whole folder. */
function folderToPackIn(staging: string): string {
  const dir = path.join(staging, 'transfer');
  mkdirSync(dir);
  return dir;
}

const activityOf = (transferId: string, peer: Peer, { paths: [first], stdinName }: Parcel) =>
  ({ transferId, direction: 'out', peer: peer.name, title: first ? path.basename(first) : stdinName }) as const;

/** Makes one attempt. If the caller stops waiting, the upload carries on, and the transfer is reported as it stands. */
export async function deliverAndReport(
  engine: Engine,
  record: TransferRecord,
  call: Call,
  prepared?: Prepared & { remarks?: Remarks; news?: VersionReport },
): Promise<Sent> {
  await unlessAborted(deliverNow(engine, record, prepared), call.signal);
  const transfer = describeTransfer(engine.store(), findRecord(engine.store(), record.ref), prepared?.manifest);
  const { state, problem } = transfer;
  if (state === 'failed' && problem) {
    const kept = `It is kept: \`waybill resend ${shortId(record.transferId)}\` tries again.`;
    throw errorOf({ ...problem, fix: `${problem.fix ?? ''} ${kept}`.trim() });
  }
  const stayed = describeStayed(transfer.omitted, prepared?.remarks, call);
  return { ...transfer, ...prepared?.news, stayed, watcherRunning: isWatched(engine) };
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
  const draft = draftOf(engine, { peer, parcel, transferId }, parties);
  return withActivity(engine.bus, activityOf(transferId, peer, parcel), (reporter) =>
    withStaging(engine.store(), (staging) =>
      whileFolderIsLocked(engine.store(), parcel, call, async () => {
        const { contents, recordVersion } = await gatherParcel(engine, { peer, parcel, draft, staging }, call);
        const dir = folderToPackIn(staging);
        const { manifest } = await seal(engine, dir, { draft, contents }, { reporter, signal: call.signal });
        makeDestination(path.dirname(envelope));
        await recordVersion?.(manifest, false);
        await moveAcrossDisks(envelopeFile({ dir }), envelope);
        const { omitted = [] } = manifest;
        return { transferId, envelope, omitted, stayed: describeStayed(omitted, contents.remarks, call) };
      }),
    ),
  );
}

async function moveAcrossDisks(from: string, to: string): Promise<void> {
  await move(from, to).catch((error: unknown) => {
    if (!hasCode(error, 'EXDEV')) throw error;
    return copyFile(from, to, constants.COPYFILE_EXCL);
  });
}
