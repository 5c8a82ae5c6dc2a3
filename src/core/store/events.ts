import * as z from 'zod';
import { Problem, problemOf } from '../system/errors';
import { throttled } from '../system/pace';
import { CodexItem } from './codex-item';
import { TimelineEvent } from './timeline';

export const Direction = z.enum(['in', 'out']);
export type Direction = z.infer<typeof Direction>;

/** Work under way. A transfer being packed or collected has no record yet, so this says enough to draw its card. */
export const Activity = z.object({
  transferId: z.string(),
  direction: Direction,
  peer: z.string(),
  title: z.string().optional(),
  plain: z.boolean().optional(),
});
export type Activity = z.infer<typeof Activity>;

export const Progress = z.object({
  phase: z.enum(['packing', 'handingOff', 'receiving', 'verifying', 'saving']),
  done: z.number(),
  total: z.number(),
});
export type Progress = z.infer<typeof Progress>;

/** A file that came by Taildrop with no envelope, and is still where it landed. Its name may be anything. */
export const PlainFile = z.object({ name: z.string(), size: z.number(), location: z.string() });
export type PlainFile = z.infer<typeof PlainFile>;

/** Plain files that came together. */
export const PlainBatch = z.object({ at: z.string(), files: z.array(PlainFile) });
export type PlainBatch = z.infer<typeof PlainBatch>;

/** What every process on a store hears, whichever of them did it. */
export const EngineEvent = z.discriminatedUnion('type', [
  /** Lines were added to a transfer's timeline. */
  z.object({ type: z.literal('transfer'), ...Activity.shape, ref: z.string(), events: z.array(TimelineEvent) }),
  /** It is about to be deleted or quarantined, and whoever works on it is to stop. */
  z.object({ type: z.literal('leaving'), transferId: z.string(), ref: z.string() }),
  /** Whoever is packing this send is to stop. */
  z.object({ type: z.literal('cancelling'), transferId: z.string() }),
  z.object({ type: z.literal('removed'), transferId: z.string(), ref: z.string() }),
  /** `started` and `completed` bracket `progress`, unless the process is killed: forget an activity that falls silent. */
  z.object({ type: z.literal('started'), ...Activity.shape }),
  z.object({ type: z.literal('progress'), ...Activity.shape, ...Progress.shape }),
  z.object({ type: z.literal('completed'), ...Activity.shape, problem: Problem.optional() }),
  /** A conversation with Codex changed. Only the process that runs the turn also hears each `item`, whole, as it grows. */
  z.object({ type: z.literal('codex'), transferId: z.string(), item: CodexItem.optional() }),
  /** Settings, peers or pairing changed. */
  z.object({ type: z.literal('setup') }),
  /** What is waiting has changed, and a watcher should make a pass. */
  z.object({ type: z.literal('rescan') }),
  z.object({ type: z.literal('paired'), peer: z.string() }),
  z.object({ type: z.literal('request'), name: z.string(), node: z.string() }),
  /** From this process's own watcher only: the plain files that wait for the user, whenever they change. */
  z.object({
    type: z.literal('plain'),
    batches: z.array(PlainBatch),
    added: z.array(PlainFile).describe('Those that are news: each once, when no more seem to follow'),
  }),
  /** From this process's own watcher or wait only: everything now wrong, whenever that changes. */
  z.object({ type: z.literal('problems'), problems: z.array(Problem) }),
]);
export type EngineEvent = z.infer<typeof EngineEvent>;

export type Listener = (event: EngineEvent) => void;

/** Events are hints that something changed; the store is the truth. */
export interface Bus {
  /** Tells every process that shares this home. */
  publish: Listener;
  /** Tells this process only. */
  announce: Listener;
  subscribe: (listener: Listener) => () => void;
}

export interface Reporter {
  /** Nothing is published before this or the first progress, so an arrival that proves to be an ack never shows. */
  start: () => void;
  progress: (progress: Progress) => void;
}

/** Brackets `work` with `started` and `completed`, and thins out its progress. */
export async function withActivity<T>(
  bus: Bus,
  activity: Activity,
  work: (reporter: Reporter) => Promise<T>,
  { quietAtFirst = false } = {},
): Promise<T> {
  const told = { started: false, ended: false };
  const start = () => {
    if (!told.started) bus.publish({ type: 'started', ...activity });
    told.started = true;
  };
  const progress = throttled(
    (now: Progress) => {
      // A read that was in flight when the work was cancelled would bring its progress bar back.
      if (told.ended) return;
      start();
      bus.publish({ type: 'progress', ...activity, ...now });
    },
    { quietAtFirst },
  );
  try {
    const result = await work({ start, progress });
    if (told.started) bus.publish({ type: 'completed', ...activity });
    return result;
  } catch (error) {
    if (told.started) bus.publish({ type: 'completed', ...activity, problem: problemOf(error) });
    throw error;
  } finally {
    told.ended = true;
  }
}

/** Reports the progress of work that stores nothing, such as a save, to this process alone. */
export function withOwnActivity<T>(
  bus: Bus,
  { transferId, peer, area }: { transferId: string; peer: string; area: string },
  phase: Progress['phase'],
  work: (onProgress: (progress: Omit<Progress, 'phase'>) => void) => Promise<T>,
  options?: { quietAtFirst: boolean },
): Promise<T> {
  const activity = { transferId, peer, direction: area === 'outbox' ? 'out' : 'in' } as const;
  return withActivity(
    { ...bus, publish: bus.announce },
    activity,
    ({ progress }) => work((now) => progress({ phase, ...now })),
    options,
  );
}
