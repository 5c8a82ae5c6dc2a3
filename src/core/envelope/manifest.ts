import * as z from 'zod';
import { Name, TransferId } from './name';
import { Project } from './project';
import { FileAnswer, FileRequest } from './request';

export const MANIFEST_ENTRY = 'manifest.json';
export const PAYLOAD_PREFIX = 'payload/';

const Hex256 = z.string().regex(/^[0-9a-fA-F]{64}$/, 'must be 64 hex digits');
const Sha256 = Hex256.toLowerCase();
const DATE = z.regexes.date.source.slice(1, -1);
const CLOCK = '(?:[01]\\d|2[0-3]):[0-5]\\d';
/** Wider than zod's own ISO time, which has no lower case, space or leap second. */
const Time = z
  .string()
  .regex(
    new RegExp(`^${DATE}[Tt ]${CLOCK}:(?:[0-5]\\d|60)(?:\\.\\d+)?(?:[Zz]|[+-]${CLOCK})$`),
    'must be an RFC 3339 time',
  );

/** One end of a transfer. `node` is the first label of its Tailscale DNS name, `nodeId` its stable ID. */
export const Party = z.object({
  name: Name,
  node: z
    .string()
    .min(1)
    .max(255)
    .regex(/^\P{Cc}*$/u, 'must have no control characters'),
  nodeId: z.string().max(255).optional(),
});
export type Party = z.infer<typeof Party>;

/** The name must agree, and the node's name or its ID, so that renaming a machine breaks nothing. */
export function sameParty(a: Party, b: Party): boolean {
  const sameNode = a.node.toLowerCase() === b.node.toLowerCase() || (!!a.nodeId && a.nodeId === b.nodeId);
  return a.name === b.name && sameNode;
}

export const FileEntry = z.object({
  path: z.string(),
  size: z.int().nonnegative(),
  sha256: Sha256,
  modifiedAt: Time.optional(),
  executable: z.boolean().optional(),
  private: z.boolean().optional().describe('Only its owner could read it'),
  growing: z.boolean().optional().describe('A log that was still being written, and went as far as it had got'),
  previousSha256: Sha256.optional().describe('In a transfer of changes, the hash that it had in the base'),
});
export type FileEntry = z.infer<typeof FileEntry>;

export const totalSize = (files: { size: number }[]) => files.reduce((sum, file) => sum + file.size, 0);

export const Removed = z.object({ path: z.string(), sha256: Sha256 });
export type Removed = z.infer<typeof Removed>;

export const Omitted = z.object({ path: z.string(), why: z.string() });
export type Omitted = z.infer<typeof Omitted>;

export const AckState = z.enum(['verified', 'read', 'rejected']);
export type AckState = z.infer<typeof AckState>;

/** Why a reply that the sender may be waiting for is not coming. */
export const NoReply = z.object({ code: z.string(), message: z.string() });
export type NoReply = z.infer<typeof NoReply>;

/** Where the rule that answers a transfer stands, and since when by the clock of the side that runs it. */
export const Run = z.object({
  state: z.enum(['none', 'waiting', 'working', 'done', 'failed', 'stopped']).describe('`none`: no rule will answer'),
  since: Time,
  limitSeconds: z.int().nonnegative().optional().describe('While it is working, how long it may'),
  replyId: TransferId.optional().describe('Once it has ended, the reply that it sent'),
});
export type Run = z.infer<typeof Run>;

/** How the run that wrote a reply ended, when, and how long it had worked. */
export const RunOutcome = z.object({
  state: z.enum(['done', 'failed', 'stopped']),
  since: Time,
  seconds: z.int().nonnegative(),
});
export type RunOutcome = z.infer<typeof RunOutcome>;

export const Ack = z.object({
  transferId: TransferId,
  envelopeSha256: Sha256,
  state: AckState,
  reason: z.string().optional(),
  sequence: z.int().nonnegative().optional(),
  noReply: NoReply.optional(),
  knownAt: Party.omit({ name: true })
    .optional()
    .describe('Where all else for the recipient goes, if not where this ack does'),
  run: Run.optional(),
  wantsWhole: z.boolean().optional().describe('It holds changes whose start is missing, so its version is to go whole'),
  missing: z.array(TransferId).optional().describe('The envelopes that a compact stream referred to in vain'),
});
export type Ack = z.infer<typeof Ack>;

export const Thread = z.object({ id: TransferId, round: z.int().positive() });
export type Thread = z.infer<typeof Thread>;

export const Finding = z.object({
  severity: z.enum(['blocker', 'major', 'minor']),
  message: z.string(),
  path: z.string().optional(),
  line: z.int().optional(),
});
export type Finding = z.infer<typeof Finding>;

export const Verdict = z.object({
  status: z.enum(['clean', 'changes', 'failed']),
  summary: z.string(),
  findings: z.array(Finding),
});
export type Verdict = z.infer<typeof Verdict>;

export const Signature = z.object({ algorithm: z.string(), publicKey: z.string(), value: z.string() });
export type Signature = z.infer<typeof Signature>;

/** The fields we know. Others are ignored here, and kept in the stored `manifest.json`. */
export const Manifest = z.object({
  protocol: z.literal('waybill'),
  schemaVersion: z.literal(1),
  kind: z.enum(['files', 'hello', 'ack', 'stop']).optional(),
  transferId: TransferId,
  createdAt: Time,
  sender: Party,
  recipient: Party,
  note: z.string().optional(),
  files: z.array(FileEntry),
  folders: z.array(z.string()).optional(),
  omitted: z.array(Omitted).optional(),
  base: TransferId.optional(),
  removed: z.array(Removed).optional(),
  project: Project.optional(),
  automatic: z.boolean().optional(),
  version: z.string().max(64).optional().describe('In a hello or an ack, the sender’s version of Waybill'),
  features: z.array(z.string().max(64)).max(64).optional().describe('In a hello or an ack, what the sender can do'),
  nonce: Hex256.optional(),
  ack: Ack.optional(),
  stop: TransferId.optional().describe('In a stop, the transfer whose run is to end'),
  withdrawn: z.boolean().optional().describe('In a stop, that it takes back the earlier ones'),
  request: FileRequest.optional(),
  answer: FileAnswer.optional(),
  inReplyTo: TransferId.optional(),
  conversation: TransferId.optional().describe('In a reply, the first transfer of its conversation'),
  outcome: RunOutcome.optional(),
  intent: z.string().optional(),
  thread: Thread.optional(),
  verdict: Verdict.optional(),
  signature: Signature.optional(),
});
export type Manifest = z.infer<typeof Manifest>;

/** What the sender decides; packing works out the rest. */
export type ManifestDraft = Omit<
  Manifest,
  'protocol' | 'schemaVersion' | 'files' | 'folders' | 'omitted' | 'signature'
>;

export const isTransfer = (manifest: Manifest) => (manifest.kind ?? 'files') === 'files';

/** A blocker or a major finding is never clean, whatever the reviewer called it. Both sides apply this. */
export function settledVerdict(verdict: Verdict): Verdict {
  const blocks = verdict.findings.some(({ severity }) => severity !== 'minor');
  return verdict.status === 'clean' && blocks ? { ...verdict, status: 'changes' } : verdict;
}
