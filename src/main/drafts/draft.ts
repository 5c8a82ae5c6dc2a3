import * as z from 'zod';
import type { Problem } from '../../core/system/errors';

/** What the person may change in a draft. */
export const Choices = z.strictObject({
  note: z.string(),
  /** Peers' IDs, so that a rename or a new default can't redirect it. Each gets a transfer of its own. */
  to: z.array(z.string()),
  gitignore: z.boolean(),
  includeSecrets: z.boolean(),
  skipUnsendable: z.boolean(),
  changes: z.boolean(),
});
export type Choices = z.infer<typeof Choices>;

/** What outlives a quit. */
export const SavedDraft = z.object({
  ...Choices.shape,
  id: z.uuid(),
  /** A folder's name ends in `/`. The window names an item by its token, and never gives a path. */
  items: z.array(z.object({ token: z.uuid(), name: z.string(), path: z.string() })),
  replyTo: z.string().optional(),
  /** Saved before packing starts, so that after a crash the store can be asked whether it has them. */
  sends: z.array(z.object({ to: z.string(), transferId: z.string() })),
});
export type SavedDraft = z.infer<typeof SavedDraft>;

/** The first few of a list that may be very long. */
export interface Sample {
  count: number;
  first: { path: string; why?: string }[];
}

/** What sending the draft now would pack. */
export interface Contents {
  fileCount: number;
  totalBytes: number;
  /** How many fewer files it would be without what Git ignores. */
  ignoredCount: number;
  secrets: Sample;
  obstacles: Sample;
  /** Left out for any other reason. */
  omitted: Sample;
  /** How many files differ from what the peer was last sent, if it has had this folder. */
  changed?: number;
}

/**
 * A drop goes `looking`, `ready`, `counting`, `sending`, `done`, and is `ready` until a page has shown its contents.
 * A `held` draft waits for the person. A `discarded` one can be restored for a moment.
 */
export type Stage = 'looking' | 'ready' | 'counting' | 'held' | 'sending' | 'done' | 'discarded';

export type Result = 'sent' | 'waiting' | 'failed' | 'cancelled';

/** Where a draft's bar is drawn: in the inbox, or beside the drop target. */
export type Surface = 'window' | 'floating';

export interface Draft extends SavedDraft {
  stage: Stage;
  /** None while its files are being copied, or if the person has dismissed the bar of a send that is under way. */
  surface?: Surface;
  sends: (SavedDraft['sends'][number] & { result?: Result })[];
  contents?: Contents;
  /** Why it can't be sent as it is, or was not. */
  problem?: Problem;
  /** When the count ends, by `Date.now()`. */
  sendsAt?: number;
}

/** It will be sent unless the person stops it. */
export const isPending = ({ stage }: Draft) => stage === 'looking' || stage === 'ready' || stage === 'counting';

export const isEmpty = ({ items, note }: Draft) => items.length === 0 && !note.trim();
