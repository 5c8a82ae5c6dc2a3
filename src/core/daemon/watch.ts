import type { Engine } from '../engine';
import { type Collected, sourcesOf, watchedFolders } from '../inbox/collect';
import { restoreAfterPowerCut } from '../inbox/durability';
import { batchesOf, noteAnnounced } from '../inbox/sightings';
import { serveRequests } from '../shares/answer';
import type { EngineEvent } from '../store/events';
import type { EventName } from '../store/timeline';
import { declareWatching } from '../store/watchers';
import { explain } from '../system/errors';
import { sendOwed } from './direct';
import { runDueJobs } from './job-queues';
import { startLoop } from './loop';
import { isWorkDue } from './pass';

/** Events are hints; these rescans are the truth. */
const RESCAN_MS = { growing: 1_000, workDue: 4_000, idle: 30_000 };

/** What another command may leave for a watcher to do. */
const MAKES_WORK: Record<'in' | 'out', EventName[]> = {
  in: [
    'read',
    'quarantined',
    'released',
    'jobDue',
    'jobStarted',
    'jobFinished',
    'stopAsked',
    'noReply',
    'replied',
    'undeleted',
  ],
  out: ['queued', 'resent', 'stopAsked'],
};

interface Watcher {
  /** Makes a pass now: after the machine wakes, say. */
  rescan: () => void;
  /** Starts no more passes. Work under way ends with `engine.scheduler.stop()`. */
  stop: () => Promise<void>;
}

function makesWork(event: EngineEvent): boolean {
  // A delete may have left its sender owed the news.
  if (event.type !== 'transfer') return ['setup', 'rescan', 'removed'].includes(event.type);
  return event.events.some((entry) => MAKES_WORK[event.direction].includes(entry.event));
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

/** Notes what Tailscale announces, and announces in turn the plain files that wait for the user, whenever they change. */
function followPlain(engine: Engine) {
  let shown = '[]';
  let told = new Set<string>();
  const stop = engine.tailscale.watch((announced) => {
    try {
      if (announced.length > 0) noteAnnounced(engine.store(), announced);
    } catch (error) {
      engine.log(explain(error).what);
    }
  });
  function show({ plain }: Collected): void {
    const whole = batchesOf(plain.filter(({ isOpen }) => !isOpen));
    const batches = engine.settings.read().collectPlain ? whole : batchesOf(plain);
    const added = whole.flatMap(({ at, files }) => (told.has(at) ? [] : files));
    told = new Set(whole.map(({ at }) => at));
    if (JSON.stringify(batches) !== shown || added.length > 0) engine.bus.announce({ type: 'plain', batches, added });
    shown = JSON.stringify(batches);
  }
  return { show, stop };
}

/** Makes a pass at every hint and on a slow timer, with the arrival rules, until stopped. It can start before `init`. */
export function startWatching(engine: Engine): Watcher {
  const rescan = () => loop.passIn(0);
  const sources = followSources(engine, rescan);
  const plain = followPlain(engine);
  const requests = serveRequests(engine);
  const direct = engine.direct.serve({ onChange: rescan, sendOwed: ({ id }) => sendOwed(engine, id) });
  const loop = startLoop(engine, {
    // A rule reads the payload, and may be the first thing to run after a restart.
    runRules: () => restoreAfterPowerCut(engine).then(() => runDueJobs(engine)),
    intervalMs: () => RESCAN_MS.idle,
    beforePass() {
      sources.update();
      requests.answer();
      direct.update();
    },
    afterCollecting(found) {
      if (found) plain.show(found);
      if (found?.pending.length || found?.needsRescan) loop.passIn(RESCAN_MS.growing);
      if (!found || found.problems.some(({ temporary }) => temporary) || isWorkDue(engine))
        loop.passIn(RESCAN_MS.workDue);
    },
    onProblems(problems) {
      for (const { message } of problems) engine.log(message);
      engine.bus.announce({ type: 'problems', problems });
    },
  });

  const withdraw = declareWatching(engine);
  const unsubscribe = engine.bus.subscribe((event) => makesWork(event) && rescan());
  rescan();
  return {
    rescan,
    async stop() {
      loop.stop();
      unsubscribe();
      requests.stop();
      withdraw();
      await Promise.all([sources.stop(), plain.stop(), direct.stop()]);
    },
  };
}
