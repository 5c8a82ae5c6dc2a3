import { report } from './status';
import { type Task, withEvent, type WorkEvent } from './work';

/** Most tasks end sooner, and a bar for those would only flicker. */
const SHOWN_AFTER_MS = 400;

const running = new Set<{ task: Task; refs: string[]; isShown: boolean }>();
let lastId = 0;

const reportTasks = () => report({ tasks: [...running].flatMap(({ task, isShown }) => (isShown ? task : [])) });

/** Runs `work`, with a bar in the window if it takes long. `refs` are the transfers whose progress the bar shows. */
export async function asTask<T>(kind: Task['kind'], refs: string[], work: () => Promise<T>): Promise<T> {
  const entry = { task: { id: ++lastId, kind }, refs, isShown: false };
  const timer = setTimeout(() => {
    entry.isShown = true;
    reportTasks();
  }, SHOWN_AFTER_MS);
  running.add(entry);
  try {
    return await work();
  } finally {
    clearTimeout(timer);
    running.delete(entry);
    reportTasks();
  }
}

/** Gives an event to the task that caused it, if one did. As ordinary work it would be drawn as a new arrival. */
export function claimForTask(event: WorkEvent): boolean {
  if (event.direction === 'out' || event.type === 'completed') return false;
  const entry = [...running].findLast(({ refs }) => refs.some((ref) => ref.includes(event.transferId)));
  if (!entry) return false;
  const { task } = entry;
  entry.task = { ...task, work: withEvent(task.work ? [task.work] : [], event, Date.now())[0] };
  reportTasks();
  return true;
}
