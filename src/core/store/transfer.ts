import { existsSync } from 'node:fs';
import * as z from 'zod';
import { FileEntry, type Manifest, NoReply, Omitted, Removed, Run, Thread, Verdict } from '../envelope/manifest';
import { rootOf } from '../envelope/paths';
import { Link, Project } from '../envelope/project';
import { Identity, Refusal } from '../envelope/refusal';
import { FileAnswer, FileRequest } from '../envelope/request';
import { peerWithId } from '../settings/schema';
import { Problem } from '../system/errors';
import { EarlierRounds, earlierRounds } from './briefing';
import { arrivalTime } from './catalog';
import { conversationOf } from './conversation-id';
import { Direction } from './events';
import { findRecord } from './find';
import { overdueAt } from './overdue';
import { hasKeptFiles, keptDir, substitutesOf } from './payload';
import {
  envelopeFile,
  payloadDir,
  readManifest,
  readReceipt,
  readReport,
  Receipt,
  Report,
  type TransferRecord,
} from './record';
import { describeRequest } from './requests';
import { Action, actionsOf, Standing, standingOf } from './standing';
import {
  ackOwed,
  happened,
  identityOf,
  INCOMING_STATES,
  isConfirmed,
  isPlain,
  isSending,
  isStopping,
  isUnread,
  jobsOf,
  noReplyOf,
  OUTGOING_STATES,
  presentSend,
  replayOutgoing,
  runOf,
  stateOf,
} from './state';
import type { Store } from './store';
import { answerTo } from './threads';
import { Job, lastEvent, ReplyLabel, TimelineEvent } from './timeline';
import { awaitsCheck } from './unsynced';

export const State = z.enum([...INCOMING_STATES, ...OUTGOING_STATES]);
export type State = z.infer<typeof State>;

/** A transfer as every surface sees it. All text in it may come from a peer. */
export const Transfer = z.object({
  transferId: z.string(),
  ref: z.string().describe('Names this very copy where an ID has several; accepted wherever an ID is'),
  direction: Direction,
  peer: z.string().describe('The other side’s name today'),
  peerId: z.string().optional().describe('Its local ID, which no rename changes. A stranger has none'),
  state: State,
  standing: Standing,
  actions: z.array(Action).describe('The operations that it offers as it stands'),
  handedOff: z.boolean().describe('The transport took the bytes, which does not mean that the peer has seen them'),
  identity: Identity,
  plain: z
    .boolean()
    .optional()
    .describe('It came or goes as bare files: nothing is verified, and `handedOff` is final'),
  at: z.string().describe('When it arrived or was packed, by this machine’s clock'),
  note: z.string().nullable(),
  files: z.array(
    FileEntry.extend({
      storedAs: z.string().optional().describe('Its path under `payloadDir`, if this disk could not store `path`'),
    }),
  ),
  fileCount: z.number(),
  totalBytes: z.number(),
  roots: z.array(z.string()).describe('The first few top-level names; a folder ends in /'),
  rootCount: z.number(),
  omitted: z.array(Omitted),
  base: z.string().optional().describe('It holds only the changes to a folder since this transfer'),
  removed: z.array(Removed).optional().describe('With `base`, the files that were removed'),
  changeCount: z.number().optional().describe('With `base`, how many files were added, changed or removed'),
  project: Project.pick({ version: true, name: true, isProject: true })
    .extend({ links: z.array(Link) })
    .optional()
    .describe('The version of one folder that it carries. The paths of its links start inside that folder'),
  dir: z.string(),
  payloadDir: z.string().nullable(),
  timeline: z.array(z.object({ state: z.enum([...State.options, 'resent', 'forwarded']), at: z.string() })),
  problem: Problem.optional().describe('Why it is queued, why sending failed, or what is wrong with its record'),

  refusal: Refusal.optional().describe('Why it is in quarantine'),
  unread: z.boolean().optional().describe('Incoming: it is in the inbox, and has not been read or marked so'),
  peerTold: z.boolean().optional().describe('Incoming: the ack for its present state has been handed off'),
  editedDir: z.string().optional().describe('Where files that the user had edited went when it was quarantined'),
  jobs: z
    .array(z.object({ job: Job, state: z.enum(['due', 'started', 'finished']), problem: Problem.optional() }))
    .optional(),

  sending: z.boolean().optional().describe('Outgoing: it is being sent, or will be tried again'),
  rejection: z.object({ reason: z.string(), damaged: z.boolean() }).optional(),
  mayArrive: z.boolean().optional().describe('Cancelled, but bytes had already left'),
  canResend: z.boolean().optional(),
  sentAs: z
    .array(z.object({ path: z.string(), name: z.string() }))
    .optional()
    .describe('Plain: what went under another name than its own. The note has an empty path'),

  conversation: z.string().describe('The ID of its conversation’s first transfer, which may be its own'),
  run: Run.pick({ state: true, since: true })
    .extend({
      stopping: z.boolean().optional().describe('A stop was asked for, and has yet to take effect'),
      overdueAt: z.string().optional().describe('From then on, `working` is only what was last known'),
    })
    .optional()
    .describe('Where the rule that answers it stands. Absent until the peer has said, and with a peer on 0.2'),
  workedSeconds: z.number().optional().describe('A rule’s reply: how long its run took'),
  unfinished: z
    .boolean()
    .optional()
    .describe('A rule’s reply: its run failed or was stopped, and this is the work so far'),
  request: FileRequest.optional().describe('It asks for shared files, and carries nothing'),
  answer: FileAnswer.omit({ entries: true }).optional().describe('It is the reply to such a request'),
  inReplyTo: z.string().optional(),
  replyLabel: ReplyLabel.optional(),
  answeredBy: z.string().optional().describe('The ID of the reply that answers this transfer'),
  noReply: NoReply.optional().describe('Why no reply to it is coming, in the words of the side that received it'),
  intent: z.string().optional(),
  thread: Thread.optional(),
  verdict: Verdict.optional(),
  earlier: EarlierRounds.optional().describe('From a review’s second round, for its reviewer. Listings leave it out'),
  automatic: z.boolean().optional(),
});
export type Transfer = z.infer<typeof Transfer>;

export const TransferDetails = Transfer.extend({
  folders: z.array(z.string()),
  receipt: Receipt.optional(),
  report: Report.optional(),
  events: z.array(TimelineEvent),
  takenInto: z
    .array(z.object({ dir: z.string(), how: z.enum(['applied', 'declined']) }))
    .optional()
    .describe('The working copies in which it was applied or declined, and not undone'),
});
export type TransferDetails = z.infer<typeof TransferDetails>;

const ROOTS_SHOWN = 4;

function contentsOf(manifest: Manifest | undefined) {
  const { files = [], folders = [], omitted = [], note = null, base, removed = [], project } = manifest ?? {};
  const links = project?.links ?? [];
  const roots = [
    ...new Set([
      ...[...files, ...removed].map(({ path }) => rootOf(path)),
      ...folders.map((path) => rootOf(`${path}/`)),
      ...(project && (!base || links.length > 0) ? [`${project.name}/`] : []),
    ]),
  ];
  return {
    note,
    files,
    fileCount: files.length,
    totalBytes: files.reduce((sum, { size }) => sum + size, 0),
    roots: roots.slice(0, ROOTS_SHOWN),
    rootCount: roots.length,
    omitted,
    ...(base && { base, removed, changeCount: files.length + links.length + removed.length }),
    ...(project && { project: { version: project.version, name: project.name, isProject: project.isProject, links } }),
  };
}

function substitutesIn(record: TransferRecord, manifest: Manifest | undefined) {
  if (!manifest?.files.length) return undefined;
  const renamed = new Map(Object.entries(substitutesOf(record)));
  if (renamed.size === 0) return undefined;
  return { files: manifest.files.map((file) => ({ ...file, storedAs: renamed.get(file.path) })) };
}

const UNCHECKED = {
  code: 'payload-unchecked',
  message: 'The machine restarted before these files were safely on disk, and they could not be checked since.',
  fix: 'See `waybill doctor`; `waybill save` writes fresh copies elsewhere.',
};

function refusalOf(record: TransferRecord): Refusal {
  const reason = lastEvent(record.events, 'quarantined')?.reason ?? 'manual';
  return Refusal.safeParse(readReport(record)).data ?? { reason, detail: 'Its report is damaged.' };
}

function incoming(store: Store, record: TransferRecord) {
  const { area, events } = record;
  const jobs = jobsOf(events);
  return {
    direction: 'in',
    handedOff: false,
    plain: isPlain(events) || undefined,
    payloadDir: area === 'inbox' ? payloadDir(record) : null,
    timeline: events.flatMap(({ event, at }) => {
      const state = event === 'forwarded' ? event : INCOMING_STATES.find((option) => option === event);
      return state ? [{ state, at }] : [];
    }),
    problem: area === 'inbox' && awaitsCheck(store, record.transferId) ? UNCHECKED : undefined,
    refusal: area === 'quarantine' ? refusalOf(record) : undefined,
    unread: area === 'inbox' && isUnread(events),
    peerTold: happened(events, 'acked') && !ackOwed(record),
    editedDir: hasKeptFiles(record) ? keptDir(record) : undefined,
    jobs: jobs.length > 0 ? jobs : undefined,
    replyLabel: lastEvent(events, 'unpacked')?.replyLabel,
  } as const;
}

function outgoing(store: Store, record: TransferRecord) {
  const { events } = record;
  const { state, moves } = replayOutgoing(events);
  const cause = moves.at(-1);
  const steps = moves.flatMap(({ event, at }) => {
    const step = event === 'resent' ? event : OUTGOING_STATES.find((option) => option === event);
    return step ? [{ state: step, at } as const] : [];
  });
  const present = presentSend(events);
  const plain = happened(present, 'handedOff')
    ? isPlain(events)
    : peerWithId(store.peers, record.peerId)?.via === 'plain';
  const sentAs = present.flatMap((entry) =>
    entry.event === 'sentPart' && entry.name !== entry.part ? { path: entry.part, name: entry.name } : [],
  );
  return {
    plain: plain || undefined,
    sentAs: sentAs.length > 0 ? sentAs : undefined,
    direction: 'out',
    handedOff: happened(events, 'handedOff', 'rejected', 'verified', 'read'),
    payloadDir: null,
    timeline: steps.filter((step, index) => step.state !== steps[index - 1]?.state),
    problem: cause && 'problem' in cause ? cause.problem : undefined,
    sending: isSending(record),
    rejection: cause?.event === 'rejected' ? { reason: cause.reason, damaged: cause.damaged } : undefined,
    mayArrive: state === 'cancelled' ? happened(events, 'uploading') : undefined,
    canResend: !isConfirmed(events) && existsSync(envelopeFile(record)),
    answeredBy: answerTo(store, record)?.by,
  } as const;
}

function runFacts(store: Store, record: TransferRecord, manifest: Manifest | undefined) {
  const run = runOf(record);
  const outcome = record.area === 'quarantine' ? undefined : manifest?.outcome;
  // The peer's clock may be wrong, but its run began after the transfer was made, and not in the future.
  const since = run && Math.min(Math.max(Date.parse(run.since) || 0, arrivalTime(record)), Date.now());
  return {
    ...(run && {
      run: {
        state: run.state,
        since: new Date(since ?? 0).toISOString(),
        overdueAt: overdueAt(store, record),
        ...(isStopping(record) && { stopping: true }),
      },
    }),
    ...(outcome && { workedSeconds: outcome.seconds, unfinished: outcome.state !== 'done' || undefined }),
  };
}

/** A damaged record gives a transfer that says so, never an error: it must not take the list down with it. */
export function describeTransfer(store: Store, record: TransferRecord, manifest = readManifest(record)): Transfer {
  const { transferId, ref, dir, area } = record;
  const { inReplyTo, intent, thread, verdict, automatic } = manifest ?? {};
  const damaged = area !== 'quarantine' && (!manifest || record.events.length === 0);
  const described: Omit<Transfer, 'standing' | 'actions'> = {
    transferId,
    ref,
    peer: record.peer,
    peerId: record.peerId,
    state: stateOf(record),
    identity: identityOf(record),
    at: new Date(arrivalTime(record)).toISOString(),
    ...contentsOf(manifest),
    ...(area === 'inbox' && substitutesIn(record, manifest)),
    dir,
    ...(area === 'outbox' ? outgoing(store, record) : incoming(store, record)),
    noReply: noReplyOf(record),
    conversation: conversationOf(store, record, manifest),
    ...runFacts(store, record, manifest),
    ...(area !== 'quarantine' && describeRequest(manifest)),
    ...(area !== 'quarantine' && { inReplyTo, intent, thread, verdict, automatic }),
    ...(damaged && {
      problem: { code: 'record-damaged', message: `The records in ${dir} are damaged.`, params: { folder: dir } },
    }),
  };
  const peer = peerWithId(store.peers, record.peerId);
  const facts = {
    ...described,
    isPeer: !!peer,
    canBeAnswered: !!peer && peer.via !== 'plain',
    hasBytes: area !== 'outbox' || existsSync(envelopeFile(record)),
  };
  return { ...described, standing: standingOf(facts), actions: actionsOf(facts) };
}

/** For whoever is about to work on a transfer. A listing would pay for reading the catalog on every row. */
export function withEarlierRounds(store: Store, transfer: Transfer): Transfer {
  return transfer.thread ? { ...transfer, earlier: earlierRounds(store, findRecord(store, transfer.ref)) } : transfer;
}

export function showTransfer(store: Store, { id }: { id: string }): TransferDetails {
  const record = findRecord(store, id);
  const manifest = readManifest(record);
  return {
    ...describeTransfer(store, record, manifest),
    folders: manifest?.folders ?? [],
    earlier: earlierRounds(store, record, manifest),
    receipt: readReceipt(record),
    report: record.area === 'quarantine' ? readReport(record) : undefined,
    events: record.events,
  };
}
