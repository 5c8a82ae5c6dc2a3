import type { Engine } from '../engine';
import type { Collected } from '../inbox/collect';
import { hasCode, type Problem, problemOf } from '../system/errors';
import { type PassOptions, startPass } from './pass';

/**
 * A burst of hints becomes one pass at once, and one more after a pause. Starting a pass reads all that is due, so the
 * pause grows with what that took, or a backlog would cost quadratic time. The first `freeMs` of pauses are waived, so
 * that an answer which closely follows its ack does not wait.
 */
const PAUSE = { leastMs: 5, timesCost: 20, mostMs: 2000, freeMs: 1000 };

export interface Loop {
  /** Has a pass start within this time, unless one is to start sooner. */
  passIn: (ms: number) => void;
  stop: () => void;
}

interface LoopOptions extends Pick<PassOptions, 'runRules'> {
  /** The longest time between the start of this pass, counted from 1, and the next. */
  intervalMs: (pass: number) => number;
  /** Called as each pass starts. */
  beforePass: () => void;
  /** Called once a pass has collected, and with nothing if it failed as a whole. */
  afterCollecting: (found: Collected | undefined) => void;
  /** Called with everything now wrong, whenever that changes. */
  onProblems: (problems: Problem[]) => void;
}

/**
 * The one loop under `wait` and `watch`. It makes a pass at each hint and at each interval, from the first hint until it
 * is stopped. Passes overlap, so that a huge transfer delays no other.
 */
export function startLoop(engine: Engine, options: LoopOptions): Loop {
  let isStopped = false;
  let passes = 0;
  let notBefore = 0;
  let pausesEndAt = 0;
  let timer: { at: number; handle: NodeJS.Timeout } | undefined;
  let reported = { pass: 0, problems: '[]' };

  function passIn(ms: number): void {
    const at = Math.max(performance.now() + ms, notBefore);
    if (isStopped || (timer && timer.at <= at)) return;
    clearTimeout(timer?.handle);
    timer = { at, handle: setTimeout(() => void makePass(++passes), Math.max(0, at - performance.now())) };
  }

  /** A pass that ends after a later one has nothing new to say. */
  function report(pass: number, problems: Problem[]): void {
    if (isStopped || pass < reported.pass) return;
    const text = JSON.stringify(problems);
    if (text !== reported.problems) options.onProblems(problems);
    reported = { pass, problems: text };
  }

  async function makePass(pass: number): Promise<void> {
    timer = undefined;
    const startedAt = performance.now();
    notBefore = startedAt + PAUSE.leastMs;
    passIn(options.intervalMs(pass));
    try {
      options.beforePass();
      const { collected, finished } = startPass(engine, { repeated: true, runRules: options.runRules });
      // The first pass also pays for loading code.
      const pauseMs = pass > 1 ? Math.min((performance.now() - startedAt) * PAUSE.timesCost, PAUSE.mostMs) : 0;
      pausesEndAt = Math.max(pausesEndAt, startedAt) + pauseMs;
      notBefore = Math.max(notBefore, pausesEndAt - PAUSE.freeMs);
      const told = collected.then((found) => {
        report(pass, found.problems);
        options.afterCollecting(found);
      });
      await Promise.all([told, finished]);
    } catch (error) {
      report(pass, hasCode(error, 'not-set-up') ? [] : [problemOf(error)]);
      options.afterCollecting(undefined);
    }
  }

  return {
    passIn,
    stop() {
      isStopped = true;
      clearTimeout(timer?.handle);
    },
  };
}
