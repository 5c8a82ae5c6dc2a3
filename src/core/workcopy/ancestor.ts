import { type Entry, entryAt, fileHashOf, type FileList, isSilent, LEFT_OUT, UNKNOWN } from '../envelope/file-list';
import { commonAncestors, type Graph } from './ancestry';
import { type LoadBytes, LOST_ANCESTOR, merge, NO_ANCESTOR } from './merge';

/** What finding an ancestor needs to know, and where it leaves what it has worked out. */
export interface Past {
  graph: Graph;
  listOf: (version: string) => FileList | undefined;
  load: LoadBytes;
  /** The merge of several versions, if it has been remembered. Without this, sends that keep crossing cost ever more. */
  recall: (versions: string[]) => FileList | undefined;
  /** `files` are the merged files that no version has, by hash. `load` must find them from then on. */
  remember: (versions: string[], list: FileList, files: Map<string, Buffer>) => Promise<void>;
}

/** A history can be tangled so that its merges multiply. Past this many, the ancestor counts as lost. */
const MOST_MERGES = 64;

/** The list to merge from, given the newest common versions: that of the one, or the merge of several. */
export async function ancestorFrom(past: Past, newest: string[]): Promise<FileList> {
  let merges = 0;

  async function combined(versions: string[]): Promise<FileList> {
    const last = versions.at(-1);
    const others = versions.slice(0, -1);
    if (last === undefined) return NO_ANCESTOR;
    if (others.length === 0) return past.listOf(last) ?? LOST_ANCESTOR;
    const known = past.recall(versions);
    if (known || ++merges > MOST_MERGES) return known ?? LOST_ANCESTOR;
    const below = await combined(commonAncestors(past.graph, others, [last]));
    const { list, files } = await mergeAncestors(below, await combined(others), await combined([last]), past.load);
    await past.remember(versions, list, files);
    return list;
  }

  return combined(newest);
}

/** A path that conflicts here, or that one of the two is silent about, stays a conflict in the merge that follows. */
async function mergeAncestors(below: FileList, one: FileList, other: FileList, load: LoadBytes) {
  const ancestor = new Map<string, Entry>([...below].map(([path, entry]) => [path, isSilent(entry) ? UNKNOWN : entry]));
  const ours = new Map([...one].filter(([, entry]) => !isSilent(entry)));
  const mayFollow = (...paths: string[]) => paths.every((path) => !isSilent(entryAt(one, path)));
  const list = new Map(ours);
  const files = new Map<string, Buffer>();
  for (const [path, { kind, entry, bytes }] of await merge({ ancestor, ours, theirs: other, mayFollow }, load)) {
    if (kind === 'conflict') list.set(path, UNKNOWN);
    else if (entry) list.set(path, entry);
    else list.delete(path);
    if (bytes) files.set(fileHashOf(entry) ?? '', bytes);
  }
  for (const path of [...one.keys(), ...other.keys()]) {
    const entries = [entryAt(one, path), entryAt(other, path)];
    if (entries.some(isSilent)) list.set(path, entries.every((entry) => entry === LEFT_OUT) ? LEFT_OUT : UNKNOWN);
  }
  return { list, files };
}
