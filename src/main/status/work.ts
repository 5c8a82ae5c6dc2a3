import type { Activity, EngineEvent, Progress } from '../../core/store/events';

/** A transfer that is being packed, handed off, collected or verified right now. */
export interface Work extends Activity {
  progress?: Progress;
  secondsLeft?: number;
  heardAt: number;
  /** The first report of the present phase. A resumed upload doesn't start from nothing. */
  since?: { at: number; done: number };
}

/** Something that the person asked for and is waiting on. `work` is there once the engine has reported progress. */
export interface Task {
  id: number;
  kind: 'save' | 'verify' | 'compare' | 'apply' | 'undo' | 'telegram' | 'markRead' | 'delete';
  work?: Work;
}

export type WorkEvent = Extract<EngineEvent, { type: 'started' | 'progress' | 'completed' }>;

const ESTIMATE_AFTER_MS = 1000;
export const SILENCE_MS = 30_000;

const isSame = (a: Activity, b: Activity) => a.transferId === b.transferId && a.direction === b.direction;

export function withEvent(all: Work[], event: WorkEvent, now: number): Work[] {
  const before = all.find((work) => isSame(work, event));
  if (event.type === 'completed') return all.filter((work) => work !== before);

  const { transferId, direction, peer, title, plain } = event;
  const after: Work = { transferId, direction, peer, title, plain, heardAt: now };
  if (event.type === 'progress') {
    const { phase, done, total } = event;
    const since = (before?.progress?.phase === phase && before.since) || { at: now, done };
    const elapsed = now - since.at;
    const gained = done - since.done;
    Object.assign(after, { progress: { phase, done, total }, since });
    if (elapsed >= ESTIMATE_AFTER_MS && gained > 0) after.secondsLeft = ((total - done) * elapsed) / gained / 1000;
  }
  return before ? all.map((work) => (work === before ? after : work)) : [after, ...all];
}

/** A process that is killed never says that it has stopped. */
export const withoutSilent = (all: Work[], now: number) => all.filter((work) => now - work.heardAt < SILENCE_MS);

/** The share of all bytes that is done, for the taskbar; -1 clears it. */
export function overallProgress(all: Work[]): number {
  const sum = (key: 'done' | 'total') => all.reduce((bytes, { progress }) => bytes + (progress?.[key] ?? 0), 0);
  return sum('total') > 0 ? Math.round((sum('done') / sum('total')) * 100) / 100 : -1;
}
