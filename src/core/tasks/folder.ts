import { lstatSync, mkdirSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { keyIfPresent } from '../selection/folders';
import { peerWithId } from '../settings/schema';
import type { TransferRecord } from '../store/record';
import type { Store } from '../store/store';
import { freeName, fullPath, makeDestination, makeFolder, namesIn } from '../system/files';
import { readJsonIfValid, writeJson } from '../system/json';
import { realPath } from '../system/links';
import { shortId } from '../text/format';

/*
 * The folders in which tasks run, under a rule's `work`. Each has a parent to itself, so it can keep the sender's name
 * for it and never meets a folder of the owner's. Deleting that parent loses only what was never sent.
 *
 *   <peer>-<ID>/<name>/       the task folder
 *   <peer>-<ID>/.waybill/     folder.json, and what else Waybill keeps for it
 */

const OWN = '.waybill';

const Facts = z.object({
  peerId: z.string(),
  /** What its tasks have in common: a project's history, or else a conversation. Empty once it is given up. */
  key: z.string(),
  name: z.string().regex(/^[^./\\][^/\\]*$/),
  /** Tells the folder that Waybill made from one that the owner has put in its place. */
  identity: z.string(),
  /** The task that it was last prepared for. */
  task: z.string().optional(),
  /** The conversation whose latest changes are here and have not been sent. */
  unsent: z.string().optional(),
  /** For files with no version: the one folder that they came in, if they did. */
  top: z.string().optional(),
});
type Facts = z.infer<typeof Facts>;

export interface TaskFolder {
  dir: string;
  facts: Facts;
}

export const ownFile = ({ dir }: Pick<TaskFolder, 'dir'>, name: string) => path.join(path.dirname(dir), OWN, name);

export function recordFacts(folder: TaskFolder, facts: Partial<Facts>): void {
  Object.assign(folder.facts, facts);
  writeJson(ownFile(folder, 'folder.json'), folder.facts);
}

/** The task folder in `parent`, if Waybill made it and it is still that folder. */
export function taskFolderIn(parent: string): TaskFolder | undefined {
  if (!keyIfPresent(path.join(parent, OWN))) return undefined;
  const facts = readJsonIfValid(path.join(parent, OWN, 'folder.json'), Facts);
  const dir = facts && path.join(parent, facts.name);
  const isOurs = dir && keyIfPresent(dir) === facts.identity && !lstatSync(dir).isSymbolicLink();
  return isOurs ? { dir, facts } : undefined;
}

export function taskFoldersUnder(work: string): TaskFolder[] {
  const root = realPath(fullPath(work));
  return namesIn(root).flatMap((name) => taskFolderIn(path.join(root, name)) ?? []);
}

export function findTaskFolder(
  store: Store,
  work: string,
  { peerId }: TransferRecord,
  key: string,
): TaskFolder | undefined {
  return taskFoldersUnder(work).find(
    ({ facts }) => facts.key === key && peerWithId(store.peers, facts.peerId)?.id === peerId,
  );
}

const MOST_NAME_CHARACTERS = 60;

/** A folder's path ends up on command lines and in prompts, so the sender's name for it is reduced to one word. */
const asOneWord = (name: string) =>
  Array.from(name.replace(/[^\p{L}\p{M}\p{N}._-]+/gu, '-').replace(/^[.-]+/, ''))
    .slice(0, MOST_NAME_CHARACTERS)
    .join('')
    .replace(/\.+$/, '');

export function makeTaskFolder(work: string, task: TransferRecord, key: string, top: string | undefined): TaskFolder {
  makeDestination(fullPath(work));
  const parent = freeName(realPath(fullPath(work)), `${task.peer}-${shortId(task.transferId)}`);
  mkdirSync(parent, { mode: 0o700 });
  const name = asOneWord(top ?? '') || 'files';
  const dir = path.join(parent, name);
  mkdirSync(dir);
  makeFolder(path.join(parent, OWN));
  const folder = { dir, facts: { peerId: task.peerId ?? '', key, name, identity: keyIfPresent(dir) ?? '', top } };
  recordFacts(folder, {});
  return folder;
}
