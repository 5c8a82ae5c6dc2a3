import * as z from 'zod';
import type { Problem } from '../../core/system/errors';

/** What may be sent though it would stay, each for one draft only. A draft saved by 0.2 lacks the later ones. */
const Consents = z.strictObject({
  includeSecrets: z.boolean(),
  includeIgnored: z.boolean().optional(),
  includeExcluded: z.boolean().optional(),
  includeGit: z.boolean().optional(),
  followLinks: z.boolean().optional(),
});
export type Consent = keyof z.infer<typeof Consents>;
export const CONSENTS = Consents.keyof().options;

/** What the person may change in a draft. */
export const Choices = Consents.extend({
  note: z.string(),
  /** Peers' IDs, so that a rename or a new default can't redirect it. Each gets a transfer of its own. */
  to: z.array(z.string()),
  skipUnsendable: z.boolean(),
  changes: z.boolean().optional(),
});
export type Choices = z.infer<typeof Choices>;

/** What outlives a quit. */
export const SavedDraft = z.object({
  ...Choices.shape,
  id: z.uuid(),
  /** A folder's name ends in `/`. The window names an item by its token, and never gives a path. */
  items: z.array(z.object({ token: z.uuid(), name: z.string(), path: z.string() })),
  replyTo: z.string().optional(),
  /** The ID of a reply's conversation, which outlasts the transfer that it answers. */
  conversation: z.string().optional(),
  /** A reply that waits in a bar of its own, and leaves the reply box to what is being typed there. */
  isSeparate: z.boolean().optional(),
  /** The person has unticked the reply box's offer to send the working copy's changes along. */
  withoutCopy: z.boolean().optional(),
  /** Saved before packing starts, so that after a crash the store can be asked whether it has them. */
  sends: z.array(z.object({ to: z.string(), transferId: z.string() })),
});
export type SavedDraft = z.infer<typeof SavedDraft>;

/** The first few of a list that may be very long. */
export interface Sample {
  count: number;
  first: { path: string; why?: string }[];
}

/** Paths that stay for one reason, or would without `consent`. */
export interface Stayed {
  why: string;
  count: number;
  /** The first few. A folder stands for all that is in it. */
  paths: string[];
  consent?: Consent;
  /** The globs that `consent` includes. */
  include?: string[];
}

/** What sending the draft now would pack. */
export interface Contents {
  fileCount: number;
  totalBytes: number;
  stayed: Stayed[];
  /** The tokens of the items that are themselves secrets, and stop the send. */
  secretItems: string[];
  obstacles: Sample;
  /** Git could not say what it tracks, so all that a rule ignores stays. */
  gitUnanswered: boolean;
  isProject: boolean;
  /** How many files differ from what the peer has, if it has had this folder. With several peers, the most. */
  changed?: number;
  /** One of several peers has not had this folder, and gets it whole in any case. */
  isWholeForSome?: boolean;
}

/**
 * A drop goes `previewing`, `ready`, `counting`, `sending`, `done`, and is `ready` until a page has shown its contents.
 * An `open` draft waits for the person. A `discarded` one can be restored for a moment.
 */
export type Stage = 'previewing' | 'ready' | 'counting' | 'open' | 'sending' | 'done' | 'discarded';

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
  /** It was on its way when `problem` stopped it, and the person has not opened it since. */
  isRefused?: boolean;
  /** When the count ends, by `Date.now()`. */
  sendsAt?: number;
}
