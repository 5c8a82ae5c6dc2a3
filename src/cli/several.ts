import { explain, type Problem, problemOf } from '../core/system/errors';
import { printableLine } from '../core/text/printable';
import { type Ending, EXIT, type Session } from './session';

export interface Result {
  value: unknown;
  text: string;
  ending?: Ending;
}

/** What won't pass by itself comes before what may. */
const WORST_FIRST = Object.keys(EXIT).slice(1) as Ending[];

/**
 * Does all that it can for several IDs or peers, and reports each that it could not, as `{transfers, failed}`.
 * With a single one it prints that one's result, or throws its error.
 */
export async function forSeveral<T extends string | undefined>(
  session: Session,
  key: 'id' | 'to',
  items: T[],
  work: (item: T) => Promise<Result>,
  { atOnce = false } = {},
): Promise<void> {
  const [only] = items;
  if (items.length === 1) {
    const { value, text, ending } = await work(only as T);
    session.print(value, text, ending);
    return;
  }
  const failed: { problem: Problem }[] = [];
  const attempt = (item: T) =>
    work(item).catch((error: unknown): Result => {
      const { kind, message } = explain(error);
      failed.push({ [key]: item, problem: problemOf(error) });
      if (!session.json) process.stderr.write(`waybill: ${printableLine(`${item}: ${message}`)}\n`);
      return { value: undefined, text: '', ending: kind };
    });
  const results: Result[] = atOnce ? await Promise.all(items.map(attempt)) : [];
  for (const item of atOnce ? [] : items) results.push(await attempt(item));
  const done = results.filter(({ value }) => value !== undefined);
  session.print(
    { transfers: done.map(({ value }) => value), ...(failed.length > 0 && { failed }) },
    done.map(({ text }) => text).join(done.some(({ text }) => text.includes('\n')) ? '\n\n' : '\n'),
    WORST_FIRST.find((ending) => results.some((result) => result.ending === ending)),
  );
}
