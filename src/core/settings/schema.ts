import * as z from 'zod';
import { Name } from '../envelope/name';

export const SETTINGS_VERSION = 2;

/** JSON reads the `\t` of `C:\temp` as a tab. */
const PathText = z
  .string()
  .regex(/^\P{Cc}*$/u, 'has a control character, as a single backslash gives in JSON (write \\\\ or /)');

const Folder = PathText.regex(/^(~([\\/]|$)|[\\/]|[A-Za-z]:[\\/])/, 'must be a full path, or start with ~');

const task = {
  prompt: z.string().optional(),
  reply: z.boolean().optional(),
  work: Folder.optional().describe(
    'Lets the peer give tasks, which run in folders made under this one. Implies `reply`',
  ),
  network: z.boolean().optional().describe('With `work`, opens the network to the agent’s sandbox'),
  timeoutSeconds: z.number().positive().optional().describe('How long a run may take; else `codexTimeoutSeconds`'),
};

/** What to do with each transfer from a proven peer. A command is an argument list and never meets a shell. */
export const ArrivalRule = z.discriminatedUnion('action', [
  z.strictObject({ action: z.enum(['codex', 'hermes', 'claude']), ...task }),
  z.strictObject({ action: z.literal('command'), command: z.array(z.string()).min(1), ...task }),
]);
export type ArrivalRule = z.infer<typeof ArrivalRule>;

export const ruleReplies = ({ reply, work }: ArrivalRule) => reply === true || work !== undefined;

/** How a peer is reached. */
export const Via = z.enum(['taildrop', 'folder', 'direct', 'plain']);
export type Via = z.infer<typeof Via>;

export const Port = z.int().min(1).max(65535);

/** It goes into the names of files and locks. */
const PeerId = z.string().regex(/^[a-z0-9-]{1,63}$/, 'must be lower-case letters, digits and hyphens');

/** A folder that a peer may get files from, and the name that the peer asks for it by. */
export const Share = z.strictObject({
  name: z
    .string()
    .max(255)
    .regex(/^(?!\.\.?$)[^\\/\p{Cc}]+$/u, 'must be a name with no slash'),
  dir: Folder,
});
export type Share = z.infer<typeof Share>;

export const Peer = z.strictObject({
  /** Never changes, and never leaves this side. Records, pins and queues refer to it; the name is only a label. */
  id: PeerId,
  name: Name,
  via: Via,
  node: z.string().min(1),
  nodeId: z.string().optional(),
  folder: Folder.optional(),
  /** Where a direct peer listens, if not on the usual port. */
  port: Port.optional(),
  aliases: z.array(z.string().min(1)).default([]),
  /** What older transfers call the same side: from before it was removed and added again, or from format 1. */
  formerIds: z.array(PeerId).optional(),
  onArrival: ArrivalRule.optional(),
  /** Let Codex answer this peer's requests for review. */
  autoReview: z.boolean().optional(),
  shares: z.array(Share).optional(),
});
export type Peer = z.infer<typeof Peer>;

export const peerWithId = (peers: Peer[], id: string | undefined) =>
  peers.find((peer) => peer.id === id) ?? peers.find(({ formerIds }) => formerIds?.includes(id ?? ''));

const areDistinct = (values: string[]) => new Set(values).size === values.length;

/** The settings that are plain values, which `config` reads and sets. */
export const Preferences = z.strictObject({
  watch: z.array(Folder),
  store: Folder.optional(),
  maxUnpackedBytes: z.int().positive(),
  collectPlain: z.boolean(),
  directPort: Port,
  allowCredentials: z.boolean(),
  codexCommand: PathText.min(1),
  hermesCommand: PathText.min(1),
  claudeCommand: PathText.min(1),
  codexTimeoutSeconds: z.number().positive(),
  language: z.enum(['system', 'en', 'ko']),
  notifications: z.boolean(),
  dropTarget: z.boolean(),
  startAtLogin: z.boolean(),
  undoSeconds: z.number().min(0).max(3600),
});
export type Preferences = z.infer<typeof Preferences>;

export const DEFAULT_PREFERENCES: Preferences = {
  watch: [],
  maxUnpackedBytes: 64 * 2 ** 30,
  collectPlain: false,
  directPort: 24455,
  allowCredentials: false,
  codexCommand: 'codex',
  hermesCommand: 'hermes',
  claudeCommand: 'claude',
  codexTimeoutSeconds: 30 * 60,
  language: 'system',
  notifications: true,
  dropTarget: true,
  startAtLogin: false,
  undoSeconds: 3,
};

/** The first peer is the default one. */
export const Settings = z.strictObject({
  version: z.literal(SETTINGS_VERSION),
  name: Name,
  node: z.string().min(1),
  peers: z
    .array(
      Peer.refine(({ via, folder }) => (via === 'folder') === !!folder, 'has a `folder` only if `via` is "folder"'),
    )
    .refine((peers) => areDistinct(peers.map(({ name }) => name)), 'lists a name twice')
    .refine((peers) => areDistinct(peers.map(({ id }) => id)), 'lists an ID twice'),
  ...Preferences.shape,
});
export type Settings = z.infer<typeof Settings>;
