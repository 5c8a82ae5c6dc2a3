import { errorOf, type Problem, problemOf } from '../../core/system/errors';

/** An error loses its code on the way between processes, so it travels as data. */
export type IpcResult<T> = { value: T } | { problem: Problem };

export async function outcomeOf<T>(work: () => T | Promise<T>): Promise<IpcResult<T>> {
  try {
    return { value: await work() };
  } catch (error) {
    return { problem: problemOf(error) };
  }
}

export function valueOf<T>(outcome: IpcResult<T>): T {
  if ('value' in outcome) return outcome.value;
  throw errorOf(outcome.problem, outcome.problem.temporary ? 'notYet' : 'refused');
}
