import type { Readable } from 'node:stream';
import type { Progress } from './pace';

/**
 * Who is asking: a person, an agent through its tools, or an arrival rule. Only a person can send a secret, write files
 * that programs obey, or apply a transfer from an unproven sender.
 */
export type Caller = 'person' | 'agent' | 'rule';

/** What the surface making a call gives it, beside the input. None of it can come from outside the process. */
export interface Call {
  /** A person, if absent. */
  caller?: Caller;
  signal?: AbortSignal;
  /** The bytes of `send`'s `stdinName`. */
  stdin?: Readable;
  /** Whether a pipe among the paths is read to its end. A server's own input may be one, so only a command sets this. */
  pipes?: boolean;
  /** The ID that a send is to have, for a surface that shows it before it is packed. */
  transferId?: string;
  /** The same for `sendToEach`, in the order of its `to`. */
  transferIds?: string[];
  /** Has another process make the large uploads that `receive` doesn't wait for, where this one is about to end. */
  retryLater?: () => void;
  /** Told how many transfers `prune`, `deleteMany` or `undelete` has been through. */
  onProgress?: (progress: Progress) => void;
}

export const isByPerson = ({ caller = 'person' }: Pick<Call, 'caller'>) => caller === 'person';
