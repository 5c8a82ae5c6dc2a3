import type { Engine } from '../engine';
import { collect, sourcesOf, watchedFolders } from '../inbox/collect';
import { restoreAfterPowerCut } from '../inbox/durability';
import { retryOutbox } from '../outbox/deliver';
import { peerNamed } from '../peers/choose';
import { owesPairing } from '../peers/trust';
import { declareWatching } from '../store/bus';
import { dueRecords } from '../store/due';
import type { EngineEvent } from '../store/events';
import type { TransferRecord } from '../store/record';
import { hasCode, type Problem, problemOf } from '../system/errors';
import { runDueJobs } from './jobs';
import { doChores } from './pass';

/** Events are hints; these rescans are the truth. */
const RESCAN_MS = { growing: 1_000, workDue: 4_000, idle: 30_000 };
/** A burst of hints becomes one look at once, and one more when this has passed. */
const CALM_MS = 5;
/** A look lists and queues all that waits, so with a backlog it comes less often, or the looks pile up in memory. */
const CALM_PER_TASK_MS = 10;

interface Watcher {
  /** Looks now: after the machine wakes, say. */
  rescan: () => void;
  /** Stops looking. Work under way ends with `engine.scheduler.stop()`. */
  stop: () => Promise<void>;
}

function makesWork(event: EngineEvent): boolean {
  if (event.type === 'transfer')
    return event.events.some(({ event: name }) => ['queued', 'resent', 'jobDue'].includes(name));
  return event.type === 'setup';
}

/** Keeps the sources watched, as the settings change which they are. */
function followSources(engine: Engine, hint: () => void) {
  let watching = { folders: '', stops: [] as (() => Promise<void>)[] };
  const stop = () => Promise.all(watching.stops.splice(0).map((stopOne) => stopOne()));
  const update = () => {
    const folders = JSON.stringify(watchedFolders(engine.settings.read()));
    if (folders === watching.folders) return;
    void stop();
    watching = { folders, stops: sourcesOf(engine).map((source) => source.watch(hint)) };
  };
  return { update, stop };
}

/** Does continuously what `receive` does once, and runs the jobs that arrivals set off. It can start before `init`. */
export function startWatching(engine: Engine): Watcher {
  const state = { stopped: false, lookedAt: -Infinity, passes: 0, reported: 0, problems: '[]' };
  let timer: { at: number; handle: NodeJS.Timeout } | undefined;
  const sources = followSources(engine, rescan);

  function lookIn(ms: number): void {
    const at = performance.now() + ms;
    if (state.stopped || (timer && timer.at <= at)) return;
    clearTimeout(timer?.handle);
    timer = { at, handle: setTimeout(() => void pass(), ms) };
  }

  function rescan(): void {
    const calm = Math.min(CALM_MS + CALM_PER_TASK_MS * engine.scheduler.backlog(), RESCAN_MS.workDue);
    lookIn(Math.max(0, state.lookedAt + calm - performance.now()));
  }

  /** Passes overlap, so that a huge transfer holds up no other; the scheduler keeps them off each other's work. */
  async function pass(): Promise<void> {
    const number = ++state.passes;
    timer = undefined;
    state.lookedAt = performance.now();
    lookIn(RESCAN_MS.idle);
    try {
      sources.update();
      const retried = retryOutbox(engine, { backOff: true }).catch((error: unknown) =>
        engine.log(problemOf(error).message),
      );
      // A job reads the payload, and may be the first thing to run after a restart.
      restoreAfterPowerCut(engine)
        .then(() => runDueJobs(engine))
        .catch((error: unknown) => engine.log(problemOf(error).message));
      const [collected, chores] = await Promise.all([collect(engine), doChores(engine)]);
      report(number, [...collected.problems, ...chores]);
      if (collected.pending.length > 0 || collected.shifted) lookIn(RESCAN_MS.growing);
      await retried;
      if (collected.problems.some(({ temporary }) => temporary) || isWorkDue(engine)) lookIn(RESCAN_MS.workDue);
    } catch (error) {
      report(number, hasCode(error, 'not-set-up') ? [] : [problemOf(error)]);
      lookIn(RESCAN_MS.workDue);
    }
  }

  function report(pass: number, problems: Problem[]): void {
    const text = JSON.stringify(problems);
    if (state.stopped || pass < state.reported) return;
    if (text !== state.problems) {
      for (const { message } of problems) engine.log(message);
      engine.bus.announce({ type: 'problems', problems });
    }
    Object.assign(state, { reported: pass, problems: text });
  }

  const withdraw = declareWatching(engine);
  const unsubscribe = engine.bus.subscribe((event) => makesWork(event) && rescan());
  rescan();
  return {
    rescan,
    async stop() {
      state.stopped = true;
      clearTimeout(timer?.handle);
      unsubscribe();
      withdraw();
      await sources.stop();
    },
  };
}

function isWorkDue(engine: Engine): boolean {
  const { pairings } = engine.trust.read();
  const known = (record: TransferRecord) => peerNamed(engine.settings.read(), record.peer);
  return pairings.some(owesPairing) || dueRecords(engine.store()).some(known);
}
