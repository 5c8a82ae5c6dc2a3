import type { Engine } from '../engine';
import { rootOf } from '../envelope/paths';
import { type FileAnswer, type FileRequest, requestIn } from '../envelope/request';
import { dispatch } from '../outbox/send';
import { plainPeer } from '../peers/choose';
import { requireFeature } from '../peers/features';
import { Parcel } from '../selection/gather';
import type { Peer } from '../settings/schema';
import { queuedFor } from '../store/due';
import { readManifest, requireManifest, type TransferRecord } from '../store/record';
import { identityOf, noReplyOf } from '../store/state';
import type { Call } from '../system/call';
import { misuse, notYet, refused, type WaybillError } from '../system/errors';
import { shortId } from '../text/format';
import { wordsFor } from './denials';

/* The requester's side of `get`: sending a request, and checking what comes back. */

/** A path as people type it, in the one form that travels. The owner takes each part as a name, so `..` leads nowhere. */
export const sharedPath = (typed: string) =>
  typed
    .normalize()
    .split(/[\\/]/)
    .filter((part) => part !== '' && part !== '.')
    .join('/');

/** Sends a request, and gives its ID. The same one that is still queued is not sent twice. */
export async function sendRequest(engine: Engine, peer: Peer, request: FileRequest, call: Call): Promise<string> {
  if (peer.via === 'plain') throw plainPeer(peer.name);
  requireFeature(engine, peer, 'get');
  const isSame = (record: TransferRecord) => {
    const other = requestIn(readManifest(record));
    return other?.path === request.path && !other.list;
  };
  const queued = request.list ? undefined : queuedFor(engine.store(), peer.id).find(isSame);
  if (queued) return queued.transferId;
  const contents = { files: [], folders: [], omitted: [] };
  return (await dispatch(engine, { peer, parcel: Parcel.parse({}), contents, fields: { request } }, call)).transferId;
}

export function requestOf(record: TransferRecord): FileRequest {
  const request = requestIn(requireManifest(record));
  if (request) return request;
  throw misuse('wrong-state', `${shortId(record.transferId)} is not a request for files.`, {
    fix: 'Give the ID that `waybill get` printed, or PEER:PATH.',
  });
}

/** Why the owner sends no answer, if it has said. */
export function denialOf(record: TransferRecord): WaybillError | undefined {
  const cause = noReplyOf(record);
  if (!cause) return undefined;
  const { peer } = record;
  const { path } = requestOf(record);
  if (cause.code === 'not-shared') {
    return refused('not-shared', `${peer} shares no "${path}" with this side.`, {
      fix: `A path starts with a share's name, which \`waybill get ${peer}:\` lists, and has no wildcards. Secrets and files that Git ignores are never shared.`,
      params: { peer, path },
    });
  }
  const isTemporary = cause.code === 'busy' || cause.code === 'disk-full';
  return (isTemporary ? notYet : refused)('get-refused', `${peer} did not send "${path}". ${wordsFor(cause.code)}`, {
    fix: cause.code === 'too-large' ? 'Get a smaller part of it.' : undefined,
    params: { peer, path, cause: cause.code, detail: wordsFor(cause.code) },
  });
}

/** Refuses a reply that is unproven, or that holds anything but what was asked for: a peer must not choose what is saved. */
export function checkAnswer(request: FileRequest, reply: TransferRecord): FileAnswer {
  const { answer, files, folders = [], ...others } = requireManifest(reply);
  const name = request.path.split('/').at(-1) ?? '';
  const paths = [...files.map(({ path }) => path), ...folders];
  const hasOnlyThat = paths.length > 0 && paths.every((path) => [name, `${name}/`].includes(rootOf(path).normalize()));
  const isFitting = request.list ? answer?.entries !== undefined : hasOnlyThat && !others.base;
  if (answer && isFitting && identityOf(reply) === 'proven') return answer;
  const params = { peer: reply.peer, id: shortId(reply.transferId) };
  throw refused('bad-answer', `The reply from ${params.peer} is not what was asked for, so nothing was saved.`, {
    fix: `See \`waybill show ${params.id}\`.`,
    params,
  });
}
