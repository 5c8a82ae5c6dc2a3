import path from 'node:path';
import type { Engine } from '../engine';
import { hashFile } from '../envelope/hash';
import type { Preparation } from '../integrations/agents/briefing';
import { payloadDir, requireManifest, type TransferRecord } from '../store/record';
import type { Call } from '../system/call';
import { explain, hasCode, refused } from '../system/errors';
import { shortId } from '../text/format';
import { applyTransfer } from '../workcopy/apply';
import { pathsInHeads } from '../workcopy/copy';
import { findTaskFolder, makeTaskFolder, recordFacts, type TaskFolder } from './folder';
import { noteFiles, pathsBefore } from './loose-files';
import { makeRepository, removeRepository } from './repository';
import { hasFiles, type Start, startOf, topFolderOf } from './start';

export interface Prepared extends Preparation {
  folder: TaskFolder;
  /** Where the edits are that the folder had and nobody had sent. */
  keptIn?: string;
}

type Filled = Omit<Prepared, 'folder'> & { paths: string[] };

async function write(engine: Engine, record: TransferRecord, folder: TaskFolder, how: 'mirror' | 'merge', call: Call) {
  const settle = how === 'mirror' ? { mirror: true as const } : { conflicts: 'theirs' as const };
  const applied = await applyTransfer(engine, record, { dir: folder.dir, anyBranch: true, ...settle }, call);
  if (applied.written) return applied;
  throw refused(
    'task-folder-blocked',
    `The task’s files could not be put in ${folder.dir}: ${applied.conflicts[0] ?? ''} is in the way.`,
    {
      fix: 'Move that away.',
      params: { folder: folder.dir },
    },
  );
}

/** A follow-up starts from the last reply, merged with what the sender has sent since. Any other task starts from its version. */
async function fillWithProject(
  engine: Engine,
  folder: TaskFolder,
  start: Start,
  sent: TransferRecord,
  call: Call,
): Promise<Filled> {
  // Changes that could not be sent stay in place, and go with this conversation's next reply.
  const from = folder.facts.unsent === start.conversation ? undefined : (start.lastReply ?? sent);
  if (from) recordFacts(folder, { unsent: undefined });
  const mirrored = from && (await write(engine, from, folder, 'mirror', call));
  const merged = from === sent ? undefined : await write(engine, sent, folder, 'merge', call);
  const paths = pathsInHeads(engine.store(), folder.dir);
  return { overridden: merged?.conflicts ?? [], keptIn: mirrored?.keptIn, paths };
}

/** Loose files have no ancestor, so each one that comes again conflicts. Only those count whose old bytes no reply carried. */
async function neverSent(conflicts: string[], keptIn: string | undefined, { replies }: Start): Promise<string[]> {
  if (keptIn === undefined) return conflicts;
  const sent = new Set(replies.flatMap((reply) => requireManifest(reply).files.map((file) => file.sha256)));
  const unsent: string[] = [];
  for (const file of conflicts) {
    const sha256 = await hashFile(path.join(keptIn, file)).catch(() => 'unknown');
    if (!sent.has(sha256)) unsent.push(file);
  }
  return unsent;
}

/** Writes the files of the task, and of any transfer before it that set off no run, over what the folder has. */
async function fillWithLooseFiles(engine: Engine, folder: TaskFolder, start: Start, call: Call): Promise<Filled> {
  const { top, task: previous = '', unsent } = folder.facts;
  const filled: Filled = { overridden: [], paths: [] };
  const arrived: string[] = [];
  for (const record of start.received.filter(
    ({ transferId }, at, all) => transferId > previous || at === all.length - 1,
  )) {
    const manifest = requireManifest(record);
    if (!hasFiles(manifest) || topFolderOf(manifest) !== top) continue;
    const { conflicts, keptIn } = await write(engine, record, folder, 'merge', call);
    const unsentEdits = await neverSent(conflicts, keptIn, start);
    filled.overridden.push(...unsentEdits);
    if (unsentEdits.length > 0) filled.keptIn ??= keptIn;
    for (const file of manifest.files) arrived.push(file.path.slice(top === undefined ? 0 : top.length + 1));
  }
  if (unsent === undefined) await noteFiles(engine, folder, arrived, call);
  return { ...filled, paths: pathsBefore(folder) };
}

function newFolder(work: string, task: TransferRecord, { key, sent, received }: Start): TaskFolder {
  if (sent) return makeTaskFolder(work, task, key, requireManifest(sent).project?.name);
  const first = received.map(requireManifest).find(hasFiles);
  if (first?.base) {
    throw refused(
      'missing-base',
      `${shortId(task.transferId)} holds only changes, and a task needs the whole folder.`,
      {
        fix: `Send it whole, or upgrade ${task.peer}.`,
      },
    );
  }
  return makeTaskFolder(work, task, key, first && topFolderOf(first));
}

async function fill(
  engine: Engine,
  task: TransferRecord,
  start: Start,
  folder: TaskFolder,
  call: Call,
): Promise<Prepared> {
  await removeRepository(folder);
  const { paths, ...filled } = await (start.sent
    ? fillWithProject(engine, folder, start, start.sent, call)
    : fillWithLooseFiles(engine, folder, start, call));
  await makeRepository(engine, folder, paths, `Start of task ${shortId(task.transferId)}`);
  recordFacts(folder, { task: task.transferId, unsent: start.conversation });

  const manifest = requireManifest(task);
  const isInFolder = start.sent ? start.sent.ref === task.ref : topFolderOf(manifest) === folder.facts.top;
  return { folder, ...filled, attachedIn: hasFiles(manifest) && !isInFolder ? payloadDir(task) : undefined };
}

/** Has the right folder under `work` hold the files that a task starts from, in a new repository. */
export async function prepareFolder(engine: Engine, task: TransferRecord, work: string, call: Call): Promise<Prepared> {
  const store = engine.store();
  const start = startOf(store, task);
  const used = findTaskFolder(store, work, task, start.key);
  try {
    if (used) return await fill(engine, task, start, used, call);
  } catch (error) {
    if (!used || !hasCode(explain(error), 'task-folder-blocked', 'no-access')) throw error;
    // An earlier agent has left something in the way, and nobody is here to move it. That folder stays as it is.
    recordFacts(used, { key: '' });
  }
  const prepared = await fill(engine, task, start, newFolder(work, task, start), call);
  return { ...prepared, keptIn: used?.dir };
}
