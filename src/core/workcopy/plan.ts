import { pacer } from '../system/pace';
import { type FileState, isExecutable, type OnDisk, parentsOf, PERMISSIONS, type Tree } from './tree';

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
  /** It is to be a link with this target. */
  link?: string;
}

/** One file to write or remove. `path` is as a transfer spells it, and `file` as the disk does. */
export interface Edit {
  path: string;
  file: string;
  before?: FileState;
  /** Without a mode it is a new file, which gets the usual one. */
  after?: { sha256: string; mode?: number; executable?: boolean; link?: string };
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
}

export interface Policy {
  isHeld: (path: string) => boolean;
  resolve: (path: string) => 'theirs' | 'mine' | undefined;
  /** Whether a link that leads outside may be displaced too. It is never followed. */
  movesAnyLink?: boolean;
  signal?: AbortSignal;
}

function modeAfter({ mode, executable, link }: Change, before: FileState): number | undefined {
  if (link !== undefined) return undefined;
  if (mode !== undefined || before.link !== undefined) return mode;
  const present = before.mode;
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
  };
  /** The files that are being removed, and whether by force. */
  const leaving = new Map<string, boolean>();
  const displacedFolders: OnDisk[] = [];
  const written = new Set(changes.flatMap((change) => (change.to ? change.path : [])));

  const stateOf = (found: OnDisk) => tree.stateOf(found, policy.signal);
  const isFileOrLink = ({ stats }: OnDisk) => stats.isFile() || stats.isSymbolicLink();
  const canMove = (found: OnDisk) => (policy.movesAnyLink ? isFileOrLink(found) : tree.isMovable(found));

  function remove(path: string, file: string, before: Edit['before'], forced: boolean): void {
    plan.edits.push({ path, file, before, forced });
    leaving.set(file, forced);
  }

  /** Notes a conflict, and says whether to overrule what is here. */
  function takesTheirs({ path }: Change, isMovable: boolean): boolean {
    const side = policy.resolve(path);
    plan.conflicts.push(path);
    if (!isMovable) plan.immovable.push(path);
    if (!side || (side === 'theirs' && !isMovable)) plan.unresolved.push(path);
    return side === 'theirs' && isMovable;
  }

  async function judgeRemoval(change: Change): Promise<void> {
    const { found } = tree.find(change.path);
    if (!found || found.stats.isDirectory()) return;
    // A rename of case alone that has been applied already, on a disk that ignores case.
    if (found.file !== change.path && written.has(found.file)) return;
    const before = isFileOrLink(found) ? await stateOf(found) : undefined;
    const isExpected = !!before && change.from.includes(before.sha256);
    if (policy.isHeld(change.path)) plan.held.push(change.path);
    else if (isExpected || takesTheirs(change, canMove(found))) remove(change.path, found.file, before, !isExpected);
  }

  async function judgeReplacement(change: Change, sha256: string, found: OnDisk): Promise<void> {
    const before = await stateOf(found);
    const after = { sha256, mode: modeAfter(change, before), executable: change.executable, link: change.link };
    if (before.sha256 === sha256 && before.mode === (after.mode ?? before.mode)) return;
    const isExpected = before.sha256 === sha256 || change.from.includes(before.sha256);
    if (policy.isHeld(change.path)) plan.held.push(change.path);
    else if (isExpected || takesTheirs(change, canMove(found))) {
      plan.edits.push({ path: change.path, file: found.file, before, after, forced: !isExpected });
    }
  }

  async function judgeWrite(change: Change, sha256: string): Promise<void> {
    const { file, found, blocker } = tree.find(change.path);
    if (found && isFileOrLink(found) && !leaving.has(found.file)) return judgeReplacement(change, sha256, found);
    const there = found ?? blocker;
    const all = there ? tree.walk(there) : [];
    const inTheWay = all.filter((entry) => !entry || !(entry.stats.isDirectory() || leaving.has(entry.file)));
    if (policy.isHeld(change.path) || inTheWay.some((entry) => entry && policy.isHeld(entry.file))) {
      plan.held.push(change.path);
      return;
    }
    const isMovable = inTheWay.every((entry) => entry && canMove(entry));
    const isClear = inTheWay.length === 0 && !all.some((entry) => entry && leaving.get(entry.file));
    const isExpected = isClear && change.from.includes(undefined);
    if (!isExpected && !takesTheirs(change, isMovable)) return;
    for (const entry of inTheWay)
      if (entry) remove(entry.file.normalize('NFC'), entry.file, await stateOf(entry), true);
    for (const entry of all) if (entry?.stats.isDirectory()) displacedFolders.push(entry);
    const { mode, executable, link } = change;
    plan.edits.push({ path: change.path, file, after: { sha256, mode, executable, link }, forced: !isExpected });
  }

  const pause = pacer(policy.signal);
  // Removals go first, since one may clear the way for a write.
  for (const change of [...changes.filter(({ to }) => !to), ...changes.filter(({ to }) => to)]) {
    await (change.to ? judgeWrite(change, change.to) : judgeRemoval(change));
    await pause();
  }

  const wanted = folders.filter((folder) => !policy.isHeld(folder));
  return { ...plan, ...planFolders(tree, plan.edits, wanted, displacedFolders) };
}

/** As in Git, a folder comes with its first file and goes with its last. */
function planFolders(tree: Tree, edits: Edit[], wanted: string[], displaced: OnDisk[]): Omit<Work, 'edits'> {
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
