import path from 'node:path';
import { shell } from 'electron';
import { misuse, type Problem } from '../../core/system/errors';
import { namesIn } from '../../core/system/files';
import { call } from '../worker/owner';
import { destinationOf } from './changes';
import { type FileChange, fileChangesOf, fromHome } from './file-changes';
import { outcomeOf } from './outcome';
import { ByFile, ById, request } from './request';

/* The person's own side of a project: the folder that a conversation is about, and what they have changed in it. */

/** Finding changes means hashing, which is not done unasked to a larger folder that is no project, like a camera's. */
const COMPARED_BYTES = 2 ** 26;

export interface WorkingCopy {
  /** Names it in later requests. */
  id: string;
  folder: string;
  name: string;
  branch?: string;
  /** What the peer doesn't have yet. */
  files: FileChange[];
  count: number;
  problem?: Problem;
}

/** The folder of a conversation's newest version, and the peer to compare it for. */
async function findCopy(id: string) {
  const version = await call('newestVersion', { id });
  if (!version?.project || !version.peerId) return undefined;
  const { dir, branch } = await destinationOf(version.ref);
  const isWorthComparing = version.project.isProject || version.totalBytes <= COMPARED_BYTES;
  return dir === null || !isWorthComparing ? undefined : { dir, branch, to: `id:${version.peerId}` };
}

export async function requireCopy(id: string) {
  const copy = await findCopy(id);
  if (!copy) throw misuse('already-fixed', 'That has changed in the meantime.');
  return copy;
}

async function workingCopyOf({ id }: { id: string }): Promise<WorkingCopy | undefined> {
  const { dir, branch, to } = (await findCopy(id)) ?? {};
  if (!dir) return undefined;
  const changes = await outcomeOf(() => call('changes', { dir, to }));
  // A folder that was only picked, to see what a transfer would do to it, is not a working copy yet.
  if ('value' in changes && !changes.value.hasHistory) return undefined;
  const files = 'value' in changes ? fileChangesOf(changes.value) : [];
  const problem = 'problem' in changes ? changes.problem : undefined;
  return { id, folder: fromHome(dir), name: `${path.basename(dir)}/`, branch, files, count: files.length, problem };
}

async function ownPatchOf({ id, path: file }: { id: string; path: string }) {
  const { dir, to } = await requireCopy(id);
  return (await call('changes', { dir, to, patches: [file] })).patches[0];
}

/** Opening a folder could start a program, so something inside it is revealed instead. */
async function revealCopy({ id }: { id: string }): Promise<void> {
  const { dir } = await requireCopy(id);
  shell.showItemInFolder(path.join(dir, namesIn(dir).find((name) => !name.startsWith('.')) ?? ''));
}

export const workingCopyRequests = {
  workingCopyOf: request(ById, workingCopyOf),
  ownPatchOf: request(ByFile, ownPatchOf),
  revealCopy: request(ById, revealCopy),
};
