import type { Manifest } from '../envelope/manifest';
import { rootOf } from '../envelope/paths';
import { conversationOf } from '../store/conversation-id';
import { loadRecord, readManifest, type TransferRecord } from '../store/record';
import type { Store } from '../store/store';
import { conversationRefs } from '../store/threads';
import { historyKeyOf } from '../workcopy/destination-of';

/* What a task starts from, which follows from its conversation alone. */

export interface Start {
  conversation: string;
  /** Tasks with one key share a folder. */
  key: string;
  /** The newest version that the sender has put in the conversation, up to this task. None for loose files or a bare note. */
  sent?: TransferRecord;
  /** The conversation's last reply with a version of that project. */
  lastReply?: TransferRecord;
  /** What the sender has put in the conversation up to this task, oldest first. */
  received: TransferRecord[];
  /** The replies that its runs have ended with. */
  replies: TransferRecord[];
}

export function startOf(store: Store, task: TransferRecord): Start {
  const conversation = conversationOf(store, task, readManifest(task));
  const refs = conversation === task.transferId ? [] : conversationRefs(store, task);
  const others = refs.flatMap((ref) => (ref !== task.ref && loadRecord(store, ref)) || []);
  // By ID, since the order in which they were sent is what counts, and they may have arrived in another.
  const earlier = others
    .filter(({ area, transferId }) => area === 'inbox' && transferId < task.transferId)
    .sort((a, b) => (a.transferId < b.transferId ? -1 : 1));
  const received = [...earlier, task];
  const sent = received.findLast((record) => readManifest(record)?.project);
  const history = sent && historyKeyOf(store, sent);
  const replies = others.filter((record) => record.area === 'outbox' && readManifest(record)?.outcome);
  const lastReply = history === undefined ? undefined : replies.findLast((one) => historyKeyOf(store, one) === history);
  return { conversation, key: history ?? conversation, sent, lastReply, received, replies };
}

export const hasFiles = ({ files, folders = [], removed = [] }: Manifest) =>
  files.length + folders.length + removed.length > 0;

/** The one folder that all of a transfer is in, if there is one. */
export function topFolderOf({ files, folders = [], removed = [] }: Manifest): string | undefined {
  const paths = [...files, ...removed].map(({ path }) => path).concat(folders.map((folder) => `${folder}/`));
  const [only, ...others] = new Set(paths.map(rootOf));
  return only?.endsWith('/') && others.length === 0 ? only.slice(0, -1) : undefined;
}
