import pLimit from 'p-limit';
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
export async function reportEach(
  session: Session,
  key: 'id' | 'to',
  attempts: { name: string; run: () => Promise<Result> }[],
  { atOnce = false } = {},
): Promise<void> {
  const [only] = attempts;
  if (only && attempts.length === 1) {
    const { value, text, ending } = await only.run();
    session.print(value, text, ending);
    return;
  }
  const failed: { problem: Problem }[] = [];
  const results = await pLimit(atOnce ? Infinity : 1).map(attempts, ({ name, run }) =>
    run().catch((error: unknown): Result => {
      const { kind, message } = explain(error);
      failed.push({ [key]: name, problem: problemOf(error) });
      if (!session.json) process.stderr.write(`waybill: ${printableLine(`${name}: ${message}`)}\n`);
      return { value: undefined, text: '', ending: kind };
    }),
  );
  const done = results.filter(({ value }) => value !== undefined);
  session.print(
    { transfers: done.map(({ value }) => value), ...(failed.length > 0 && { failed }) },
    done.map(({ text }) => text).join(done.some(({ text }) => text.includes('\n')) ? '\n\n' : '\n'),
    WORST_FIRST.find((ending) => results.some((result) => result.ending === ending)),
  );
}

/** The same for one piece of work on each of several IDs, in turn. */
export const forSeveral = (session: Session, ids: string[], work: (id: string) => Promise<Result>) =>
  reportEach(
    session,
    'id',
    ids.map((id) => ({ name: id, run: () => work(id) })),
  );
