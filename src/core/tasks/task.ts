import { existsSync, lstatSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import type { Engine } from '../engine';
import { markRead } from '../inbox/acknowledge';
import { ruleInterrupted } from '../integrations/agents/cut-short';
import { type Reply, reply } from '../outbox/reply';
import { Parcel } from '../selection/gather';
import type { ArrivalRule } from '../settings/schema';
import { loadRecord, readManifest, type TransferRecord } from '../store/record';
import { isConfirmed } from '../store/state';
import { drawOnReserve } from '../store/store';
import { eventsSince, lastEvent } from '../store/timeline';
import { addEvents } from '../store/write';
import { errorOf, explain, Problem, problemOf, refused } from '../system/errors';
import { entriesUnder, ifWritable, makeFolder, namesIn, removeTree } from '../system/files';
import { readJsonIfValid, writeJson } from '../system/json';
import { ownFile, recordFacts, type TaskFolder, taskFolderIn } from './folder';
import { changesSinceNoted, filesIn } from './loose-files';
import { prepareFolder } from './prepare';
import { reportOf } from './report';
import { removeRepository } from './repository';
import { type Ending, outcomeOf, runAgent } from './run';
import { hasFiles, startOf, topFolderOf } from './start';

/* A task's whole life: prepare its folder, run the agent there, and send one reply. */

const BY_RULE = { caller: 'rule' } as const;

const replyIdOf = ({ events }: TransferRecord) => lastEvent(events, 'jobStarted')?.replyId ?? '';

/** How the latest run in a folder ended, saved before its reply is packed so that a crash then loses nothing. */
const SavedEnding = z.object({
  replyId: z.string(),
  words: z.string(),
  declined: z.array(z.string()),
  problem: Problem.optional(),
});
const endingFile = (folder: TaskFolder) => ownFile(folder, 'ending.json');
const wordsFile = (folder: TaskFolder) => ownFile(folder, 'last-message.md');

/** What the reply carries of the folder. */
async function changesIn(engine: Engine, task: TransferRecord, folder: TaskFolder): Promise<Partial<Reply>> {
  const { sent, received } = startOf(engine.store(), task);
  if (sent) return { paths: [folder.dir], changes: 'auto', skipUnsendable: true };
  const { removed, ...contents } = await changesSinceNoted(engine, folder, BY_RULE);
  if (contents.files.length + removed.length === 0) return {};
  const base = received.findLast((record) => {
    const manifest = readManifest(record);
    return manifest && hasFiles(manifest) && topFolderOf(manifest) === folder.facts.top;
  });
  return { looseChanges: { contents: { ...contents, folders: [] }, base: (base ?? task).transferId, removed } };
}

/** Sends the task's one reply, and throws what the task ended with. */
async function sendResult(engine: Engine, task: TransferRecord, folder: TaskFolder, ending: Ending): Promise<void> {
  const store = engine.store();
  const transferId = replyIdOf(task);
  const { keptIn } = lastEvent(task.events, 'workingIn') ?? {};
  /** Once the reply is stored it is retried like any send, so only a failure before that counts. */
  async function send(told: Ending, changes: Partial<Reply>) {
    const note = reportOf(told, { keptIn, wordsFile: wordsFile(folder) });
    const order = { ...Parcel.parse({ note, automatic: true }), id: task.ref, outcome: outcomeOf(task, told.problem) };
    // No signal: a stop that comes now is too late, and the work still goes.
    await reply(engine, { ...order, ...changes }, { ...BY_RULE, transferId }).catch((error: unknown) => {
      if (!loadRecord(store, `outbox/${transferId}`)) throw error;
    });
  }

  try {
    await removeRepository(folder);
    await send(ending, await changesIn(engine, task, folder));
  } catch (error) {
    const params = { detail: explain(error).what, folder: folder.dir };
    const what = `The changes could not be sent. ${params.detail} They are in ${params.folder}, and go with the reply to a follow-up.`;
    const unsent = refused('changes-not-sent', [what, ending.problem?.message].filter(Boolean).join(' '), { params });
    drawOnReserve(store);
    // If not even a note fits on the disk, an ack carries the cause.
    await send({ ...ending, problem: problemOf(unsent) }, {}).catch(() => undefined);
    throw unsent;
  }
  ifWritable(() => recordFacts(folder, { unsent: undefined }));
  if (ending.problem) throw errorOf(ending.problem);
}

interface Signals {
  /** Aborts with the error that the task is to end with. */
  signal: AbortSignal;
  /** The transfer is being deleted or quarantined, so nothing is sent. */
  removed: AbortSignal;
}

export async function runTask(
  engine: Engine,
  record: TransferRecord,
  rule: ArrivalRule,
  work: string,
  { signal, removed }: Signals,
) {
  await markRead(engine, { id: record.ref });
  const { folder, keptIn, ...preparation } = await prepareFolder(engine, record, work, { ...BY_RULE, signal }).catch(
    (error: unknown) => {
      throw signal.aborted ? signal.reason : error;
    },
  );
  const scratch = ownFile(folder, 'tmp');
  await removeTree(scratch);
  makeFolder(scratch);
  const task = addEvents(engine.store(), record, { event: 'workingIn', dir: folder.dir, keptIn });

  const place = { cwd: folder.dir, work: { ...preparation, scratch, network: rule.network === true }, signal };
  const ending = await runAgent(engine, task, rule, place);
  await removeTree(scratch).catch((error: unknown) => engine.log(explain(error).what));
  ifWritable(() => {
    writeFileSync(wordsFile(folder), ending.words);
    writeJson(endingFile(folder), { replyId: replyIdOf(task), ...ending });
  });
  if (removed.aborted) await removeRepository(folder);
  removed.throwIfAborted();
  await sendResult(engine, task, folder, ending);
}

/** The folder that still holds the work of a task which a crash cut off, if the task had got that far. */
export function folderOfCutOff({ events, transferId }: TransferRecord): TaskFolder | undefined {
  const dir = lastEvent(eventsSince(events, 'jobStarted'), 'workingIn')?.dir;
  const folder = dir === undefined ? undefined : taskFolderIn(path.dirname(dir));
  return folder?.facts.task === transferId ? folder : undefined;
}

/** Sends what a task had done when it was cut off. */
export function sendCutOff(engine: Engine, task: TransferRecord, folder: TaskFolder): Promise<void> {
  const saved = readJsonIfValid(endingFile(folder), SavedEnding);
  const interrupted = { words: '', declined: [], problem: problemOf(ruleInterrupted()) };
  return sendResult(engine, task, folder, saved?.replyId === replyIdOf(task) ? saved : interrupted);
}

/** Whether the sender has confirmed the folder's last reply, and the folder holds nothing that the reply left behind. */
export async function isAllReturned(engine: Engine, folder: TaskFolder): Promise<boolean> {
  const { key, unsent } = folder.facts;
  const ending = readJsonIfValid(endingFile(folder), SavedEnding);
  const sent = ending && loadRecord(engine.store(), `outbox/${ending.replyId}`);
  if (!key || unsent !== undefined || !sent || !isConfirmed(sent.events)) return false;
  // The agent's commits are kept there, and the owner may have put something beside the folder.
  if (existsSync(ownFile(folder, 'repositories')) || namesIn(path.dirname(folder.dir)).length > 2) return false;
  const endedAt = statSync(endingFile(folder)).mtimeMs;
  for (const { file, isFolder } of entriesUnder(folder.dir)) {
    if (!isFolder && lstatSync(file).ctimeMs > endedAt) return false;
  }
  return (await filesIn(engine, folder, [], BY_RULE)).omitted.length === 0;
}
