import { type Input, invoke, type OperationName, type Output } from '../core/api';
import { createEngine } from '../core/create-engine';
import type { Engine } from '../core/engine';
import type { ReviewCall } from '../core/review/review';
import type { Listener } from '../core/store/events';
import { STATUS_OF } from '../core/system/errors';
import { longWaits } from '../core/system/lock';
import { escapedJson, printable } from '../core/text/printable';
import { showCount, showProgress } from './progress';
import { withoutVerdictText } from './render/event';
import { problemText } from './render/problem';

export const EXIT = { done: 0, ...STATUS_OF };
export type Ending = keyof typeof EXIT;

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];

/** One run of the command: its engine, and where its result goes. */
export interface Session {
  engine: Engine;
  json: boolean;
  /** Aborts on Ctrl-C, SIGTERM or a closed terminal. A second one ends the process at once. */
  signal: AbortSignal;
  ending: Ending;
  /** Runs an operation, with its progress on the terminal. */
  call: <N extends OperationName>(name: N, input: Input<N>, call?: ReviewCall) => Promise<Output<N>>;
  /** Prints `value` as one line of JSON, or else `text`, whose control characters are spelled out. */
  print: (value: unknown, text: string, ending?: Ending) => void;
}

/** Windows PowerShell decodes a program's output with a legacy code page, which only ASCII survives. */
export const asciiJson = (value: unknown) => escapedJson(value, /[\u007f-\uffff]/g);

/** A wait goes on through a problem, which must not leave the person watching a silent terminal. */
const warnOfProblems: Listener = (event) => {
  const remark = withoutVerdictText(event);
  if (remark) process.stderr.write(`${remark}\n`);
  if (event.type === 'problems')
    for (const problem of event.problems) process.stderr.write(`${problemText(problem)}\n`);
};

export function openSession(): Session {
  const engine = createEngine(process.env);
  const interrupted = new AbortController();
  const interrupt = () => {
    for (const name of STOP_SIGNALS) process.off(name, interrupt);
    interrupted.abort();
    void engine.scheduler.stop();
  };
  for (const name of STOP_SIGNALS) process.on(name, interrupt);
  // As in `waybill list | head`: the reader has left, which is no error.
  process.stdout.on('error', interrupt);
  longWaits.signal = interrupted.signal;
  longWaits.report = ({ message }) => process.stderr.write(`Waiting: ${printable(message)}\n`);

  const session: Session = {
    engine,
    json: false,
    signal: interrupted.signal,
    ending: 'done',
    async call(name, input, call) {
      const hide = process.stderr.isTTY ? showProgress(engine.bus) : undefined;
      const stopWarning = ['wait', 'next', 'review', 'get', 'listShared'].includes(name)
        ? engine.bus.subscribe(warnOfProblems)
        : undefined;
      return invoke(engine, name, input, { signal: interrupted.signal, onProgress: hide && showCount(), ...call })
        .finally(hide)
        .finally(stopWarning);
    },
    print(value, text, ending = 'done') {
      const output = session.json ? asciiJson(value) : printable(text);
      if (output) process.stdout.write(`${output}\n`);
      session.ending = ending;
    },
  };
  return session;
}
