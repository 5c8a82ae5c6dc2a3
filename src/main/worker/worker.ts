import { setImmediate as nextTurn } from 'node:timers/promises';
import { type Input, invoke, type OperationName } from '../../core/api';
import { createEngine } from '../../core/create-engine';
import { startWatching } from '../../core/daemon/watch';
import type { Engine } from '../../core/engine';
import { withShortLists } from '../../core/history/views';
import { explain, problemOf } from '../../core/system/errors';
import { longWaits } from '../../core/system/lock';
import { outcomeOf } from '../ipc/outcome';
import { type MainMethods, openChannel, type WorkerMethods } from './channel';
import { playPeer, setUpTrial } from './trial';

// Electron would otherwise treat a payload named `app.asar` as a folder.
process.noAsar = true;

const main = openChannel<WorkerMethods, MainMethods>((message) => process.parentPort.postMessage(message));
process.parentPort.on('message', ({ data }) => void main.receiveAndSend(data));

const waits = new Set<Error>();
const tellWaits = () => main.notify('event', { type: 'waits', waits: [...waits].map(problemOf) });
longWaits.report = (wait) => {
  waits.add(wait);
  tellWaits();
};
longWaits.withdraw = (wait) => {
  waits.delete(wait);
  tellWaits();
};

let engine = createEngine(process.env, async (dir) => main.request('trash', { dir }));
const watchers: { engine: Engine; watcher: ReturnType<typeof startWatching> }[] = [];
const watch = (watched: Engine) => watchers.push({ engine: watched, watcher: startWatching(watched) });

main.addMethod('watch', async ({ trialDir }) => {
  const trial = trialDir ? await setUpTrial(trialDir) : undefined;
  engine = trial?.ours ?? engine;
  engine.bus.subscribe((event) => main.notify('event', event));
  watch(engine);
  if (!trial) return;
  watch(trial.theirs);
  playPeer(trial);
});

const answering = new Set<Promise<unknown>>();

main.addMethod('invoke', ({ name, input, transferId, transferIds }) => {
  const answer = outcomeOf(() =>
    invoke(engine, name, input as Input<OperationName>, { transferId, transferIds }).then(withShortLists),
  );
  answering.add(answer);
  return answer.finally(() => answering.delete(answer));
});

main.addMethod('rescan', () => {
  for (const { watcher } of watchers) watcher.rescan();
});

main.addMethod('stop', async () => {
  await Promise.all(watchers.flatMap((each) => [each.watcher.stop(), each.engine.scheduler.stop()]));
  // What the person has just asked for gets to finish, for as long as main will wait.
  await Promise.all(answering);
  // Main kills this process on hearing that it has stopped, so those answers must leave first.
  await nextTurn();
});

// A utility process only warns of these. Ending lets main start a worker whose state can be trusted.
process.on('unhandledRejection', (error) => {
  engine.log(`The worker failed: ${explain(error).message}`);
  process.exit(1);
});
