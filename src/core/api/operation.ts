import type { Readable } from 'node:stream';
import * as z from 'zod';
import type { Engine } from '../engine';
import type { ReviewOutcome } from '../review/rounds';
import type { Progress } from '../system/pace';

/** What the surface making a call gives it, beside the input. None of it can come from outside the process. */
export interface Call {
  signal?: AbortSignal;
  /** The bytes of `send`'s `stdinName`. */
  stdin?: Readable;
  /** Whether a pipe among the paths is read to its end. A server's own input may be one, so only a command sets this. */
  pipes?: boolean;
  /** Set by surfaces that an agent drives: secrets go only if the settings allow it, whatever the input says. */
  guardCredentials?: boolean;
  /** Says which files `save` and `apply` must not write, by their path inside the destination. */
  hold?: (path: string) => boolean;
  /** Makes `apply` refuse a sender that is only claimed. */
  provenOnly?: boolean;
  /** The ID that a send is to have, for a surface that shows it before it is packed. */
  transferId?: string;
  /** Has another process make the large uploads that `receive` doesn't wait for, where this one is about to end. */
  retryLater?: () => void;
  /** Told how many transfers `prune`, `deleteMany` or `undelete` has been through. */
  onProgress?: (progress: Progress) => void;
  /** Makes `review` run the whole loop: called with each `changes` outcome, before the next round is sent. */
  revise?: (outcome: ReviewOutcome) => Promise<void>;
}

export interface Operation<Input extends z.ZodType = z.ZodType, Output extends z.ZodType = z.ZodType> {
  summary: string;
  input: Input;
  output: Output;
  run(engine: Engine, input: z.output<Input>, call: Call): z.output<Output> | Promise<z.output<Output>>;
}

/** Ties `run`'s types to the schemas. */
export const operation = <Input extends z.ZodType, Output extends z.ZodType>(definition: Operation<Input, Output>) =>
  definition;

export const Id = z.string().trim().min(1).describe('A transfer ID, any unique ending of one, or a ref');
export const ById = z.strictObject({ id: Id });
export const Nothing = z.strictObject({});
export const Seconds = z.number().nonnegative();
