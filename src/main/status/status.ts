import { isDeepStrictEqual } from 'node:util';
import { createStore } from 'zustand/vanilla';
import type { Output } from '../../core/api';
import type { PlainBatch } from '../../core/store/events';
import type { Transfer } from '../../core/store/transfer';
import type { Problem } from '../../core/system/errors';
import type { Language } from '../../locales';
import type { Draft } from '../drafts/draft';
import type { Task, Work } from './work';

/** What the engine last reported. The tray, the drop target and the window are all drawn from it. */
export interface Status {
  loaded: boolean;
  language: Language;
  trial: boolean;
  setup: Output<'settings'>;
  peers: Output<'peers'>['peers'];
  requests: Output<'peers'>['requests'];
  problems: Output<'doctor'>['problems'];
  /** Which other process has long kept the engine waiting, if one does. */
  wait: Problem | null;
  telegram: Output<'telegram'>;
  counts: Output<'list'>['counts'];
  recent: Transfer[];
  work: Work[];
  tasks: Task[];
  /** Files with no envelope that wait to be taken in. */
  plain: PlainBatch[];
  drafts: Draft[];
  /** The IDs of the transfers about which Codex is waiting for an approval. */
  approvals: string[];
  /** Goes up whenever a transfer changes, so that whoever shows transfers asks again. */
  revision: number;
  /** How many workers have been started. Whatever ran in the last one has ended. */
  workers: number;
}

export const status = createStore<Status>(() => ({
  loaded: false,
  language: 'en',
  trial: false,
  setup: null,
  peers: [],
  requests: [],
  problems: [],
  wait: null,
  telegram: null,
  counts: { unread: 0, quarantine: 0 },
  recent: [],
  work: [],
  tasks: [],
  plain: [],
  drafts: [],
  approvals: [],
  revision: 0,
  workers: 0,
}));

/** The fields of `next` that differ from `previous`. */
export function changesIn(next: Partial<Status>, previous: Status): Partial<Status> {
  const differs = ([key, value]: [string, unknown]) => !isDeepStrictEqual(value, previous[key as keyof Status]);
  return Object.fromEntries(Object.entries(next).filter(differs));
}

export function report(news: Partial<Status>): void {
  const changes = changesIn(news, status.getState());
  if (Object.keys(changes).length > 0) status.setState(changes);
}

export const whenLoaded = () =>
  new Promise<void>((resolve) => {
    const check = () => {
      if (!status.getState().loaded) return;
      stop();
      resolve();
    };
    const stop = status.subscribe(check);
    check();
  });

/** Calls `draw` once the status has loaded, and again whenever the part that it shows changes. */
export function drawFrom<T>(select: (status: Status) => T, draw: (part: T) => void): void {
  let drawn: { part: T } | undefined;
  status.subscribe((now) => {
    if (!now.loaded) return;
    const part = select(now);
    if (drawn && isDeepStrictEqual(drawn.part, part)) return;
    drawn = { part };
    draw(part);
  });
}
