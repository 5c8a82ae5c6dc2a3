import path from 'node:path';
import type { Engine } from '../engine';
import type { Contents } from '../envelope/pack';
import { dispatch, type Sent } from '../outbox/send';
import { choosePeer } from '../peers/choose';
import { WHY } from '../selection/decide';
import { Parcel } from '../selection/gather';
import { secretFinder } from '../selection/secrets';
import { findReceivedOrSent } from '../store/find';
import { storedPath, unpackAfresh } from '../store/payload';
import { requireManifest, type TransferRecord } from '../store/record';
import { isTrusted } from '../store/state';
import { withStaging } from '../store/store';
import { type Call, isByPerson } from '../system/call';
import { misuse } from '../system/errors';
import { shortId } from '../text/format';

/* Sending the files of a stored transfer, received or sent, as a new one. They go as they were, with no version. */

/** Consent to send a secret was for that one send, so it is asked for again. */
async function storedContents(
  engine: Engine,
  record: TransferRecord,
  { dir, withSecrets }: { dir: string; withSecrets: boolean },
  signal?: AbortSignal,
): Promise<Contents> {
  const { manifest, renamed } = await unpackAfresh(record, { dir, executables: false }, signal);
  const isSecret = await secretFinder(engine, dir);
  // We sign what we send on, and must not vouch for a program from a sender that isn't proven.
  const isVouchedFor = isTrusted(record);
  const contents: Contents = { files: [], folders: manifest.folders ?? [], omitted: [] };
  for (const { sha256, previousSha256, executable, ...file } of manifest.files) {
    const source = path.join(dir, storedPath(renamed, file.path));
    if (!withSecrets && isSecret(source)) contents.omitted.push({ path: file.path, why: WHY.secret });
    else contents.files.push({ ...file, source, executable: isVouchedFor ? executable : undefined });
  }
  return contents;
}

export function sendOn(
  engine: Engine,
  input: { id: string; to: string; note?: string; includeSecrets?: boolean },
  call: Call,
): Promise<Sent> {
  const store = engine.store();
  const peer = choosePeer(engine.settings.read(), input.to);
  const record = findReceivedOrSent(store, input.id);
  const { base, files, note } = requireManifest(record);
  const id = shortId(record.transferId);
  if (base) {
    throw misuse('wrong-state', `${id} holds only changes, which are of no use without their folder.`, {
      fix: 'Send the folder instead.',
    });
  }
  const parcel = Parcel.parse({ note: input.note ?? note });
  if (files.length === 0) return dispatch(engine, { peer, parcel }, call);
  return withStaging(store, async (staging) => {
    const how = { dir: path.join(staging, 'files'), withSecrets: isByPerson(call) && input.includeSecrets === true };
    const contents = await storedContents(engine, record, how, call.signal);
    if (contents.files.length > 0) return dispatch(engine, { peer, parcel, contents }, call);
    throw misuse('secret', `${id} holds nothing but secrets.`, {
      fix: 'If you mean to send them on, add `--include-secrets`.',
      params: { path: id, why: 'secrets' },
    });
  });
}
