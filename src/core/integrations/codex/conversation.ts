import path from 'node:path';
import * as z from 'zod';
import type { Engine } from '../../engine';
import { type CodexItem, Conversation, isOpen } from '../../store/codex-item';
import { findRecord } from '../../store/find';
import { turnLock } from '../../store/in-use';
import type { TransferRecord } from '../../store/record';
import { lastEvent } from '../../store/timeline';
import { refused } from '../../system/errors';
import { ifWritable, unlessMissing } from '../../system/files';
import { readJsonIfValid, writeJson } from '../../system/json';
import { hasLiveOwner } from '../../system/owner';

/** `codex.json`, in the transfer's folder. Only the holder of the transfer's {@link turnLock} writes it. */
const Saved = Conversation.pick({ items: true, answer: true, sentAs: true }).extend({
  threadId: z.string().optional(),
  /** The latest turn was an arrival rule's, which sends the answer by itself if it is to reply. */
  byRule: z.boolean().optional(),
});
export type Saved = z.infer<typeof Saved>;

const fileOf = ({ dir }: TransferRecord) => path.join(dir, 'codex.json');

export const loadSaved = (record: TransferRecord): Saved => readJsonIfValid(fileOf(record), Saved) ?? { items: [] };
export const save = (record: TransferRecord, saved: Saved) => writeJson(fileOf(record), saved);

/** The reply that carried the latest answer. */
export const sentAsOf = ({ events }: TransferRecord, { sentAs, byRule, answer }: Saved) =>
  sentAs ?? (byRule && answer !== undefined ? lastEvent(events, 'jobFinished')?.replyId : undefined);

/** What a turn left unfinished, by a stop or a crash, will never finish. */
export const closeItem = (item: CodexItem): CodexItem => (isOpen(item) ? { ...item, status: 'stopped' } : item);

export interface LiveTurn {
  saved: Saved;
  stop: AbortController;
  /** The answers awaited, by item ID. */
  approvals: Map<string, (approved: boolean) => void>;
}

/** This process's turns, by their transfers' folders. */
export const liveTurns = new Map<string, LiveTurn>();

export function showCodexThread(engine: Engine, { id }: { id: string }): Conversation {
  const record = findRecord(engine.store(), id, 'inbox');
  const live = liveTurns.get(record.dir);
  const state = live ? 'running' : hasLiveOwner(turnLock(engine.store(), record)) ? 'elsewhere' : 'idle';
  const saved = live?.saved ?? loadSaved(record);
  const { items, answer } = saved;
  const sentAs = sentAsOf(record, saved);
  const { transferId } = record;
  return { transferId, state, items: state === 'idle' ? items.map(closeItem) : [...items], answer, sentAs };
}

const liveTurnOf = (engine: Engine, id: string) => liveTurns.get(findRecord(engine.store(), id, 'inbox').dir);

export function answerApproval(engine: Engine, input: { id: string; itemId: string; approve: boolean }) {
  const approvals = liveTurnOf(engine, input.id)?.approvals;
  const answer = approvals?.get(input.itemId);
  if (!answer) throw refused('not-asked', 'Codex is no longer waiting for that approval.');
  approvals?.delete(input.itemId);
  answer(input.approve);
  return { approved: input.approve };
}

export function stopCodex(engine: Engine, { id }: { id: string }) {
  const live = liveTurnOf(engine, id);
  live?.stop.abort();
  return { stopped: live !== undefined };
}

const STREAM_EVERY_MS = 50;

/**
 * Keeps a turn's items, and tells of them. This process hears each one as it streams. Other processes hear only that
 * the saved conversation changed, so its words never go into the file that carries events between them.
 */
export function openRecorder({ bus }: Engine, record: TransferRecord, saved: Saved) {
  const { transferId } = record;
  const untold = new Map<string, CodexItem>();
  let timer: NodeJS.Timeout | undefined;

  function tell() {
    clearTimeout(timer);
    timer = undefined;
    const items = [...untold.values()];
    untold.clear();
    for (const item of items) bus.announce({ type: 'codex', transferId, item });
  }

  function store() {
    // The person may delete the transfer while Codex is at work.
    // On a full disk the steps go unrecorded, which must not end the turn.
    ifWritable(() => unlessMissing(() => save(record, saved)));
    bus.publish({ type: 'codex', transferId });
  }

  function put(item: CodexItem) {
    const index = saved.items.findLastIndex(({ id }) => id === item.id);
    saved.items[index < 0 ? saved.items.length : index] = item;
    untold.set(item.id, item);
    if (item.kind === 'message' && isOpen(item)) {
      timer ??= setTimeout(tell, STREAM_EVERY_MS);
    } else {
      tell();
      store();
    }
  }

  return { put, store, closeOpenItems: () => saved.items.filter(isOpen).map(closeItem).forEach(put) };
}
