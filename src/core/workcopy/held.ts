import path from 'node:path';
import type { Engine } from '../engine';
import { isInGit } from '../envelope/file-list';
import { resolveLink } from '../envelope/links';
import { portableName } from '../envelope/unpack';
import { holdFor } from '../selection/hold';
import { staysHere } from '../selection/stays';
import type { Scope } from '../selection/survey';
import { substitutesOf } from '../store/payload';
import type { Call } from '../system/call';
import { refused } from '../system/errors';
import { fullPath, isWithin } from '../system/files';
import { realPath } from '../system/links';
import { printableLine } from '../text/printable';
import type { Copy } from './copy';
import type { Incoming } from './incoming';
import type { Edit } from './plan';
import type { Tree } from './tree';

/** Whether an apply must leave a path as it is. `link` is the target of a link that is to be made there. */
export type IsHeld = (path: string, link?: string) => boolean;

interface Place {
  incoming: Incoming;
  copy: Copy;
  tree: Tree;
  scope: Scope;
  hasModes: boolean;
  /** A folder may be risky by the name that leads to it. */
  typed?: string;
}

/** What an agent may not write. A rule writes only to a task's folder, which needs the project's hidden files too. */
export async function heldForCaller(
  engine: Engine,
  copy: Copy,
  { id, typed }: { id: string; typed?: string },
  call: Call,
) {
  if (call.caller !== 'agent') return undefined;
  if (copy.state.isTaskFolder) {
    const what = `${printableLine(copy.dir)} is a task’s folder, which only its rule and the user may apply to.`;
    throw refused('not-allowed', what, { fix: 'Give another folder.' });
  }
  return holdFor(engine, fullPath(typed ?? copy.dir), id, call);
}

/**
 * No apply writes Git's own folder where one may be in use, Waybill's files, what the disk would refuse, an unproven
 * sender's links, or over a file that would stay here. An agent's holds more.
 */
export async function heldIn(
  engine: Engine,
  { incoming, copy, tree, scope, hasModes, typed }: Place,
  call: Call,
): Promise<IsHeld> {
  const { record, inside, isTrusted } = incoming;
  const { dir } = tree;
  const byCaller = await heldForCaller(engine, copy, { id: record.transferId, typed }, call);
  // A task must start from what was sent, even where an earlier one has left an ignored file. That file is set aside.
  const staysByName = call.caller === 'rule' ? () => false : await staysHere(engine, dir, scope);
  function stays(file: string): boolean {
    const { found } = tree.find(file);
    return !!found && staysByName(found.file);
  }
  const takesGit = !tree.find('').found && call.caller !== 'rule';
  const root = realPath(engine.store().root);
  // People do work inside a payload.
  const isPayload = /^inbox[\\/][^\\/]+[\\/]payload([\\/]|$)/.test(path.relative(root, dir));
  const own = isPayload ? [] : [realPath(engine.configDir), root];
  const near = own.filter((one) => isWithin(one, dir) || isWithin(dir, one));
  const isOwn = (file: string) =>
    near.some((one) => isWithin(one.toLowerCase(), realPath(path.join(dir, file)).toLowerCase()));
  const unstorable = new Set(Object.keys(substitutesOf(record)).map(inside));
  // The disks without modes are the ones that have no links, and follow Windows' rules for names.
  const isRefused = (file: string) =>
    unstorable.has(file) || (!hasModes && file.split('/').some((name) => portableName(name) !== name));

  return (file, link) => {
    if (link !== undefined && !(hasModes && isTrusted)) return true;
    return (!takesGit && isInGit(file)) || isRefused(file) || isOwn(file) || stays(file) || !!byCaller?.(file, link);
  };
}

/**
 * A version's links stay inside that version, but here they meet this folder's own. Gives the edits to links that must
 * be held, so that no link among `others` or these would lead outside afterwards.
 */
export function unsafeLinkEdits(tree: Tree, edits: Edit[], others: () => Iterable<string>): string[] {
  const linkEdits = edits.filter(({ before, after }) => (before?.link ?? after?.link) !== undefined);
  if (linkEdits.length === 0) return [];
  const planned = new Map(linkEdits.map(({ path: file, after }) => [file, after?.link]));
  const escapes = (link: string) =>
    resolveLink(link, (file) => (planned.has(file) ? planned.get(file) : tree.targetAt(file))) === undefined;
  const unsafe = [...planned.keys()].filter(escapes);
  if (unsafe.length > 0) return unsafe;
  const isBroken = (link: string) => escapes(link) && resolveLink(link, tree.targetAt) !== undefined;
  return [...others()].some(isBroken) ? [...planned.keys()] : [];
}
