import type { NoReply } from '../envelope/manifest';
import { explain } from '../system/errors';

/*
 * All that a requester is ever told in place of an answer. The sentences are fixed, so none can carry a name from this
 * machine, and `not-shared` is the same for a path that is missing, secret, ignored, unreadable or outside the share.
 */
const DENIALS = {
  'not-shared': 'That path is not shared.',
  'not-proven': 'Files are given only to a paired peer, and the request is not signed by its key.',
  busy: 'Too many earlier requests are waiting, or their answers are unconfirmed.',
  'too-large': 'That is more than can be sent at once.',
  'disk-full': 'There is no room on the disk to pack it.',
  'file-changed': 'A file in it kept changing while it was being packed.',
  'database-open': 'It is a database in use, whose latest changes may be in another file. Get its folder.',
  deleted: 'The request was deleted there before it was answered.',
  failed: 'It could not be packed. The log on that machine has the cause.',
};

type Cause = keyof typeof DENIALS;

/** Thrown to refuse a request. */
export class Denial extends Error {
  constructor(readonly code: Cause) {
    super(DENIALS[code]);
  }
}

const PASSED_ON: Partial<Record<string, Cause>> = {
  'too-large': 'too-large',
  'disk-full': 'disk-full',
  'file-changed': 'file-changed',
  'file-missing': 'file-changed',
};

export function denialFor(error: unknown): NoReply {
  const code = error instanceof Denial ? error.code : (PASSED_ON[explain(error).code] ?? 'failed');
  return { code, message: DENIALS[code] };
}

/** The requester's words for a cause that the owner gave. They are our own, so no text of a peer's passes for Waybill's. */
export const wordsFor = (code: string) => (Object.hasOwn(DENIALS, code) ? DENIALS[code as Cause] : DENIALS.failed);
