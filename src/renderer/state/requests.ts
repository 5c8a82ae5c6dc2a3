import { useEffect, useState } from 'react';
import type { IpcResult } from '../../main/ipc/outcome';
import type { Answer, Arguments, RequestName } from '../../preload/preload';
import { tell } from './notices';

/** Shows a failure to the person and answers `undefined`. What they stopped themselves is no failure. */
export function reported<T>(outcome: IpcResult<T>): { value: T } | undefined {
  if ('value' in outcome) return outcome;
  if (outcome.problem.code !== 'stopped') tell({ tone: 'bad', problem: outcome.problem });
  return undefined;
}

/** Does something that the person asked for. */
export const act = async <N extends RequestName>(name: N, ...input: Arguments<N>) =>
  reported(await window.waybill.request(name, ...input));

/** Has one question out at a time. Of those asked meanwhile only the latest follows, so a slow engine is never swamped. */
export function useLatestOnly() {
  const [ask] = useState(() => {
    let waiting: (() => Promise<void>) | undefined;
    let busy = false;
    const next = async () => {
      for (busy = true; waiting;) {
        const run = waiting;
        waiting = undefined;
        await run();
      }
      busy = false;
    };
    return (question: () => Promise<void>) => {
      waiting = question;
      if (!busy) void next();
    };
  });
  return ask;
}

/** Asks main, and asks again when the input or `revision` changes. The last answer stays until the next one is in. */
export function useAnswer<N extends RequestName>(name: N, input: Arguments<N>, revision?: unknown) {
  const [last, setLast] = useState<{ outcome: IpcResult<Answer<N>>; question: string; revision: unknown }>();
  const question = JSON.stringify(input);
  const ask = useLatestOnly();
  useEffect(() => {
    ask(async () => {
      const outcome = await window.waybill.request(name, ...(JSON.parse(question) as Arguments<N>));
      setLast({ outcome, question, revision });
    });
  }, [ask, name, question, revision]);
  const outcome = last?.outcome;
  return {
    /** It answers the question as that is now. */
    isCurrent: last?.question === question && last.revision === revision,
    value: outcome && 'value' in outcome ? outcome.value : undefined,
    problem: outcome && 'problem' in outcome ? outcome.problem : undefined,
  };
}
