import path from 'node:path';
import { versionOf } from '../envelope/pack';
import { pacer } from '../system/pace';
import { type Entry, hashOf, isExecutable, parentsOf, type Tree } from './tree';

/** What a transfer, or an undo, asks of one path. */
export interface Change {
  path: string;
  /** The hash that it should have; none for a removal. */
  to?: string;
  /** The hashes that it may have now. `undefined` among them allows it to be missing. */
  from: (string | undefined)[];
  /** Absent: as it is. */
  executable?: boolean;
  /** An undo's exact mode. */
  mode?: number;
  /** The sender did not change it, so anything else that is here is no conflict. */
  isUntouched?: boolean;
}

/** One file to write or remove. `path` is as a transfer spells it, and `file` as the disk does. */
export interface Edit {
  path: string;
  file: string;
  before?: { sha256: string; size: number; mode: number; version: string };
  /** Without a mode, it gets that of the file that it is copied from. */
  after?: { sha256: string; mode?: number };
  /** It resolves a conflict, so `before` is the user's own work. */
  forced?: boolean;
}

/** Carried out in this order: removals, `drop` where empty, `make`, writes. */
export interface Work {
  edits: Edit[];
  drop: { file: string; mode?: number }[];
  make: { file: string; mode?: number }[];
}

export interface Plan extends Work {
  conflicts: string[];
  /** The conflicts that nothing has resolved. With any, nothing may be written. */
  unresolved: string[];
  /** The conflicts where a link or a special file is in the way, which only the user may move. */
  immovable: string[];
  held: string[];
  /** Left as the user has them, with no conflict. */
  skipped: string[];
}

export interface Policy {
  isHeld: (path: string) => boolean;
  resolve: (path: string) => 'theirs' | 'mine' | undefined;
  signal?: AbortSignal;
  onChecked?: (path: string) => void;
}

const PERMISSIONS = 0o777;

function modeAfter({ mode, executable }: Change, present: number): number {
  if (mode !== undefined) return mode;
  if (executable === undefined || executable === isExecutable({ mode: present })) return present;
  return executable ? present | 0o100 | ((present & 0o044) >> 2) : present & ~0o111;
}

/** Checks each path alone against what is on disk, and changes nothing. `folders` are to exist even if empty. */
export async function planChanges(tree: Tree, changes: Change[], folders: string[], policy: Policy): Promise<Plan> {
  const plan: Plan = {
    edits: [],
    drop: [],
    make: [],
    conflicts: [],
    unresolved: [],
    immovable: [],
    held: [],
    skipped: [],
  };
  /** The files that are being removed, and whether by force. */
  const leaving = new Map<string, boolean>();
  const displacedFolders: Entry[] = [];
  const written = new Set(changes.flatMap((change) => (change.to ? change.path : [])));

  const stateOf = async ({ file, stats }: Entry) => ({
    sha256: await hashOf(path.join(tree.dir, file), stats.size, policy.signal),
    size: stats.size,
    mode: stats.mode & PERMISSIONS,
    version: versionOf(stats),
  });

  function remove(path: string, file: string, before: Edit['before'], forced: boolean): void {
    plan.edits.push({ path, file, before, forced });
    leaving.set(file, forced);
  }

  /** Notes a conflict, and says whether to overrule what is here. */
  function takesTheirs({ path, isUntouched }: Change, isMovable = true): boolean {
    if (isUntouched) {
      plan.skipped.push(path);
      return false;
    }
    const side = policy.resolve(path);
    plan.conflicts.push(path);
    if (!isMovable) plan.immovable.push(path);
    if (!side || (side === 'theirs' && !isMovable)) plan.unresolved.push(path);
    return side === 'theirs' && isMovable;
  }

  async function judgeRemoval(change: Change): Promise<void> {
    const { found, blocker } = tree.find(change.path);
    if (blocker ? blocker.stats.isFile() : !found || found.stats.isDirectory()) return;
    // A rename of case alone that has been applied already, on a disk that ignores case.
    if (found && written.has(found.file)) return;
    const before = found?.stats.isFile() ? await stateOf(found) : undefined;
    const isExpected = !!before && change.from.includes(before.sha256);
    if (policy.isHeld(change.path)) plan.held.push(change.path);
    else if ((isExpected || takesTheirs(change, !!before)) && found)
      remove(change.path, found.file, before, !isExpected);
  }

  async function judgeReplacement(change: Change, sha256: string, found: Entry): Promise<void> {
    const before = await stateOf(found);
    const after = { sha256, mode: modeAfter(change, before.mode) };
    if (before.sha256 === sha256 && before.mode === after.mode) return;
    const isExpected = before.sha256 === sha256 || change.from.includes(before.sha256);
    if (policy.isHeld(change.path)) plan[change.isUntouched ? 'skipped' : 'held'].push(change.path);
    else if (isExpected || takesTheirs(change)) {
      plan.edits.push({ path: change.path, file: found.file, before, after, forced: !isExpected });
    }
  }

  async function judgeWrite(change: Change, sha256: string): Promise<void> {
    const { file, found, blocker } = tree.find(change.path);
    if (found?.stats.isFile() && !leaving.has(found.file)) return judgeReplacement(change, sha256, found);
    const there = found ?? blocker;
    const all = there ? tree.walk(there) : [];
    const inTheWay = all.filter((entry) => !entry || !(entry.stats.isDirectory() || leaving.has(entry.file)));
    if (policy.isHeld(change.path) || inTheWay.some((entry) => entry && policy.isHeld(entry.file))) {
      plan[change.isUntouched && !change.from.includes(undefined) ? 'skipped' : 'held'].push(change.path);
      return;
    }
    const isMovable = inTheWay.every((entry) => entry?.stats.isFile());
    const isClear = inTheWay.length === 0 && !all.some((entry) => entry && leaving.get(entry.file));
    const isExpected = isClear && change.from.includes(undefined);
    if (!isExpected && !takesTheirs(change, isMovable)) return;
    for (const entry of inTheWay)
      if (entry) remove(entry.file.normalize('NFC'), entry.file, await stateOf(entry), true);
    for (const entry of all) if (entry?.stats.isDirectory()) displacedFolders.push(entry);
    plan.edits.push({ path: change.path, file, after: { sha256, mode: change.mode }, forced: !isExpected });
  }

  const pause = pacer(policy.signal);
  // Removals go first, since one may clear the way for a write.
  for (const change of [...changes.filter(({ to }) => !to), ...changes.filter(({ to }) => to)]) {
    await (change.to ? judgeWrite(change, change.to) : judgeRemoval(change));
    policy.onChecked?.(change.path);
    await pause();
  }

  const wanted = folders.filter((folder) => !policy.isHeld(folder));
  return { ...plan, ...planFolders(tree, plan.edits, wanted, displacedFolders) };
}

/** As in Git, a folder comes with its first file and goes with its last. */
function planFolders(tree: Tree, edits: Edit[], wanted: string[], displaced: Entry[]): Omit<Work, 'edits'> {
  const needed = new Set([
    '',
    ...wanted.flatMap((folder) => [folder, ...parentsOf(folder)]),
    ...edits.flatMap((edit) => (edit.after ? parentsOf(edit.path) : [])),
  ]);
  const emptied = new Set(edits.flatMap((edit) => (edit.after ? [] : parentsOf(edit.path))));
  const drop = [...emptied].flatMap((folder) => (!needed.has(folder) && tree.find(folder).found) || []);
  // Where a disk ignores case, a folder that is renamed by case alone is both dropped and made.
  const dropped = new Set(drop.map(({ file }) => file));
  const missing = [...needed]
    .map((folder) => tree.find(folder))
    .filter(({ found }) => !found?.stats.isDirectory() || dropped.has(found.file));
  return {
    drop: [...drop, ...displaced].map(({ file, stats }) => ({ file, mode: stats.mode & PERMISSIONS })),
    make: missing.map(({ file }) => ({ file })),
  };
}
