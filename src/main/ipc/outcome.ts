import { errorOf, type Problem, problemOf } from '../../core/system/errors';

/** An error loses its code on the way between processes, so it travels as data. */
export type Outcome<T> = { value: T } | { problem: Problem };

export async function outcomeOf<T>(work: () => T | Promise<T>): Promise<Outcome<T>> {
  try {
    return { value: await work() };
  } catch (error) {
    return { problem: problemOf(error) };
  }
}

export function valueOf<T>(outcome: Outcome<T>): T {
  if ('value' in outcome) return outcome.value;
  throw errorOf(outcome.problem, outcome.problem.temporary ? 'notYet' : 'refused');
}
